#!/bin/bash
# shellcheck disable=SC2016,SC2034 # sharness evaluates the quoted bodies and reads the description
test_description='Under auto a script leaves the files that it leaves under stock Slurm, or says why not'
tests=$(realpath "$(dirname "$0")")
# shellcheck source=t/retry-lib.sh
. "$tests/retry-lib.sh"

mkdir bin
install /dev/stdin bin/big <<-'SCRIPT'
	#!/bin/sh
	seq 700 && workload hold 90 && seq 701 1500
SCRIPT
PATH=$PWD/bin:$PATH

# start FOLDER SCRIPT OPTION...: submit it in a new folder, beside which its id and output go.
start() {
	alice sh -c 'mkdir "$0" && cd "$0" && seq 9 >input && gzip -nk input' "$1" &&
		printf '#!/bin/bash\n%s\n' "$2" >"$1.sh" &&
		alice sbatch --parsable -D "$1" -o "$PWD/$1.%j.log" "${@:3}" "$1.sh" >"$1.id"
}

# run_thrice NAME OPTION... SCRIPT: with enough memory, without auto and with it; and with too little.
run_thrice() {
	local options=("${@:2:$#-2}") script=${*: -1} stock=() option
	for option in "${options[@]}"; do [[ $option = --mem-model=* ]] || stock+=("$option"); done
	[ "${stock[*]}" != "${options[*]}" ] || options+=(--mem-model=auto)
	start "$1.stock" "$script" --mem=256M "${stock[@]}" &&
		start "$1.fits" "$script" --mem=256M "${options[@]}" &&
		start "$1.short" "$script" --mem=64M "${options[@]}" && wait_for queue_runs_dry
}

# states FOLDER: of every attempt of its job, or of its array's members.
states() {
	grep -E "^JobId=.* WorkDir=[^=]*/$1 " /var/log/slurm/completed | grep -oP ' JobState=\K\w+' | sort | xargs
}

ran_once() { [[ $(states "$1") =~ ^COMPLETED(\ COMPLETED)*$ ]] && ! compgen -G "$1*.attempt-*"; }
ended_well() { [[ $(states "$1") =~ ^(COMPLETED\ )+((PENDING|REQUEUED)\ ?)+$ ]]; }
same_files() { diff -r -x '*.attempt-*' -x all.tmp "$1" "$2"; }

# judged FOLDER SKIPPED: the summary names the restart, and the JSON says whether it skipped work.
judged() {
	local id
	id=$(<"$1.id")
	[[ $1 != array* ]] || id+=_2
	alice mem-model report --json "$id" | jq -cs 'map({retries, skipped_work})' | tee verdicts &&
		jq -e "any(.retries > 0) and any(.skipped_work == true) == $2" verdicts &&
		alice mem-model report --summary "$id" | grep 'restarted '
}

outcome_same() { ended_well "$1.short" && same_files "$1.stock" "$1.short" && judged "$1.short" false; }
outcome_fails() { [[ $(states "$1.short") =~ ^FAILED\ (PENDING|REQUEUED)$ ]]; }
outcome_flagged() { judged "$1.short" true && grep 'probably skipped work' "$1".short.*.log; }
outcome_appends() {
	ended_well "$1.short" && judged "$1.short" false && diff <(sort -u "$1.stock/res") <(sort -u "$1.short/res")
}

compare() {
	run_thrice "$1" "${@:3}" || return
	echo "$1: $(states "$1.stock") / $(states "$1.fits") / $(states "$1.short")"
	tail -n 20 "$1".short.*.log*
	ran_once "$1.stock" && ran_once "$1.fits" && same_files "$1.stock" "$1.fits" && "outcome_$2" "$1"
}

habit() {
	local arguments=("$@")
	[[ $1 =~ ${HABITS:-.} ]] || return 0
	test_in_full_run "$1: $2" 'compare "${arguments[@]}"'
}

# shellcheck source=t/habits.sh
. "$tests/habits.sh"

test_in_full_run 'no node is drained' nodes_are_in_service

test_done
