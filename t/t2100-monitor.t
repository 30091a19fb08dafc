#!/bin/bash
# shellcheck disable=SC2016,SC2034 # sharness evaluates the quoted bodies and reads the description
test_description='What the monitor costs, and what happens without it'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

proc_field() { awk -v key="$1:" '$1 == key { print $2 }' "/proc/${monitor:?}/status"; }
has_no_folder() { ! compgen -G "/run/mem-model/${job:?}.*"; }

test_expect_success 'a job with several steps has one monitor, outside its cgroup' '
	submit -w loose -n16 --mem=400M --mem-model=shared "srun -n1 true & srun -n1 true; wait
		srun -n16 workload hold 2 meet started 17 meet all 18 &
		workload meet started 17 samples 10; pause; workload spike 5 meet all 18; wait" &&
	paused && monitor=$(monitors) && test "$(wc -w <<<"$monitor")" = 1 &&
	grep "slurmstepd.scope/system$" /proc/$monitor/cgroup
'

test_expect_success 'it has under 2 MiB of private memory' '
	private_kib=$(($(proc_field RssAnon) + $(proc_field RssShmem))) &&
	echo "# measured: $private_kib KiB private" &&
	test $private_kib -lt 2048
'

# Twenty ticks: tasks are due in every eighth.
reads_only_the_job() { [ "$(grep -s memory.stat trace | tail -n 20 | grep -c "job_$job/memory.stat")" = 20 ]; }

test_in_full_run 'it reads steps and tasks only while memory use changes, and nothing of its processes' '
	{ strace -y -o trace -p $monitor & } && tracer=$! &&
	wait_for reads_only_the_job && seen=$(wc -l <trace) && resume &&
	wait_for eval "tail -n +$seen trace | grep -q task_15/memory.stat" &&
	kill $tracer && { wait $tracer || :; } &&
	! grep -P "/proc/(?!$monitor/)\d" trace
'

test_expect_success 'users cannot reach its socket' '
	ls /run/mem-model/$job.*/socket && ! alice ls /run/mem-model
'

test_expect_success 'it ends with the job' '
	resume && arrive all && finish && test $state = COMPLETED && wait_for no_monitor
'

test_expect_success 'a killed monitor is replaced, and neither the peak nor a limit is lost' '
	submit -w roomy --mem=100M --mem-model=shared,max=140M \
		"workload hold 50; pause; limits job" && paused &&
	wait_for holds ".peak_bytes > 50 * MiB" &&
	kill -KILL $(monitors) && wait_for holds ".nodes[0].saved_time > $EPOCHSECONDS" &&
	resume && finish &&
	said "^job 100 140$" && said "^mem-model: job $job peak 5. MiB" && holds .complete
'

test_expect_success 'with no monitor, the job says why and runs at full speed' '
	program=/usr/local/libexec/mem-model-monitor &&
	mv $program $program.away && test_when_finished "mv $program.away $program" &&
	completes -w roomy --mem=100M --mem-model=shared "limits job; workload hold 130" &&
	said "^mem-model: running unmeasured, .* on roomy: cannot run $program" &&
	said "^job max 150$" && test "$(wc -l <out)" = 2
'

test_expect_success 'a monitor that dies at once leaves nothing behind' '
	mount --bind /bin/false $program && test_when_finished "umount $program" &&
	completes --mem-model=shared true &&
	said "^mem-model: running unmeasured, .*the monitor exited at start-up" &&
	wait_for has_no_folder
'

test_in_full_run 'memory.high is lifted too when what fills it only looks reclaimable' '
	test_when_finished "rm -rf /dev/shm/many" &&
	completes -w n1 --mem=400M --mem-model=shared,high=64M \
		"workload files /dev/shm/many 80000; limits job" &&
	said "^job 400 400$"
'

test_expect_success 'a job that can swap keeps its memory.high, and its swap counts as need' '
	fallocate -l 300M swap && chmod 600 swap && mkswap swap && swapon swap &&
	test_when_finished "swapoff swap" &&
	completes -w loose --mem=400M --mem-model=shared,high=100M \
		"workload hold 160 samples 3; limits job" &&
	said "^job 100 400$" && said "peak 16. MiB" && reported ", swap [5-8]. MiB"
'

test_done
