#!/bin/bash
# shellcheck disable=SC2016,SC2034 # sharness evaluates the quoted bodies and reads the description
test_description='Arrays, lists and histories, on a store of made-up records'
# shellcheck source=t/made-up-store.sh
. "$(dirname "$0")/made-up-store.sh"

# member ARRAY TASK PEAK_MIB [JQ]: its id is ARRAY + TASK - 1.
member() {
	record $(($1 + $2 - 1)) "$me" "array$1" "$3" ".array_job_id = $1 | .array_task_id = $2 | ${4:-.}" &&
		ln -s $(($1 + $2 - 1)) "store/c/$me/0/$1/member.$2"
}
# run_of ID SCRIPT PEAK_MIB [JQ]
run_of() {
	record "$1" "$me" "${2##*/}" "$3" ".script = \"$PWD/$2\" | .work_dir = \"$PWD\" | ${4:-.}"
}
killed='.node += { ran_out: true, oom_kills: 1, failed: true, request_bytes: 104857600 }'

test_expect_success 'advice covers every member, and shows the split' '
	for task in {1..9}; do member 100 $task 12$task || return 1; done && member 100 10 420 &&
	advise "100_*" >out && cat out && grep -x "next run of .array100.: --mem=490M" out &&
	grep -x "  9 of 10 fit in 170M; member 10 needs 490M" out &&
	grep -F -- "--array=1-9 --mem=170M, and --array=10 --mem=490M" out
'

test_expect_success 'however many came after the large ones, by id and by name' '
	for task in {1..55}; do member 200 $task $((task <= 3 ? 900 : 200)) || return 1; done &&
	advise --json "200_*" | jq -e ".option == \"--mem=1100M\" and .runs == 55" &&
	test "$(advise --option --name array200)" = --mem=1100M &&
	test "$(advise --option $(seq 200 254) 100)" = --mem=1100M
'

test_expect_success 'a killed member counts, though nine finished after it' '
	member 300 1 100 "$killed" && member 300 2 100 "$killed" &&
	for task in {3..11}; do member 300 $task 20 || return 1; done && member 300 12 100 "$killed" &&
	test "$(advise --option "300_*") $(advise --option --name array300)" = "--mem=150M --mem=150M"
'

test_expect_success 'a bare id is one member, and advise adds the figure of the array' '
	advise 100 >out && grep -x "next run of .array100.: --mem=160M" out &&
	grep "^100 is also an array of 10 members, 0 of them killed; for all of them: --mem=490M" out &&
	test "$(advise --option 100 2>error)" = --mem=160M && grep -F -- --mem=490M error &&
	advise --json 100 | jq -e ".advice_mem_bytes == 160 * 1048576 and .array_option == \"--mem=490M\""
'

test_expect_success 'report says so too, where its answer might be taken for the whole array' '
	for option in --summary --state=killed; do
		report $option 100 2>error && grep "for the whole array, ask for .100_" error || return 1
	done
'

test_expect_success 'a job that still runs is said to' '
	record 90 "$me" early 100 ".node += { end_time: null, settled: false, saved_time: $(date +%s) }" &&
	test_expect_code 1 advise 90 2>error && grep "job 90 is still running" error && rm -r store/c/$me/0/90
'

test_expect_success 'a report opens with the roll-up, which stays out of CSV and JSON' '
	member 300 13 5 ".node.failed = true" &&
	member 300 14 5 ".node += { failed: true, stopped_by: \"timeout\" }" &&
	cat >expected <<-TEXT &&
		array 300: 14 members: 9 fitted, 3 killed for lack of memory, 1 failed, 1 timed out
		  peaks: lowest 5.0 MiB, median 20 MiB, highest 100 MiB (member 1)
		  to rerun the killed ones: --array=1-2,12 --mem=150M
		  next time, for all: --mem=4G
	TEXT
	for form in "" --table --summary --roll-up; do
		report $form "300_*" | head -n 4 | diff expected - || return 1
	done &&
	test "$(report --csv "300_*" | wc -l)" = 15 && report --json "300_*" | jq -es "length == 14" &&
	test_expect_code 1 report --roll-up 999
'

