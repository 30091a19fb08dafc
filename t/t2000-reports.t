#!/bin/bash
# shellcheck disable=SC2016,SC2034 # sharness evaluates the quoted bodies and reads the description
test_description='What the user is told, and the record that stays'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

test_expect_success 'the summary goes to stderr, and report adds the parts of the peak' '
	completes --mem=400M -e err -J "$(printf "a\033[2J")" --mem-model=shared "workload hold 100 samples 3" &&
	! test -s out && mv err out &&
	said "^mem-model: job $job peak 10. MiB of 400 MiB requested \(2[56]%\) on [a-z0-9]+$" &&
	said "^mem-model:   next time: --mem=140M$" &&
	reported "^job $job peak 10. MiB" "^  private 10. MiB, .* page cache not counted$" "^  next time: --mem=140M$"
'

test_expect_success 'the JSON says which job it was, with its name as plain text' '
	holds ".format == 1 and .cluster == \"demo\" and .job_id == $job and .restart_count == 0 and
		.array_job_id == null and .het_job_id == null and .uid == $(id -u alice) and
		.model == \"shared\" and .request_bytes == 400 * MiB and .complete and
		.end_time >= .start_time and .job_name == \"a?[2J\""
'

test_expect_success 'its owner and root read it, nobody else does, and the owner cannot alter it' '
	mem-model report $job &&
	test_expect_code 1 as bob mem-model report $job 2>error && grep "no record of job $job" error &&
	stored=$(echo /var/lib/mem-model/demo/$(id -u alice)/0/$job/*.json) &&
	alice cat $stored && ! as bob cat $stored &&
	! alice truncate -s0 $stored && ! alice rm -f $stored && ! alice touch ${stored%/0/*}/new
'

test_expect_success 'a damaged record is named and skipped' '
	head -c 100 $stored >${stored%/*}/cut.json &&
	alice mem-model report $job >out 2>error &&
	said "^job $job peak" && grep "skipped .*/cut.json" error
'

test_expect_success 'report=none is silent; the file is written as the user, in the job folder' '
	alice mkdir work && (umask 027 &&
	completes -D "$PWD/work" -o ../out -J name --mem-model=shared --mem-model-report=none \
		--mem-model-output=%x-%u.json true) &&
	! test -s out &&
	test "$(stat -c "%U %a" work/name-alice.json)" = "alice 640" &&
	jq -e .complete work/name-alice.json
'

test_expect_success 'a file that the user could not write is not written' '
	echo precious >roots && alice ln -s roots link &&
	completes --mem-model-output=link true &&
	said "^mem-model: job $job peak" && said "^mem-model: cannot write link: Permission denied" &&
	test "$(cat roots)" = precious && holds ".model == \"observe\""
'

test_expect_success 'a FIFO holds nothing up, and /dev/stdout is no file either' '
	alice mkfifo fifo &&
	completes --mem-model-output=/dev/stdout "srun --mem-model-output=fifo true" &&
	said "cannot write fifo: not a regular file" && said "cannot write /dev/stdout" &&
	said "job $job peak"
'

test_expect_success 'on two nodes the summary names the higher, and full lists steps and tasks' '
	printf "%s\n" "0 workload hold 20" "1 workload hold 80" >ranks &&
	completes -w n1,n2 -N2 --mem=400M --mem-model=shared --mem-model-report=full \
		"srun --multi-prog ranks" &&
	said "^mem-model: step $job.0 on n1 alone: peak 2. MiB" &&
	said "^mem-model: job $job peak 8. MiB .* on n2 \(highest of 2 nodes\)$" &&
	said "^mem-model:       task 1: peak 8. MiB$" &&
	holds ".complete and [.nodes[].name] == [\"n2\", \"n1\"]"
'

test_in_full_run 'a summary that covers only some nodes says so and advises no less' '
	completes -N2 --mem=400M --mem-model=shared true &&
	said "\(1 of 2 nodes\)$" && said "next time: at least --mem=400M" &&
	holds ".complete == false and .advice_mem_bytes == 400 * MiB"
'

test_in_full_run 'each component of a heterogeneous job has a summary' '
	alice srun --mem=200M --mem-model=shared workload hold 20 : --mem=400M workload hold 80 2>out &&
	said "job [0-9]+ peak 2. MiB of 200 MiB" && said "job [0-9]+ peak 8. MiB of 400 MiB" &&
	printf "%s\n" "#!/bin/sh" "#SBATCH --mem=200M -w n1 --mem-model=shared -o out" "#SBATCH hetjob" \
		"#SBATCH --mem=400M -w n2" "srun workload hold 20 : workload hold 80" >het &&
	rm out && job=$(alice sbatch --parsable het) && finish &&
	said "job $job peak 2. MiB" && said "job $((job + 1)) so far: peak 8. MiB" &&
	leader=$job job=$((job + 1)) && wait_for holds ".complete and .het_job_id == $leader"
'

test_in_full_run 'each attempt of a requeued job keeps its own record, and the advice covers both' '
	submit --requeue --open-mode=append --mem=200M --mem-model=shared \
		"workload hold \$((80 - 60 * SLURM_RESTART_COUNT)); ((SLURM_RESTART_COUNT)) || pause" &&
	paused && wait_for holds ".restart_count == 0" &&
	requeue &&
	wait_for said "^mem-model: job $job \(restart 1\) peak 2. MiB" && wait_for said "earlier attempt" &&
	said "it was requeued" && advises --mem=120M &&
	alice mem-model report --json $job |
		jq -es "map([.restart_count, (.peak_bytes / 1048576 / 20 | floor)]) == [[0, 4], [1, 1]]"
'

test_in_full_run 'a running job has a record, and a cancelled one a summary' '
	submit --array=7 --mem=200M --mem-model=shared "workload hold 50; pause" && paused &&
	wait_for holds ".peak_bytes > 50 * MiB and .array_task_id == 7" &&
	holds ".end_time == null and .complete == false and .array_job_id == $job" &&
	scancel $job && finish && wait_for said "next time: --mem=200M .*it was cancelled" &&
	holds .complete
'

test_in_full_run 'when the record cannot be stored, the job says why and has its summary' '
	mount -t tmpfs -o ro none /var/lib/mem-model &&
	test_when_finished "umount /var/lib/mem-model" &&
	completes --mem-model=shared true && wait_for no_monitor &&
	said "^mem-model: job $job peak" && said "^mem-model: cannot create .*Read-only file system; .* tell your admin"
'

test_done
