#!/bin/bash
# shellcheck disable=SC2016,SC2034 # sharness evaluates the quoted bodies and reads the description
test_description='Open MPI in a job that may borrow'
# shellcheck source=t/borrow-lib.sh
. "$(dirname "$0")/borrow-lib.sh"

lending_site log-level=info

test_in_full_run 'a rank borrows, with no restart' '
	: >now && lowered 100 600 -w n1 -n2 "$mpirun -n 2 mpi-trouble leak 250 now" && finish &&
	test $state = COMPLETED && holds ".restart_count == 0 and .peak_bytes > 250 * MiB"
'

test_in_full_run 'a shared window above the request is not lent, and the rerun completes' '
	lowered 100 600 -w n1 -n2 "$mpirun -n 2 mpi-window 250" && is_retried_with 600M && finish &&
	test $state = COMPLETED && was_taken_back shared-memory
'

test_done
