#!/bin/bash
# shellcheck disable=SC2016,SC2034 # sharness evaluates the quoted bodies and reads the description
test_description='A lowered job borrows idle memory, and gives it back'
# shellcheck source=t/borrow-lib.sh
. "$(dirname "$0")/borrow-lib.sh"

lending_site log-level=info

# Member 5 needs three times what the first three do, and member 6 overflows Java's heap.
cat >java-array <<-'SCRIPT'
	#!/bin/bash
	#SBATCH --mem=1200M --array=1-6 --hold
	mib=(0 40 45 42 44 220 400)
	java -XX:TieredStopAtLevel=1 -XX:+PrintFlagsFinal Keep "${mib[SLURM_ARRAY_TASK_ID]}" 2>&1 |
		grep -E '^kept|OutOfMemoryError| MaxHeapSize'
SCRIPT

# holding MIB: a script's line that holds that much, and then waits for `resume`.
holding() { echo "rm -f held; workload hold $1 meet held 2 stay & workload meet held 2 && pause"; }

members_have_run() { ! squeue -hrj "$1" -o %r | grep -qv JobHeldUser; }
results() { for member in {1..6}; do grep -v ^mem-model: "$1-$member"; done; }

test_expect_success 'one success lowers the queued members, and an outlier runs once, with its typed limit' '
	submit -H -J outlier --array=1-2 --mem=400M --mem-model=auto "
		workload hold \$((SLURM_ARRAY_TASK_ID == 2 ? 300 : 30)) && show_limit" && array=$job &&
	scontrol release ${array}_1 && job=${array}_2 && wait_for eval "[[ \$(field MinMemory) = [6-9]?M ]]" &&
	scontrol release $job && job=$array && finish && test $state = COMPLETED &&
	said "^limit 400, score 1000$" && ! said warning && said "M?iB reserved, 2.. MiB borrowed" &&
	holds ".restart_count == 0 and .request_bytes < 100 * MiB and .peak_bytes > 300 * MiB"
'

test_expect_success 'a step that starts while it borrows ends the attempt, which uses no retry' '
	kills=$(grep oom_kill /proc/vmstat) && lowered 100 400 "srun bash -c \"workload hold 200 && show_limit\" || exit
		workload hold 200 meet held 2 stay & workload meet held 2 && srun true && echo done" &&
	is_retried_with 400M && finish && test $state = COMPLETED && said "^done" && ! grep "^done" out.attempt-1 &&
	was_taken_back step && said "^mem-model: rerun: .* while srun starts a step" && grep "uses no retry" out.attempt-1 &&
	test "$(grep oom_kill /proc/vmstat)" = "$kills" && mem-model metrics | grep -E "^mem_model_taken_back_bytes_total [1-9]"
'

test_in_full_run 'an array of JVMs with outliers runs lowered, with no restart and the results of stock Slurm' '
	javac -J-XX:TieredStopAtLevel=1 -d . /opt/mem-model/t/workloads/Keep.java &&
	array=$(alice sbatch --parsable -o stock-%a java-array) && scontrol release $array && patience=600 wait_for nothing_runs &&
	array=$(alice sbatch --parsable -o auto-%a --mem-model=auto java-array) && scontrol release "${array}_[1-3]" &&
	job=${array}_6 && wait_for members_have_run $array && wait_for eval "[[ \$(field MinMemory) = [1-3]??M ]]" &&
	scontrol release "${array}_[4-6]" && patience=600 wait_for nothing_runs &&
	results stock >expected && results auto >actual && show actual && test_cmp expected actual &&
	grep "kept 220" actual && grep OutOfMemoryError actual && ! compgen -G "auto-*.attempt-*" &&
	job=${array}_5 && holds ".restart_count == 0 and .peak_bytes > .request_bytes and .request_bytes < 400 * MiB"
'

# Debian 12's Java 17 does not see Slurm's limit, so stock Slurm says which heap to expect.
test_in_full_run 'steps of Java that follow each other see the typed limit' '
	step="srun bash -c \"java -XX:+PrintFlagsFinal -version 2>&1 | grep -w MaxHeapSize; show_limit\"" &&
	completes --mem=1200M "$step" && heap=$(grep MaxHeapSize out) &&
	forget_outputs && submit --mem=300M --mem-model=auto --comment=mem-model-auto:typed=1200,size=300,needs-loan=1 \
		"$step; $step; $step" && finish &&
	test $(grep -cxF "$heap" out) = 3 && test $(grep -c "^limit 1200, " out) = 3 && holds ".restart_count == 0"
