#!/bin/bash
# shellcheck disable=SC2016,SC2034 # sharness evaluates the quoted bodies and reads the description
test_description='What the other tests left behind'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

test_expect_success 'no job or monitor is left, nor a socket or a job cgroup' '
	nothing_is_left
'

test_expect_success 'no sanitizer, if the monitor has one, found anything' '
	! grep -s "" /var/tmp/sanitizer.*
'

test_expect_success 'no node was drained' '
	nodes_are_in_service
'

test_done
