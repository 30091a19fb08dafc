#!/bin/bash
# shellcheck disable=SC2016,SC2034 # sharness evaluates the quoted bodies and reads the description
test_description='Sizing at submission: the cli_filter module and mem-model size, with a stand-in for sbatch'
# shellcheck source=t/made-up-store.sh
. "$(dirname "$0")/made-up-store.sh"

# Slurm's files cannot name a path with a space, such as that of sharness's own folder.
here=$SHARNESS_TEST_DIRECTORY/site
mkdir "$here" && cd "$here" || exit
export SLURM_CONF=$here/slurm.conf SLURM_MEM_MODEL_FILTER=$here/note PATH=$top/build:$PATH

# site KEYS [LINE...]: the plugin's keys, and lines of slurm.conf.
site() {
	echo "required mem_model.so store=$here/store log-level=off $1" >plugstack.conf &&
		printf '%s\n' ClusterName=c "${@:2}" >slurm.conf
}
site ''

# ran NAME PEAK_MIB [JQ]: a completed run of NAME.sh with 4 GiB, in the records and the history.
id=0
ran() {
	record $((++id)) "$me" "$1.sh" "$2" "def GiB: 1073741824; .script = \"$here/\" + .job_name |
		.work_dir = \"$here\" | .node.steps = [] |
		. += { requested_tasks: 1, tasks_per_node: 1, cpus_per_task: 1 } | ${3:-.}" &&
		"$top/build/t/contrib/remember" store c "$me" $id
}

# filter NAME FIELDS [SPEC [SETTINGS [OFFSET]]]: submit NAME.sh under both Luas, which must agree.
filter() {
	local lua
	for lua in lua5.1 lua5.4; do
		: >note && $lua "$top"/{t/contrib/filter,contrib/mem_model_filter}.lua \
			"argv={[[$1.sh]]}, $2" "${3-auto,lower=yes}" "${@:4}" >out 2>err &&
			sed "s/^log: .*;/log:/" out | cat - err note >$lua.out || return
	done
	cat lua5.4.out && cmp lua5.1.out lua5.4.out
}
sets() { filter "${@:2}" && test "$(<out)" = "$1" && grep -q size= note; }
keeps() { filter "$@" && ! test -s out && ! test -s err && grep -qx '.*:placement=[0-9]*' note; }
# holds_back OBSTACLE ...: it keeps its request, and its note has that one of enum mm_obstacle.
holds_back() { filter "${@:2}" && ! test -s out && ! test -s err && grep -qx ".*:obstacle=$1,placement=[0-9]*" note; }
skips() { filter "$@" && ! test -s lua5.4.out; }
gives_up() { filter "$@" && test "$(grep -vc 'the request is unchanged$' lua5.4.out)" = 0 && test -s out; }
placement() { grep -oP 'placement=\K\d+' note; }

# The option that sets advise's auto_mem_bytes, or another field, in MiB.
advised() { echo "${2:-mem}=$(advise --json "$1.sh" | jq ".${3:-auto_mem_bytes} / 1048576")M"; }

m4='mem="4G"'

test_expect_success 'with no history the request stays, and the note has the placement' '
	keeps sim $m4 && usual=$(placement) && keeps sim "mem=[[1G]], ntasks=[[4]]" &&
	test $(placement) = $usual && echo $usual >placements &&
	for option in partition qos account constraint nodelist exclude reservation gres gpus nodes; do
		keeps sim "$m4, $option=[[2]]" && placement >>placements || return 1
	done && test $(sort -u placements | wc -l) = 11
'

