#!/bin/bash
# shellcheck disable=SC2016,SC2034 # sharness evaluates the quoted bodies and reads the description
# In a guest of its own, with MEM_MODEL_CLOCK=instructions
# By the wall clock, emulation would spend our time limits before a monitor had its turn.
test_description='Many jobs and many steps at once'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

all_ended() { [ "$(grep -c " JobState=COMPLETED .* ArrayJobId=$job " /var/log/slurm/completed)" = 64 ]; }

all_wait() { local arrived && mapfile arrived <crowd && [ ${#arrived[@]} = 64 ]; }

test_expect_success '64 jobs, on four nodes' '
	alice touch crowd &&
	submit -p all --array=1-64 -o out%a --mem=100M --mem-model=shared \
		"{ echo >>crowd; read -r; } <>gate" &&
	wait_for all_wait && yes | head -n 64 >gate && wait_for all_ended &&
	test "$(cat out[0-9]* | grep -c "^mem-model: job .* peak")" = 64 &&
	mem-model report --json "${job}_*" | jq -es "length == 64 and all(.peak_bytes > 0)"
'

test_expect_success '50 steps' '
	completes -w loose --mem=2G --mem-model=shared \
		"for i in {1..50}; do srun --overlap workload hold 2 meet steps 50 & done; wait" &&
	holds ".complete and (.nodes[0].steps | length) == 51 and .peak_bytes > 100 * MiB"
'

test_expect_success 'nothing is left, and no node is drained' '
	nothing_is_left && nodes_are_in_service
'

test_done
