#!/bin/bash
# shellcheck disable=SC2016,SC2034 # sharness evaluates the quoted bodies and reads the description
test_description="doctor, on a real node and on faults of kernel and disk; t0500 has Slurm's files"
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

# trial NAME: the script on stdin breaks a private view of the node, and doctor then looks at it.
# In the script, /mnt is empty but for a healthy site, and $as and $options go before and after the command.
trial() {
	local script
	read -rd '' script
	unshare -m bash -c "set -e; prepare; $script
		exec \$as mem-model doctor \$options" >"$1" 2>&1
	echo "exit $?" >>"$1"
}

# shellcheck disable=SC2317 # trial calls it
prepare() {
	mount -t tmpfs none /mnt
	mount -t tmpfs none /usr/local/etc/slurm
	cd /mnt || exit
	export SLURM_CONF=/mnt/slurm.conf PATH=/mnt:$PATH
	echo ClusterName=demo TaskPlugin=task/cgroup >slurm.conf
	echo ConstrainRAMSpace=yes >cgroup.conf
	keys ""
	printf '#!/bin/sh\necho slurm 24.11.0\n' >squeue && chmod +x squeue
}

# shellcheck disable=SC2317
keys() { echo "required /usr/local/lib/slurm/mem_model.so $*" >plugstack.conf; }

# cgroups CONTROLLERS [FILE...]: a made-up tree, whose one cgroup has these files.
# shellcheck disable=SC2317
cgroups() {
	mkdir -p tree/a
	echo "$1" >tree/cgroup.controllers
	for file in "${@:2}"; do : >"tree/a/memory.$file"; done
	mount --bind tree /sys/fs/cgroup
}

# shellcheck disable=SC2317
swap() { echo "SwapTotal: $1 kB" >meminfo && mount --bind meminfo /proc/meminfo; }
export -f prepare keys cgroups swap

