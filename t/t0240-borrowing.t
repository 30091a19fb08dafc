#!/bin/bash
# shellcheck disable=SC2016,SC2034 # sharness evaluates the quoted bodies and reads the description
test_description='Borrowed memory in each report, on a store of made-up records'
# shellcheck source=t/made-up-store.sh
. "$(dirname "$0")/made-up-store.sh"

gib=1073741824
typed=".script = \"/s\" | .typed_mem_bytes = 4 * $gib | .node.limit_max_bytes = 4 * $gib"
lowered="$typed | .node += { request_bytes: $gib, loan_bytes: (4 * $gib) }"
stopped="$lowered | .node += { taken_back: \"node\", stopped: true, failed: true, exit_signal: 9,
	stopped_by: \"requeued\" }"
requeued="$stopped | .retry_mem_bytes = 4 * $gib"
rerun="$typed | .taken_back_earlier = \"node\" | .earlier_kill_bytes = 1.5 * $gib"

# attempt RESTARTS ID PEAK_MIB JQ: each runs two hours after the one before.
attempt() {
	local folder=store/c/$me/0/$2
	record "$2" "$me" "job$2" "$3" ".restart_count = $1 |
		(.scheduled_time, .node.start_time, .node.end_time) += 7200 * $1 | $4" &&
		mv "$folder/n1.1.1.json" "$folder/n1.1.$((10 + $1)).json"
}
# member TASK RESTARTS PEAK_MIB JQ: of array 30.
member() {
	attempt "$2" $((29 + $1)) "$3" ".array_job_id = 30 | .array_task_id = $1 | $4" &&
		ln -sfn $((29 + $1)) "store/c/$me/0/30/member.$1"
}
has() { cat out && grep -qF -- "$1" out; }

test_expect_success 'a job with no loan, as of an earlier release, shows nothing of one' '
	record 1 $me plain 5000 && { report 1 && report --table 1 && report --waste 1; } >out &&
	! grep -iE "borrow|taken" out && report --json 1 |
		jq -e "[.loan_bytes, .borrowed_bytes, .taken_back, .taken_back_bytes] == [0, 0, null, 0]"
'

test_expect_success 'a borrower has its figure in each form, and counts at its peak' '
	attempt 0 2 3072 "$lowered | .node.steps[0] += { request_bytes: $gib, peak_bytes: (2 * $gib) }" &&
	report 2 >out && has "peak 3.0 GiB (1.0 GiB reserved, 2.0 GiB borrowed)" &&
	has "reserved or borrowed 3.0 GiB-hours, with 0 retries: 25% less" &&
	has "peak 3.0 GiB (2.0 GiB borrowed), memory.high" && has "next time: --mem=3600M" &&
	report 2.0 | grep -F "step 2.0 peak 2.0 GiB (1.0 GiB reserved, 1.0 GiB borrowed)" &&
	report --table 2 >out && has BORROWED && ! has TAKEN_BACK &&
	report --csv 2 | grep ",$((2 * gib)),0$" && test "$(ids --sort -borrowed 1 2)" = "2 1" &&
	report --json 2 | jq -e ".borrowed_bytes == 2 * $gib and .loan_bytes == 4 * $gib"
'

test_expect_success 'a take-back is neither a kill nor a failure, and gives no advice' '
	attempt 0 3 1536 "$requeued" && report --summary 3 >out &&
	has "stopped, since the node ran short of memory; the 512 MiB that it had borrowed was taken back" &&
	has "requeued with --mem=4G, as typed; it starts again from the top, and uses no retry" &&
	! grep -E "out of memory|fail|next time|retry 1" out &&
	report --table 3 | grep "taken-back .*512 MiB *512 MiB" &&
	report --json 3 | jq -e ".state == \"cancelled\" and .taken_back == \"node\" and .taken_back_bytes == $gib / 2" &&
	advise 3 >out && has "--mem=4G" && has "was stopped after using 1.5 GiB" && has "and could use 4.0 GiB"
'

test_expect_success 'nor is it a size that has failed, in a history' '
	record 4 $me job5 500 "$typed" && attempt 0 5 600 "$requeued" && advise --name job5 >out && ! has failed
'

test_expect_success 'one that could not be requeued says so, and keeps what it could use' '
	attempt 0 6 1536 "$stopped | .not_retried = \"no\"" && report --summary 6 >out &&
	has "stopped, since the node" && has "not retried: no" &&
	has "next time: --mem=4G (not lowered, since it was stopped early)"
