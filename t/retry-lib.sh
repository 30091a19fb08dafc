# shellcheck shell=bash disable=SC2034,SC2154 # lib.sh and the tests share these variables
# For the tests of retry and auto.

# shellcheck source=t/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

# field NAME [JOB]: as squeue gives it.
field() { squeue -hj "${2:-$job}" -O "$1:300" | xargs; }

# queued_with SIZE [JOB]: it is pending, with that memory per node or per CPU.
queued_with() { [ "$(squeue -hj "${2:-$job}" -o '%T %m')" = "PENDING $1" ]; }

# Skips Slurm's delay of two minutes. slurmd refuses a start in the same second as the last end.
start_now() {
	wait_for is_after "$EPOCHSECONDS" && wait_for scontrol update job="${1:-$job}" StartTime=now
}

# is_retried_with SIZE...: the job is requeued with each of these in turn.
is_retried_with() {
	local size
	for size; do
		wait_for queued_with "$size" && start_now "$job" || return
	done
}

# Starts each requeued job once it has the size in its note. True when no job is left.
queue_runs_dry() {
	local id state size comment is_dry=true
	while read -r id state size comment; do
		is_dry=false
		[[ $state != PENDING || $comment != *[:,]size=${size%M},*retried=* ]] ||
			{ wait_for is_after "$EPOCHSECONDS" && scontrol update job="$id" StartTime=now; }
	done < <(squeue -ho '%i %T %m %k' || echo unknown)
	$is_dry
}

# attempts FIELDS: sacct's rows for the job, on one line.
attempts() { sacct -aXDnP -j "$job" -o "$1" | sed 's/ by [0-9]*//' | xargs; }
has_attempts() { [[ $(attempts "$1") =~ ^$2$ ]]; }

# A job that ends with a kill is one or the other, by Slurm's version and the node.
has_failed() { [[ $state = @(FAILED|OUT_OF_MEMORY) ]]; }
was_not_retried() { finish && ! test -e out.attempt-1 && holds '.restart_count == 0'; }

# A partition for one test. add_partition NAME KEY=VALUE...
add_partition() {
	scontrol create PartitionName="$1" Nodes=n1,n2 "${@:2}" &&
		test_when_finished "wait_for scontrol delete PartitionName=$1"
}

# configure LINE...: restart Slurm with these added to slurm.conf, until the test ends.
configure() {
	cp /etc/slurm/slurm.conf slurm.conf.before && printf '%s\n' "$@" >>/etc/slurm/slurm.conf &&
		test_when_finished 'cat slurm.conf.before >/etc/slurm/slurm.conf && restart_slurm' &&
		restart_slurm
}

knows_qos() { scontrol show assoc_mgr flags=qos | grep -q "^QOS=$1("; }

# No node can start a monitor, until the test ends.
without_monitor() {
	local program=/usr/local/libexec/mem-model-monitor
	mv $program $program.away && test_when_finished "mv $program.away $program"
}

forget_outputs() { rm -f out.attempt-* err.attempt-*; }
