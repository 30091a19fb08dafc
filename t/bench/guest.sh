# shellcheck shell=bash disable=SC2034 # the benchmarks use these variables
# For the benchmarks in the guest. They run in a folder of their own, and jobs are alice's.

# shellcheck source=t/bench/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

# Ours, then stock Slurm with no plugin, by its way of gathering.
peers=(mem-model cgroup linux UsePss)
declare -A node_of=([mem-model]=n1 [unasked]=n1 [default]=n1 [cgroup]=n2 [read]=n2
	[linux]=loose [UsePss]=roomy)

folder=$(mktemp -d /var/tmp/bench.XXXX)
trap 'rm -rf /var/tmp/bench.????' EXIT
chown alice: "$folder"
cd "$folder" || exit

alice() { setpriv --reuid alice --regid alice --init-groups "$@"; }

# as_user_of PEER COMMAND ARGUMENT...: srun or sbatch, for that peer's node.
as_user_of() {
	local options=(-p all -w "${node_of[$1]}")
	[ "$1" != mem-model ] || options+=(--mem-model=shared)
	SLURM_CONF=/etc/slurm/${node_of[$1]}/slurm.conf alice "$2" "${options[@]}" "${@:3}"
}

# submit PEER [OPTION...] SCRIPT: prints the job's id. Slurm polls each second, not its usual 30.
submit() {
	local options=(--parsable -o %j.out)
	[ "$1" = mem-model ] || options+=(--acctg-freq=task=1)
	as_user_of "$1" sbatch "${options[@]}" "${@:2:$#-2}" <<<"#!/bin/bash"$'\n'"${*: -1}"
}

# Waiting must not take the one CPU from the jobs.
exec {silence}<> <(:)
nap() { read -rt "$1" -u "$silence" || :; }

wait_for() {
	local deadline=$((SECONDS + 600))
	until "$@"; do
		((SECONDS < deadline)) || { echo "gave up waiting for: $*" >&2 && exit 1; }
		nap 0.25
	done
}

# has_met FILE COUNT: so many have come to `workload meet FILE`.
has_met() { [ "$(stat -c %s "$1" 2>/dev/null)" = "$2" ]; }

has_ended() { grep -q "^JobId=$1 " /var/log/slurm/completed; }
# Slurm tries only once to remove a job's cgroup, so an empty one may stay.
is_quiet() { ! grep -qs 'populated 1' /sys/fs/cgroup/system.slice/*_slurmstepd.scope/job_*/cgroup.events; }
has_settled() { is_quiet && ! pgrep -f '^[^ ]*/mem-model-monitor ' >/dev/null; }

# finish JOB...: wait for them, and stop the benchmark if one has failed.
finish() {
	local job
	for job; do
		wait_for has_ended "$job"
		grep -q "^JobId=$job .* JobState=COMPLETED " /var/log/slurm/completed ||
			{ cat "$job.out" >&2 && exit 1; }
	done
}

scope_of() { echo "/sys/fs/cgroup/system.slice/${node_of[$1]}_slurmstepd.scope"; }

# With Slurm hidden from it, mpirun starts the ranks itself and needs no PMI.
mpirun="env -i HOME=/tmp PATH=$PATH mpirun --oversubscribe --bind-to none"
mpirun+=" --mca oob_tcp_if_include lo --mca pml ob1 --mca btl self,vader --mca osc sm"
mpirun+=" --mca mpi_yield_when_idle 1"
