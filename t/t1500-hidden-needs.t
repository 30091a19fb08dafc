#!/bin/bash
# shellcheck disable=SC2016,SC2034 # sharness evaluates the quoted bodies and reads the description
test_description='What the peak does not show: a starved cache, leftovers and huge pages'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

test_expect_success 'case 16: a job that re-reads what does not fit is told, and advised upwards' '
	workload write database 60 evict database &&
	submit -w n1 --mem=64M --mem-model=shared \
		"workload hold 40 scan database 9000 & pause; kill %1" && paused &&
	wait_for said "try --mem=" && resume && finish &&
	said_once "^mem-model: short of cache: the job on n1 is slow" && finds cache-starved &&
	holds ".advice_mem_bytes >= 116 * MiB and .advice_mem_bytes <= 256 * MiB"
'

# What the first run left in the cache is not charged to this one: up to 37 MiB of the file fit.
test_expect_success 'so is its second run, though the node has seen all those pages before' '
	submit -w n1 --mem=64M --mem-model=shared \
		"workload hold 51 scan database 9000 & pause; kill %1" && paused &&
	wait_for said "try --mem=" && resume && finish && said "re-reading about ([6-9].|1..) MiB of files"
'

test_expect_success 'case 17: what a job leaves in shared memory is named, and not deleted' '
	test_when_finished "rm /dev/shm/left && ipcrm -M 1717" &&
	completes -w n1 --mem=200M --mem-model=shared "workload write /dev/shm/left 40 sysv 1717 20" &&
	said "left behind: 6[01] MiB of shared memory stays in use on n1" &&
	said "probably: /dev/shm/left \(40 MiB\), SysV segment [0-9]+ \(20 MiB\)$" &&
	wait_for no_monitor && finds leftover-shm
'

test_expect_success 'case 18: huge pages are shown apart, and counted where the node charges them' '
	sysctl vm.nr_hugepages=30 && test_when_finished "sysctl vm.nr_hugepages=0" &&
	submit -w n1 --mem=200M --mem-model=shared "workload huge 60 meet counted 2" &&
	wait_for holds ".nodes[0].hugetlb_bytes == 60 * MiB" && arrive counted && finish &&
	test $state = COMPLETED &&
	if grep memory_hugetlb_accounting /proc/mounts; then
		said "huge pages \(hugetlbfs\): 60 MiB, counted" && said "peak 6. MiB"
	else
		said "huge pages \(hugetlbfs\): up to 60 MiB more" && holds ".peak_bytes < 16 * MiB"
	fi
'

test_done
