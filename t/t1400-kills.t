#!/bin/bash
# shellcheck disable=SC2016,SC2034 # sharness evaluates the quoted bodies and reads the description
test_description='What an OOM kill tells the user, and which processes it ends'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

# under_100M KEYS [OPTION...] SCRIPT: submit it.
under_100M() { submit -w n1 --mem=100M --mem-model="shared,warn=off$1" "${@:2}"; }

test_expect_success 'a kill in a pipeline is printed once while the job runs, and report has the details' '
	under_100M "" "workload hold 20 meet held 2 stay & workload meet held 2 hold 150 | cat
		pause; kill %1; exit 0" && paused && wait_for said "was killed" && resume && finish &&
	said_once "^mem-model: out of memory: .workload. in .script. was killed on n1, at the job.s limit of 100 MiB$" &&
	reported "just before: private (9.|100) MiB, " "had [678]. MiB resident" \
		"largest other processes.*workload. \(pid [0-9]+, 2. MiB\)" &&
	advises --mem=150M &&
	holds ".oom_kills == 1 and (.findings | length) == 1 and (.findings[0] | .kind == \"oom\" and
		.limit == \"job\" and .limit_bytes == 100 * MiB and .process == \"workload\" and
		.step == \"batch\" and .node == \"n1\" and .told)"
'

# Slurm looks for kills only when the first task exits.
test_expect_success 'a rank that is killed after rank 0 has exited is named' '
	echo "echo \$\$ >first" >exits &&
	ranks "0 sh exits" "1 workload meet go 3 samples 10 hold 150" "2 workload hold 20 meet go 3 meet printed 2" &&
	under_100M "" -n3 "srun --multi-prog ranks" &&
	wait_for test -s first && wait_for test ! -e /proc/$(<first) && arrive go &&
	release printed "was killed" && finish &&
	said_once "workload. in rank 1 of step 0 was killed on n1, at the job.s limit" &&
	reported "largest other.*: rank 2 of step 0 \(2. MiB\)" &&
	holds ".findings[0] | .kind == \"oom\" and .step == \"0\" and .rank == 1"
'

test_expect_success 'a kill at the limit of a step says so, and what to ask of srun' '
	runs -w n1 --mem=400M --mem-model=shared,warn=off "srun --mem=80M workload hold 150; true" &&
	said "in step 0 was killed on n1, at the step.s limit of 80 MiB" &&
	said "next time: --mem=400M, and use srun --mem=120M for step 0" &&
	holds ".findings | map(.limit) == [\"step\"]"
'

test_expect_success 'oom=task kills the whole task, and no other' '
	printf "%s\n" "#!/bin/bash" "((SLURM_PROCID)) || { workload meet done 2 && echo rank 0 lives; exit; }" \
		"workload meet forked 2 stay & workload meet forked 2 hold 150; wait" >pool && chmod +x pool &&
	under_100M ,oom=task -n2 "srun pool; echo script lives" && release done oom=task && finish &&
	said_once "workload. in rank 1 of step 0 was killed" && said "^script lives" && said "^rank 0 lives" &&
	holds ".oom_kills == 3 and (.findings | map(.kind)) == [\"oom\"]"
'

test_expect_success 'oom=job spares the rest of an array' '
	submit --array=1,2 -o out%a -w n1 --mem=64M --mem-model=shared,warn=off,oom=job \
		"((SLURM_ARRAY_TASK_ID == 2)) || exec workload meet started 2 meet spared 2
		workload meet started 2 hold 100; workload stay" &&
	wait_for has_ended && [[ $state = CANCELLED || $state = OUT_OF_MEMORY ]] &&
	wait_for grep "next time" out2 && grep "cancelling the job, as oom=job asks" out2 &&
	test "$(squeue -hj ${job}_1 -o %T)" = RUNNING && arrive spared && wait_for grep peak out1
'

test_done
