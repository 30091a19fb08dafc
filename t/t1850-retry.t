#!/bin/bash
# shellcheck disable=SC2016,SC2034 # sharness evaluates the quoted bodies and reads the description
test_description='A job that runs out of memory is requeued with more'
# shellcheck source=t/retry-lib.sh
. "$(dirname "$0")/retry-lib.sh"

site

test_expect_success 'it ends well under one id, for its dependant, sacct and its own output' '
	submit -w n1 --mem=64M --mem-model=auto,warn=off "echo had \$SLURM_MEM_PER_NODE; workload hold 90" &&
	dependant=$(alice sbatch --parsable -d afterok:$job -o /dev/null --wrap true) &&
	is_retried_with 128M && finish && test $state = COMPLETED &&
	head -n 1 out | grep "retry 1: attempt 1 ran out of memory with 64M, so this one has --mem=128M.*/out.attempt-1$" &&
	said "^had 128$" && show out.attempt-1 && test "$(stat -c %U out.attempt-1)" = alice &&
	grep "^had 64$" out.attempt-1 && grep "requeued for retry 1, with --mem=128M" out.attempt-1 &&
	wait_for has_attempts State,ReqMem "REQUEUED.64M COMPLETED.128M" &&
	wait_for has_attempts AdminComment ".* mem-model:v=1,peak=[0-9]+,request=134217728,oom=0,nodes=1/1" &&
	reported "requeued for retry 1" "with 1 retry: [0-9]+% more than one run with the typed" &&
	job=$dependant && wait_for has_ended && test $state = COMPLETED
'

is_overwritten() { restart_slurm && wait_for has_attempts AdminComment ".* mem-model-auto:[^ ]*"; }

test_expect_success 'a token that a restarted slurmctld overwrites with the note is restored by collect' '
	forget_outputs && submit -w n1 --mem=64M --mem-model=auto,warn=off "workload hold 90 && pause" &&
	is_retried_with 128M && paused && scancel $job && finish &&
	wait_for has_attempts AdminComment ".* $token" && wait_for no_monitor &&
	is_overwritten && mem-model collect && has_attempts AdminComment ".* $token"
'

