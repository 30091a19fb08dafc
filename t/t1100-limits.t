#!/bin/bash
# shellcheck disable=SC2016,SC2034 # sharness evaluates the quoted bodies and reads the description
test_description='memory.high and memory.max, on nodes with each kind of cgroup.conf'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

test_expect_success 'the monitor is built without libcgroup for Slurm 22.05, and with it for the others' '
	ldd /usr/local/libexec/mem-model-monitor >libraries &&
	case $(sinfo --version) in
	*22.05*) ! grep libcgroup libraries ;;
	*) grep libcgroup libraries ;;
	esac
'

test_expect_success 'the limits outlast a step that joins from outside, with no option' '
	submit -w n1 --mem=400M --mem-model=shared,max=300M pause && paused &&
	alice srun --jobid=$job --overlap limits job >joined 2>&1 &&
	resume && finish &&
	test "$(cat joined)" = "job 300 300"
'

test_expect_success 'with ConstrainRAMSpace off, the request is the limit, and a killed job is advised more' '
	ends_as FAILED -w loose --mem=100M --mem-model=shared "limits job; workload hold 150" &&
	said "^job 100 100$" && said "^mem-model: out of memory: .* was killed on loose" &&
	holds ".oom_kills == 1 and .advice_option == \"--mem=150M\""
'

test_in_full_run 'equal allocations give equal limits' '
	for request in "-n2 --mem-per-cpu=150M" "-N1 --ntasks-per-node=2 --mem=300M"; do
		completes -w loose $request --mem-model=shared "limits job" &&
		said "^job 300 300$" && said " of 300 MiB requested" || return 1
	done
'

test_expect_success '--mem=0 is the whole node' '
	completes -w loose --mem=0 --mem-model=shared "limits job" && said "^job 3000 3000$"
'

test_expect_success 'page cache is trimmed at high, and does not lift it' '
	completes -w n1 --mem=400M --mem-model=shared,high=100M \
		"workload write big 140 hold 20; limits job; rm big" &&
	said "^job 100 400$" &&
	holds ".findings == [] and .cache_bytes < 120 * MiB"
'

test_expect_success 'max above the ceiling fails the job before it runs' '
	ends_as FAILED -w roomy --mem=200M --mem-model=shared,max=1G "touch ran" &&
	said "^mem-model: not started: max=1G is above the ceiling of 300M; lower max or raise --mem" &&
	! test -e ran
'

test_expect_success 'an option on a step limits that step alone, within the job' '
	completes -w loose --mem=400M --mem-model=shared,max=300M "
		srun --mem-model=shared,max=100M sh -c \"limits step; limits job\"
		srun --mem-model=shared,max=350M touch ran || echo refused" &&
	said "^step 100 100$" && said "^job 300 300$" &&
	said "^mem-model: not started: max=350M is above the job.s limit of 300M" &&
	said "^refused$" && ! test -e ran
'

test_in_full_run 'so it does in a job without the option, and does not stall at memory.high' '
	completes -w roomy --mem=200M "srun --mem-model=shared workload hold 260" &&
	said "^mem-model: step $job.0 peak 26. MiB" &&
	said "^mem-model:   next time: srun --mem=3..M" &&
	! said "^mem-model: job" &&
	holds ".complete == false"
'

test_expect_success 'observe changes no limit' '
	completes -w loose --mem=64M --mem-model=observe "workload hold 80; limits job" &&
	said "^job max max$" && said "peak 8. MiB of 64 MiB requested"
'

test_done
