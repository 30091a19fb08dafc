#!/bin/bash
# shellcheck disable=SC2016,SC2034 # sharness evaluates the quoted bodies and reads the description
test_description='A short, seeded run of the fuzzers'
# shellcheck source=t/host-lib.sh
. "$(dirname "$0")/host-lib.sh"

test_expect_success 'each parser holds' '
	"$top/t/fuzz/run" -seed=1 -runs=30000 >out && cat out &&
	targets=("$top"/t/fuzz/*.c) && test "$(grep -c "Done 30000 runs" out)" = ${#targets[@]}
'

test_done
