#!/bin/bash
# shellcheck disable=SC2016,SC2034 # sharness evaluates the quoted bodies and reads the description
test_description='What an OOM kill tells the user, and what it takes with it'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

# under_100M KEYS [OPTION...] SCRIPT: submit it.
under_100M() { submit -w n1 --mem=100M --mem-model="shared,warn=off$1" "${@:2}"; }

test_expect_success 'case 12: a kill in a pipeline is told while the job runs, and once' '
	under_100M "" "workload hold 20 meet first 1 sleep 60000 & until [ -s first ]; do sleep 0.2; done
		workload hold 150 | cat; pause; kill %1; exit 0" && paused &&
	wait_for said "try --mem=150M$" && resume && finish &&
	said_once "^mem-model: out of memory: the kernel killed .workload. \(pid [0-9]+\) in the batch script on n1, at the job.s limit of 100 MiB$" &&
	said "^mem-model:   just before: private (9.|100) MiB, .*the process had [678]. MiB resident" &&
	said "^mem-model:   largest other processes, .*workload. \(pid [0-9]+, 2. MiB\)" &&
	advises --mem=150M && holds "troubles | map(.kind) == [\"oom\"]" &&
	holds ".oom_kills == 1 and (.findings[0] | .limit == \"job\" and .limit_bytes == 100 * MiB and
		.process == \"workload\" and .step == \"batch\" and .node == \"n1\" and .told)"
'

test_expect_success 'case 13: a rank that is killed after rank 0 has exited is told' '
	ranks "0 true" "1 workload meet m13 2 sleep 1500 hold 150" "2 workload hold 20 meet m13 2 meet told 2" &&
	under_100M "" -n3 "srun --multi-prog ranks" && release told "the kernel killed" && finish &&
	said_once "killed .workload. .* in rank 1 of step 0 on n1, at the job.s limit" &&
	said "largest others: rank 2 of step 0 \(2. MiB\)" &&
	holds ".findings[0] | .kind == \"oom\" and .step == \"0\" and .rank == 1"
'

test_expect_success 'a kill at a step limit says so, and what to ask of srun' '
	runs -w n1 --mem=400M --mem-model=shared "srun --mem=80M workload hold 150; true" &&
	said "killed .* in rank 0 of step 0 on n1, at the step.s limit of 80 MiB" &&
	said "try srun --mem=120M$" && holds "troubles[-1].limit == \"step\""
'

test_expect_success 'oom=task takes the whole task, and no other' '
	printf "%s\n" "#!/bin/bash" "((SLURM_PROCID)) || exec workload meet done 2" \
		"sleep 600 & workload hold 150; wait" >pool && chmod +x pool &&
	under_100M ,oom=task -n2 "srun pool & until grep -q oom=task out; do sleep 0.2; done
		workload meet done 2; wait; echo script lives" && finish &&
	said_once "killed .workload. .* in rank 1 of step 0" && said "^script lives" &&
	holds ".oom_kills == 3 and (troubles | map(.kind) == [\"oom\"])"
'

test_expect_success 'oom=job ends a job that would hang, and spares the rest of its array' '
	submit --array=1,2 -o out%a -w n1 --mem=100M --mem-model=shared,warn=off,oom=job \
		"((SLURM_ARRAY_TASK_ID == 2)) || { pause; exit; }
		until [ -e paused ]; do sleep 0.2; done; workload hold 150; sleep 600" &&
	wait_for has_ended && [[ $state = CANCELLED || $state = OUT_OF_MEMORY ]] &&
	wait_for grep "next time" out2 && grep "cancelling the job, as oom=job asks" out2 &&
	test "$(squeue -hj ${job}_1 -o %T)" = RUNNING && paused && resume && wait_for grep peak out1
'

test_done