'

test_expect_success 'the rerun counts it as a restart, and is checked for skipped work' '
	attempt 1 3 2048 "$rerun" && report --summary 3 >out && has "restarted once" &&
	has "5.5 GiB-hours, with 1 restart: 38% more" && has "next time: --mem=2400M" && ! has check &&
	attempt 1 3 100 "$rerun" && report --summary 3 >out && has "probably skipped work" &&
	attempt 1 7 2048 "$rerun" && report --summary 7 | grep "restarted once"
'

test_expect_success 'a real retry after it makes two restarts' '
	attempt 1 3 4096 "$rerun | .retry_mem_bytes = 8 * $gib | .node += { ran_out: true, oom_kills: 1 }" &&
	attempt 2 3 5000 "$rerun | .retries = 1 | .node.request_bytes = 8 * $gib" &&
	report --summary 3 >out && has "requeued for retry 1" && has "restarted 2 times" && has "with 2 restarts"
'

test_expect_success 'a JVM keeps the request that its heap followed, in the form that it used' '
	java="$lowered | .node.sized_by = \"java\"" && attempt 0 8 800 "$java" &&
	report --summary 8 | grep -F "next time: --mem=4G (Java" &&
	for id in 10 11 12; do
		record $id $me jvm 1200 "$java | .typed_mem_bytes = $gib | .node.request_per_cpu_bytes = $gib / 4" || return 1
	done &&
	test "$(advise --option 8) $(advise --option --name jvm)" = "--mem=4G --mem-per-cpu=1G"
'

test_expect_success 'a history has room for files beyond what was reserved' '
	for id in 13 14 15; do
		record $id $me files 500 "$lowered | .node.reused_file_bytes = 2 * $gib" || return 1
	done && test "$(advise --option --name files) $(advise --option 13)" = "--mem=2900M --mem=2900M"
'

test_expect_success 'the roll-up has who borrowed, and from whom it was taken back' '
	member 1 0 900 "$lowered" && member 2 0 2048 "$lowered" && member 3 0 1536 "$requeued" &&
	member 3 1 2048 "$rerun" && member 4 0 1280 "$requeued" && report --roll-up 30 >out &&
	has "0 killed for lack of memory, 0 failed" && has "restarted: member 3" &&
	has "stopped to take borrowed memory back: members 3-4 (768 MiB taken back)" &&
	has "2 of them borrowed idle memory, up to 1.0 GiB (member 2)" &&
	has "reserved or borrowed 8.5 GiB-hours, with 1 restart: 29% less"
'

test_expect_success 'waste counts a borrower at its peak, and names who borrows most' '
	on=w record 1 4242 small 1536 "$requeued" && on=w record 2 4243 large 3072 "$lowered" &&
	on=w record 3 4242 idle 1024 && report -M w --waste --json | jq -es "map([.wasted_gib_hours,
		.asked_gib_hours, .borrowed_gib_hours, .taken_back_jobs, .taken_back_bytes]) ==
		[[3, 5.5, 0.5, 1, $gib / 2], [0, 3, 2, 0, 0]]" &&
	report -M w --waste --csv | tail -n 1 | grep ",2.000000,0$" &&
	report -M w --waste=name >out && has BORROWED_GiB_H &&
	grep -A1 "borrowed the most" out | grep "2.0000 GiB-hours: 4243, in jobs named .large"
'

test_expect_success 'watch has what it borrows now' '
	watch() { "$top/build/mem-model" watch --store store --once "$@"; } &&
	record 20 $me live 3072 "$lowered | .node += { start_time: (now - 900 | floor), end_time: null,
		saved_time: (now | floor), settled: false, need_bytes: (1.5 * $gib) } | .scheduled_time = .node.start_time" &&
	watch 20 | grep -F "1.5 GiB of 4.0 GiB (38%), borrowing 512 MiB;" &&
	watch --json 20 | jq -e ".borrowed_bytes == $gib / 2 and .nodes[0].borrowed_bytes == $gib / 2" &&
	watch 6 | grep "was stopped, since .* 512 MiB that it had borrowed" &&
	watch --json 6 | jq -e ".taken_back == \"node\" and .taken_back_bytes == $gib / 2"
'

test_done
