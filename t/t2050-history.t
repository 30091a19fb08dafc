#!/bin/bash
# shellcheck disable=SC2016,SC2034 # sharness evaluates the quoted bodies and reads the description
test_description='One figure for a job, an array and a history'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

test_expect_success 'memory per CPU is advised for the node that needs most for each CPU' '
	ranks "0,1 workload hold 45 meet all 3" "2 workload hold 80 meet all 3" &&
	layout="-w n1,n2 -N2 -n3 --mem-model=shared" &&
	completes $layout --mem-per-cpu=100M "srun --multi-prog ranks; rm all" &&
	advises "--mem-per-cpu=120M"
'

test_in_full_run 'and the job runs with that' '
	completes $layout --mem-per-cpu=120M "srun --multi-prog ranks" && finds ""
'

test_in_full_run 'a step on one of many CPUs keeps room, and its kill is advised per CPU' '
	completes -w n1 -n4 --mem-per-cpu=200M --mem-model=shared "srun -n1 --exact workload hold 80" &&
	advises --mem-per-cpu=120M &&
	runs -w n1 -n4 --mem-per-cpu=100M --mem-model=shared,warn=off "srun -n1 --exact workload hold 120" &&
	advises --mem-per-cpu=150M
'

test_expect_success 'the advice leaves room for what steps ask for' '
	step="srun -n1 --exact --mem=150M workload meet both 2" &&
	completes -w n1 -n2 --mem=800M --mem-model=shared "$step & $step; wait" &&
	advises --mem=300M && said "its steps ask for that much"
'

test_in_full_run 'and for what keys ask for' '
	completes -w n1 --mem=800M --mem-model=shared,max=500M true && advises --mem=500M
'

test_in_full_run 'a step that failed keeps the request, though the script went on' '
	completes -w n1 --mem=400M --mem-model=shared "srun cat missing; true" &&
	advises --mem=400M && said "step 0 failed with exit status 1"
'

test_expect_success 'under VSizeFactor the advice leaves room for the virtual size' '
	edit_node loose "\$a VSizeFactor=200" && test_when_finished "edit_node loose \"\"" &&
	submit -w loose --mem=1G --mem-model=shared "workload reserve 600 meet seen 2" &&
	wait_for holds ".nodes[0].summed_virtual_bytes > 600 * MiB" && arrive seen && finish &&
	advises "--mem=3[56]0M" && said "room for its virtual size" &&
	completes -w loose $(alice mem-model advise --option $job) "workload reserve 600"
'

test_expect_success 'files that several processes map count once, whoever cached them' '
	workload write a 60 write b 40 &&
	submit -w n1 --mem=400M --mem-model=shared \
		"for file in a a a b; do workload scan \$file 1 meet mapped 5 & done; wait" &&
	wait_for holds ".nodes[0].summed_resident_bytes > 220 * MiB" && arrive mapped && finish &&
	said "room for 1[01]. MiB of files" && rm a b
'

test_in_full_run 'what jemalloc frees lazily and uses again counts' '
	completes -w n1 --mem=400M --mem-model=shared "LD_PRELOAD=libjemalloc.so.2 \
		MALLOC_CONF=background_thread:true,dirty_decay_ms:10,muzzy_decay_ms:-1 workload churn 150 hold 100 samples 3" &&
	holds ".lazy_free_bytes > 100 * MiB and .peak_bytes > 250 * MiB and .peak_bytes < 275 * MiB"
'

test_in_full_run 'the report of an array says how to rerun its killed members, and they then fit' '
	members="workload hold \$((SLURM_ARRAY_TASK_ID == 2 ? 120 : 20)); exit \$((SLURM_ARRAY_TASK_ID == 4))" &&
	submit -W --array=1-4 -o out%a --mem=100M --mem-model=shared,warn=off "set -e; $members";
	array=$(grep -oP "array member \K\d+(?=_2\)$)" out2) &&
	alice mem-model report "${array}_*" >out && head -n 5 out &&
	said "^array $array: 4 members: 2 fitted, 1 killed for lack of memory, 1 failed$" &&
	options=$(grep -oP "to rerun the killed ones: \K.*" out) && test "$options" = "--array=2 --mem=150M" &&
	alice mem-model advise $array | grep "an array of 4 members, 1 of them killed; .* --mem=150M" &&
	completes $options --mem-model=shared "set -e; $members"
'

run_in() {
	job=$(cd "$1" && alice sbatch --parsable -o /dev/null -w n1 --mem=400M --mem-model=shared "${@:2}") &&
		wait_for has_ended
}

test_in_full_run 'scripts of one name, and --wrap in two folders, have histories of their own' '
	alice mkdir big small && printf "#!/bin/sh\nworkload hold 100\n" >big/job.sh &&
	printf "#!/bin/sh\n" >small/job.sh && test -z "$(alice mem-model advise --option big/job.sh)" &&
	run_in . big/job.sh && run_in small job.sh && run_in big --wrap "workload hold 50" &&
	run_in small --wrap true &&
	test "$(for what in big/job.sh small/job.sh big small; do
		alice mem-model advise --option $what; done | xargs)" = "--mem=140M --mem=64M --mem=90M --mem=64M"
'

test_expect_success 'a label joins the histories of different jobs' '
	run_in . --mem-model=shared,history=Align --wrap "workload hold 50" &&
	run_in . --mem-model="shared, history = align" -J other --wrap true &&
	alice mem-model advise --json | jq -e ".runs == 2 and .option == \"--mem=90M\""
'

test_done
