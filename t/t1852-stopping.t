#!/bin/bash
# shellcheck disable=SC2016,SC2034 # sharness evaluates the quoted bodies and reads the description
test_description='A script goes no further after a kill that will be retried, and a rerun is never silent'
# shellcheck source=t/retry-lib.sh
. "$(dirname "$0")/retry-lib.sh"

lowered=--comment=mem-model-auto:typed=400,size=100

# Each test's job leaves its marks in this folder.
begin() { forget_outputs && rm -rf marks && alice mkdir marks; }
has_marks() { ls marks && [ "$(cd marks && echo *)" = "$*" ]; }

test_expect_success 'no later command, trap or background job runs, and a rerun that skips work is flagged' '
	begin && submit -w n1 --mem=64M --mem-model=auto,warn=off "mkdir marks/lock || exit 0
		trap \"touch marks/trap\" TERM EXIT
		(trap \"touch marks/background\" TERM; workload stay) &
		head -c 9M /dev/zero >/dev/shm/half-done; workload hold 90 | cat; touch marks/done" &&
	test_when_finished "rm -f /dev/shm/half-done" &&
	is_retried_with 128M && finish && has_marks lock && show out.attempt-1 &&
	grep "the script was stopped here" out.attempt-1 && said "restarted once" &&
	said "probably skipped work .* had reached 6[0-9] MiB" && said "earlier attempt left behind.*/dev/shm/half-done" &&
	said "next time: --mem=128M" && alice mem-model report --json $job | jq -es ".[0].oom_kills == 1 and .[1].skipped_work" &&
	wait_for no_monitor && awk -v job=$job "\$2 == job { print \$5 }" /var/lib/mem-model/demo/*/history/* >learned &&
	test "$(<learned)" = 0
'

test_expect_success 'nor after an srun on another node, and a task that ignores SIGTERM ends too' '
	begin && ranks "0 ./stubborn" "1 workload meet marks/met 2 hold 90" &&
	printf "%s\n" "#!/bin/sh" "trap \"touch marks/trap\" TERM" "workload meet marks/met 2 stay" >stubborn &&
	chmod +x stubborn && submit -N2 --mem=64M --mem-model=auto,warn=off "((SLURM_RESTART_COUNT)) && exit
		(srun --multi-prog ranks; touch marks/subshell) & wait; touch marks/done" &&
	wait_for queued_with 128M && has_marks met && show out && said "was killed on n2" && scancel $job
'

test_expect_success 'a script that copes with a kill succeeds with oom=process, or if it cannot be requeued' '
	for option in "--mem-model=auto,oom=process" "--mem-model=auto --no-requeue"; do
		begin && submit -w n1 --mem=64M $option "workload hold 90 || touch marks/coped" &&
		was_not_retried && test $state != FAILED && has_marks coped || return
	done
'

test_expect_success 'or in one rerun, if it turns out to have no room to grow' '
	begin && add_partition full MaxMemPerNode=64 &&
	submit -p full --mem=64M --mem-model=auto,warn=off "workload hold 90 || touch marks/coped.\$SLURM_RESTART_COUNT" &&
	wait_for queue_runs_dry && finish && exits_with 0 && has_marks coped.1 && said "is not stopped at a kill"
'

test_expect_success 'a rerun keeps the lines that other members wrote to the same file' '
	begin && submit -w n1 --array=1-2 -e "err.%a" --mem=64M --mem-model=auto,warn=off "
		workload meet marks/met \$((2 + \${SLURM_RESTART_COUNT:-0})); echo \"start \$SLURM_ARRAY_TASK_ID\" | tee /dev/stderr
		if ((SLURM_ARRAY_TASK_ID == 1)); then workload hold 90; else pause; fi; echo \"end \$SLURM_ARRAY_TASK_ID\"" &&
	wait_for queued_with 128M ${job}_1 && paused && resume && wait_for said "end 2" && wait_for queue_runs_dry &&
	test "$(sort out | xargs)" = "end 1 end 2 start 1 start 1 start 2" && ! test -e out.attempt-1 &&
	show err.1 && ! grep "was killed" err.1 && grep "was killed" err.1.attempt-1 &&
	alice mem-model report --roll-up $job | tee rolled-up && grep "restarted: member 1$" rolled-up
'

test_in_full_run 'the same holds where Slurm makes no cgroup for each task, or sets no limit' '
	begin && test_when_finished "edit_node loose \"\"" && edit_node loose "/^JobAcctGatherType/d; /^TaskPlugin/d" &&
	submit -w loose -n2 --mem=64M --mem-model=auto,warn=off \
		"srun sh -c \"workload hold 60 meet marks/met 3; touch marks/task\"; touch marks/done" &&
	wait_for queued_with 128M && scancel $job && ! test -e marks/task && ! test -e marks/done
'

test_in_full_run 'a lowered job gets no signal that its typed request would not have caused' '
	begin && completes -w n1 --mem=100M $lowered --mem-model=auto,lower=yes,warn=50%,signal=B:USR1 \
		"trap \"touch marks/signalled; exit 0\" USR1; workload hold 70 samples 20 & wait; touch marks/done" &&
	said "warning" && has_marks done
'

test_in_full_run 'and may use the last seconds of its time, if it was not short of memory' '
	begin && submit -w n1 --mem=100M --time=1 $lowered --mem-model=auto,lower=yes pause && paused &&
	wait_for is_after $(($(date -d "$(field EndTime)" +%s) - 3)) && resume && was_not_retried && test $state = COMPLETED
'

# Slurm requeues a job whose script ends in its grace time only from 24.05.
test_in_full_run 'a job that is stopped while it is being pre-empted runs again, once' '
	configure PreemptType=preempt/partition_prio PreemptMode=REQUEUE \
		"PartitionName=low Nodes=n1,n2 PriorityTier=1 GraceTime=600" "PartitionName=high Nodes=n1,n2 PriorityTier=9" &&
	for node in n1 n2; do
		begin && submit -p low -N2 --mem=64M --mem-model=auto,warn=off "((SLURM_RESTART_COUNT)) && exit
			trap : TERM; pause; srun -N1 -w $node workload hold 90; touch marks/done" && paused &&
		alice sbatch -p high -N2 --exclusive -o /dev/null --wrap true &&
		wait_for eval "scontrol show job $job | grep PreemptTime=[0-9]" && resume &&
		wait_for is_pending && wait_for no_node_is_completing && start_now && wait_for queue_runs_dry && has_marks "*" &&
		wait_for has_attempts State "[A-Z_]+ COMPLETED" || return
	done
'

test_done
