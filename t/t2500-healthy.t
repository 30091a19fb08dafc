#!/bin/bash
# shellcheck disable=SC2016,SC2034 # sharness evaluates the quoted bodies and reads the description
test_description='Healthy jobs have no findings'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

is_healthy() { completes -w n1 -n4 --mem=200M --mem-model=shared "$@" && finds ""; }

test_expect_success 'the rank that first touches shared memory is no imbalance' '
	shm="shm /dev/shm/first 80" &&
	ranks "0 workload $shm meet first 4 meet all 4 samples 10" \
		"1-3 workload meet first 4 $shm meet all 4 samples 10" &&
	is_healthy "srun --multi-prog ranks; rm /dev/shm/first"
'

test_in_full_run 'heavy I/O is no shortage of cache' '
	is_healthy "for i in 1 2 3; do workload hold 50 write big 300 read big delete big; done" &&
	holds ".advice_mem_bytes - .advice_file_bytes < 120 * MiB and .advice_file_bytes < 110 * MiB"
'

workload write old 400 evict old

test_expect_success 'a job that reads a large file once is not advised room for it' '
	is_healthy "workload hold 50 read old" && holds ".advice_mem_bytes < 120 * MiB"
'

# The kernel counts this job's only pass as refaults, of pages that the last job had.
test_in_full_run 'nor is the next job that reads it short of cache' '
	is_healthy "workload hold 50 read old"
'

test_done
