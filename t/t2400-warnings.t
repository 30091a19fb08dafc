#!/bin/bash
# shellcheck disable=SC2016,SC2034 # sharness evaluates the quoted bodies and reads the description
test_description='Warnings, their signals, and what grew'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

# The leak follows the monitor's clock, and is slow enough to keep up with it on a busy host.
# t4200 checks the rates.
test_expect_success 'a rank that leaks is named, after a warning and its kill' '
	ranks "0,2,3 workload meet started 4 meet killed 4" "1 workload hold 70 meet started 4 leak 200 4" &&
	submit -w n1 -n4 --mem=130M --mem-model=shared "srun --multi-prog ranks" &&
	release killed "was killed" && finish && test "$(grep -c "mem-model: " out)" -le 6 &&
	said "^mem-model: warning: the job on n1 is using 1[12]. MiB, 9.% of its limit of 130 MiB" &&
	finds near-limit oom growth imbalance &&
	holds ".findings[2] | .rank == 1 and .private_bytes > 0.9 * .bytes"
'

test_expect_success 'its report draws the timeline and the ranks in 80 columns' '
	reported "^ +130 MiB \|-+#+" "^ +0 [-+^]+![-+^]*X[-+^]*$" "^ +1 n1 +\|#{26} +1[12]. MiB$" "^ +2 n1 +\|#? +[0-9.]+ MiB$" &&
	sed -n "/need of .script. on n1/,\$p" report.txt >drawn && test -s drawn && ! grep -P "^.{81}|[^ -~]" drawn &&
	svg_text | grep -x " *rank 1 of step 0 *"
'

test_expect_success 'a running job has its findings and a timeline' '
	submit -w n1 --mem=200M --mem-model=shared,warn=64M "workload hold 80 meet seen 2" &&
	wait_for holds ".findings[0].details[1] and .end_time == null" &&
	reported "warning: the job" "^ +\|.*#" \
		"largest process, .workload. .*: heap and anonymous [5-8]. MiB" &&
	arrive seen && finish && said_once "warning:"
'

trapper='trap "echo $1 got it; exit" USR1'

test_expect_success 'signal reaches the tasks on all nodes, and not the script' '
	printf "%s\n" "#!/bin/bash" "$trapper" "workload meet trapped 2" \
		"(trap \"\" USR1; exec workload hold \$((SLURM_PROCID * 80)) stay) & wait" >task && chmod +x task &&
	completes -N2 --mem=140M --mem-model=shared,warn=50%,signal=usr1 \
		"set -- script; $trapper; srun task task" &&
	test "$(grep -c "^task got it" out)" = 2 && ! said "script got it" && said "sending SIGUSR1 to"
'

test_expect_success 'with B: it reaches the script' '
	completes --mem=140M --mem-model=shared,warn=50%,signal=B:SIGUSR1 \
		"set -- script; $trapper; workload hold 80 stay & wait" &&
	said "^script got it" && said "next time: --mem=140M \(.*signal"
'

test_expect_success 'a script that frees its memory at the signal gets another when it runs away again' '
	completes --mem=160M --mem-model=shared,warn=50%,signal=B:USR1 "trap \"kill \\\$!\" USR1
		for cell in 1 2; do workload hold 90 stay & wait; wait; workload samples 4; echo freed; done" &&
	test "$(grep -c "warning:" out) $(grep -c ^freed out)" = "2 2"
'

test_in_full_run 'a signal that reached no one does not count as an early stop' '
	submit --mem=200M --mem-model=shared,warn=50%,signal=USR1 "workload hold 120 meet missed 2" &&
	wait_for holds ".job_name == \"script\"" && release missed "none runs here" && finish &&
	said "next time: --mem=1[56]0M$"
'

test_in_full_run 'a percentage is of the hard limit, also where that is above the request' '
	submit -w roomy --mem=200M --mem-model=shared,warn=50% \
		"workload hold 120 meet under 2 hold 40 meet over 2" &&
	wait_for holds ".peak_bytes > 120 * MiB" && ! said warning && arrive under &&
	release over "warning: .* is using 1[56]. MiB, 5.% of its limit of 300 MiB" && finish
'

test_in_full_run 'a step with the option is warned by its own limit, in a job without it' '
	submit -w n1 --mem=400M "srun --mem=100M --mem-model=observe workload hold 93 meet warned 2" &&
	release warned warning && finish && test $state = COMPLETED &&
	said_once "warning: step 0 on n1 is using 9. MiB, 9.% of its limit of 100 MiB"
'

test_in_full_run 'a shared window of MPI counts once' '
	completes -w n1 -n4 --mem=400M --mem-model=shared "$mpirun -n 4 mpi-window 0" && take_as_baseline &&
	completes -w n1 -n4 --mem=400M --mem-model=shared "$mpirun -n 4 mpi-window 100" && peak_is 100
'

# mpi_trouble KIND SIZE: the ranks stay at that size until the largest one has been examined.
mpi_trouble() {
	rm -f examined &&
		submit -w n1 -n2 --mem=400M --mem-model=shared,warn=120M "$mpirun -n 2 mpi-trouble $* examined" &&
		wait_for holds ".findings[0].details | any(test(\"largest process\"))?" && : >examined &&
		finish && [ "$state" = COMPLETED ]
}

test_expect_success 'the warning tells a shared window of Open MPI from the heap' '
	mpi_trouble window 140 && reported "heap and anonymous [0-9.]{1,3} MiB, Open MPI segments ([6-9]|1.). MiB"
'

test_in_full_run 'an MPI rank that leaks has it on the heap' '
	mpi_trouble leak 200 && reported "largest process, .mpi-trouble.*: heap and anonymous ([6-9]|1.). MiB"
'

test_in_full_run 'unexpected messages are on the heap' '
	mpi_trouble flood 120 && reported "heap and anonymous ([6-9]|[1-3].). MiB" "copies of messages not yet received"
'

test_done