test_expect_success 'a job gets what advise says, and is told in one line' '
	ran sim 1000 && ran sim 1010 && ran sim 990 && small=$(advised sim) && mib=${small//[!0-9]} &&
	test $mib -gt 1010 && test $mib -lt 1400 && sets $small sim $m4 &&
	test "$(<err)" = "mem-model: submitting with --$small instead of 4G, going by 3 completed runs" &&
	grep -x "mem-model-auto:typed=4096,size=$mib,warn=9[0-9]\{5\},placement=$usual" note &&
	sets $small sim "$m4, quiet=[[1]]" " AUTO ,retry=1, Lower = Yes" && ! test -s err
'

test_expect_success 'only sbatch with auto and the plugin is handled' '
	skips sim $m4 "" && skips sim $m4 shared,retry=2 && skips sim $m4 automatic &&
	skips sim "$m4, type=[[srun]]" && skips sim "$m4, type=[[scrontab]]" && skips sim $m4 auto "" 1 &&
	(unset SLURM_MEM_MODEL_FILTER && skips sim $m4) &&
	for option in export-file clusters mincpus cpus-per-gpu ntasks-per-{core,socket,gpu}; do
		skips sim "$m4, [\"$option\"]=[[2]]" || return 1
	done
'

test_expect_success 'without lower=yes a job keeps its request, with no remark' '
	keeps sim $m4 auto && keeps sim $m4 auto,lower=no && keeps sim "$m4, requeue=[[no-requeue]]" auto
'

test_expect_success 'a job that could not get its request back is not lowered, and its note says why' '
	holds_back 1 sim "$m4, requeue=[[no-requeue]]" && holds_back 1 sim "$m4, requeue=[[expedite]]" &&
	holds_back 2 sim "$m4, exclusive=[[exclusive]]" && keeps sim "mem=[[0?]]" && keeps sim "" &&
	holds_back 3 sim "$m4, reservation=[[class]]" &&
	holds_back 3 sim "$m4, deadline=[[2030-01-01T00:00:00]]" && sets $small sim "$m4, deadline=[[Unknown]]" &&
	keeps sim "[\"mem-per-gpu\"]=[[4G]]" && keeps sim "$m4, [\"mem-per-cpu\"]=[[4G]]" &&
	test_when_finished "site \"\"" && site "" JobRequeue=0 && holds_back 1 sim $m4 &&
	sets $small sim "$m4, requeue=[[requeue]]" &&
	site "" JobAcctGatherParams=UsePSS,overmemorykill && holds_back 5 sim $m4 &&
	site "" SchedulerParameters=defer,Requeue_Delay=9 && holds_back 6 sim $m4 &&
	site "" SchedulerParameters=requeue_delay=10 && sets $small sim $m4 &&
	site "" AuthInfo=cred_expire=7 && holds_back 6 sim $m4 &&
	site "" AuthInfo=cred_expire=10 && sets $small sim $m4 &&
	site "" AuthInfo=cred_expire=4 && sets $small sim $m4
'

test_expect_success 'nor is any beside a job_submit plugin, until the site allows it' '
	test_when_finished "site \"\"" && site "" JobSubmitPlugins=lua && holds_back 7 sim $m4 &&
	site lower-with-job-submit=yes JobSubmitPlugins=lua && sets $small sim $m4
'

# with_slurm NAME=VALUE... COMMAND...: run it against the slurmctld of t/contrib/mock-slurm.c.
with_slurm() (
	while [[ $1 = MOCK_* ]]; do export "${1?}" && shift; done
	export LD_PRELOAD=$here/mock-slurm.so MOCK_HELPER=$top/build/mem-model-slurmctld
	"$@"
)

test_expect_success 'nor under the minimum of a QOS that it may get' '
	cc -shared -fPIC -o mock-slurm.so "$top/t/contrib/mock-slurm.c" -lslurm &&
	test_when_finished "site \"\"" && site "" AccountingStorageType=accounting_storage/slurmdbd &&
	with_slurm sets $small sim $m4 && with_slurm MOCK_MIB=3000 sets mem=3000M sim "$m4, qos=[[Big]]" &&
	with_slurm MOCK_MIB=3000 sets mem=1500M sim "$m4, qos=[[big]], nodes=[[2]]" &&
	with_slurm MOCK_MIB=3900 holds_back 12 sim "$m4, qos=[[normal]], partition=[[main,bigmem]]" &&
	with_slurm MOCK_MIB=3900 holds_back 12 sim "$m4, account=[[genomes]]" &&
	with_slurm MOCK_MIB=3900 holds_back 12 sim $m4 &&
	with_slurm MOCK_MIB=3900 sets $small sim "$m4, account=[[lab]]" &&
	with_slurm MOCK_BILLING=2 holds_back 12 sim "$m4, qos=[[big]], partition=[[billed]]" &&
	with_slurm MOCK_BILLING=2 sets $small sim "$m4, qos=[[big]]"
'

test_expect_success 'nor in a federation, or if slurmctld does not answer' '
	test_when_finished "site \"\"" && site "" AccountingStorageType=accounting_storage/slurmdbd &&
	with_slurm MOCK_ORIGIN=c holds_back 11 sim $m4 && with_slurm MOCK_IS_DOWN=1 holds_back 10 sim $m4
'

test_expect_success 'the helper sees that a job runs away from its own cluster' '
	is_on_sibling() { with_slurm "$@" mem-model-slurmctld family 7 | tr "\0" "\n" | sed -n 44p; } &&
	test $(is_on_sibling MOCK_ORIGIN=d) = 1 && test $(is_on_sibling MOCK_ORIGIN=c) = 0 &&
	test $(is_on_sibling) = 0
'

test_expect_success 'for a user whom the node cannot resolve, it asks for their associations or for none' '
	with_slurm MOCK_USER_NAME=carol mem-model-slurmctld limits 7 1 1 n1 2>err &&
	test "$(<err)" = "associations of carol" && with_slurm mem-model-slurmctld limits 7 1 1 n1 2>err && ! test -s err
'

test_expect_success 'a script whose lowered runs are often rerun is lowered no more' '
	lowered() { ran erratic 500 ".typed_mem_bytes = 4 * GiB | .node.request_bytes = $1 * GiB | .restart_count = $2"; } &&
	lowered 1 0 && lowered 2 1 && lowered 2 1 && filter erratic $m4 && grep mem= out &&
	lowered 2 1 && holds_back 8 erratic $m4
'

test_expect_success 'a job is not lowered below what its keys need, nor by under a tenth' '
	sets mem=2G sim $m4 auto,lower=yes,max=2G && holds_back 16 sim $m4 auto,lower=yes,high=3800M &&
	sets mem=3200M sim $m4 auto,lower=yes,high=2% && sets mem=2000M sim $m4 auto,lower=yes,task-max=0.2% &&
	test_when_finished "site \"\"" && site floor=2G && sets mem=2G sim $m4 auto,lower=yes,max=100%
'

test_expect_success 'a job that usually fills its request keeps it, and gets a later warning' '
	ran snug 3900 && filter snug $m4 && ! test -s out && ! test -s err &&
	grep -x "mem-model-auto:typed=4096,size=4096,warn=9[6-9][0-9]\{4\},obstacle=16,placement=$usual" note
'

test_expect_success 'another name, script, shape or a higher request has no history' '
	keeps sim "$m4, [\"job-name\"]=[[x]]" && keeps other "$m4, [\"job-name\"]=[[sim.sh]]" &&
	keeps sim "$m4, [\"cpus-per-task\"]=[[2]]" && keeps sim "$m4, [\"tres-per-task\"]=[[cpu=2]]" &&
	keeps sim "mem=[[8G]]" && keeps sim "[\"mem-per-cpu\"]=[[4G]]" && keeps sim $m4 auto,lower=yes,history=x &&
	sets $small ./x/../sim "$m4, chdir=[[/tmp]]"
'

test_expect_success 'a label in any case names a history, and --wrap goes by its folder' '
	ran a 1000 ".history_label = \"Align\"" && sets $(advised a) b $m4 auto,lower=yes,history=aLIGN &&
	ran w 1000 ".script = null | .job_name = \"wrap\"" &&
	sets $(advised a) "" "$m4, argv={}, wrap=[[true]]" &&
	keeps "" "$m4, argv={}, wrap=[[true]], chdir=[[/tmp]]" && keeps "" "$m4, argv={}"
'

test_expect_success "users' text stays text" '
	text="-x '\''\$(touch run)\`touch run\`;touch run" && ran "$text" 1000 &&
	sets $(advised a) "$text" "$m4, [\"job-name\"]=[[$text.sh]]" &&
	keeps sim "$m4, chdir=[[$text]], partition=[[$text]]" "auto,lower=yes,history=$text" && ! test -e run
'

test_expect_success 'memory per CPU is sized per CPU, however the tasks are given' '
	ran mpi 2000 ".node.request_per_cpu_bytes = GiB | .requested_tasks = 8 | .tasks_per_node = 4" &&
	per_cpu=$(advised mpi mem-per-cpu auto_mem_per_cpu_bytes) && mib=${per_cpu//[!0-9]} &&
	test $mib -gt 500 && test $mib -lt 800 && test $(advised mpi) = mem=$((4 * mib))M &&
	c1="[\"mem-per-cpu\"]=[[1G]]" && sets $per_cpu mpi "$c1, [\"ntasks-per-node\"]=[[4]]" &&
	sets $per_cpu mpi "$c1, ntasks=[[11]], nodes=[[3]]" && sets $per_cpu mpi "$c1, ntasks=[[8]]" &&
	keeps mpi "$c1, ntasks=[[4]]" && keeps mpi "$c1, ntasks=[[8]], nodes=[[1]]" &&
	sets $per_cpu mpi "$c1, ntasks=[[4]], nodes=[[1]]" auto,lower=yes,max=2G && holds_back 16 mpi "$c1, ntasks=[[8]]" auto,lower=yes,max=2G
'

retried='.typed_mem_bytes = GiB | .placement = '

test_expect_success 'a request rises only as far as a run in the same place has completed' '
	ran big 3000 "$retried $usual" && large=$(advised big) && mib=${large//[!0-9]} &&
	test $mib -gt 3000 && test $mib -lt 4096 && sets $large big "mem=[[1G]]" auto,retry=0 &&
	holds_back 20 big "mem=[[1G]], qos=[[other]]" &&
	ran full 2000 "$retried $usual | .node.request_bytes = 2 * GiB" &&
	sets mem=2G full "mem=[[1G]]" && grep warn=990000 note && test $(advised full) = mem=2048M
'

test_expect_success "and within retry-max, the site's cap and what its keys allow" '
	sets mem=2G big "mem=[[1G]]" auto,retry-max=2G && keeps big "mem=[[1G]]" auto,retry-max=1100M &&
	ran far 3000 "$retried $usual" && ran far 400 "$retried $usual | .node.request_bytes = .typed_mem_bytes / 2 |
		.typed_mem_bytes /= 2" && sets mem=2G far "mem=[[512]]" && test $(advised far) = mem=2048M &&
	keeps big "mem=[[1G]]" auto,lower=yes,high=80%,max=1G &&
	test_when_finished "site \"\"" && site retry-max=1500M,main:2500M && sets mem=1500M big "mem=[[1G]]" &&
	site retry-max=1500M,main:2500M "PartitionName=main Default=YES" "PartitionName=b Default=NO" &&
	sets mem=2500M big "mem=[[1G]]"
'

test_expect_success 'a job with no request rises from runs that had none, and never falls' '
	keeps big "" && ran bare 3000 "$retried $usual | .typed_by_default = true" &&
	sets $large bare "" && grep typed=1024,default=1, note && grep "instead of the default of 1G" err &&
	ran tiny 100 "$retried $usual | .typed_by_default = true" && holds_back 21 tiny "" &&
	test $(advised tiny) = mem=1024M
'

test_expect_success 'a failure of any kind leaves the request alone' '
	gives_up sim $m4 auto "command=[[missing]]" && gives_up sim $m4 auto "command={}" &&
	gives_up sim $m4 auto,lower=yes,max=lots && SLURM_MEM_MODEL_FILTER=/dev/full gives_up sim $m4 &&
	SLURM_MEM_MODEL_FILTER=no/folder gives_up sim $m4 &&
	test_when_finished "site \"\"" && site floor=lots && gives_up sim $m4 &&
	site models=shared && gives_up sim $m4
'

test_expect_success 'and so does odd output' '
	printf "#!/bin/sh\ncat answer\n" >odd && chmod +x odd &&
	answers() { printf "mem-model-auto:typed=4096,size=1024\n%b" "$1" >answer; } &&
	answers "--mem=1G\nmem-model: hello\n" && sets mem=1G sim $m4 auto "command=[[./odd]]" &&
	for rest in "" "--mem=1G\n" "--mem=2G\nmem-model: a\n" "--time=1G\nmem-model: a\n" \
		"--mem=1G\nmem-model: \033a\n" "--mem=1G\nmem-model: a\nb\n"; do
		answers "$rest" && gives_up sim $m4 auto "command=[[./odd]]" || return 1
	done
'

test_expect_success 'a store that hangs holds up neither the command nor a reader of its output' '
	cc -shared -fPIC -o hang.so "$top/t/contrib/hang.c" && mkfifo gate &&
	test_when_finished "timeout 10 sh -c \": >gate\"" &&
	hung="HANG_GATE=gate LD_PRELOAD=./hang.so mem-model size --mem=4G sim.sh" &&
	timeout 10 sh -c "{ $hung; echo status \$?; } 2>&1 | cat" >out &&
	grep "could not be read, or not within 1000 ms" out && grep "status 1" out
'

test_expect_success 'advise needs no history files, and has the typed request if auto would keep it' '
	mv store/c/$me/history . && test_when_finished "mv history store/c/$me" &&
	test $(advised sim) = $small && keeps sim $m4 &&
	record 91 $me gpu 100 ".node.request_per_gpu_bytes = 4294967296" &&
	advise --json snug.sh | jq -e ".auto_mem_bytes == 4294967296 and .auto_mem_per_cpu_bytes == null" &&
	advise --json 91 | jq -e ".auto_mem_bytes == null"
'

test_expect_success 'once the records are pruned, the filter and advise still answer' '
	both() { advise --json sim.sh && advise --json mpi.sh && advise --option --history align; } &&
	both >before && rm -r store/c/$me/0 && both >after && test_cmp before after &&
	sets $small sim $m4 && test_expect_code 1 advise --since 1d --history align &&
	test_expect_code 1 advise --history none
'

test_expect_success 'bad usage exits 2' '
	for words in --mem=50% --ntasks=x --mem-model=shared --frob "a b"; do
		test_expect_code 2 mem-model size $words || return 1
	done
'

lends='borrow=yes lower=yes'

test_expect_success 'lower = yes lowers plain auto, unless Slurm defeats borrowing' '
	test_when_finished "site \"\"" && ran lent 1000 && ran slight 10 &&
	site borrow=yes && keeps lent $m4 auto && site "$lends" && sets $(advised lent) lent $m4 auto &&
	grep "it may borrow more" err && ! grep needs-loan note && keeps lent $m4 auto,lower=no && sets mem=128M slight $m4 auto &&
	test $(advised slight) = mem=128M &&
	site "$lends" VSizeFactor=150 && holds_back 22 lent $m4 auto
'

test_expect_success 'a JVM is lowered only as far as a loan gives it its typed limit' '
	test_when_finished "site \"\" && rm -f cgroup.conf" && ran jvm 500 ".node.sized_by = \"java\"" &&
	holds_back 17 jvm $m4 && test $(advised jvm) = mem=4096M &&
	site "$lends" && sets mem=650M jvm $m4 auto && grep needs-loan=1 note && test $(advised jvm) = mem=650M &&
	site "borrow=400% lower=yes" && sets mem=1G jvm $m4 auto && test $(advised jvm) = mem=1024M &&
	printf "ConstrainRAMSpace=yes\nAllowedRAMSpace=150\n" >cgroup.conf && sets mem=1536M jvm $m4 auto &&
	site "$lends retry-max=5G" && holds_back 17 jvm $m4 auto && test $(advised jvm) = mem=4096M
'

test_done
