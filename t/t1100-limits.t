#!/bin/bash
# shellcheck disable=SC2016,SC2034 # sharness evaluates the quoted bodies and reads the description
test_description='memory.high and memory.max, on nodes with each kind of cgroup.conf'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

test_expect_success 'with ConstrainRAMSpace on, our limits outlast step launches' '
	completes -w n1 --mem=400M --mem-model=shared,high=200M,max=75% \
		"limits job; srun limits job; limits job" &&
	test "$(grep -cx "job 200 300" out)" = 3 &&
	holds ".nodes[0] | .limit_high_bytes == 200 * MiB and .limit_max_bytes == 300 * MiB"
'

test_expect_success 'and a step that joins from outside, with no option' '
	submit -w n1 --mem=400M --mem-model=shared,max=300M pause && paused &&
	alice srun --jobid=$job --overlap limits job >joined 2>&1 &&
	resume && finish &&
	test "$(cat joined)" = "job 300 300"
'

test_expect_success 'with it off, the request is the limit, and a killed job is advised more' '
	ends_as FAILED -w loose --mem=100M --mem-model=shared "limits job; workload hold 150" &&
	said "^job 100 100$" &&
	said "^mem-model: out of memory: the kernel killed .* on loose" &&
	said "^mem-model:   out of memory: 1 process was killed" &&
	said "^mem-model:   next time: --mem=1[5-9]0M$" &&
	holds ".oom_kills == 1 and .advice_mem_bytes > .request_bytes and
		(.findings | any(.kind == \"oom\"))"
'

test_expect_success 'case 19: equal allocations give equal limits' '
	for request in "-n2 --mem-per-cpu=150M" "-N1 --ntasks-per-node=2 --mem=300M"; do
		completes -w loose $request --mem-model=shared "limits job" &&
		said "^job 300 300$" && said " of 300 MiB requested" || return 1
	done
'

test_expect_success 'case 19: --mem=0 is the whole node' '
	completes -w loose --mem=0 --mem-model=shared "limits job" && said "^job 3000 3000$"
'

test_expect_success 'case 15: with AllowedRAMSpace=150, a step grows past the request and runs on' '
	completes -w roomy --mem=200M --mem-model=shared \
		"limits job; srun workload hold 260; srun limits job; srun limits step; limits extern" &&
	said "^extern max 300$" &&
	test "$(grep "^job\|^step" out | xargs)" = "job 200 300 job 300 300 step 300 300" &&
	test "$(grep -c "^mem-model: the job on roomy has reached memory.high" out)" = 1 &&
	holds ".oom_kills == 0 and .findings[0].kind == \"near-limit\""
'

test_expect_success 'page cache is trimmed at high, and does not lift it' '
	completes -w n1 --mem=400M --mem-model=shared,high=100M \
		"workload write big 200 hold 20; limits job; rm big" &&
	said "^job 100 400$" &&
	holds ".findings == [] and .cache_bytes < 120 * MiB"
'

test_expect_success 'max above the ceiling fails the job before it runs' '
	ends_as FAILED -w roomy --mem=200M --mem-model=shared,max=1G "touch ran" &&
	said "^mem-model: not started: max=1G is above the ceiling of 300M; lower max or raise --mem" &&
	! test -e ran
'

test_expect_success 'an option on a step governs that step alone, within the job' '
	completes -w loose --mem=400M --mem-model=shared,max=300M "
		srun --mem-model=shared,max=100M sh -c \"limits step; limits job\"
		srun --mem-model=shared,max=350M touch ran || echo refused" &&
	said "^step 100 100$" && said "^job 300 300$" &&
	said "^mem-model: not started: max=350M is above the job.s limit of 300M" &&
	said "^refused$" && ! test -e ran
'

test_expect_success 'so it does in a job without the option, and does not crawl there either' '
	completes -w roomy --mem=200M "srun --mem-model=shared workload hold 260" &&
	said "^mem-model: step $job.0 peak 26. MiB" &&
	said "^mem-model:   next time: srun --mem=3..M" &&
	! said "^mem-model: job" &&
	holds ".complete == false"
'

test_expect_success 'observe changes no limit' '
	completes -w loose --mem=100M --mem-model=observe "workload hold 150; limits job" &&
	said "^job max max$" && said "peak 15. MiB of 100 MiB requested"
'

test_done
