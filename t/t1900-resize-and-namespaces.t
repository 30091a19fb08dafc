#!/bin/bash
# shellcheck disable=SC2016,SC2034 # sharness evaluates the quoted bodies and reads the description
test_description='Resized jobs and pid namespaces, which Slurm has from 26.05 and 25.11'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

rm /usr/local/etc/slurm/mem-model.conf

test_expect_success 'this Slurm has both' '
	slurmd -V | grep " 26\."
'

# shrinks NODE SCRIPT: the job starts with 400M, and runs SCRIPT once it has 200M.
shrinks() {
	submit -w "$1" --mem=400M --mem-model=shared "pause; limits job; $2" && paused &&
		scontrol update job="$job" MinMemoryNode=200 &&
		wait_for holds '.request_bytes == 200 * MiB' >/dev/null && resume
}

test_expect_success 'the limit, the summary and the token follow a resize' '
	shrinks n1 "workload hold 300" && finish && said "^job 200 200$" &&
	said "peak 200 MiB of 200 MiB requested" && said "next time: --mem=300M" &&
	wait_for accounted $job ".*request=209715200,oom=1,nodes=1/1"
'

test_expect_success 'so they do where Slurm sets no limit, and if the job is then cancelled' '
	shrinks loose pause && paused && said "^job 200 200$" && scancel $job &&
	wait_for said "of 200 MiB requested" && wait_for accounted $job ".*request=209715200,oom=0,nodes=1/1"
'

use_namespaces() {
	mkdir -p /var/tmp/namespaces && printf '%s\n' 'defaults:' '  auto_base_path: true' \
		'  base_path: /var/tmp/namespaces' '  clone_ns_flags: [CLONE_NEWPID]' \
		'  dirs: /tmp,/dev/shm' >/etc/slurm/n2/namespace.yaml &&
		edit_node n2 '$a NamespaceType=namespace/linux'
}

# As in trial_step.
step_has_gone() { ! pgrep -f "^slurmstepd: \[$job\.0"; }

# The batch step's slurmstepd reports its end before it removes its cgroups, so Slurm may kill it
# along with the namespace in between. Then its log has no last line, and this removes the cgroups,
# which works only if they are empty. The job must have run $save_cgroup.
save_cgroup='cat /proc/self/cgroup >cgroup'
finish_slurms_cleanup() {
	local folder
	wait_for nothing_runs && folder=/sys/fs/cgroup$(sed 's/^0:://; s|/step_.*||' cgroup) &&
		[[ $folder = */n2_slurmstepd.scope/?* ]] || return
	grep -q "\[$job\.batch\] .*done with step" /var/log/slurm/slurmd-n2.log || [ ! -d "$folder" ] ||
		find "$folder" -depth -type d -delete
}

test_expect_success 'the monitor is outside the pid namespace of its job, and so is its replacement' '
	use_namespaces && test_when_finished "edit_node n2 \"\"" &&
	submit -w n2 --mem=200M --mem-model=shared "$save_cgroup
		readlink /proc/self/ns/pid; pause; srun workload hold 50; pause" &&
	paused && ! said "^$(readlink /proc/self/ns/pid | tr "[]" ..)" && said ^pid: &&
	kill -KILL $(monitors) && wait_for monitors && resume && paused &&
	wait_for step_has_gone && scancel $job &&
	wait_for said "job $job peak 5. MiB" && wait_for accounted $job "$token" && holds .complete &&
	finish_slurms_cleanup && nothing_is_left
'

test_in_full_run 'profile=heap works there too' '
	use_namespaces && test_when_finished "edit_node n2 \"\"" &&
	submit -w n2 --mem=200M --mem-model=shared,profile=heap "$save_cgroup; workload hold 80 meet seen 2" &&
	wait_for watched ".allocations[0].bytes > 75 * MiB" && arrive seen && finish &&
	finish_slurms_cleanup && nothing_is_left
'

test_done