test_expect_success 'the size and heap that are offered for Java fit the largest member, whichever ran last' '
	java=".node.peak_elapsed_ms = 1 | .node.sized_by = \"java\" | .node.commands = [{ name: \"java\", peak_bytes: .node.peak_bytes,
		at_peak_bytes: .node.peak_bytes, spans_ms: [[0, 1]] }] | .node |= del(.tasks) + { tasks: [] }" &&
	member 830 1 600 "$java" &&
	report --roll-up 830 | grep -oP "or use .* -Xmx\d+m" >alone && member 830 2 30 "$java" &&
	report --roll-up 830 | grep -Ff alone && advise "830_*" | grep -Ff alone && rm -r store/c/*/0/83[0-2]
'

test_expect_success 'the roll-up and the JSON name restarted members, and those that skipped work' '
	rerun() { echo ".restart_count = 1 | .script = \"/s\" | .retries = 1 | .earlier_kill_bytes = $1 * 1048576"; } &&
	member 820 1 300 && member 820 2 300 "$(rerun 290)" && member 820 3 20 "$(rerun 290)" &&
	report --roll-up 820 >out && grep -x "  restarted: members 2-3" out && grep "skipped work: member 3$" out &&
	report --json "820_*" | jq -es "map(.skipped_work) == [false, false, true]" &&
	report --waste --json 820_{1,3} | jq -e ".advice_mem_bytes == 4096 * 1048576" && rm -r store/c/*/0/82[0-3]
'

