#!/bin/bash
# shellcheck disable=SC2016,SC2034 # sharness evaluates the quoted bodies and reads the description
test_description='What the peak does not show: a starved cache, and shared memory left behind'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

# rereads ACTION...: run that workload until the job is told that it is slow.
rereads() {
	submit -w n1 --mem=64M --mem-model=shared "workload $* & pause; kill %1" &&
		paused && wait_for said "slow: " && resume && finish
}

test_expect_success 'a job that re-reads files that do not fit is told so, and advised more' '
	workload write database 60 evict database &&
	rereads hold 40 $(printf "read database %.0s" {1..2000}) &&
	said_once "^mem-model: slow: the job on n1 keeps re-reading" && finds cache-starved &&
	holds ".advice_mem_bytes >= 116 * MiB and .advice_mem_bytes <= 256 * MiB"
'

# What the first job left in the cache is not charged to this one: up to 37 MiB of the file fit.
test_in_full_run 'so is a second job that maps them, though the node has seen all those pages before' '
	rereads hold 51 scan database 9000 && said "re-reading about ([6-9].|1..) MiB of files"
'

test_expect_success 'what a job leaves in shared memory is named, and not deleted' '
	test_when_finished "rm /dev/shm/left && ipcrm -M 1717" &&
	completes -w n1 --mem=200M --mem-model=shared "workload write /dev/shm/left 40 sysv 1717 20" &&
	said "left behind: 6[01] MiB of shared memory stays in use on n1" &&
	wait_for no_monitor && finds leftover-shm &&
	reported "probably: /dev/shm/left \(40 MiB\), SysV segment [0-9]+ \(20 MiB\)$"
'

test_done
