#!/bin/bash
# shellcheck disable=SC2016,SC2034 # sharness evaluates the quoted bodies and reads the description
test_description="doctor, on made-up files of Slurm's; t2900 has what needs a kernel or root"
# shellcheck source=t/host-lib.sh
. "$(dirname "$0")/host-lib.sh"

# Slurm's files cannot name a path with a space, such as that of sharness's own folder.
here=$SHARNESS_TEST_DIRECTORY/site
umask 022
mkdir "$here" && cd "$here" || exit
export SLURM_CONF=$here/slurm.conf PATH=$here:$PATH
install "$top/build/.libs/mem_model.so" .

lines() { printf '%s\n' "${@:2}" >"$1"; }
stand_in() { lines "$1" '#!/bin/bash' "$2" && chmod +x "$1"; }
keys() { lines plugstack.conf "required $here/mem_model.so store=$here/records $*"; }
local_keys() { lines plugstack.conf "required $here/mem_model.so store=/dev/shm/mem-model-none $*"; }

# slurm [LINE...]: a healthy site, but for these lines of slurm.conf.
slurm() {
	lines slurm.conf TaskPlugin=task/cgroup PrologFlags=Contain NodeName=n1 "$@" &&
		lines cgroup.conf ConstrainRAMSpace=yes && keys '' &&
		stand_in squeue 'echo slurm 9.02.1'
}

# sacct_shows COMMENT...: a job for each.
sacct_shows() {
	printf '%s\0' "$@" >comments && stand_in sacct 'until [ "$1" = --delimiter ]; do shift; done
		while read -rd "" comment; do echo "$((++job))$2$comment$2"; done <comments'
}

# says PATTERN...: doctor has a line for each, and a fix after each finding.
says() {
	"$top/build/mem-model" doctor >out
	cat out
	for pattern; do grep -qE -- "^$pattern" <(tr -s ' ' <out) || return; done
	test "$(grep -A1 -E '^(note|broken)' out | grep -c '^ *fix: ')" = \
		"$(grep -cE '^(note|broken)' out)"
}

test_expect_success 'bad usage exits 2' '
	"$top/build/mem-model" doctor --help | grep compute-node &&
	test_expect_code 2 "$top/build/mem-model" doctor --frob &&
	test_expect_code 2 "$top/build/mem-model" doctor n1
'

test_expect_success 'a healthy site passes, and the policy in force is shown' '
	slurm PrologFlags=x11 && keys default=shared opt-out=no floor=128M &&
	says "ok plugstack.conf" "ok job cgroups" "ok task cgroups" "ok PrologFlags" \
		"ok cgroup.conf: .* 100%" "ok OverMemoryKill" "ok VSizeFactor" \
		"ok policy: default=shared .*floor=128M .*pick shared,per-task,auto$" &&
	! test -e records
'

test_expect_success "the plugin's release is compared with Slurm's, without the micro number" '
	slurm && says "broken plugin: .* not 9.02, so every job fails" &&
	test_expect_code 1 "$top/build/mem-model" doctor &&
	release=$(grep -oP "built for Slurm \K[0-9.]+" out) &&
	stand_in squeue "echo a warning >&2; echo slurm-wlm $release.99" && says "ok plugin:" &&
	stand_in squeue "echo oh dear; false" && says "note plugin: .*not checked: oh dear"
'

test_expect_success 'a line that is missing, ignored or there twice is broken' '
	slurm && rm plugstack.conf && says "broken plugstack.conf: no line" " fix: add .required /" &&
	lines plugstack.conf "" "Required mem_model.so" && says "broken .*ignores .*line 2" &&
	keys && cp plugstack.conf more.conf && echo "include m*.conf" >>plugstack.conf &&
	says "broken .*twice: .*plugstack.conf, line 1, and .*more.conf, line 1" &&
	lines more.conf "include plugstack.conf" && says "broken .*includes itself"
'

test_expect_success 'the ssh plugin is not taken for the main one' '
	slurm && sed -i "1i optional $here/mem_model_ssh.so" plugstack.conf &&
	says "ok plugstack.conf: .*line 2" ".* plugin: .*mem_model.so is built for" && sed -i 2d plugstack.conf &&
	says "broken plugstack.conf: no line"
'

test_expect_success 'a file that Slurm cannot load is broken' '
	slurm "PluginDir=/nowhere:$here" &&
	lines plugstack.conf "optional /gone/mem_model.so" && says "broken plugin: cannot .*skips it" &&
	lines plugstack.conf "required mem_model.so" && says "broken plugin: $here/mem_model.so is" &&
	lines plugstack.conf "required mem-model.so" && says "broken plugin: .*not in PluginDir" &&
	head -c 999 mem_model.so >mem-model.so && says "broken plugin: .*not a Slurm plugin" &&
	printf "required mem_model.so\r\n" >plugstack.conf && says "broken plugin: .*carriage return"
