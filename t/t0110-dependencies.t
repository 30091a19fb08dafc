#!/bin/bash
# shellcheck disable=SC2016,SC2034 # sharness evaluates the quoted bodies and reads the description
test_description='Dependencies between folders and between files run one way'
# shellcheck source=t/host-lib.sh
. "$(dirname "$0")/host-lib.sh"

# Each may use only those before it.
folders=(base measure limits config cgroup host record store slurm sizing publish report ipc profiler monitor doctor cli)
monitor_folders=(limits sample detect state act borrow retry check save after)

# late_includes PREFIX FOLDER...: each #include in policy/PREFIX that goes against that order.
late_includes() {
	local prefix=$1 later
	while shift && [ $# -gt 1 ]; do
		for later in "${@:2}"; do grep -rn "^#include \"$prefix$later/" "policy/$prefix$1"; done
	done
}

# has_only PATH FOLDER...: those are all the folders in PATH.
has_only() { diff <(printf '%s\n' "${@:2}" | sort) <(find "$1" -mindepth 1 -maxdepth 1 -type d -printf '%f\n' | sort); }

# calls OBJECT...: a line "USER DEFINER" for each symbol that one of them takes from another.
calls() {
	local symbols
	symbols=$(nm -A -P -g "$@") && awk '
		$3 == "U" { users[++count] = $1; symbols[count] = $2; next }
		{ definer[$2] = $1 }
		END { for (i = 1; i <= count; i++) if (symbols[i] in definer) print users[i], definer[symbols[i]] }' \
		<<<"$symbols"
}

# has_no_cycle OBJECT...: tsort fails on a cycle, and names its files.
has_no_cycle() { local pairs && pairs=$(calls "$@") && [ -n "$pairs" ] && tsort <<<"$pairs" >/dev/null; }

# objects FOLDER...: the object file of each source there, relative to build/.
# That build uses libcgroup, so the other back end has none.
objects() {
	local source pic
	for source in $(cd "$top" && find "$@" -name '*.c' ! -name control-files.c); do
		pic=${source%/*}/.libs/${source##*/}
		if [ -e "${pic%c}o" ]; then echo "${pic%c}o"; else echo "${source%c}o"; fi
	done
}

test_expect_success 'the checks find a late include and a cycle that are planted' '
	mkdir policy && (cd policy && mkdir "${folders[@]}") &&
	echo "#include \"monitor/loop.h\"" >policy/ipc/a.c && late_includes "" "${folders[@]}" | grep ipc/a.c &&
	echo "void b(void); void a(void) { b(); }" >a.c && echo "void b(void) {}" >leaf.c &&
	echo "void a(void); void b(void) { a(); }" >b.c && cc -c a.c b.c leaf.c &&
	has_no_cycle a.o leaf.o && ! has_no_cycle a.o b.o
'

test_expect_success 'every folder has a place in the order' '
	has_only "$top/policy" "${folders[@]}" && has_only "$top/policy/monitor" "${monitor_folders[@]}"
'

test_expect_success 'no folder includes a header of a later one' '
	! (cd "$top" && late_includes "" "${folders[@]}") | grep .
'

test_expect_success 'nor does a folder of the monitor, so that no detector can act or save' '
	! (cd "$top" && late_includes monitor/ "${monitor_folders[@]}") | grep . &&
	test_expect_code 1 grep -rn "^#include \"monitor/[^/]*$" "$top"/policy/monitor/*/
'

test_expect_success 'no files of the monitor, the command or the plugin call each other in a cycle' '
	libraries=$(cd "$top" && ls -d policy/*/ | grep -vE "/(monitor|doctor|cli)/") &&
	(cd "$top/build" && has_no_cycle $(objects $libraries policy/monitor) &&
		has_no_cycle $(objects $libraries policy/doctor policy/cli) &&
		has_no_cycle $(objects spank))
'

test_done
