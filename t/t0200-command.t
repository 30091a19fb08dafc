#!/bin/bash
# shellcheck disable=SC2016,SC2034 # sharness evaluates the quoted bodies and reads the description
test_description='report and advise, on a store of made-up records'
# shellcheck source=t/made-up-store.sh
. "$(dirname "$0")/made-up-store.sh"

test_expect_success 'a store' '
	record 1 $me sim 1000 && record 2 $me sim 1024 && record 3 $me sim 1010 &&
	record 4 $me sim 5 ".node.failed = true" &&
	record 5 4242 "=cmd|\"x\"" 1024 ".account = \"other\"" &&
	record 6 4242 pair 4000 ".array_job_id = 6 | .array_task_id = 2" &&
	record 7 4242 pair 4096 ".array_job_id = 6 | .array_task_id = 1 | .node.ran_out = true" &&
	ln -s 6 store/c/4242/0/6/member.2 && ln -s 7 store/c/4242/0/6/member.1 &&
	touch -d @$((march + 5 * day + 3600)) store/c/4242/0/6 &&
	record 8 $me het 4096 ".het_job_id = 8" && record 9 $me het 4096 ".het_job_id = 8" &&
	record 10 $me cores 1024 ".node.request_per_cpu_bytes = 1073741824"
'

test_expect_success 'bad usage exits 2' '
	test_expect_code 2 "$top/build/mem-model" &&
	test_expect_code 2 "$top/build/mem-model" repotr 1 2>error && grep "did you mean .report" error &&
	test_expect_code 2 report --jsno 1 && test_expect_code 2 report ../1 &&
	test_expect_code 2 report --svg 1 2 && test_expect_code 2 report --svg --json 1
'

test_expect_success 'ids are as Slurm writes them' '
	test "$(ids 1,6_1 "8+1, 2.0" "6_*" 6)" = "1 6_1 8+1 2.0 6_1 6_2 6_2" &&
	report 2.0 | grep "^step 2.0 peak 74 MiB" &&
	report --json 8+1 | jq -e ".job_id == 9" &&
	test_expect_code 1 report 1+1 && test_expect_code 1 report 2.7 && test_expect_code 1 report 6_3 &&
	test_expect_code 2 report 1_x && test_expect_code 2 report ""
'

test_expect_success 'filters combine, and no argument means the jobs of the caller' '
	test "$(ids)" = "1 2 3 4 8+0 8+1 10" &&
	test "$(ids --user 4242 --name pair)" = "6_2 6_1" &&
	test "$(ids --account OTHER)" = 5 &&
	test "$(ids --since 2026-03-02 --until 2026-03-03)" = "2 3" &&
	test "$(ids --since "2026-03-02 01:01" --until 2026-03-04T00:00:00)" = "3 4" &&
	report --name cores | grep -E "^10 .* 2026-03-10 00:00 +60 min +1 +4.0 GiB +1.0 GiB +25 +300M/CPU" &&
	test_expect_code 2 report --since 2026-02-30 && test_expect_code 2 report --since 03/02/2026
'

test_expect_success 'jobs can be chosen as in sacct and squeue' '
	test "$(ids -j 1,2 --jobs=3 -j4 5)" = "1 2 3 4 5" && test "$(ids --me -t failed)" = 4 &&
	test "$(ids -A " Other, none")" = 5 && test "$(ids --accounts other -A lab)" = "$(ids --since 2026-01-01)" &&
	test "$(ids --name cores,het)" = "8+0 8+1 10" && test "$(ids -u 4242,77 --name pair,sim)" = "6_2 6_1" &&
	test "$(ids --users 4242 --me --starttime 2026-03-04 --endtime 2026-03-05)" = "4 5" &&
	test "$(advise --option -j 1,5)" = "$(advise --option 1 5)" &&
	test "$(advise --option -u 4242,77 --name pair)" = "$(advise --option "6_*")" &&
	test_expect_code 2 report -u "$me,no such user" && test_expect_code 2 report -j x &&
	test_expect_code 2 advise -j 1 job.sh
'

test_expect_success 'brackets name some members of an array' '
	test "$(ids "6_[1-3]")" = "6_1 6_2" && test "$(ids -j "6_[0, 2,9-12%4],1")" = "6_2 1" &&
	test "$(ids "6_[1-4294967295:2].0")" = 6_1.0 && report "6_[2]" >out && head -n 1 out | grep "^job 6 .*member 6_2" &&
	test "$(advise --option "6_[2-5]")" = "$(advise --option 6_2)" && test_expect_code 1 report "6_[3-9]" &&
	for id in "6_[" "6_[]" "6_[3-1]" "6_[1,]" "6_[1-3:0]" "6_[1]2" "6+[1]"; do
		test_expect_code 2 report "$id" || return 1
	done
'

test_expect_success 'a bad option is named, even with one dash' '
	for option in -json -x --jason --json=1; do
		test_expect_code 2 report 1 "$option" --csv 2>error &&
		grep "unknown option .$option.;" error || return 1
	done
