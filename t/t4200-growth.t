#!/bin/bash
# shellcheck disable=SC2016,SC2034 # sharness evaluates the quoted bodies and reads the description
# In a guest of its own, with MEM_MODEL_CLOCK=instructions
# That clock makes rates exact, however slow or busy the host is.
test_description='Rates of growth, and healthy jobs that resemble growth'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

test_expect_success 'the rank that grows is named, with its rate, before and at the kill' '
	ranks "0,2,3 workload hold 10 meet started 4 meet killed 4" \
		"1 workload hold 10 meet started 4 samples 16 leak 300 20" &&
	submit -w n1 -n4 --mem=250M --mem-model=shared "srun --multi-prog ranks" &&
	release killed "was killed" && finish &&
	said "^mem-model: warning: .* 2[23]. MiB, 9.% of its limit of 250 MiB; full in about [01]\.. s" &&
	reported "growing fastest: rank 1 of step 0, by (1[89]|2[012]) MiB/s$" &&
	finds near-limit oom growth imbalance &&
	holds ".findings[2] | .rank == 1 and (.bytes_per_hour / 3600 / MiB | . > 18 and . < 22)"
'

test_expect_success 'growth in shared memory is reported as such, though nothing is killed' '
	runs -w n1 --mem=400M --mem-model=observe "workload leak-shm 130 10" && finds growth &&
	reported "what grew: .*shared memory 1[0-3]. MiB"
'

is_healthy() { completes -w n1 --mem=200M --mem-model=shared "$1" && finds ""; }

test_expect_success 'a steady job has no findings' '
	is_healthy "workload hold 100 samples 100"
'

test_expect_success 'nor has a sawtooth' '
	is_healthy "for i in {1..6}; do workload leak 80 40; done"
'

test_expect_success 'nor has a ramp that levels off' '
	is_healthy "workload leak 100 15 samples 56"
'

test_done
