#!/bin/bash
# shellcheck disable=SC2016,SC2034 # sharness evaluates the quoted bodies and reads the description
test_description='The main behaviours, and what is known to differ between versions of Slurm and Linux'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

resets_peak() { [ "$(stat -c %a /sys/fs/cgroup/system.slice/memory.peak)" = 644 ]; }

test_expect_success 'a healthy job prints three lines at most' '
	completes -w n1 --mem=200M --mem-model=shared "workload hold 0" && take_as_baseline &&
	said "^mem-model: job $job peak [0-9.]{1,3} MiB of 200 MiB requested" &&
	said_once "next time: --mem=64M$" && test "$(wc -l <out)" -le 3
'

test_expect_success 'the output names the heavy stage of a pipeline, and watch and metrics show it live' '
	submit -w n1 --mem=300M --mem-model=shared "workload write /dev/shm/stage 20 hold 20 sharers 2 samples 16
		rm /dev/shm/stage; head -c 70M /dev/zero | sort | { head -c 1 >/dev/null; pause; }" && paused &&
	wait_for watched ".live and .need_bytes > 70 * MiB and .commands[0].need_bytes > 68 * MiB" &&
	mem-model metrics >metrics && resume && finish && said "^mem-model:   peak at .* s: sort [6-9]. MiB" &&
	grep -E "^mem_model_job_need_bytes.job_id=.$job.. [0-9]{8}$" metrics &&
	grep -x "mem_model_unmeasured_jobs 0" metrics &&
	command_is workload 20 && command_is "files in tmpfs" 20
'

test_expect_success 'profile=heap names the function of a process that is killed at once' '
	runs -w n1 --mem=100M --mem-model=shared,profile=heap "workload hold 150" &&
	said "^mem-model:   workload: workload \([a-z_]+\) (9.|10.) MiB"
'

test_expect_success 'page cache is not counted, in a job that writes more than its request' '
	completes -w n1 --mem=100M --mem-model=shared "workload hold 30 write big 120 samples 2 delete big" &&
	peak_is 30 && holds ".cache_bytes > 50 * MiB and .findings == []"
'

test_expect_success 'a spike under an older cache peak is exact from Linux 6.12, and in range before' '
	completes -w n1 --mem=200M --mem-model=shared \
		"workload hold 20 write temp 80 delete temp samples 12 spike 50" &&
	if resets_peak; then peak_is 70; else range_includes 70; fi &&
	holds ".advice_mem_bytes > 70 * MiB"
'

test_expect_success '#SBATCH options reach steps under --export=NONE, and limits outlast their launch' '
	completes -w n1 --mem=400M --export=NONE "#SBATCH --mem-model=SHARED,high=200mb,Max=75%
#SBATCH --mem-model-report=Full
limits=/usr/local/bin/limits; \$limits job; /usr/bin/srun \$limits job; \$limits job" &&
	test "$(grep -cx "job 200 300" out)" = 3 && said "^mem-model: step $job.0 peak" &&
	said "^mem-model:     step batch: peak" &&
	holds ".nodes[0] | .limit_high_bytes == 200 * MiB and .limit_max_bytes == 300 * MiB"
'

test_expect_success 'with AllowedRAMSpace=150, a step grows past the request and runs on' '
	completes -w roomy --mem=100M --mem-model=shared "limits job
		srun bash -c \"workload hold 120; limits job; limits step\"; limits extern" &&
	test "$(grep "^job\|^step\|^extern" out | xargs)" = \
		"job 100 150 job 150 150 step 150 150 extern max 150" &&
	said_once "the job on roomy has reached" && finds near-limit
'

test_expect_success 'a task over its share is killed alone, and its rank is named' '
	echo "workload hold 10 meet killed 2 && echo rank 0 lives" >survivor &&
	ranks "0 sh survivor" "1 workload hold 100" &&
	submit -w loose -N1 --ntasks-per-node=2 --mem=140M --mem-model=per-task,warn=off \
		"srun --multi-prog ranks" && release killed "was killed" && finish &&
	said_once "workload. in rank 1 of step 0 was killed on loose, at the task.s limit of 70 MiB" &&
	said "^rank 0 lives" && advises --mem=210M &&
	holds ".oom_kills == 1 and (.findings | map([.kind, .limit, .rank])) == [[\"oom\", \"task\", 1]]"
'

test_expect_success 'huge pages are shown apart, and counted where the node charges them' '
	sysctl vm.nr_hugepages=20 && test_when_finished "sysctl vm.nr_hugepages=0" &&
	submit -w n1 --mem=200M --mem-model=shared "workload huge 40 meet counted 2" &&
	release_when counted ".nodes[0].hugetlb_bytes == 40 * MiB" && finish && test $state = COMPLETED &&
	if grep memory_hugetlb_accounting /proc/mounts; then
		reported "huge pages.* 40 MiB, counted" "peak 4. MiB"
	else
		reported "huge pages.* up to 40 MiB more" "peak [0-9.]{1,3} MiB of 200" &&
		holds ".peak_bytes < 16 * MiB"
	fi
'

test_expect_success 'mem-model run limits and reports a command with no Slurm' '
	test_expect_code 137 mem-model run --mem=70M --mem-model=shared,warn=off -- \
		bash -c "limits job; exec workload hold 100" >out 2>&1; show out &&
	said "^job 70 70$" && said "next time: --mem=110M" &&
	said "workload. was killed on guest, at the job.s limit of 70 MiB" && wait_for has_no_scope
'

# From here on, jobs are published to accounting.
site

test_expect_success 'a killed job prints six lines at most, with the advice once, and sacct has the kill' '
	runs -w n1 --mem=100M --mem-model=shared "workload hold 150" &&
	test "$(grep -c "mem-model: " out)" -le 6 && said_once "--mem=" && said "next time: --mem=150M" &&
	said_once "^mem-model: out of memory: .workload. in .script. was killed on n1, at the job.s limit of 100 MiB" &&
	wait_for accounted $job "${token/oom=0/oom=1}"
'

test_expect_success 'oom=job cancels a job that would hang, and sacct gets its figures afterwards' '
	runs -w n1 --mem=64M --mem-model=shared,warn=off,oom=job "workload hold 100; workload stay" &&
	[[ $state = CANCELLED || $state = OUT_OF_MEMORY ]] && wait_for said "next time" &&
	said "cancelling the job, as oom=job asks" && wait_for accounted $job "${token/oom=0/oom=1}"
'

test_expect_success 'each component of a heterogeneous job has its own figures in sacct' '
	printf "%s\n" "#!/bin/sh" "#SBATCH --mem=100M -w n1 --mem-model=shared -o out" "#SBATCH hetjob" \
		"#SBATCH --mem=200M -w n2" "srun true : true" >het && job=$(alice sbatch --parsable het) &&
	finish && wait_for accounted $job+0 ".*,request=104857600,.*" &&
	wait_for accounted $job+1 ".*,request=209715200,.*"
'

test_done
