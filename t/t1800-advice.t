#!/bin/bash
# shellcheck disable=SC2016,SC2034 # sharness evaluates the quoted bodies and reads the description
test_description='Advice that is safe to follow: files, unfinished runs, and the forms of a request'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

in_400M() { runs -w n1 --mem=400M --mem-model=shared "$@"; }
covers_data() { advises '--mem=1[2-4]0M' && said "room for (9[5-9]|1[01].) MiB of files"; }
keeps_400M() { advises --mem=400M && said "not lowered, since $1\)$"; }

# During the slow first pass, the kernel's compaction may unmap part of the file again.
test_expect_success 'a mapped file is covered, also when an earlier job left it in the cache' '
	workload write data 100 evict data &&
	in_400M "workload scan data 3 samples 3" && covers_data && holds ".peak_bytes < 16 * MiB" &&
	in_400M "workload lookups data 99999" && covers_data && holds ".cache_bytes < 16 * MiB"
'

test_expect_success 'so is a file that is read again' '
	workload evict data && in_400M "for pass in 1 2 3; do cat data >/dev/null; done" && covers_data
'

test_in_full_run 'a file that is streamed once is not' '
	workload evict data && in_400M "cat data | cat >copy" && advises --mem=64M && rm data copy
'

test_expect_success 'a failure keeps the request, and names its status and an address-space limit' '
	(ulimit -v 3000000 && in_400M "workload hold 4000") && summarised_job &&
	keeps_400M "it failed with exit status 1, under an address-space limit \(ulimit -v\) of 2.9 GiB"
'

test_in_full_run 'so does death by a signal' '
	in_400M "kill -BUS \$\$" && keeps_400M "it was killed by SIGBUS" && holds ".state == \"failed\""
'

# The script ends well, so only Slurm knows that it did not finish.
traps='trap "exit 0" TERM; : >paused; workload stay & wait'

test_expect_success 'so does a cancel, even if the script exits with 0' '
	submit -w n1 --mem=400M --mem-model=shared "$traps" && paused && wait_for holds .job_name &&
	scancel $job && wait_for said "next time" && keeps_400M "it was cancelled"
'

# Slurm checks time limits only twice a minute.
test_expect_success 'and a time limit' '
	submit -w n1 --mem=400M --mem-model=shared "$traps" && paused && wait_for holds .job_name &&
	scontrol update job=$job EndTime=now+1 &&
	wait_for said "next time" && keeps_400M "it hit its time limit" && holds ".state == \"timeout\""
'

test_expect_success 'a job that asked for memory per GPU is advised per GPU' '
	runs -w n1 --gpus=2 --mem-per-gpu=40M --mem-model=shared,warn=off "workload hold 150" &&
	advises --mem-per-gpu=60M && holds ".advice_mem_bytes == 120 * MiB"
'

test_in_full_run 'a job with a GPU that gave --mem is advised a --mem' '
	in_400M --gpus=1 true && advises --mem=64M
'

test_expect_success 'a record names the script without its arguments, wherever it ran' '
	mkdir "my jobs" && printf "#!/bin/sh\n" >"my jobs/job.sh" &&
	job=$(alice sbatch --parsable -D /tmp -o /dev/null -w n1 -n2 -c2 --mem=100M --mem-model=shared \
		"./my jobs/job.sh" --token secret) && wait_for has_ended &&
	holds ".script == \"$PWD/my jobs/job.sh\" and .work_dir == \"/tmp\" and .partition == \"main\" and
		(.nodes[0] | .cpus == 4 and .concurrent_tasks == 2)" && ! grep secret record.json &&
	test "$(cd "my jobs" && alice mem-model advise --option job.sh)" = --mem=64M
'

test_done