'

test_in_full_run 'the score cannot be lowered, and a job that was not lowered keeps its own' '
	lowered 100 400 "! echo 0 >/proc/self/oom_score_adj && show_limit && srun bash -c show_limit" && finish &&
	test $(grep -c "^limit 400, score 1000$" out) = 2 &&
	completes --mem=100M --mem-model=auto show_limit && said "^limit 100, score 0$"
'

test_in_full_run 'above its typed request it is retried as any job is' '
	lowered 100 300 "workload hold 400" && is_retried_with 600M && finish && test $state = COMPLETED &&
	said "retry 1: attempt 1 ran out of memory with 300M" && grep "limit of 300 MiB" out.attempt-1
'

test_in_full_run 'memory per CPU is lent on every node, and each step gets its share' '
	forget_outputs && submit -N2 -n4 --ntasks-per-node=2 --mem-per-cpu=64M --mem-model=auto \
		--comment=mem-model-auto:typed=200,size=64 "srun bash -c \"workload hold 150 && show_limit\" &&
		srun -N1 -n1 --exact -r1 bash -c show_limit" && finish && test $state = COMPLETED &&
	test $(grep -c "^limit 400, score 1000$" out) = 4 && said_once "^limit 200, " && holds ".restart_count == 0"
'

test_in_full_run 'a step leaves the job alone if only its page cache is above the request' '
	lowered 100 400 "workload write big 250 && srun true && workload hold 300 && rm big" && finish &&
	test $state = COMPLETED && holds ".restart_count == 0"
'

test_in_full_run 'or if the site leaves room above it' '
	lowered 200 600 -w roomy "$(holding 250) && srun bash -c show_limit && workload hold 500" && paused && resume &&
	finish && test $state = COMPLETED && said "^limit 900, " && holds ".restart_count == 0"
'

test_in_full_run 'or sets no limit' '
	lowered 100 400 -w loose "$(holding 250) && srun bash -c show_limit" && paused && resume &&
	finish && test $state = COMPLETED && said "^limit 400, " && holds ".restart_count == 0"
'

test_in_full_run 'files in /dev/shm are not lent, on any node' '
	test_when_finished "rm -f /dev/shm/lent" &&
	lowered 100 400 -N2 "srun -N1 -r1 bash -c \"workload write /dev/shm/lent 150 samples 20; rm /dev/shm/lent\"; echo done" &&
	wait_for queued_with 400M && rm /dev/shm/lent && start_now && finish && test $state = COMPLETED &&
	! grep ^done out.attempt-1 && was_taken_back shared-memory
'

test_in_full_run 'an owner gets the memory that a borrower has' '
	lowered 100 2000 -w n1 "$(holding 1500)" && paused && borrower=$job &&
	completes -w n1 --mem=2600M -o owner "workload hold 2500; : >out" && job=$borrower &&
	is_retried_with 2000M && paused && resume && wait_for has_ended && test $state = COMPLETED && was_taken_back node
'

test_in_full_run 'MemSpecLimit is not lent' '
	cp /etc/slurm/slurm.conf slurm.conf.before &&
	test_when_finished "cat slurm.conf.before >/etc/slurm/slurm.conf && restart_slurm" &&
	sed -i "/^NodeName=n2 /s/\$/ MemSpecLimit=2200/" /etc/slurm/slurm.conf && restart_slurm &&
	lowered 100 800 -w n2 "$(holding 500)" && paused && borrower=$job &&
	completes -w n2 --mem=600M -o owner "workload hold 500 sleep 5000; : >out" && job=$borrower &&
	is_retried_with 800M && paused && resume && wait_for has_ended && was_taken_back node
'

test_in_full_run 'a borrower that has lost its monitor for good still dies whole, and is requeued' '
	program=/usr/local/libexec/mem-model-monitor &&
	lowered 100 400 "$(holding 50) && workload hold 500; echo done" && paused &&
	mv $program $program.away && test_when_finished "mv $program.away $program" && kill -KILL $(monitors) &&
	wait_for said "lost the monitor" && resume && wait_for queued_with 400M && show out && ! said ^done && scancel $job
'

test_done
