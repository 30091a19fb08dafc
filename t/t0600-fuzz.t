#!/bin/bash
# shellcheck disable=SC2016,SC2034 # sharness evaluates the quoted bodies and reads the description
test_description='A short, seeded run of the fuzzers'
top=$(cd "$(dirname "$0")/.." && pwd)
SHARNESS_TEST_DIRECTORY=$(mktemp -d)
# shellcheck source=/dev/null
. /usr/share/sharness/sharness.sh
cleanup "cd / && rm -rf '$SHARNESS_TEST_DIRECTORY'"

test_expect_success 'the parsers of options, sizes, the kernel log and the protocol hold' '
	"$top/t/fuzz/run" -seed=1 -runs=30000 >out && cat out && test "$(grep -c "Done 30000 runs" out)" = 4
'

test_done