# Move Slurm's commands and files to /opt/hpc, where a stand-in for slurmd runs. Its script must
# have a pid namespace, which hides the node's own daemons.
# shellcheck disable=SC2317
move_slurm() {
	mkdir -p /mnt/opt/hpc/{bin,sbin,config} /mnt/empty && mount --bind /mnt/opt /opt
	cp /usr/bin/{squeue,sacct,sacctmgr} /opt/hpc/bin
	cp /etc/slurm/*.conf /opt/hpc/config
	for name in squeue sacct sacctmgr; do mount --bind /dev/null "/usr/bin/$name"; done
	mount --bind /mnt/empty /etc/slurm
	rm /mnt/squeue && unset SLURM_CONF
	cp /bin/cat /opt/hpc/sbin/slurmd
}

# beside_slurmd USER COMMAND...: the stand-in has started once it echoes a line.
# shellcheck disable=SC2317
beside_slurmd() {
	coproc SLURM_CONF=/opt/hpc/config/slurm.conf exec setpriv --reuid "$1" /opt/hpc/sbin/slurmd
	echo >&"${COPROC[1]}" && read -ru "${COPROC[0]}" && "${@:2}"
}
export -f move_slurm beside_slurmd

# moved NAME USER SCRIPT: run the script beside that user's slurmd.
moved() {
	unshare -mpf --mount-proc bash -c 'set -e; prepare; move_slurm; beside_slurmd "$@"' \
		bash "$2" bash -c "$3" >"$1" 2>&1
	echo "exit $?" >>"$1"
}

# shows NAME PATTERN...: that trial's output has a line for each.
shows() {
	local text pattern
	read -rd '' text <"$1"
	echo "$text"
	for pattern in "${@:2}"; do
		[[ $LF$text =~ $LF${pattern// / +} ]] || { echo "no line: $pattern" && return 1; }
	done
}

# These two wait out time limits, so they run beside the rest.
trial hung-store <<-'SCRIPT' &
	mkdir hung && exec 9<>/dev/fuse
	mount -i -t fuse -o fd=9,rootmode=40000,user_id=0,group_id=0 none hung
	keys store=/mnt/hung/records
SCRIPT
hung_store=$!
trial hung-sacct <<-'SCRIPT' &
	echo AccountingStorageType=accounting_storage/slurmdbd >>slurm.conf
	printf '#!/bin/sh\nread line <>/mnt/silence\n' >sacct && chmod +x sacct && mkfifo silence
	keys comment-field=Comment
SCRIPT
hung_sacct=$!

test_expect_success 'a healthy node has nothing to fix, and is left as it was' '
	mkdir store && ln -s "$PWD/store" /var/tmp/doctor-store &&
	test_when_finished "rm /var/tmp/doctor-store" &&
	site store=/var/tmp/doctor-store &&
	SLURM_CONF=/etc/slurm/n1/slurm.conf mem-model doctor >healthy &&
	shows healthy "ok plugin: .* 24.11" "ok store" "(ok|note) comment field" \
		"0 broken" &&
	! grep -E "not checked|^note +(host|peak|pressure|.*cgroup)" healthy && rmdir store
'

test_expect_success 'an ordinary user is told what was not checked' '
	trial user <<-SCRIPT &&
		chmod 600 cgroup.conf && keys store=/root/records
		as="setpriv --reuid alice --regid alice --clear-groups"
	SCRIPT
	shows user "ok peak" "note kernel log: not checked" "note cgroup.conf: not checked" \
		"note store: not checked" "exit 0"
'

test_expect_success 'no cgroup v2, monitor or store-user: broken, but notes on a login node' '
	faults="mount -t tmpfs none /sys/fs/cgroup; mount -t tmpfs none /usr/local/libexec
		keys store-user=nobody-at-all; as=\"unshare -pf --mount-proc\"" &&
	trial login <<<"$faults" &&
	shows login "note host" "note cgroup: " "note monitor" "note store: there is no" \
		"exit 0" &&
	trial compute <<<"$faults; options=--compute-node" &&
	shows compute "broken cgroup: .*not cgroup v2" "broken monitor" "3 broken" "exit 1"
'

test_expect_success 'no memory controller, a bad mem-model.conf, a full disk and free swap' '
	trial full <<-SCRIPT &&
		cgroups "cpu pids" && swap 1048576
		printf "\nceiling = 4G\n" >/usr/local/etc/slurm/mem-model.conf
		mkdir full && mount -t tmpfs -o size=4k none full && echo >full/all
		keys store=/mnt/full
	SCRIPT
	shows full "broken cgroup: v2 has no memory" "broken settings: [^ ]*mem-model.conf, line 2: .4G" \
		"broken store: root cannot write in /mnt/full: No space" \
		"note swap: .*all 1.0 GiB" "exit 1"
'

test_expect_success 'an old kernel in a container, and a folder that store-user does not own' '
	trial old <<-SCRIPT &&
		cgroups memory current && mount --bind /dev/null /dev/kmsg
		echo ConstrainSwapSpace=yes >>cgroup.conf
		mkdir -p records/demo && chown slurm records && keys store=/mnt/records store-user=slurm
	SCRIPT
	shows old "broken peak" "note pressure" "note kernel log: /dev/kmsg cannot" "broken swap" \
		"broken store: slurm cannot write in /mnt/records/demo" " fix: .*chown -R slurm"
'

test_expect_success 'no reset, uncounted swap and a local folder with no ACLs are notes' '
	trial lesser <<-SCRIPT &&
		cgroups memory current peak && chmod 444 tree/a/memory.peak && swap 1024
		printf "ProctrackType=proctrack/pgid TaskPlugin=task/none\nNodeName=n[1-9]" >slurm.conf
		mkdir plain && mount -t ramfs -o mode=700 none plain && keys store=/mnt/plain
	SCRIPT
	shows lesser "note peak" "note swap: .*not counted" "ok job cgroups: Slurm makes none" \
		"note store: it does not support POSIX ACLs" "note store: its mode" \
		"note store: it is on this host" "exit 0" && ! grep PrologFlags lesser
'

test_expect_success 'our own cgroups need busctl; a small disk and idle swap keys are notes' '
	trial small <<-SCRIPT &&
		echo ProctrackType=proctrack/linuxproc >slurm.conf && swap 0
		echo swap=none | install -m 600 /dev/stdin /usr/local/etc/slurm/mem-model.conf
		mount --bind /dev/null /usr/bin/busctl
		mkdir small && mount -t tmpfs -o size=1m none small && keys store=/mnt/small/a/b swap=1G
	SCRIPT
	shows small "broken job cgroups: .*busctl" "ok store: root can create" \
		"note store: only 1.0 MiB" "note swap: there is none, so swap=1G" \
		"note settings: users cannot read" "note settings: the file.s swap is overridden" "exit 1"
'

test_expect_success "a configless node's cache is found; with no Slurm, the rest is checked" '
	hide="unset SLURM_CONF; mount -t tmpfs none /etc/slurm; mount -t tmpfs none /run" &&
	trial cached <<<"$hide; mkdir /run/slurm; ln -s /mnt /run/slurm/conf
		echo ProctrackType=proctrack/pgid >slurm.conf; keys at-high=throttle; swap 0" &&
	shows cached "ok plugstack.conf: /run/slurm/conf/" "broken job cgroups: .*systemd does not" \
		"note swap: .*throttle" &&
	trial bare <<<"$hide" && shows bare "note slurm.conf: none found" "ok store" "exit 0"
'

test_expect_success 'doctor and collect find a Slurm under /opt, but not one that a user controls' '
	site store=/var/lib/mem-model && completes -w n1 --mem=100M --mem-model=shared true &&
	wait_for nothing_runs && wait_for accounted $job COMPLETED State &&
	alice_id=$(id -u alice) && sacctmgr -i modify job set AdminComment=mem-model:v=1 where JobID=$job &&
	ln -sf owed /var/lib/mem-model/.owed/$job.$alice_id.demo &&
	moved opt root "mem-model doctor; env -i PATH=/usr/local/bin:/usr/bin mem-model collect
		chown alice /opt/hpc/bin/sacct; mem-model doctor" &&
	shows opt "ok slurm.conf: /opt/hpc/config/slurm.conf" "ok plugin: .* 24.11" "ok comment field" \
		"published [1-9]" "note plugin: .*cannot run squeue" && accounted $job "$token" &&
	moved users alice "mem-model doctor" && shows users "note slurm.conf: none found"
'

test_expect_success 'a store that hangs is broken, and an sacct that hangs is a note' '
	wait $hung_store $hung_sacct &&
	shows hung-store "broken store: .*no answer" "exit 1" &&
	shows hung-sacct "note comment field: not checked: sacct got no answer" "exit 0"
'

test_done
