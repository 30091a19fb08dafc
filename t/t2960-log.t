#!/bin/bash
# shellcheck disable=SC2016,SC2034 # sharness evaluates the quoted bodies and reads the description
test_description='The log, as an admin reads it in the journal'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

log_of() { journalctl -q -t mem-model -o cat "${@:2}" | grep -E "^job ([0-9]+ .array )?$1.?: "; }
logged() { log_of "$job" | grep -E -- "$1"; }

test_expect_success 'it says why an array was left alone' '
	site && submit -w n1 --array=1-2 --mem=200M --mem-model=auto,lower=yes true &&
	wait_for logged "not sized yet, since that takes 3 completed members" && wait_for nothing_runs
'

test_in_full_run 'a job that goes well is only in the debug level' '
	site && completes -w n1 --mem-model=shared true && first=$job && wait_for no_monitor &&
	site log-level=debug && completes -w n1 --mem-model=shared true && wait_for logged token &&
	wait_for no_monitor && ! log_of $first && ! log_of $job -p info
'

test_in_full_run 'a stuck journal does not hold up a job' '
	site log-level=debug && journald=$(systemctl show -P MainPID systemd-journald) &&
	kill -STOP $journald && test_when_finished "kill -CONT $journald" &&
	test_expect_code 124 timeout 10 logger -t filler -f <(seq 100000) &&
	completes -w n1 --mem=100M --mem-model=shared "workload hold 20" && said "job $job peak 2. MiB"
'

site

test_done
