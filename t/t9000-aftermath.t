#!/bin/bash
# shellcheck disable=SC2016,SC2034 # sharness evaluates the quoted bodies and reads the description
test_description='What the other tests left behind'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

nothing_runs() { [ -z "$(squeue -ho %i)" ] && ! pgrep -f '^[^ ]*/mem-model-monitor '; }

test_expect_success 'no job or monitor is left, nor a socket or a cgroup of one' '
	wait_for nothing_runs &&
	test -z "$(ls /run/mem-model)" &&
	test -z "$(find /sys/fs/cgroup -path "*slurmstepd.scope/*" -type d ! -name system)" &&
	wait_for has_no_scope
'

test_expect_success 'no sanitizer, if the monitor has one, found anything' '
	! grep -s "" /var/tmp/sanitizer.*
'

test_expect_success 'no node was drained' '
	test "$(sinfo -hp all -o "%D %t")" = "4 idle"
'

test_done
