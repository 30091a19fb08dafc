#!/bin/bash
# shellcheck disable=SC2016,SC2034 # sharness evaluates the quoted bodies and reads the description
test_description='The job_submit module and the wrappers, with stand-ins for the schedulers'
# shellcheck source=t/host-lib.sh
. "$(dirname "$0")/host-lib.sh"

said() { grep -qF -- "$1" out; }

# judged CODE JOB SPEC [OPTIONS]. Slurm may be built with an old Lua or a new one.
judged() {
	local lua
	for lua in lua5.1 lua5.4; do
		$lua "$top"/{t/contrib/submit,contrib/mem_model_submit}.lua "${@:2}" >$lua.out
		[ $? != "$1" ] || continue
		echo "$lua did not end with $1 for: ${*:2}" | cat - $lua.out
		return 1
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

test_expect_success 'a correction keeps the label of a history, quoted for the shell' '
	label="it'\''s \$(my) run" && judged 3 $mem4G "shared,max=8G,history=$label" &&
	eval "set -- $(sed -n "s/^mem-model:   use://p" out)" &&
	test "$#:$2" = "2:--mem-model=shared,max=4G,history=$label"
'

test_expect_success 'each key may reach the request, but warn must be under it' '
	passes $mem4G shared,max=4G,high=4G,task-max=4G,warn=4095 &&
	refused $mem4G shared,max=4097 && refused $mem4G shared,high=4097 &&
	refused $mem4G shared,task-max=4097 && refused $mem4G per-task,task-max=4097 &&
	refused $mem4G shared,warn=4G && said "warn=4G is not under --mem=4G" && said "warn=90%"
'

test_expect_success 'sizes and words are read as the plugin reads them' '
	(for size in 4g 4gb 4GiB 4Gi "4 G" 4096 4096.0M 4194304k 4.G .00390625T 100% "100 %"; do
		passes $mem4G "shared,max=$size" || exit
		[[ $size = *% ]] || refused min_mem_per_node=4095 "shared,max=$size" || exit
	done) &&
	passes min_mem_per_node=1536 shared,max=1.5GiB &&
	refused min_mem_per_node=1535 shared,max=1.5GiB &&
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
	refused $mem4G shared,max=6145 "ceiling=\"150%\"" &&
	said "above the 6G allowed for --mem=4G" &&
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
	refused "$cpu1G, shared=0" shared,max=150% &&
	said "max=150% is above 100% of --mem-per-cpu=1G" &&
	said "use: --mem-per-cpu=1G --mem-model=shared,max=100%"
'

test_expect_success 'what cannot be read passes, and is not echoed' '
	(for spec in shared,max={8X,8e3,0x2000,"8,5G","8G,max=8G",,.,8.0.0G,1025T,8b} \
		shared,max=18446744073709559808 shared,max max=8G other,max=8G observe,warn=8G \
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
	judged 3 "" "" require_mem=true && said "add --mem " && passes "" "" require_mem=false &&
	passes $cpu1G "" require_mem=true && passes min_mem_per_node=0 "" require_mem=true &&
	passes "mem_per_tres=\"gres/gpu:1024\"" "" require_mem=true
'

test_expect_success 'a default goes only to a job with no request, and is checked too' '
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

wrappers=$top/contrib/schedulers data=$top/t/data/schedulers
mkdir bin
stand_in() { printf '#!/bin/bash\n%s\n' "$2" >"bin/$1" && chmod +x "bin/$1"; }
stand_in mem-model 'printf "%s\n" "$@" >arguments
	while [ "$1" != -- ]; do shift; done
	exec "${@:2}"'
stand_in uname 'echo "${host:-node1.example}"'
for command in qstat qconf bparams; do stand_in $command "cat $command.out"; done

# wrapped SCHEDULER [VARIABLE=VALUE...] [ARGUMENT...], in the environment of the file "job.env".
wrapped() {
	local variables=() wrapper=$wrappers/mem-model-$1
	mapfile -t variables <job.env
	while shift && [[ ${1-} = [A-Za-z_]*=* ]]; do variables+=("$1"); done
	rm -f arguments
	env -i "${variables[@]}" PATH="$PWD/bin:/usr/bin:/bin" "$wrapper" "$@" 2>out
}
ran() { cat out && paste -sd' ' arguments | tee /dev/stderr | grep -qxF -- "run $1"; }

# gives MIB SCHEDULER [VARIABLE=VALUE...]
gives() { wrapped "${@:2}" true && ran "--mem=$1M --best-effort -- true" && ! test -s out; }
finds_none() {
	wrapped "$@" true && ran "--mem-model=observe --best-effort -- true" &&
		said "no memory request"
}

# The request of the recorded job, mem_free=100M for each of two slots, becomes this.
asks() { sed "s/^\(hard resource_list: *\).*/\1$1/" "$data/gridengine-qstat" >qstat.out; }
consumable() { sed -E "s/^(mem_free .*YES +)YES/\1$1/" "$data/gridengine-qconf" >qconf.out; }

test_expect_success 'Grid Engine: a consumable counts for each slot here, or as the site says' '
	cp "$data/gridengine-env" job.env && cp "$data/gridengine-qstat" qstat.out &&
	consumable YES &&
	cp "$data/gridengine-hostfile" hosts && echo PE_HOSTFILE=hosts >>job.env &&
	gives 200 gridengine &&
	printf "%s\n" "node10 7 a@node10 0,0" "node1 2 a@node1 0,0" "node1 1 b@node1 0,1" >hosts &&
	gives 300 gridengine && finds_none gridengine host=other &&
	consumable JOB && gives 100 gridengine && consumable NO && gives 100 gridengine &&
	asks h_rss=100M && gives 300 gridengine &&
	asks mem_free=100M && rm qconf.out && gives 300 gridengine
'

test_expect_success 'Grid Engine: small letters are powers of 1000, and a bare number is bytes' '
	echo JOB_ID=1 >job.env && asks h_rt=60,mem_free=1G && gives 1024 gridengine &&
	asks mem_free=1g && gives 954 gridengine && asks virtual_free=1.5G,h_rt=60 &&
	gives 1536 gridengine &&
	asks mem_free=1G,m_mem_free=209715200 && gives 200 gridengine &&
	asks mem_free=INFINITY && finds_none gridengine && asks gpu_mem_free=1G &&
	finds_none gridengine
'

test_expect_success 'Grid Engine: else the limits that it set are the request' '
	rm qstat.out && (ulimit -m 307200 && gives 600 gridengine NSLOTS=2) &&
	(ulimit -v 409600 && wrapped gridengine NSLOTS=2 true) &&
	ran "--mem=400M --best-effort -- true" &&
	said "hard limit on virtual size"
'

test_expect_success 'HTCondor: the request is the memory of the slot' '
	cp "$data/htcondor-machine-ad" ad && echo _CONDOR_MACHINE_AD=ad >job.env &&
	gives 256 htcondor &&
	sed -i "/^Memory /d" ad && finds_none htcondor &&
	finds_none htcondor _CONDOR_MACHINE_AD=absent
'

# reserves MIB USAGE [VARIABLE=VALUE...]; "none" if that cannot be told.
reserves() {
	local expect=(gives "$1") others="select[(type == any) && (mem>9)] order[r15s:pg]"
	[ "$1" != none ] || expect=(finds_none)
	"${expect[@]}" lsf "LSB_EFFECTIVE_RSRCREQ=$others $2 span[ptile=4]" "${@:3}"
}

test_expect_success 'LSF: rusage is in the unit of the site' '
	printf "%s\n" LSB_JOBID=7 LSF_ENVDIR=. "LSB_MCPU_HOSTS=node1 1 " >job.env &&
	echo "#LSF_UNIT_FOR_LIMITS=KB" >lsf.conf && reserves 500 "rusage[mem=500.00]" &&
	reserves 500 "rusage[swp=9.00:mem=500.00:duration=1h]" &&
	reserves 2048 "rusage[lic=1,mem=2GB]" &&
	reserves 500 "rusage[mem=(500.00 300.00):duration=(10 20)]" &&
	reserves 1024 "rusage[mem=(300 1GB 500):duration=(10 20 30)]" &&
	echo "LSF_UNIT_FOR_LIMITS=\"GB\"" >>lsf.conf && reserves 1536 "rusage[mem=1.50]" &&
	reserves none "rusage[mem=4.00]" LSF_ENVDIR=absent &&
	reserves none "rusage[gpu_mem=4.00]" &&
	reserves none "rusage[mem=4.00||mem=2.00:swp=2.00]" && reserves none "" &&
	reserves none "1*{rusage[mem=4.00]} + 3*{select[big]}"
'

test_expect_success 'LSF: it is for each host, unless the job or the site says for each task' '
	: >lsf.conf && echo "LSB_MCPU_HOSTS=node2 2 node1 4 " >>job.env &&
	printf "\tRESOURCE_RESERVE_PER_TASK = N\n" >bparams.out &&
	reserves 500 "rusage[mem=500.00]" && reserves 2000 "rusage[mem=500.00/task]" &&
	sed -i "s/= N/= Y/" bparams.out && reserves 2000 "rusage[mem=500.00]" &&
	reserves 500 "rusage[mem=500.00/host]" && reserves 500 "rusage[mem=500.00/job]" &&
	rm bparams.out && reserves 2000 "rusage[mem=500.00]"
'

torque_asks() {
	grep -v Resource_List.mem "$data/torque-qstat" >qstat.out &&
		printf '    Resource_List.%s\n' "$@" >>qstat.out
}

test_expect_success 'Torque: mem is divided among the slots, and pmem is for each' '
	printf "%s\n" PBS_JOBID=71.server.example PBS_NODEFILE=nodes >job.env &&
	printf "%s\n" node1 node1 node1 node2 >nodes && cp "$data/torque-qstat" qstat.out &&
	gives 6144 pbs && gives 2048 pbs host=node2 &&
	torque_asks "pmem = 100mb" && gives 300 pbs && torque_asks "pmem = 100mw" &&
	gives 2400 pbs &&
	torque_asks "mem = 4gb" "pmem = 2gb" "vmem = 90gb" && gives 6144 pbs &&
	torque_asks "vmem = 419430400" && gives 300 pbs &&
	torque_asks "file = 1gb" && finds_none pbs && rm qstat.out && finds_none pbs
'

test_expect_success 'OpenPBS: the chunks on this host are added up' '
	printf "%s.example\n" node1 node2 node1 >nodes && cp "$data/openpbs-qstat" qstat.out &&
	gives 1536 pbs && gives 5120 pbs host=node2 &&
	sed -i "s/:mem=[0-9]*kb//g" qstat.out && gives 9216 pbs && finds_none pbs host=node2
'

test_expect_success 'options, arguments, input, variables and the exit status pass through' '
	echo "Memory = 256" >ad && echo _CONDOR_MACHINE_AD=ad >job.env &&
	options="--mem-model=shared,warn=80% --mem-model-report=full" &&
	wrapped htcondor $options -- true --mem-model=x &&
	ran "--mem=256M $options --best-effort -- true --mem-model=x" &&
	test "$(wrapped htcondor printf "<%s>" "a b" "" "*")" = "<a b><><*>" &&
	test "$(echo in | wrapped pbs status=mine sh -c "cat; echo \$status")" = "in${LF}mine" &&
	test_expect_code 7 wrapped htcondor sh -c "exit 7" &&
	test_expect_code 2 wrapped htcondor && test_expect_code 2 wrapped htcondor --mem=1G true &&
	said usage:
'

test_expect_success 'a soft limit stays while no cgroup has taken it over' '
	(ulimit -Sv 409600 && wrapped htcondor bash -c "ulimit -Sv" >limit) &&
	grep lift-soft-limits arguments && test "$(<limit)" = 409600
'

test_expect_success 'with no request, a model that needs one gives way' '
	wrapped htcondor _CONDOR_MACHINE_AD=absent --mem-model=shared,max=90% true &&
	ran "--mem-model=shared,max=90% --mem-model=observe --best-effort -- true"
'

test_expect_success 'a job may have a PATH without the usual programs' '
	(ulimit -Sv 409600 && env -i _CONDOR_MACHINE_AD=ad PATH="$PWD/bin" \
		"$wrappers/mem-model-htcondor" /usr/bin/printenv PATH >out 2>&1) &&
	test "$(<out)" = "$PWD/bin" && grep -x -- --mem=256M arguments
'

test_expect_success 'a wrapper works through a link' '
	ln -s "$wrappers/mem-model-htcondor" mem-model-linked && (wrappers=$PWD && gives 256 linked)
'

test -e /usr/bin/mem-model || test -e /usr/local/bin/mem-model || test_set_prereq NOT_INSTALLED
test_expect_success NOT_INSTALLED 'without mem-model the job still runs' '
	rm bin/mem-model && test_expect_code 7 wrapped htcondor sh -c "exit 7" &&
	said "running unmeasured"
'

test_done
