#!/bin/bash
# shellcheck disable=SC2016,SC2034 # sharness evaluates the quoted bodies and reads the description
test_description='The build that the other tests on the host use'
# shellcheck source=t/host-lib.sh
. "$(dirname "$0")/host-lib.sh"

test_expect_success 'the programs and the C tests compile with no warning' '
	"$top/t/build"
'

test_done
