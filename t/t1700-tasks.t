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

test_expect_success 'where Slurm makes no cgroup, limits and reports are the same' '
	edit_node loose "/^TaskPlugin/d; /^JobAcctGatherType/d; s/=Contain/=Alloc/; s|/cgroup|/linuxproc|" &&
	ranks "0 limits task" "1 workload hold 150" &&
	submit -w loose -n2 --mem=200M --mem-model=per-task,warn=off \
		"cat /proc/self/cgroup; limits job; srun --multi-prog ranks; pause; limits job
		(setsid sleep infinity & echo \$! >stray)" && paused &&
	wait_for holds ".oom_kills == 1" && resume && finish &&
	said "^0::/system.slice/mem-model-$job\..*scope/job/step_batch/user/task_0$" &&
	test "$(grep "^job\|^task" out | xargs)" = "job 200 200 task max 100 job 200 200" &&
	said "workload. in rank 1 of step 0 was killed on loose, at the task.s limit of 100 MiB" &&
	said "^mem-model: job $job peak 10. MiB of 200 MiB" && holds .complete
'

test_expect_success 'that cgroup is removed afterwards, even if a process outlives the job' '
	test_when_finished "edit_node loose \"\"" &&
	wait_for has_no_scope && grep slurm /proc/$(cat stray)/cgroup && kill $(cat stray)
'

test_done
