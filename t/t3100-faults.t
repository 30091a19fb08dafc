#!/bin/bash
# shellcheck disable=SC2016,SC2034 # sharness evaluates the quoted bodies and reads the description
test_description='Whatever fails, a job ends with its own status, and its record is complete or says that it is not'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

# Above memory.high on this node, a job that nobody lifts it for would take many minutes.
start_paused() { submit -w roomy --mem=100M --mem-model=shared "$@" && paused; }
outgrows='pause; workload hold 130; exit 3'
ends_well() {
	resume && finish && exits_with 3 && said "job $job peak 1[23]. MiB" && wait_for no_monitor &&
		holds .complete
}

test_expect_success 'the monitor is stopped' '
	start_paused "$outgrows" && kill -STOP $(monitors) && ends_well
'

test_expect_success 'slurmd, slurmctld and slurmdbd restart, and the job is suspended and resumed' '
	start_paused "pause; srun workload hold 125; exit 3" &&
	systemctl restart slurmd-roomy slurmdbd slurmctld &&
	wait_for scontrol suspend $job && wait_for scontrol resume $job && ends_well
'

test_expect_success 'the slurmstepd of a step is killed' '
	start_paused "srun bash -c \"workload hold 50; echo \\\$\\\$ >task; : >paused; exec workload stay\" &
		workload meet killed 2; workload hold 125; kill -KILL %1; pause; exit 3" &&
	pkill -KILL -f "^slurmstepd: \[$job\.0\]" && kill $(cat task) && arrive killed && paused &&
	find /sys/fs/cgroup/system.slice/roomy_*/job_$job/step_0 -depth -type d -delete && ends_well &&
	holds ".nodes[0].steps | any(.step == \"0\" and .peak_bytes > 50 * MiB)"
'

# The scanner shares one CPU with the job, and mostly loses it. See policy/host/realtime.h.
test_expect_success 'a scan that meets a kill does not get the script killed too' '
	submit -w n1 --mem=32M "taskset -pc 0 \$\$ && cat /proc/self/cgroup >cgroup && pause
		printf -v text %0100000d && export {a,b,c,d,e,f,g,h}=\$text
		for ((i = 0; i < 20; i++)); do workload hold 100 & wait; done 2>/dev/null; echo lives" &&
	paused && {
		systemd-run -q --scope -p CPUWeight=5 taskset -c 0 scanner "$(cut -d: -f3 cgroup)" $(id -u alice) &
	} && wait_for pgrep -u alice -x scanner && resume && finish && wait $! && said "^lives" && said "Detected 20 oom.kill"
'

load_before_ours() {
	cc -shared -fPIC -Wl,-z,nodelete -o "/var/tmp/$1.so" "/opt/mem-model/t/workloads/$1.c" &&
		cp /etc/slurm/plugstack.conf usual &&
		test_when_finished "cp usual /etc/slurm/plugstack.conf" &&
		{ echo "required /var/tmp/$1.so" && cat usual; } >stack &&
		cp stack /etc/slurm/plugstack.conf
}

test_expect_success 'the monitor is killed during a launch, while slurmstepd has the uid of the user' '
	load_before_ours launch-gate &&
	start_paused --mem-model-output=early.json "workload hold 130; exit 3" &&
	kill -KILL $(monitors) && ends_well && ! said unmeasured && jq -e .complete early.json
'

test_expect_success 'slurmstepd has the uid of the user as the job ends' '
	load_before_ours uid-borrower &&
	completes -w n1 --mem=100M --mem-model=shared true && nothing_is_left &&
	grep -F "[$job.extern]" /var/log/slurm/slurmd-n1.log >log && cat log &&
	grep "running as $(id -u alice)" log && ! grep mem-model: log && holds .complete
'

# Slurm would wait 5 s for each of the full report's lines.
test_expect_success 'stderr is a FIFO that is full, and the job is cancelled' '
	alice mkfifo full && exec {reader}<>full && test_when_finished "exec {reader}<&-" &&
	start_paused -e full --mem-model-report=full "head -c 65536 /dev/zero >&2; pause" &&
	scancel $job && patience=60 wait_for no_monitor && finish && holds .complete &&
	patience=30 nodes_are_in_service
