# shellcheck shell=bash
# For the system tests, which run as root in the guest. Jobs are alice's.

SHARNESS_TEST_DIRECTORY=/var/tmp
# shellcheck source=/dev/null
. /usr/share/sharness/sharness.sh
chown alice: .

as() { setpriv --reuid "$1" --regid "$1" --init-groups env USER="$1" "${@:2}"; }
alice() { as alice "$@"; }

wait_for() {
	local deadline=$((SECONDS + 180))
	until "$@"; do
		if [ $SECONDS -gt $deadline ]; then
			echo "gave up waiting for: $*"
			return 1
		fi
		sleep 0.3
	done
}

# submit [OPTION...] SCRIPT: sets $job. Its output goes to the file "out".
submit() {
	rm -f out
	printf '#!/bin/bash\n%s\n' "${*: -1}" >script &&
		job=$(alice sbatch --parsable -p all -o out "${@:1:$#-1}" script)
}

# Slurm's completion log is far cheaper to poll than squeue. Sets $state.
finish() {
	wait_for grep -q "^JobId=$job " /var/log/slurm/completed || return
	state=$(grep -oP "^JobId=$job .* JobState=\K\w+" /var/log/slurm/completed | tail -n 1)
	echo "job $job $state"
	cat out
}

# ends_as STATE [OPTION...] SCRIPT: run a job to its end.
ends_as() { submit "${@:2}" && finish && [ "$state" = "$1" ]; }
completes() { ends_as COMPLETED "$@"; }

# said TEXT: the job's output has a line that matches.
said() { grep -qE -- "$1" out; }

# The job that the summary in "out" is about. Sets $job.
summarised_job() { job=$(grep -oP -m1 '^mem-model: (job|step) \K\d+' out); }

field() { alice mem-model report --json "$job" | jq -r "$1"; }

# holds FILTER: the job's record makes this jq expression true. It may use MiB.
holds() {
	alice mem-model report --json "$job" >record.json &&
		jq -e "def MiB: 1048576; $1" record.json && return
	cat record.json
	return 1
}

# The job just run becomes the empty one, whose figure comes off the others.
take_as_empty() { empty=$(field .peak_bytes); }

# range_holds MIB: the stated range holds the truth. Its low end may include the empty job.
range_holds() {
	holds ".peak_range_bytes | .[0] - $empty <= ($1 * 1.02 + 4) * MiB and .[1] >= $1 * MiB"
}

# peak_is MIB: within 4 MiB + 2%, after taking off the empty job.
peak_is() {
	local error_kib=$((($(field .peak_bytes) - empty >> 10) - ($1 << 10)))
	echo "# measured: truth $1 MiB, error $error_kib KiB"
	[ "${error_kib#-}" -le $((4096 + ($1 << 10) / 50)) ] && range_holds "$1"
}

monitors() { pgrep -f "^[^ ]*/mem-model-monitor /run/mem-model/$job\." -P 1; }
no_monitor() { ! monitors; }

# Jobs that must stay alive while a test looks at them say `pause`, and wait for `resume`.
pause() {
	touch paused
	until rm resume 2>/dev/null; do sleep 0.3; done
}
export -f pause
paused() { wait_for test -e paused && rm paused; }
resume() { touch resume; }
