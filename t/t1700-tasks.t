#!/bin/bash
# shellcheck disable=SC2016,SC2034 # sharness evaluates the quoted bodies and reads the description
test_description='Limits on tasks, in the cgroups of Slurm and in our own'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

test_expect_success 'two tasks of a 1G job get 512M each, or their task-max, or all; the script gets all' '
	completes -w n1 -n2 --mem=1G --mem-model=per-task "limits task; srun limits task
		srun --mem-model=per-task,task-max=256M limits task; srun --mem-model=shared limits task" &&
	test "$(grep ^task out | cut -d" " -f3 | xargs)" = "max 512 512 256 256 max max" &&
	holds ".model == \"per-task\""
'

test_expect_success 'a task over its ceiling dies alone, and is told so' '
	ranks "0 workload hold 20 sleep 3000" "1 workload hold 150" &&
	runs -w loose -N1 --ntasks-per-node=2 --mem=200M --mem-model=per-task,warn=off \
		"srun --multi-prog ranks" &&
	said_once "killed .workload. .* in rank 1 of step 0 on loose, at the task.s limit of 100 MiB" &&
	said "try --mem=300M$" && advises --mem=300M &&
	said "task 1: (Killed|Out Of Memory)" && ! said "task 0:" &&
	holds ".oom_kills == 1 and .findings[0].limit == \"task\""
'

test_expect_success 'where Slurm makes no cgroup, limits and reports are the same' '
	edit_node loose "/^TaskPlugin/d; /^JobAcctGatherType/d; s/=Contain/=Alloc/; s|/cgroup|/linuxproc|" &&
	ranks "0 limits task" "1 workload hold 150" &&
	submit -w loose -n2 --mem=200M --mem-model=per-task,warn=off \
		"cat /proc/self/cgroup; limits job; srun --multi-prog ranks; pause; limits job
		(setsid sleep 600 & echo \$! >stray)" && paused &&
	wait_for holds ".oom_kills == 1" && resume && finish &&
	said "^0::/system.slice/mem-model-$job\..*scope/job/step_batch/user/task_0$" &&
	test "$(grep "^job\|^task" out | xargs)" = "job 200 200 task max 100 job 200 200" &&
	said "killed .workload. .* in rank 1 of step 0 on loose, at the task.s limit of 100 MiB" &&
	said "^mem-model: job $job peak 10. MiB of 200 MiB" && holds .complete
'

test_expect_success 'that cgroup is removed afterwards, even if a process outlives the job' '
	test_when_finished "edit_node loose \"\"" &&
	wait_for has_no_scope && grep slurm /proc/$(cat stray)/cgroup && kill $(cat stray)
'

test_expect_success 'mem-model run does the same with no Slurm' '
	test_expect_code 137 mem-model run --mem=100M --mem-model=shared,warn=off -- \
		bash -c "limits job; exec workload hold 150" >out 2>&1; cat out &&
	said "^job 100 100$" && said "next time: --mem=150M" &&
	said "killed .workload. .* in the command on guest, at the job.s limit of 100 MiB" &&
	wait_for has_no_scope
'

test_done