'

test_expect_success 'so are files that only their owner can read' '
	slurm && test_when_finished "chmod a+r plugstack.conf mem_model.so" &&
	chmod go= plugstack.conf mem_model.so &&
	says "broken plugstack.conf: users cannot read" "broken plugin: users cannot read"
'

test_expect_success 'a bad key on the line is named, and other verbs see the line too' '
	slurm && keys "celing=$(printf "\033")" && says "broken settings: .*celing=\?.*did you mean" &&
	test_must_fail "$top/build/mem-model" collect 2>err && grep celing err &&
	keys && test_must_fail "$top/build/mem-model" report 1 2>err && grep "$here/records" err
'

test_expect_success 'every bad key has its own line' '
	slurm && keys floor=1M at-high=wait &&
	says "broken settings: plugstack.conf, at .floor" "broken settings: plugstack.conf, at .at-high" &&
	test_must_fail "$top/build/mem-model" report 1 2>err && test "$(grep -c "^mem-model: plugstack" err)" = 2
'

test_expect_success 'retries want a cap beside a job_submit plugin, and requeueing' '
	slurm JobRequeue=1 && says && ! grep retry out &&
	slurm SchedulerParameters=requeue_delay=0 && says "note retry: with a requeue_delay" &&
	slurm AuthInfo=socket=/run/m,cred_expire=5 && says "note retry: with a cred_expire" &&
	slurm JobSubmitPlugins=lua JobRequeue=0 &&
	says "note retry: .*JobSubmitPlugins=lua" " fix: set retry-max" "note retry: with JobRequeue=0" &&
	says "note retry: lower=yes lowers no job" " fix: .* set lower-with-job-submit = yes" &&
	keys models=shared && says && ! grep retry out &&
	keys "retry-max=256G,big:2T,test:unlimited lower-with-job-submit=yes" &&
	says "ok policy: .* retry-max=256G,big:2T,test:unlimited;" && ! grep JobSubmitPlugins out
'

test_expect_success 'borrow and lower are shown, and so is a setting that defeats them' '
	slurm && says "ok borrowing: borrow=no lower=no" &&
	keys borrow=yes && says "ok borrowing: borrow=yes lower=no" &&
	keys borrow=400% lower=yes && says "ok borrowing: borrow=400% lower=yes" &&
	keys lower=yes && says "broken settings: .*lower = yes needs borrowing" &&
	for setting in JobAcctGatherParams=OverMemoryKill VSizeFactor=110 ProctrackType=proctrack/pgid; do
		slurm $setting && says "ok borrowing" && keys borrow=yes lower=yes &&
		says "note borrowing: .* with .*(OverMemoryKill|VSizeFactor|Proctrack).* lower = yes has no effect" &&
		grep -A1 "^note *borrowing" out | grep "fix: remove borrow and lower" || return 1
	done &&
	keys borrow=yes && says "note borrowing: .* no job can borrow$"
'

test_expect_success 'the filter is optional, but one that cannot run is a note' '
	slurm CliFilterPlugins=lua && says "ok cli_filter: not in use" &&
	test_when_finished "rm cli_filter.lua" && loads="m = dofile(\"$here/mem_model_filter.lua\")" &&
	lines cli_filter.lua "-- $loads" && says "ok cli_filter: not in use" &&
	lines cli_filter.lua "$loads" && says "note cli_filter: .* cannot load $here/mem_model_filter.lua" &&
	cp "$top/contrib/mem_model_filter.lua" . && says "ok cli_filter: .* loads $here/mem_model_filter" &&
	chmod go= mem_model_filter.lua && says "note cli_filter: users cannot read" &&
	slurm && says "note cli_filter: .* does not run it" " fix: add lua to CliFilterPlugins"
'

test_expect_success 'mail-with-summary needs a shared store that SlurmUser can read' '
	mail=MailProg=/etc/slurm/mail-with-summary &&
	slurm SlurmUser=slurm SlurmctldHost=head && says && ! grep -E "^\w+ +mail" out &&
	slurm $mail SlurmUser=slurm "SlurmctldHost=head(10.0.0.1)" && local_keys &&
	says "note mail: .*empty mail.* on the controller" " fix: set store .* the controller" \
		"note mail: .* as slurm, who cannot read" " fix: set .store-user = slurm" &&
	slurm $mail SlurmUser=slurm "SlurmctldHost=n1.example(10.0.0.1)" && local_keys store-readers=everyone &&
	says "ok mail" && slurm $mail SlurmctldHost=n1 NodeName=n2 && local_keys &&
	says "note mail: .* on the controller" && ! grep "cannot read the records" out
