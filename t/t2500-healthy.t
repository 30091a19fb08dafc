#!/bin/bash
# shellcheck disable=SC2016,SC2034 # sharness evaluates the quoted bodies and reads the description
test_description='Healthy jobs have no findings'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

declare -A scripts=(
	[steady]="workload hold 100 sleep 13000"
	[sawtooth]="for i in {1..6}; do workload leak 80 40; done"
	[ramp-then-flat]="workload leak 100 15 sleep 7000"
	[first-to-touch]="srun -n4 bash -c '((SLURM_PROCID)) && sleep 3
		workload shm /dev/shm/first 120 meet touched 4 sleep 1500'; rm /dev/shm/first"
	[heavy-io]="for i in 1 2 3; do workload hold 50 write big 300 read big delete big; done"
	[streaming]="workload hold 50 read old"
	[streaming-after-another]="workload hold 50 read old"
)
declare -A jobs

start() { submit -o "$1.out" -w n1 -n4 --mem=200M --mem-model=shared "${scripts[$1]}" && jobs[$1]=$job; }
is_healthy() { job=${jobs[$1]} && wait_for has_ended && mv "$1.out" out && cat out && finds ""; }

test_expect_success 'those that mostly wait run side by side' '
	start steady && start sawtooth && start ramp-then-flat && start first-to-touch
'

for name in steady sawtooth ramp-then-flat first-to-touch; do
	test_expect_success "$name" 'is_healthy $name'
done

workload write old 600 evict old
for name in heavy-io streaming; do
	test_expect_success "$name" 'start $name && is_healthy $name && holds ".advice_mem_bytes - .advice_file_bytes < 120 * MiB and .advice_file_bytes < 110 * MiB"'
done
# The kernel counts this job's only pass as refaults, of pages that the last job had.
name=streaming-after-another
test_expect_success "$name" 'start $name && is_healthy $name'
rm old

test_done
