# shellcheck shell=bash disable=SC2034 # the tests use these variables
# For the tests that run on the host, after t/build.

top=$(cd "$(dirname "$0")/.." && pwd)
SHARNESS_TEST_DIRECTORY=$(mktemp -d)
# shellcheck source=t/test-setup.sh
. "$top/t/test-setup.sh"
cleanup "cd / && rm -rf '$SHARNESS_TEST_DIRECTORY'"
