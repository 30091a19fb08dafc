#!/bin/bash
# shellcheck disable=SC2016,SC2034 # sharness evaluates the quoted bodies and reads the description
test_description='Kills that are many, far away, unlogged or not the fault of the job'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

test_in_full_run 'a hundred kills give a bounded message' '
	runs -w n1 --mem=64M --mem-model=shared,warn=off \
		"workload write /dev/shm/fill 58; for i in {1..100}; do workload hold 50; done 2>/dev/null
		rm /dev/shm/fill" &&
	test "$(grep -c ^mem-model: out)" -lt 12 && said "100 (kills|processes)" &&
	reported "shared memory includes files in /dev/shm" "100 processes were killed" &&
	holds ".oom_kills == 100 and (.findings | length) == 6"
'

# A slow machine can only lengthen the wait.
test_in_full_run 'slurmstepd is not made to print while the job is right at its limit' '
	submit -w n1 --mem=200M --mem-model=shared "workload hold 80 meet full 2" &&
	wait_for test -s full && cgroup=/sys/fs/cgroup/system.slice/n1_slurmstepd.scope/job_$job &&
	held=$(awk "/^(anon|kernel) / { sum += \$2 } END { print sum }" $cgroup/memory.stat) &&
	began=${EPOCHREALTIME/./} && echo $((held + (3 << 19))) >$cgroup/memory.max &&
	wait_for said "warning: " && waited_ms=$(((${EPOCHREALTIME/./} - began) / 1000)) &&
	echo max >$cgroup/memory.max && workload meet full 2 && finish &&
	echo "# measured: warned after $waited_ms ms" && test $waited_ms -ge 990
'

test_in_full_run 'without the kernel log, the counters still name the rank and the limit' '
	mv /dev/kmsg /dev/kmsg.away && test_when_finished "mv /dev/kmsg.away /dev/kmsg" &&
	ranks "0 true" "1 workload hold 150" &&
	runs -w n1 -n2 --mem=400M --mem-model=shared "srun --mem=100M --multi-prog ranks; true" &&
	said_once "a process in rank 1 of step 0 was killed on n1, at the step.s limit of 100 MiB" &&
	reported "log did not say which process"
'

test_expect_success 'a job is told nothing of a kill in another job, nor of a log line that the kernel did not write' '
	submit -o quiet -w n1 --mem=100M --mem-model=shared "pause; workload hold 150; true" &&
	bystander=$job && paused &&
	place=$(cd /sys/fs/cgroup && echo system.slice/n1_slurmstepd.scope/job_$job) &&
	test -d /sys/fs/cgroup/$place &&
	echo "<3>oom-kill:oom_memcg=/$place,task_memcg=/$place,task=forged,pid=1,uid=0" >/dev/kmsg &&
	cp /usr/local/bin/workload secret &&
	runs -w n1 --mem=100M --mem-model=shared "./secret hold 150; true" && said "secret. .*was killed" &&
	resume && job=$bystander && wait_for has_ended && mv quiet out &&
	said_once "was killed" && ! said "secret|forged"
'

test_in_full_run 'a kill from before the option was given is not reported' '
	runs -w n1 --mem=400M "srun --mem=64M workload hold 80; srun --mem-model=observe true" &&
	said "step $job.1 peak" && ! said "^mem-model: .*out of memory"
'

test_in_full_run 'a process name stays text' '
	name=$(printf "a\033[2J\n<b>,pid=1") && cp /usr/local/bin/workload "$name" &&
	runs -w n1 --mem=100M --mem-model=shared "./a?*pid=1 hold 150 2>/dev/null & wait" &&
	said "out of memory: .a\?\[2J\?<b>,pid=1. " && reported "pid [0-9]{2,}" &&
	svg_text | grep -F "a?[2J?<b>,pid=1"
'

test_expect_success 'a kill on a fourth node is printed at once, and oom=job cancels from there' '
	ranks "0-2 workload stay" "3 workload hold 200" &&
	submit -p all -N4 --mem=100M --mem-model=shared,warn=off,oom=job "srun --multi-prog ranks" &&
	finish && wait_for said "next time" &&
	said_once "^mem-model: out of memory: .* in rank 3 of step 0 was killed" &&
	test "$(grep -c "REQUEST_KILL_JOB.*JobId=$job " /var/log/slurm/slurmctld.log)" = 1
'

test_in_full_run 'once two other nodes have printed kills, a kill waits for the summary' '
	ranks "0-2 true" "3 workload hold 200" &&
	submit -p all -N4 --mem=100M --mem-model=shared,warn=off "pause; srun --multi-prog ranks" &&
	paused && wait_for holds true && folder=/var/lib/mem-model/demo/$(id -u alice)/0/$job &&
	ln -s far1 $folder/seat.kills.0 && ln -s far2 $folder/seat.kills.1 && resume && finish &&
	said_once "was killed" && said "^mem-model:   out of memory: .* rank 3"
'

# Huge pages take the node's memory away in no time.
test_expect_success 'when the node runs out, the job is not blamed' '
	test_when_finished "sysctl vm.nr_hugepages=0" &&
	submit -w loose --mem=2900M --mem-model=shared \
		"pause; choom -n 1000 workload hold 2800; true" && paused &&
	sysctl vm.nr_hugepages=1600 && resume && finish &&
	said "workload. .*was killed on loose, because the node itself ran out$" &&
	said "next time: --mem=2900M \(more --mem will not help" &&
	holds ".findings[0].limit == \"node\""
'

test_done
