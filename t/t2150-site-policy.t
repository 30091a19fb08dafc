#!/bin/bash
# shellcheck disable=SC2016,SC2034 # sharness evaluates the quoted bodies and reads the description
test_description='What a site sets in mem-model.conf and plugstack.conf'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

is_above_high() { (($(<"${cgroup:?}/memory.current") > 201 << 20)); }
policy() { site comment-field=none "$@"; }

test_in_full_run 'a task limit above that of the job is refused, naming both' '
	ends_as FAILED -w n1 -n2 --mem=1G --mem-model=per-task,task-max=4G "touch ran" &&
	said "not started: task-max=4G is above the limit for all tasks together of 1G" && ! test -e ran
'

test_in_full_run 'a single task that was idle is warned before its task-max, and killed at it' '
	submit -w n1 --mem=400M --mem-model=shared,task-max=100M \
		"srun workload hold 10 samples 24 hold 83 meet warned 2 hold 50" &&
	release warned warning && finish &&
	said_once "warning: .*step 0 on n1 is using 9. MiB, 9.% of its limit of 100 MiB" &&
	said_once "was killed .* at the task.s limit of 100 MiB" && said "next time: .*and set task-max=150M"
'

test_in_full_run 'with even shares, the advice is enough for the largest task' '
	ranks "0 workload hold 10 samples 10" "1 workload hold 100 samples 10" &&
	completes -w n1 -n2 --mem=400M --mem-model=per-task "srun --multi-prog ranks" &&
	said "next time: --mem=240M \(enough for every task" && alice mem-model advise --json $job | jq -e ".advice_mem_bytes > 220 * 1048576"
'

test_in_full_run 'where a limit is a share of the request, the advice allows for that' '
	completes -w n1 -n2 --mem=600M --mem-model=shared,task-max=25% "srun --multi-prog ranks" &&
	said "next time: --mem=4[78]0M \(one of its limits is only a share" &&
	completes -w n1 -n2 --mem=600M --mem-model=shared,max=50% \
		"srun --mem-model=per-task --multi-prog ranks
		srun --mem-model=per-task,max=50% --multi-prog ranks" && said "^mem-model: +next time: --mem=4[78]0M" &&
	holds ".nodes[0].least_request_bytes | . > 400 * MiB and . < 420 * MiB" &&
	completes -w n1 --mem=600M --mem-model=shared,max=50% "workload hold 100" &&
	said "next time: --mem=2[45]0M" &&
	completes -w n1 --mem=600M --mem-model=shared "srun --mem-model=shared,max=50% workload hold 100" &&
	said "next time: --mem=2[45]0M"
'

test_expect_success 'a default is not imposed later on a job that began without it' '
	submit -w loose --mem=100M "pause; srun limits job" && paused && policy default=shared opt-out=no &&
	resume && finish && test "$(cat out)" = "job max max"
'

test_in_full_run 'under a silent default, a step with the option has its own summary and its own oom' '
	policy default=shared,oom=job report=none &&
	completes -w n1 --mem=100M "srun --mem-model=shared,warn=off workload hold 150; srun echo lives" &&
	said "^lives" && said "step $job.0 peak" && ! said "step $job.1|job $job peak|cancelling"
'

test_in_full_run 'the site default never limits a job to less than its request, and is never refused' '
	policy default=per-task,task-max=1G,max=1500M &&
	completes -w loose -n2 --mem=2G "limits job; srun -n1 limits task; srun -n2 limits task
		srun -n1 --mem-model=per-task,task-max=1G limits task" &&
	test "$(grep "^job\|^task" out | cut -d" " -f3 | xargs)" = "2048 max 1024 1024 1024" &&
	completes -w loose --mem=100M "limits job" && said "^job 100 100$"
'

test_expect_success 'a default reaches a job whatever its environment, and its report level too' '
	policy default=shared opt-out=no report=full &&
	alice env -i /usr/bin/srun -p all -w loose --mem=200M --export=SLURM_MEM_MODEL=off \
		/usr/local/bin/limits job >out 2>&1; cat out &&
	said "^job 200 200$" && said "^mem-model: +step 0: peak"
'

test_in_full_run 'also a batch job whose environment says off' '
	completes -w loose --mem=200M --export=_SLURM_SPANK_OPTION_mem_model_mem_model=off \
		"/usr/local/bin/limits job" &&
	said "^job 200 200$"
'

test_expect_success 'what the site forbids is refused at submission, and on the node' '
	policy default=shared opt-out=no "models = shared, observe" floor=128M &&
	for spec in off observe per-task; do
		! submit --mem-model=$spec true 2>error &&
		grep "does not allow .$spec.; leave the option out, or use shared$" error || return 1
	done &&
	! submit --mem-model=shared,max=100M true 2>error && grep "under the floor; give at least 128M" error &&
	ends_as FAILED --export=ALL,_SLURM_SPANK_OPTION_mem_model_mem_model=observe "touch ran" &&
	said "not started: this site does not allow .observe" && ! test -e ran
'

test_expect_success 'with a ceiling a job bursts past its request; keys in plugstack.conf win' '
	cp /etc/slurm/plugstack.conf usual && test_when_finished "cp usual /etc/slurm/plugstack.conf" &&
	policy ceiling=110% && sed -i "s/$/ ceiling=150% swap=10% default=shared/" /etc/slurm/plugstack.conf &&
	completes -w loose --mem=200M "limits job; workload hold 250; limits job
		own=\$(</proc/self/cgroup); own=\${own#0::}; cat /sys/fs/cgroup\${own%/step_*}/memory.swap.max" &&
	test "$(grep -v ^mem-model out | xargs)" = "job 200 300 job 300 300 $((20 << 20))" &&
	said "has reached its request" &&
	test "$(mem-model run --mem=200M limits job)" = "job 200 300"
'

test_expect_success 'at-high=kill kills there' '
	policy at-high=kill &&
	runs -w roomy --mem=100M --mem-model=shared,warn=off "workload hold 130" &&
	said "workload. .*was killed .* at the job.s limit of 100 MiB"
'

test_expect_success 'at-high=throttle leaves memory.high down, says so, and lets the job be cancelled' '
	policy at-high=throttle && submit -w roomy --mem=200M --mem-model=shared "workload hold 280; touch grown" &&
	wait_for said "runs very slowly: raise --mem" &&
	cgroup=/sys/fs/cgroup/system.slice/roomy_slurmstepd.scope/job_$job &&
	wait_for is_above_high && test $(<$cgroup/memory.high) = $((200 << 20)) &&
	scancel $job && finish && wait_for said "next time" && ! test -e grown
'

test_expect_success 'under a broken file a job runs on with the limits of Slurm, and the log says why' '
	policy "ceiling = 50%" && completes -w loose --mem=100M --mem-model=shared "limits job" &&
	cause="/usr/local/etc/slurm/mem-model.conf, line 2: .50%. is not a valid ceiling" &&
	said "^job max max$" && said "measuring only, .* $cause" && said "job $job peak" &&
	grep "$cause" /var/log/slurm/slurmd-loose.log
'

test_done
