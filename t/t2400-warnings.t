#!/bin/bash
# shellcheck disable=SC2016,SC2034 # sharness evaluates the quoted bodies and reads the description
test_description='Warnings, and who grew in what'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

test_expect_success 'case 14: the rank that grows is named, with its rate, before and at the kill' '
	ranks "0,2,3 workload hold 10 meet started 4 meet killed 4" \
		"1 workload hold 10 meet started 4 sleep 2000 leak 300 20" &&
	submit -w n1 -n4 --mem=250M --mem-model=shared --mem-model-report=full "srun --multi-prog ranks" &&
	release killed "the kernel killed" && finish &&
	said "^mem-model: warning: the job on n1 needs 2[23]. MiB, 9.% of its limit of 250 MiB" &&
	said "it has grown by (1[89]|2[012]) MiB/s for .*, about [01]\.. s to the limit" &&
	said "growing fastest: rank 1 of step 0, by (1[89]|2[012]) MiB/s$" &&
	said "^mem-model: growth: rank 1 of step 0 on n1 grew steadily" &&
	said "imbalance: rank 1 of step 0" && finds near-limit oom growth imbalance &&
	holds ".findings[2] | .rank == 1 and .private_bytes > 0.9 * .bytes and
		(.bytes_per_hour / 3600 / MiB | . > 18 and . < 22)"
'

test_expect_success 'its full report draws the timeline and the ranks in 80 columns' '
	said "^mem-model: +250 MiB \|-+#+" && said "^mem-model: +0 \+-+!-*X-*$" &&
	said "^mem-model: +1 n1 +\|#{26} +2[012]. MiB$" && said "^mem-model: +2 n1 +\|# +1. MiB$" &&
	sed -n "/need on n1/,\$p" out | tee drawn | test_must_fail grep -P "^.{81}|[^ -~]" &&
	alice mem-model report $job | grep -Fx "$(sed -n "2s/^mem-model: //p" drawn)" &&
	svg_text | grep -x " *rank 1 of step 0 *" &&
	test_expect_code 2 mem-model report --svg $job $job &&
	test_expect_code 2 mem-model report --svg --json $job
'

test_expect_success 'growth in shared memory is told as such, though nothing is killed' '
	runs -w n1 --mem=400M --mem-model=observe "workload leak-shm 130 10" && finds growth &&
	said "what grew: private [0-9.]+ MiB, shared memory 1[0-3]. MiB"
'

test_expect_success 'a running job has its findings and a timeline' '
	submit -w n1 --mem=200M --mem-model=shared,warn=100M "workload hold 120 meet seen 2" &&
	wait_for holds ".findings[0].details[1] and .end_time == null" &&
	alice mem-model report $job >report && arrive seen && finish &&
	grep "warning: the job" report && grep "^ *100 MiB |.*#" report &&
	said_once "warning:" && said "largest process, .workload. .*: heap and anonymous (9|1[012]). MiB"
'

trapper='trap "echo $1 got it; touch $1.got; exit" USR1'

test_expect_success 'signal reaches the tasks on all nodes, and not the script' '
	printf "%s\n" "#!/bin/bash" "$trapper" "workload meet trapped 2" \
		"((SLURM_PROCID)) && (trap \"\" USR1; exec workload hold 120 sleep 9000) &" \
		"while :; do sleep 0.2; done" >task && chmod +x task &&
	completes -N2 --mem=200M --mem-model=shared,warn=50%,signal=usr1 \
		"set -- script; $trapper; srun task task" &&
	test "$(grep -c "^task got it" out)" = 2 && ! said "script got it" &&
	said "sending SIGUSR1 to the job.s srun steps$"
'

test_expect_success 'with B: it reaches the script' '
	completes --mem=200M --mem-model=shared,warn=50%,signal=B:SIGUSR1 \
		"set -- script; $trapper; workload hold 120 sleep 600000 & wait" &&
	said "^script got it" && said "next time: --mem=200M \(or more, if the signal stopped it early"
'

test_expect_success 'a signal that reached no one does not count as an early stop' '
	submit --mem=200M --mem-model=shared,warn=50%,signal=USR1 "workload hold 120 meet missed 2" &&
	wait_for holds ".job_name == \"script\"" && release missed "none runs here" && finish &&
	said "next time: --mem=1[56]0M$"
'

test_expect_success 'a percentage is of the hard limit, also where that is above the request' '
	submit -w roomy --mem=200M --mem-model=shared,warn=50% \
		"workload hold 120 meet under 2 hold 40 meet over 2" &&
	wait_for holds ".peak_bytes > 120 * MiB" && ! said warning && arrive under &&
	release over "warning: .* needs 1[56]. MiB, 5.% of its limit of 300 MiB" && finish
'

test_expect_success 'a step with the option is warned by its own limit, in a job without it' '
	submit -w n1 --mem=400M "srun --mem=100M --mem-model=observe workload hold 93 meet warned 2" &&
	release warned warning && finish && test $state = COMPLETED &&
	said_once "warning: step 0 on n1 needs 9. MiB, 9.% of its limit of 100 MiB"
'

mpi_trouble() {
	completes -w n1 -n2 --mem=400M --mem-model=shared,warn=120M "$mpirun -n 2 mpi-trouble $*"
}

test_expect_success 'case 4: an MPI shared window counts once' '
	completes -w n1 -n4 --mem=400M --mem-model=shared "$mpirun -n 4 mpi-window 0" && take_as_empty &&
	completes -w n1 -n4 --mem=400M --mem-model=shared "$mpirun -n 4 mpi-window 100" && peak_is 100
'

test_expect_success 'an MPI rank that leaks has it on the heap' '
	mpi_trouble leak 200 && said "largest process, .mpi-trouble.*: heap and anonymous ([6-9]|1.). MiB"
'

test_expect_success 'an MPI shared window is an Open MPI segment' '
	mpi_trouble window 200 && said "heap and anonymous [0-9.]{1,3} MiB, Open MPI segments ([6-9]|1.). MiB"
'

test_expect_success 'unexpected messages are on the heap, and the user is told that they may be' '
	mpi_trouble flood 120 && said "heap and anonymous ([6-9]|[1-3].). MiB" &&
	said "such as MPI.s copies of messages not yet received; that cannot be told from"
'

test_done
