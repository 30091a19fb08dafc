#!/bin/bash
# shellcheck disable=SC2016,SC2034 # sharness evaluates the quoted bodies and reads the description
test_description='A lowered job borrows idle memory, and gives it back'
# shellcheck source=t/borrow-lib.sh
. "$(dirname "$0")/borrow-lib.sh"

lending_site

test_expect_success 'a queued member is lowered, and its outlier runs once, with its typed limit' '
	submit -H -J outlier --array=1-4 --mem=400M --mem-model=auto "
		workload hold \$((SLURM_ARRAY_TASK_ID == 4 ? 300 : 30)) && show_limit" && array=$job &&
	scontrol release "${array}_[1-3]" && job=${array}_4 && wait_for eval "[[ \$(field MinMemory) = [6-9]?M ]]" &&
	scontrol release $job && job=$array && finish && test $state = COMPLETED &&
	said "^limit 400, score 1000$" && ! said warning &&
	holds ".restart_count == 0 and .request_bytes < 100 * MiB and .peak_bytes > 300 * MiB"
'

test_expect_success 'a step that starts while it borrows ends the attempt, which uses no retry' '
	lowered 100 400 "srun bash -c \"workload hold 200 && show_limit\" || exit
		workload hold 200 meet held 2 stay & workload meet held 2 && srun true && echo done" &&
	is_retried_with 400M && finish && test $state = COMPLETED && said "^done" && ! grep "^done" out.attempt-1 &&
	was_taken_back step
'

test_done
