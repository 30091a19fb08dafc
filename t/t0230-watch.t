#!/bin/bash
# shellcheck disable=SC2016,SC2034 # sharness evaluates the quoted bodies and reads the description
test_description='watch on a login node, from a store of made-up records'
# shellcheck source=t/made-up-store.sh
. "$(dirname "$0")/made-up-store.sh"

watch() { "$top/build/mem-model" watch --store store "$@"; }

# running ID NAME [JQ]: a job that needed 1 GiB when it was saved, five minutes ago.
running() {
	record "$1" "$me" "$2" 2048 ".node += { start_time: (now - 900 | floor), end_time: null,
		saved_time: (now - 300 | floor), settled: false, need_bytes: 1073741824,
		limit_max_bytes: 4294967296, bytes_per_hour: 1073741824, peak_elapsed_ms: 1000,
		ranks: [{ step: \"0\", rank: 3, need_bytes: 536870912 }],
		commands: [{ name: \"sort\u001b[2J\", peak_bytes: 2147483648, need_bytes: 1048576000,
			running_process_count: 2, spans_ms: [[0, 600000]] }] } |
		.scheduled_time = .node.start_time | .node |= del(.tasks) + { tasks: [] } | ${3:-.}" && touch "store/c/$me/0/$1"
}

# on_screen PATTERN COUNT: wait until it has been drawn that often.
on_screen() {
	for _ in {1..3000}; do
		[[ -e screen && $(grep -c "$1" screen) -ge $2 ]] && return
		sleep 0.1
	done
	return 1
}

test_expect_success 'with no running job it says so, and an unknown id is an error' '
	record 1 $me ended 100 && watch --once 2>error && grep "no running job" error &&
	test_expect_code 1 watch 77 2>error && grep "no figures for job 77" error &&
	test_expect_code 2 watch seven && test_expect_code 2 watch --onse
'

test_expect_success 'it shows the last save with its age, the trend, commands and ranks' '
	running 2 align && watch --once 2 >out && cat out &&
	grep "^job 2 (align) on .*, as of 5.. min ago" out &&
	grep "1.0 GiB of 4.0 GiB (25%); peak so far 2.0 GiB" out && grep "full in about 2.9 h" out &&
	grep -F "sort?[2J (2 processes) 1000 MiB" out && grep "rank 3 of step 0 .* 512 MiB" out &&
	watch --once --json 2 | jq -e ".need_bytes == 1073741824 and .age_seconds >= 300 and
		.live == false and .seconds_left + .age_seconds == 10800"
'

test_expect_success 'an estimate that the job has outlived is dropped' '
	running 6 slow ".node.bytes_per_hour *= 100" && watch --once 6 >out && rm -r store/c/$me/0/6 &&
	grep "trend: *growing by" out && ! grep "full in" out
'

test_expect_success 'without an id it shows the running jobs, and a bare id has its array' '
	running 3 old "del(.node.need_bytes, .node.commands, .node.bytes_per_hour)" &&
	running 4 member ".array_job_id = 4 | .array_task_id = 1" &&
	running 5 member ".array_job_id = 4 | .array_task_id = 0" &&
	ln -s 4 store/c/$me/0/4/member.1 && ln -s 5 store/c/$me/0/4/member.0 &&
	watch --once --json | jq -es "map(.job) == [\"2\", \"3\", \"4_1\", \"4_0\"]" &&
	watch --once --json 4 | jq -es "length == 2" && watch --once --json 4_0 | jq -e ".job_id == 5" &&
	watch --once 3 | grep "need: *not reported; peak so far 2.0 GiB"
'

test_expect_success 'jobs can be chosen as in squeue' '
	watch --once --json --me -j 2 --jobs "4_[1-3]" | jq -es "map(.job) == [\"2\", \"4_1\"]" &&
	test_expect_code 1 watch --once "4_[2-3]"
'

test_expect_success 'a wrong id beside a right one is named' '
	watch --once 2,99 2>error | grep "^job 2" && grep "no figures for job 99" error
'

test_expect_success 'a member that is killed stays on the screen until the last one ends' '
	member() { record $1 $me member 100 ".array_job_id = 4 | .array_task_id = $2 | ${3:-.}"; } &&
	{ TERM=xterm script -fqec "timeout --foreground 900 $top/build/mem-model watch --store store 4" screen </dev/null >/dev/null & } &&
	on_screen "job 4_0" 1 && member 5 0 ".node += { oom_kills: 1, ran_out: true }" &&
	on_screen "job 4_0 .* has ended" 2 && member 4 1 && wait $! &&
	tail -n 5 screen | grep "job 4_0 .* has ended (killed)"
'

test_expect_success 'an array that has ended is not judged by one member' '
	for id in 4 "4_*"; do
		watch "$id" >out 2>error && test ! -s out && grep -F "see mem-model report" error || return 1
	done
'

test_expect_success 'a pipe gets plain lines until the job ends, even if a read fails' '
	watch 2 | { read -r first && echo "$first" && : >store/c/$me/0/2/n1.1.1.json && sleep 2 &&
		record 2 $me align 3000 && cat; } >out &&
	cat out && grep "^..:..:.. job 2 (align) .* 1.0 GiB of 4.0 GiB" out && ! grep -P "\x1b" out &&
	tail -n 1 out | grep "has ended (completed), with a peak of 2.9 GiB"
'

test_expect_success 'a terminal is redrawn' '
	TERM=xterm script -qec "$top/build/mem-model watch --store store 2" out </dev/null >/dev/null &&
	grep -P "\x1b\[H.*job 2 .align. has ended" out
'

test_done