test_expect_success 'and by the node of a later job, once slurmctld should have forgotten it' '
	overwritten=$job && is_overwritten &&
	touch -hd "16 minutes ago" /var/lib/mem-model/{.queue/*:$job.*,.sweep} &&
	sed -i "s/\"saved_time\":[0-9]*/\"saved_time\":$((EPOCHSECONDS - 960))/" /var/lib/mem-model/demo/*/0/$job/*.json &&
	completes -w n1 --mem-model=shared true && job=$overwritten && wait_for has_attempts AdminComment ".* $token"
'

test_in_full_run 'a kill on the second node is retried per CPU, with no shared store, and --wait waits' '
	forget_outputs && sed -i "s|\.so|& store=/var/lib/own|" /etc/slurm/n2/plugstack.conf &&
	test_when_finished "ln -sf ../plugstack.conf /etc/slurm/n2 && edit_node n2 \"\"" && edit_node n2 "" &&
	printf "%s\n" "#!/bin/sh" "srun --multi-prog ranks" >script && ranks "0 true" "1 workload hold 100" &&
	{ alice sbatch --wait --parsable -o out -e err -N2 -c2 --mem-per-cpu=40M --mem-model=shared,retry=1 script >id & } &&
	waiter=$! && wait_for test -s id && job=$(<id) && is_retried_with 80M && test "$(field NumCPUs)" = 4 &&
	wait $waiter && show err && grep "this one has --mem-per-cpu=80M.*out.attempt-1 and .*err.attempt-1" err &&
	grep "was killed on n2" err.attempt-1 && test -d /var/lib/own/demo
'

test_in_full_run 'oom=job is retried at once, and cancelled when its retries are used up' '
	forget_outputs && ranks "0 true" "1 workload hold 200" &&
	submit -N2 --mem=64M --open-mode=append --comment="my note" --mem-model=auto,retry=1,oom=job,warn=off \
		"srun --multi-prog ranks; workload stay" && is_retried_with 128M && finish &&
	[[ $state = @(CANCELLED|OUT_OF_MEMORY) ]] && wait_for said "not retried: it has reached retry=1" &&
	said_once "cancelling the job" && said "requeued for retry 1" && ! test -e out.attempt-1
'

test_in_full_run 'retry-max ends the retries, and the job ends as it would have' '
	forget_outputs && submit -w loose --mem=64M --mem-model=auto,retry-max=100M,warn=off "workload hold 200 || exit 7" &&
	is_retried_with 100M && finish && exits_with 7 && said "not retried: retry-max allows no more" &&
	said "next time: --mem=150M"
'

test_in_full_run 'a job is not retried if it copes, fails otherwise, or meets a fixed limit' '
	forget_outputs &&
	for case in "auto,oom=process:workload hold 150; exit 0" "auto:exit 3" "auto,max=80M:workload hold 150" \
		"auto:srun --mem=80M workload hold 150"; do
		submit -w n1 --mem=100M --mem-model=${case%%:*},warn=off "${case#*:}" && was_not_retried || return
	done
'

test_in_full_run 'nor if it is cancelled after a kill' '
	submit -w n1 --mem=64M --mem-model=auto,oom=process,warn=off "workload hold 100; workload stay" &&
	wait_for said "was killed" && scancel $job && wait_for said "next time" && was_not_retried
'

# These jobs have names of their own, since the failures above would hold the advice of their history.
test_in_full_run 'where Slurm cannot requeue or resize, the job is told what to resubmit with' '
	forget_outputs && submit -J no-requeue -w n1 --mem=64M --no-requeue --mem-model=auto "workload hold 100" && was_not_retried &&
	said "not retried: it may not be requeued" && said "next time: --mem=100M" &&
	submit -J per-gpu -w n1 --gres=gpu:1 --mem-per-gpu=64M --mem-model=auto "workload hold 100" && was_not_retried &&
	said "not retried: Slurm cannot change a job.s --mem-per-gpu" && said "next time: --mem-per-gpu=100M" &&
	! alice srun -w n1 --mem=64M --mem-model=auto workload hold 100 >out 2>&1 && show out &&
	said "not retried: Slurm can requeue only batch jobs" && said "next time: --mem=100M"
'

test_in_full_run 'a job with a GPU keeps its own form, which an unused DefMemPerGPU hides in libslurm' '
	for option in --mem=70M "-c2 --mem-per-cpu=35M"; do
		submit -w n1 --gres=gpu:1 $option --mem-model=auto,warn=off "workload hold 100" &&
		wait_for eval "field tres-alloc | grep mem=140M" && start_now && finish && test $state = COMPLETED &&
		form=${option##* } && said "this one has ${form%=*}=(140|70)M" || return
	done
'

test_in_full_run 'a heterogeneous job is requeued whole, and only the component that ran out grows' '
	forget_outputs &&
	printf "%s\n" "#!/bin/sh" "#SBATCH --mem=100M -w n1 --mem-model=auto,warn=off -o out" "#SBATCH hetjob" \
		"#SBATCH --mem=64M -w n2" "srun --het-group=1 workload hold 90" >het && job=$(alice sbatch --parsable het) &&
	wait_for eval "squeue -ho \"%T %m\" -j $job | sort | xargs | grep -x \"PENDING 100M PENDING 128M\"" &&
	start_now && finish &&
	test $state = COMPLETED && test -e out.attempt-1
'

test_in_full_run 'where AdminComment is not ours, the note goes in Comment and is taken out again' '
	forget_outputs && site comment-field=none && test_when_finished site &&
	submit -w n1 --mem=64M -H --comment="rule align" --mem-model=auto,warn=off "workload hold 90" &&
	scontrol update job=$job AdminComment=theirs && scontrol release $job && wait_for queued_with 128M &&
	[[ $(field Comment) = "rule align mem-model-auto:"* ]] && start_now && finish && test $state = COMPLETED &&
	scontrol show job $job | tee shown && grep -x " *Comment=rule align *" shown && grep "AdminComment=theirs" shown
'

test_done
