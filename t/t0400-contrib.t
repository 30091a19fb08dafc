#!/bin/bash
# shellcheck disable=SC2016,SC2034 # sharness evaluates the quoted bodies and reads the description
test_description='The job_submit module and the wrappers, with stand-ins for the schedulers'
top=$(cd "$(dirname "$0")/.." && pwd)
SHARNESS_TEST_DIRECTORY=$(mktemp -d)
# shellcheck source=/dev/null
. /usr/share/sharness/sharness.sh
cleanup "cd / && rm -rf '$SHARNESS_TEST_DIRECTORY'"

said() { grep -qF -- "$1" out; }

# judged CODE JOB SPEC [OPTIONS]. Slurm is built with Lua 5.1 on Debian, and with 5.4 on RHEL 9.
judged() {
	local lua
	for lua in lua5.1 lua5.4; do
		$lua "$top/t/contrib/submit.lua" "$top/contrib/mem_model_submit.lua" "${@:2}" >$lua.out
		[ $? = "$1" ] || { echo "$lua did not end with $1 for: ${*:2}" && cat $lua.out && return 1; }
	done
	tee out <lua5.1.out && cmp lua5.1.out lua5.4.out
}
passes() { judged 0 "$@" && ! said log:; }

# The fields of a job with this --mem or --mem-per-cpu.
fields_of() {
	local mib=${1#*=} field=min_mem_per_node
	[[ $1 = --mem=* ]] || field=min_mem_per_cpu
	mib=${mib/G/*1024}
	echo "min_mem_per_node=nil, min_mem_per_cpu=nil, $field=${mib%M}"
}

# The job is refused, and every correction that it is offered passes.
refused() {
	local request spec
	judged 3 "$@" && cp out refusal &&
		sed -n 's/^mem-model:   \(use\|or\): *//p' out | grep . >corrections || return
	while read -r request spec; do
		passes "${1:+$1,} $(fields_of "$request")" "${spec#*=}" "${@:3}" || return
	done <corrections
	cp refusal out
}

mem4G=min_mem_per_node=4096 cpu1G=min_mem_per_cpu=1024

test_expect_success 'a refusal names both values and both ways out' '
	refused $mem4G shared,max=8G,signal=B:USR1 && cat >expected <<-TEXT && test_cmp expected out
		mem-model: max=8G is above --mem=4G
		mem-model:   use: --mem=4G --mem-model=shared,max=4G,signal=B:USR1
		mem-model:   or:  --mem=8G --mem-model=shared,max=8G,signal=B:USR1
		request: node 4096 cpu -1
	TEXT
'

test_expect_success 'each key may reach the request, but warn must be under it' '
	passes $mem4G shared,max=4G,high=4G,task-max=4G,warn=4095 &&
	refused $mem4G shared,max=4097 && refused $mem4G shared,high=4097 &&
	refused $mem4G shared,task-max=4097 && refused $mem4G per-task,task-max=4097 &&
	refused $mem4G shared,warn=4G && said "warn=4G is not under --mem=4G" && said "warn=90%"
'

test_expect_success 'sizes and words are read as the plugin reads them' '
	(for size in 4g 4gb 4GiB 4Gi "4 G" 4096 4096.0M 4194304k 4.G .00390625T 100% "100 %"; do
		passes min_mem_per_node=4096 "shared,max=$size" &&
			judged $([[ $size = *% ]] && echo 0 || echo 3) min_mem_per_node=4095 "shared,max=$size" ||
			exit
	done) &&
	passes min_mem_per_node=1536 shared,max=1.5GiB && refused min_mem_per_node=1535 shared,max=1.5GiB &&
	refused $mem4G " Per_Task ,, TASK_MAX = 5 gb , " && said "=per-task,task-max=5gb"
'

test_expect_success 'a share is of the request, and in warn of max' '
	refused $mem4G shared,max=100.1% && said "max=100.1% is above --mem=4G" && ! said or: &&
	passes $mem4G shared,max=50%,high=2G,warn=99% && passes $mem4G shared,max=1G,warn=90% &&
	refused $mem4G shared,max=50%,high=3G && said "high=3G is above max=50%, given --mem=4G" &&
	said "or:  --mem=6G" && refused $mem4G shared,max=1G,task-max=50% && ! said or: &&
	refused $mem4G shared,max=50%,warn=2G
'

test_expect_success 'one correction mends every key' '
	refused $mem4G per-task,warn=7G,task-max=5G,high=6G,max=8G &&
	said "use: --mem=4G --mem-model=per-task,warn=90%,task-max=4G,high=4G,max=4G"
'

test_expect_success 'the ceiling and the floor of the site count' '
	passes $mem4G shared,max=6G,high=150% "ceiling=\"150%\"" &&
	refused $mem4G shared,max=6145 "ceiling=\"150%\"" && said "above the 6G allowed for --mem=4G" &&
	refused $mem4G shared,max=4G "ceiling=\"90%\"" &&
	passes min_mem_per_node=10 shared,max=64M && refused min_mem_per_node=10 shared,max=65M &&
	passes min_mem_per_node=10 shared,max=128M "floor=\"128M\""
'

# allows GIB FIELDS [OPTIONS]: with 1G for each CPU, that is the highest max to pass.
allows() {
	passes "$cpu1G, $2" "shared,max=$1G" "${@:3}" &&
		refused "$cpu1G, $2" "shared,max=$1.1G" "${@:3}"
}

test_expect_success '--mem-per-cpu counts the most CPUs that a node can give' '
	allows 1 min_nodes=3 threads_per_core=1 && allows 2 min_nodes=3 &&
	said "max=2.1G is above the 2G allowed for --mem-per-cpu=1G on at most 2 CPUs a node" &&
	allows 4 "cpus_per_task=3, tres_per_task=\"cpu=3\"" &&
	allows 8 "num_tasks=4, cpus_per_task=2" && allows 6 "num_tasks=4, min_nodes=2" &&
	allows 4 "num_tasks=16, ntasks_per_node=2" && allows 2 "partition=\"main\"" &&
	allows 16 "num_tasks=8, ntasks_per_node=2, min_nodes=1, max_nodes=1"
'

test_expect_success 'what is not known at submission passes' '
	(for fields in shared=0 "partition=\"main,main-whole\"" "reservation=\"r\"" pn_min_cpus=4 \
		threads_per_core=1 ntasks_per_socket=2 "tres_per_node=\"gres/gpu:1\"" \
		"tres_per_task=\"cpu=2,gres/gpu=1\""; do
		passes "$cpu1G, $fields" shared,max=100G || exit
	done) &&
	passes $cpu1G shared,max=100G whole_nodes=true && passes $cpu1G shared,max=50%,high=1G &&
	passes min_mem_per_node=0 shared,max=100G && passes "" shared,max=100G &&
	passes "mem_per_tres=\"gres/gpu:1024\"" shared,max=100G
'

test_expect_success 'what no number of CPUs could hold is refused' '
	refused "$cpu1G, shared=0" shared,max=150% && said "max=150% is above 100% of --mem-per-cpu=1G" &&
	said "use: --mem-per-cpu=1G --mem-model=shared,max=100%"
'

test_expect_success 'what cannot be read passes, and is not echoed' '
	(for spec in shared,max=8X shared,max=8e3 shared,max=0x2000 shared,max=8,5G shared,max=8G,max=8G \
		shared,max shared,max= shared,max=. shared,max=8.0.0G shared,max=1025T shared,max=8b \
		shared,max=18446744073709559808 max=8G other,max=8G observe,warn=8G shared,warn=off \
		"shared,max=8G,signal=\$(id)" "shared,max=8G,oom=$(printf "\033[2J")" \
		"shared,max=8G$(printf %256s)"; do
		passes $mem4G "$spec" && ! said mem-model || exit
	done)
'

test_expect_success 'text that is echoed stays text, on one line' '
	refused $mem4G "shared,max=8G,signal=%s%n$(printf "\r\n\t")%d" &&
	said "shared,max=4G,signal=%s%n%d" && test "$(wc -l <out)" = 4
'

test_expect_success 'a site can require a request, of any kind' '
	judged 3 "" "" require_mem=true && said "add --mem=SIZE" && passes "" "" require_mem=false &&
	passes $cpu1G "" require_mem=true && passes min_mem_per_node=0 "" require_mem=true &&
	passes "mem_per_tres=\"gres/gpu:1024\"" "" require_mem=true
'

test_expect_success 'a default goes only to a job with no request, and is held against its option' '
	passes "" "" "default_mem=\"0.5G\"" && said "gets --mem=512M" && said "node 512 cpu -1" &&
	passes "" "" default_mem_per_cpu=200 && said "node -1 cpu 200" &&
	passes $cpu1G "" default_mem=512 && said "node -1 cpu 1024" && ! said mem-model &&
	passes min_mem_per_node=0 "" default_mem=512 && said "node 0 cpu -1" &&
	passes "mem_per_tres=\"gres/gpu:1024\"" "" default_mem=512 && said "node -1 cpu -1" &&
	refused "" shared,max=1G default_mem=512 && said "or:  --mem=1G"
'

test_expect_success 'a mistake in the options is logged, and refuses no job' '
	(for options in ceiling=150 celing=1 "default_mem=\"50%\"" threads_per_core=0 \
		"require_mem=\"no\"" "require_mem=true, default_mem=512"; do
		judged 0 $mem4G shared,max=8G "$options" &&
			grep "^log: .*${options%%=*}.*passes unchecked" out || exit
	done)
'

test_done
