#!/bin/bash
# shellcheck disable=SC2016,SC2034 # sharness evaluates the quoted bodies and reads the description
test_description='The options reach a job by every route, and bad ones are refused'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

test_expect_success 'sbatch, salloc and srun list the options in --help' '
	for command in sbatch salloc srun; do
		$command --help >help &&
		test "$(grep -cE "^ +--mem-model(|-report|-output)=" help)" = 3 || return 1
	done
'

test_expect_success 'each command refuses a near miss, with a suggestion and the valid forms' '
	for command in "sbatch --wrap" salloc srun; do
		! alice ${command% *} --mem-model=shraed ${command#${command% *}} true 2>out &&
		said "^mem-model: .*shraed.*did you mean .shared.*shared, per-task, auto, observe or off" || return 1
	done
'

test_expect_success 'so is a bad size, level or file name, also in an #SBATCH line' '
	! submit "#SBATCH --mem-model=shared,max=4X" 2>error && grep "4X. is not a size" error &&
	! submit --mem-model-report=ful true 2>error && grep "did you mean .full" error &&
	! submit --mem-model-output=%q true 2>error && grep "unknown pattern" error
'

test_expect_success 'a job without the option is untouched' '
	submit -w loose --mem=200M "limits job; pause" && paused &&
	no_monitor && resume && finish &&
	test "$(cat out)" = "job max max" &&
	test_expect_code 1 alice mem-model report $job
'

test_expect_success 'srun outside a job limits its job and prints one summary' '
	alice srun -p all -w loose --mem=200M --mem-model=shared --mem-model-output=m-%j.json \
		limits job >stdout 2>out &&
	test "$(cat stdout)" = "job 200 200" &&
	test "$(grep -c "^mem-model: " out)" -le 3 && said_once "peak" &&
	summarised_job &&
	jq -e ".complete and .job_id == $job" m-$job.json
'

test_expect_success 'salloc limits its job; each step prints the peak so far, and the file comes at the end' '
	alice salloc -p all -w loose --mem=200M --mem-model=shared,max=50% --mem-model-output=a.json \
		sh -c "srun limits job; srun workload hold 40" >out 2>&1 &&
	said "^job 100 100$" &&
	said "^mem-model: job [0-9]+ so far: peak 4. MiB" && test "$(grep -c "so far: peak" out)" = 2 &&
	wait_for test -s a.json && cat a.json &&
	jq -e ".complete and (.nodes[0].steps | length) == 2" a.json
'

test_expect_success 'a job submitted from a job has its own options, or none' '
	printf "#!/bin/sh\n#SBATCH --mem-model=observe\nlimits job\n" >inner &&
	completes --mem-model=shared "sbatch --parsable -p all -w loose -o observed inner >ids
		sbatch --parsable -p all -w loose -o plain --wrap \"limits job\" >>ids" &&
	for job in $(cat ids); do finish || return 1; done &&
	test "$(cat plain)" = "job max max" &&
	grep "^job max max" observed && grep "^mem-model: job" observed
'

test_expect_success 'a bad value that skipped the check at submission fails its job with a clear line' '
	ends_as FAILED --export=ALL,_SLURM_SPANK_OPTION_mem_model_mem_model=bogus "touch ran" &&
	said "^mem-model: not started: --mem-model: unknown model .bogus" &&
	! test -e ran
'

test_done