'

mount_disk() { mount -o loop disk /mnt && site comment-field=none store=/mnt/records; }

test_expect_success 'the store hangs, and the job still gets its summary and its file' '
	truncate -s 16M disk && mkfs.ext4 -q disk && mount_disk &&
	start_paused --mem-model-output=late.json "$outgrows" &&
	fsfreeze -f /mnt && test_when_finished "fsfreeze -u /mnt" &&
	resume && finish && exits_with 3 && said "job $job peak 1[23]. MiB" &&
	wait_for jq -e ".peak_bytes > 130 * 1048576" late.json &&
	said "details, once saved in /mnt/records: mem-model report $job"
'

test_expect_success 'when it answers again, the record is complete' '
	wait_for no_monitor && holds .complete
'

has_blocked_child() { child=$(pgrep -P "${monitor:?}" -r D); }
is_killed() { ! kill -0 "$child" || grep -E '^(Sig|Shd)Pnd:.*1..$' "/proc/$child/status"; }

test_in_full_run 'a save cannot write to the state, and does not outlive its monitor' '
	start_paused "pause; workload hold 50; pause" && wait_for holds true && monitor=$(monitors) &&
	fsfreeze -f /mnt && test_when_finished "fsfreeze -u /mnt" && resume && paused &&
	wait_for has_blocked_child && grep " r--s .*/state$" /proc/$child/maps &&
	! grep "^VmFlags:.* mw " <(grep -A30 "/state$" /proc/$child/smaps | grep -m1 ^VmFlags) &&
	kill -KILL $monitor && wait_for is_killed
'

test_in_full_run 'the next monitor stores the record' '
	resume && finish && wait_for no_monitor && holds ".complete and .peak_bytes > 50 * MiB"
'

# EXT4_IOC_SHUTDOWN with no flush of the log: what is not on the disk yet is lost, as at a reset.
cut_power() { perl -e 'open F, "/mnt"; ioctl F, 0x8004587d, my $how = pack "L", 2 or die $!'; }

# The latest save may be lost, so there must be one before it.
test_in_full_run 'the disk loses power while a growing job saves its record' '
	submit -w roomy --mem=200M --mem-model=shared \
		"workload hold 10 meet first 2 hold 30 meet second 2 hold 60; exit 3" &&
	release_when first ".peak_bytes > 10 * MiB" && wait_for holds ".peak_bytes > 40 * MiB" &&
	cut_power && arrive second && finish && exits_with 3 &&
	said "job $job peak 10. MiB" && wait_for no_monitor && umount /mnt && mount_disk &&
	holds ".complete == false and .peak_bytes > 5 * MiB" 2>error && ! test -s error &&
	umount /mnt
'

site comment-field=none

# The delays are the moments that are tried; the test waits for none of them.
test_in_full_run 'scancel comes at each moment of a launch' '
	for delay in 0 0.2 0.4 0.6 0.8 1.0 1.3 1.6 2.0; do
		submit -w roomy --mem=200M --mem-model=per-task -n2 "srun workload stay" &&
		sleep $delay && scancel $job && wait_for has_ended && test $state = CANCELLED &&
		wait_for no_monitor || return 1
	done
'

test_expect_success 'under job_container/tmpfs, the private /dev/shm counts and is no leftover' '
	mkdir -p /var/tmp/containers/n2 &&
	echo BasePath=/var/tmp/containers >/etc/slurm/n2/job_container.conf &&
	edit_node n2 "\$a JobContainerType=job_container/tmpfs" && test_when_finished "edit_node n2 \"\"" &&
	completes -w n2 --mem=200M --mem-model=shared --mem-model-output=m.json \
		"srun workload write /dev/shm/private 50" &&
	said "job $job peak 5. MiB" && ! test -e /dev/shm/private && wait_for no_monitor &&
	finds "" && jq -e .complete m.json
'

test_done
