#!/bin/bash
# shellcheck disable=SC2016,SC2034 # sharness evaluates the quoted bodies and reads the description
test_description='A short, seeded run of the fuzzers'
# shellcheck source=t/host-lib.sh
. "$(dirname "$0")/host-lib.sh"

test_expect_success 'the parsers of options, sizes, the kernel log and the protocol hold' '
	"$top/t/fuzz/run" -seed=1 -runs=30000 >out && cat out && test "$(grep -c "Done 30000 runs" out)" = 4
'

test_done