test_expect_success 'the roll-up says why auto did not lower its members' '
	early=".script = \"/s\" | .not_lowered = \"it started early\"" &&
	member 830 1 300 "$early" && member 830 2 300 "$early" && member 830 3 300 &&
	report --roll-up 830 | grep -x "  auto did not lower 2 of them; for each, it started early" && rm -r store/c/*/0/83[0-2]
'

test_expect_success 'lists are filtered by state and sorted' '
	test "$(ids --state killed "300_*")" = "300_1 300_2 300_12" &&
	test "$(ids --state " Failed, TIMEOUT")" = "300_13 300_14" &&
	test "$(ids --state OUT_OF_MEMORY --sort -jobid)" = "300_12 300_2 300_1" &&
	report --csv --state cancelled "300_*" >out && test "$(wc -l <out)" = 1 &&
	test "$(ids --sort=-peak 100_1 100_10 100_5)" = "100_10 100_5 100_1" &&
	report --json --sort PEAK 100_10 100_1 | jq -es "map(.array_task_id) == [1, 10]" &&
	test_expect_code 2 report --state kiled 2>error && grep "did you mean .killed" error &&
	test_expect_code 2 report --sort size
'

test_expect_success 'every form gives one job the same figure' '
	record 400 $me one 1000 ".node.request_per_cpu_bytes = 1073741824" &&
	report --summary 400 | grep -x "  next time: --mem-per-cpu=300M" && report --table 400 | grep " 300M/CPU" &&
	report --json 400 | jq -e ".advice_option == \"--mem-per-cpu=300M\" and .advice_mem_bytes == 1200 * 1048576" &&
	advise --json 400 | jq -e ".option == \"--mem-per-cpu=300M\" and .advice_mem_bytes == 1200 * 1048576"
'

test_expect_success 'two scripts of one name have two histories, and --name still pools them' '
	mkdir big small && touch big/job.sh small/job.sh new.sh && ln -s big link &&
	run_of 500 big/job.sh 252 && run_of 501 small/job.sh 20 && run_of 502 small/job.sh 20 &&
	for path in big/job.sh ./small/../big//job.sh "$PWD/link/job.sh"; do
		test "$(advise --option "$path")" = --mem=290M || return 1
	done &&
	test "$(advise --option small/job.sh) $(advise --option)" = "--mem=64M --mem=64M" &&
	advise --name job.sh >out && grep "3 completed" out && grep "different scripts" out
'

test_expect_success 'with no history --option prints nothing, and a mistyped script is named' '
	advise --option new.sh >out 2>&1 && ! test -s out && test_expect_code 1 advise new.sh &&
	test_expect_code 2 advise --option nwe.sh 2>error && grep "nwe.sh. is neither a script" error
'

test_expect_success 'of the names that a script ran under, that of its #SBATCH line comes first' '
	run_of 510 new.sh 500 ".job_name = \"full run\"" && run_of 511 new.sh 20 ".job_name = \"trial\"" &&
	test "$(advise --option new.sh)" = --mem=64M &&
	printf "#!/bin/sh\r\n\r\n#SBATCH -n1 --job-name=\"full run\"\r\ntrue\r\n#SBATCH -J trial\r\n" >new.sh &&
	test "$(advise --option new.sh) $(advise --option --name trial new.sh)" = "--mem=580M --mem=64M"
'

test_expect_success 'a label overrides the name and the script' '
	run_of 520 tmp/a.sh 500 ".history_label = \"align\"" && run_of 521 tmp/b.sh 20 ".history_label = \"align\"" &&
	test "$(advise --option tmp/b.sh) $(advise --option --history ALIGN)" = "--mem=580M --mem=580M"
'

test_expect_success 'a script that ran under two labels gets enough for both, and is told' '
	run_of 600 both.sh 250 ".history_label = \"big\"" &&
	for id in {601..610}; do run_of $id both.sh 20 ".history_label = \"small\"" || return 1; done &&
	test "$(advise --option both.sh 2>error)" = --mem=290M && grep "different history labels" error &&
	test "$(advise --option --history small both.sh 2>&1)" = --mem=64M
'

test_expect_success 'advise says what it could not see of the files' '
	run_of 527 warm.sh 5 ".node.unexplained_read_bytes = 470 * 1048576" &&
	advise warm.sh | grep "job 527 read 470 MiB of cached files; add the size" &&
	test "$(advise --option warm.sh 2>error)" = --mem=64M && grep "of cached files" error &&
	run_of 526 writer.sh 5 ".node += { unexplained_read_bytes: 1e9, reused_file_bytes: 1e8 }" &&
	report --summary 526 | grep "with room for.*of cached files" && advise writer.sh | grep "of cached files" &&
	run_of 528 slow.sh 5 ".node.rereads = true" &&
	advise slow.sh >out && grep "job 528 waited for files" out && grep "add the size" out
'

test_expect_success 'a script that was edited to ask for more keeps its own request' '
	run_of 529 edited.sh 100 && run_of 525 edited.sh 100 ".node.request_per_cpu_bytes = 1073741824" &&
	before=@$march after=@$((march + 600 * day)) &&
	echo "#SBATCH --mem=\"8gb\"" >edited.sh && touch -d $after edited.sh &&
	advise --option edited.sh >out 2>error && ! test -s out && grep "now asks for more" error &&
	touch -d $before edited.sh && test "$(advise --option edited.sh)" = --mem=140M &&
	echo "#SBATCH --mem=4096" >edited.sh && touch -d $after edited.sh && advise edited.sh >out &&
	grep -- --mem=140M out && grep "has changed since" out
'

test_expect_success 'the option is in the form that the script now has, or there is none' '
	run_of 530 cores.sh 1000 ".node.request_per_cpu_bytes = 1073741824" &&
	echo "#SBATCH --mem-model=shared" >cores.sh && test "$(advise --option cores.sh)" = --mem-per-cpu=300M &&
	echo "#SBATCH --mem 4G" >cores.sh && test "$(advise --option cores.sh)" = --mem=1200M &&
	echo "#SBATCH --mem-per-gpu=4G" >cores.sh && advise --option cores.sh >out && ! test -s out
'

test_expect_success 'a history keeps room for what its steps ask for' '
	for id in 540 541 542; do run_of $id steps.sh 1000 ".node.floor_bytes = 1258291200" || return 1; done &&
	test "$(advise --option steps.sh)" = --mem=1200M
'

test_expect_success 'a run that failed with no request gives no advice' '
	run_of 550 free.sh 5 ".node += { failed: true, request_bytes: null }" &&
	report --summary 550 | grep "next time: no advice" && test_expect_code 1 advise 550 &&
	advise --option free.sh >out && ! test -s out
'

test_expect_success 'the last array counts in full, after many small runs and while it runs' '
	for id in {560..571}; do run_of $id sweep.sh 20 || return 1; done &&
	as_sweep=".job_name = \"sweep.sh\" | .script = \"$PWD/sweep.sh\"" &&
	member 580 1 900 "$as_sweep" && member 580 2 900 "$as_sweep" &&
	test "$(advise --option sweep.sh)" = --mem=1100M &&
	member 580 3 3000 "$as_sweep | .node += { end_time: null, settled: false }" &&
	test "$(advise --option sweep.sh) $(advise --option "580_*")" = "--mem=3500M --mem=3500M"
'

test_expect_success 'advise --option warns when a limit below the request killed the job' '
	record 900 $me held 100 ".node += { oom_kills: 1, ran_out: true, limit_max_bytes: 104857600 }" &&
	[[ $(advise --option 900 2>error) =~ ^--mem=[0-9]+M$ ]] && grep "more memory alone will not help" error
'

# with MIB: a filter for that request.
with() { echo ".node.request_bytes = $1 * 1048576"; }
fails='.node += { failed: true, exit_status: 1 }'
reads='.node += { sized_by: "request", sized_command: "python3 pool.py" }'

test_expect_success 'one or two runs give the figure of their summaries, at any size' '
	for peak in 950 3010 11000; do
		run_of $((peak + 1)) size$peak.sh $peak "$(with 16384)" &&
			run_of $((peak + 2)) size$peak.sh $peak "$(with 16384)" && touch size$peak.sh &&
			test "$(advise --option size$peak.sh)" = "$(report --json $((peak + 2)) | jq -r .advice_option)" ||
			return 1
	done
'

test_expect_success 'a history that failed with less goes back to what worked, and stays there' '
	touch pool.sh && run_of 700 pool.sh 600 "$(with 1700)" && test "$(advise --option pool.sh)" = --mem=690M &&
	run_of 701 pool.sh 400 "$(with 690) | $fails" && advise pool.sh >out && grep -- "--mem=1700M$" out &&
	grep "the last request that worked; it has failed with --mem=690M" out &&
	for id in {702..730}; do run_of $id pool.sh 600 "$(with 1700)" || return 1; done &&
	test "$(advise --option pool.sh) $(advise --option 700 701)" = "--mem=1700M --mem=1700M"
'

test_expect_success 'until it completes with as little' '
	run_of 731 pool.sh 600 "$(with 690)" && test "$(advise --option pool.sh)" = --mem=680M
'

test_expect_success 'the same holds per CPU' '
	touch cpus.sh && run_of 740 cpus.sh 600 "$(with 1700) | .node.request_per_cpu_bytes = 425 * 1048576" &&
	run_of 741 cpus.sh 400 "$(with 692) | .node.request_per_cpu_bytes = 173 * 1048576 | $fails" &&
	advise cpus.sh >out && grep -- "--mem-per-cpu=425M$" out && grep "failed with --mem-per-cpu=173M" out
'

test_expect_success 'one member that failed with less sets the figure of its array in every form' '
	knows=".script = \"/a\" | .failed_mem_bytes = 690 * 1048576 | .worked_mem_bytes = 1700 * 1048576" &&
	member 750 1 400 "$(with 690) | $fails | $knows" && member 750 2 500 "$(with 690)" &&
	report --summary 750_1 | grep "next time: --mem=1700M (the last request that worked" &&
	report --roll-up 750 | grep "next time, for all: --mem=1700M (the last request that worked" &&
	report --waste --json --name array750 | jq -e ".advice_option == \"--mem=1700M\"" &&
	test "$(advise --option "750_*")" = --mem=1700M
'

test_expect_success 'a script that reads its request keeps its last one in every form, until it is changed' '
	touch reads.sh && run_of 760 reads.sh 600 "$(with 9000) | $reads" &&
	for id in 761 762 763; do run_of $id reads.sh 600 "$(with 1700) | $reads" || return 1; done &&
	line="python3 pool.py. reads its request; --mem=690M fits if you pin its size" &&
	report --summary 763 | grep "next time: --mem=1700M (.$line)" && advise reads.sh | grep "$line" &&
	advise --json reads.sh | jq -e ".option == \"--mem=1700M\" and .auto_mem_bytes == 1700 * 1048576" &&
	run_of 764 reads.sh 600 "$(with 1700)" && test "$(advise --option reads.sh)" = --mem=690M
'

test_expect_success 'after two kills, advise says that the memory may follow the request' '
	touch buffer.sh && run_of 770 buffer.sh 100 "$killed" && advise buffer.sh >out && ! grep "own option" out &&
	run_of 771 buffer.sh 150 "$killed | $(with 150)" &&
	advise buffer.sh | grep "killed at 100 MiB too; its memory may follow the request or the node"
'

test_done