'

test_expect_success 'the name of an archive is no pattern' '
	cp -a store "old [2026]" &&
	test "$(ids --store "old [2026]" 1 "6_*")" = "1 6_1 6_2" &&
	test "$(ids --store "old [2026]" --name pair)" = "6_2 6_1"
'

test_expect_success 'a name stays text in a spreadsheet' '
	report --csv 5 | grep -F ",\"$(printf "\047")=cmd|\"\"x\"\"\","
'

test_expect_success 'waste is ranked, and a killed or failed job wasted nothing' '
	report --waste --json | jq -es "map([.jobs, (.wasted_gib_hours * 10 | round)]) == [[7, 120], [3, 31]]" &&
	report --waste=name | sed -n 2p | grep -E "^ *9.0371 +16.0000 +4 .* sim +56 +--mem=1200M *$"
'

test_expect_success 'by account and partition, with the share and the request for the worst jobs' '
	report --waste=Account --json | jq -es "map([.account, .jobs, .wasted_percent, .top_name, .advice_option]) ==
		[[\"lab\", 9, 34, \"sim\", \"--mem=1200M\"], [\"other\", 1, 75, \"=cmd|\\\"x\\\"\", \"--mem=1200M\"]]" &&
	report --waste=name --json --name cores | jq -e ".advice_option | startswith(\"--mem-per-cpu=\")" &&
	report --waste=name --json 4 | jq -e ".advice_option == null" &&
	report --waste --csv | grep -x "wasted_gib_hours,asked_gib_hours,jobs,user,wasted_percent,top_name,advice_mem_bytes,borrowed_gib_hours,taken_back_jobs" &&
	on=p record 11 $me a 1024 ".script = null | .partition = \"gpu\"" && on=p record 12 $me b 3072 &&
	report -M p --waste=partition --json | jq -es "map([.partition, .wasted_percent]) == [[\"gpu\", 75], [null, 25]]" &&
	test "$(ids -M p --partition " GPU")" = 11 && report -M p --waste=partition | grep -F "(none)" &&
	rm -r store/p
'

test_expect_success 'advice comes with its evidence, and a failed run does not lower it' '
	advise --name sim --json | jq -e ".advice_mem_bytes == 1210 * 1048576 and .history == \"steady\" and
		.runs == 4 and .weak_runs == 1 and .highest_peak_bytes == 1024 * 1048576" &&
	advise --name sim >out && grep -F -- "--mem=1210M" out && grep "3 completed, 1 unfinished" out &&
	advise 1,1 | grep "takes three completed runs" && advise 1 2 6_2 | grep "vary widely" &&
	advise "6_*" | grep "job 6_1 was killed after using" &&
	test_expect_code 1 advise --name none
'

test_expect_success 'with no argument it is for the last job, in the form that it used' '
	advise | grep -Fx "next run of $(printf "\047cores\047"): --mem-per-cpu=300M"
'

test_expect_success 'it warns of a fixed max that equals the request' '
	on=fixed record 40 $me capped 4096 ".node += { ran_out: true, oom_kills: 1, limit_max_bytes: 4294967296 } |
		.findings = [$(jq -c "first(.findings[] | select(.kind == \"oom\"))" "$top/t/data/record-format-1.json") +
			{ limit: \"job\", details: [\"try --mem=6G, and remove max\"] }]" &&
	advise -M fixed 40 | grep "job 40 hit a limit other than its request"
'

test_expect_success 'a total says how far back the records go, if that is less than was asked for' '
	report --waste --since 2026-02-01 2>error && grep "covers only the last .*, since 2026-03-01 01:00; store-size" error &&
	report --waste --since 2026-03-02 2>error && test ! -s error &&
	ln -s $((march + 3 * day)) store/.pruned && test_when_finished "rm store/.pruned" &&
	for options in --waste "--waste --json -S 2026-03-02" "--csv -S 2026-03-02"; do
		report $options 2>error && test "$(grep -c "since 2026-03-04 00:00; store-size" error)" = 1 || return 1
	done && report --waste --since 2026-03-05 2>error && test ! -s error
'

# whole_or_fails LIMIT OPTION...: under that ulimit, report prints all that it would without, or fails.
whole_or_fails() {
	local limit=$1
	shift
	# shellcheck disable=SC2086 # an option and its value
	if (ulimit $limit && report -M many -u 5 "$@") >limited 2>>errors; then
		cmp "whole$*" limited
	fi
}

test_expect_success 'short of memory or of descriptors, it fails rather than leave jobs out' '
	on=many record 1 5 small 100 && on=many record 3 5 small 100 &&
	on=many record 2 5 large 100 ".later_field = [range(20000) | {}]" && : >errors &&
	for form in --csv --waste; do
		report -M many -u 5 $form >whole$form &&
		for limit in "-v "{3000..24000..700} "-n "{4..16}; do
			whole_or_fails "$limit" $form || return 1
		done
	done && grep "out of memory" errors && grep "cannot read .*Too many open files" errors
'

test_done
