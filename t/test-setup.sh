# shellcheck shell=bash
# sharness, and a way to keep a test out of the default run.

# shellcheck source=/dev/null
. /usr/share/sharness/sharness.sh

# For a further variant of a behaviour, or a slow test: only `t/run --all` runs it.
test_in_full_run() { [ -z "$MEM_MODEL_ALL" ] || test_expect_success "$@"; }