'

test_expect_success "Slurm's library gives its slurm.conf and PluginDir, under any prefix" '
	slurm && mkdir -p opt/bin opt/lib/slurm && mv squeue opt/bin && ln -s opt/bin/squeue . &&
	test_when_finished "rm squeue" && cp mem_model.so opt/lib/slurm &&
	printf "%s\0" %s/slurm.conf /slurm.conf "$here/slurm.conf" >opt/lib/slurm/libslurmfull.so &&
	lines plugstack.conf "required mem_model.so store=$here/records" &&
	SLURM_CONF= says "ok slurm.conf: $here/slurm.conf" "broken plugin: $here/opt/lib/slurm/mem_model.so is"
'

test_expect_success 'settings in a place where they are not read are pointed out' '
	slurm && lines mem-model.conf default=shared && test_when_finished "rm mem-model.conf" &&
	says "note settings: $here/mem-model.conf is not read"
'

test_expect_success "Slurm's files that are missing are named" '
	slurm && lines cgroup.conf "Include gone" && says "broken cgroup.conf: cannot read .*gone" &&
	rm slurm.conf && says "broken slurm.conf: cannot read"
'

test_expect_success 'settings that kill jobs that fit are broken, and lesser ones are notes' '
	slurm JobAcctGatherType=jobacct_gather/linux JobAcctGatherParams=NoShared,OverMemoryKill \
		VSizeFactor=110 PrologFlags=Alloc && echo AllowedRAMSpace=80 >>cgroup.conf &&
	says "broken OverMemoryKill" "broken VSizeFactor: .*110%" "note PrologFlags" \
		"broken cgroup.conf: AllowedRAMSpace=80" &&
	slurm JobAcctGatherType=jobacct_gather/linux JobAcctGatherParams=UsePSS,OverMemoryKill &&
	echo AllowedRAMSpace=98.5 >>cgroup.conf && says "note OverMemoryKill" "note .*=98.5 kills" &&
	slurm JobAcctGatherType=jobacct_gather/cgroup JobAcctGatherParams=OverMemoryKill &&
	echo AllowedRAMSpace=150 >>cgroup.conf && says "broken OverMemoryKill" "note .*=150, .*throttled"
'

test_expect_success 'a limit that has no effect is a note' '
	slurm && keys ceiling=150% && says "note cgroup.conf: ceiling=150% has no effect" &&
	rm cgroup.conf && says "note cgroup.conf: Slurm sets no memory limit" && ! grep "no effect" out &&
	slurm TaskPlugin=task/affinity && says "note .*=yes has no effect" " fix: add task/cgroup" &&
	slurm SelectTypeParameters=CR_Core && says "note .*=yes has no effect" " fix: schedule memory"
'

test_expect_success 'tasks that share a cgroup are a note, which names a default that needs them apart' '
	slurm && rm cgroup.conf && says "note task cgroups" &&
	keys default=shared,oom=task && says "note task cgroups: .*default=" "ok cgroup.conf" &&
	lines cgroup.conf ConstrainCores=true && says "ok task cgroups"
'

test_expect_success 'cgroup plugins without proctrack/cgroup are broken, and so is cgroup/v1' '
	slurm ProctrackType=proctrack/pgid && says "broken job cgroups: task/cgroup with" &&
	slurm ProctrackType=proctrack/pgid TaskPlugin=task/none JobAcctGatherType=jobacct_gather/cgroup &&
	says "broken job cgroups: jobacct_gather/cgroup with" &&
	slurm && echo CgroupPlugin=cgroup/v1 >>cgroup.conf && says "broken job cgroups: CgroupPlugin"
'

test_expect_success "another tool's comments are counted, and shown scrubbed" '
	slurm && says "note comment field: Slurm has no slurmdbd" &&
	slurm AccountingStorageType=accounting_storage/slurmdbd &&
	sacct_shows "" mem-model:v=1,peak=1,oom=0 && says "ok comment field: .* in 2 recent jobs" &&
	sacct_shows "" "$(printf "JS1:\033[2J\nok")" "" &&
	says "note .* 1 of 3 recent jobs.* job 2 has .JS1:\?\[2J\?ok., from jobstats" \
		" fix: .*SystemComment"
'

test_expect_success 'an sacct that fails is a note, and one that never stops is cut short' '
	stand_in sacct "echo Connection refused >&2; false" &&
	says "note comment field: not checked: Connection refused" &&
	stand_in sacct "until [ \$1 = --delimiter ]; do shift; done; exec yes 1\$2x\$2" &&
	says "note comment field: AdminComment has other text in [0-9]{4} of"
'

test_done
