# shellcheck shell=bash disable=SC2034 # the tests use these variables
# For the system tests, which run as root in the guest. Jobs are alice's.

export SHARNESS_TEST_DIRECTORY=/var/tmp
# shellcheck source=t/test-setup.sh
. "$(dirname "${BASH_SOURCE[0]}")/test-setup.sh"
chown alice: .

# site [LINE...]: write mem-model.conf. Publishing is slow under emulation, so most tests do without.
site() { mkdir -p /usr/local/etc/slurm && printf '%s\n' "$@" >/usr/local/etc/slurm/mem-model.conf; }
site comment-field=none
cleanup 'rm -f /usr/local/etc/slurm/mem-model.conf'

as() { USER=$1 setpriv --reuid "$1" --regid "$1" --init-groups "${@:2}"; }
alice() { as alice "$@"; }

# Starting a program is slow under emulation and disturbs the jobs, so waiting uses builtins.
exec {empty_pipe}<> <(:)

wait_for() {
	local deadline=$((SECONDS + ${patience:-180}))
	until "$@"; do
		if [ $SECONDS -gt $deadline ]; then
			echo "gave up waiting for: $*"
			[ ! -e out ] || cat out
			# A job that waits for this test would fail the later ones too.
			[ -z "$job" ] || scancel "$job"
			return 1
		fi
		read -rt 0.2 -u "$empty_pipe" || :
	done
}

install -m 644 /dev/null script

# submit [OPTION...] SCRIPT: sets $job. Its output goes to the file "out".
# Slurm takes whichever node is free, so a job that names none stays among those that are alike.
submit() {
	local options=("${@:1:$#-1}") partition=main
	[[ " ${options[*]} " != *' -w '* ]] || partition=all
	[ ! -e out ] || rm out
	printf '#!/bin/bash\n%s\n' "${*: -1}" >script &&
		job=$(alice sbatch --parsable -p $partition -o out "${options[@]}" "$PWD/script")
}

# Slurm's completion log is far cheaper to poll than squeue. Earlier files' jobs are skipped.
exec {completion_log}</var/log/slurm/completed
read -rd '' -u "$completion_log" || :
declare -A end_states
partial_line=

# Sets $state.
has_ended() {
	local line pattern='^JobId=([0-9]+) ([^=]*=){4}([A-Z_]+)'
	while IFS= read -ru "$completion_log" line; do
		line=$partial_line$line partial_line=
		[[ ! $line =~ $pattern || ${BASH_REMATCH[3]} = @(RESIZING|PENDING|REQUEUED) ]] ||
			end_states[${BASH_REMATCH[1]}]=${BASH_REMATCH[3]}
	done
	# Slurm may be in the middle of writing a line.
	partial_line+=$line
	state=${end_states[$job]} && [ -n "$state" ]
}

exits_with() { grep -q "^JobId=$job .* ExitCode=$1:0" /var/log/slurm/completed; }

show() { printf '%s\n' "$(<"$1")"; }
finish() { wait_for has_ended && echo "job $job $state" && show out; }

# runs [OPTION...] SCRIPT: run a job to its end, whichever that is.
runs() { submit "$@" && finish; }
ends_as() { runs "${@:2}" && [ "$state" = "$1" ]; }
completes() { ends_as COMPLETED "$@"; }

is_pending() { [ "$(squeue -hj "$job" -o %T)" = PENDING ]; }

is_after() { ((EPOCHSECONDS > $1)); }

# Slurm delays the next attempt by two minutes, and slurmd refuses one that starts in the same
# second as the last one ended.
requeue() {
	scontrol requeue "$job" && wait_for is_pending && wait_for is_after "$EPOCHSECONDS" &&
		wait_for scontrol update job="$job" StartTime=now
}

# said TEXT: the job's output has a line that matches.
said() { grep -sqE -- "$1" out; }

# The job that the summary in "out" is about. Sets $job.
summarised_job() { job=$(grep -oP -m1 '^mem-model: (job|step) \K\d+' out); }

# holds FILTER: the job's record makes this jq expression true. It may use MiB.
holds() {
	alice mem-model report --json "$job" >record.json &&
		jq -e "def MiB: 1048576; $1" record.json && return
	show record.json
	return 1
}

# reported PATTERN...: `mem-model report`, which has the details, has a line that matches each.
reported() {
	local pattern
	alice mem-model report "$job" >report.txt && show report.txt || return
	for pattern; do
		grep -qE -- "$pattern" report.txt || { echo "no line: $pattern" && return 1; }
	done
}

# watched FILTER: the same as holds, for what `watch` shows of the job.
watched() { alice mem-model watch --once --json "$job" | jq -e "def MiB: 1048576; $1"; }

# command_is NAME MIB: that command's peak is within 8 MiB + 10% of the size.
command_is() {
	holds ".commands[] | select(.name == \"$1\") | (.peak_bytes / MiB - $2 | fabs) <= 8 + $2 / 10"
}

# Sets $peak, $low and $high, in KiB.
read_peak() {
	local pattern='"peak_bytes":([0-9]+),"peak_range_bytes":\[([0-9]+),([0-9]+)'
	[[ $(alice mem-model report --json "$job") =~ $pattern ]] &&
		peak=$((BASH_REMATCH[1] >> 10)) low=$((BASH_REMATCH[2] >> 10)) \
			high=$((BASH_REMATCH[3] >> 10))
}

# The peak of the job just run will be subtracted from those of later jobs.
take_as_baseline() { read_peak && baseline=$peak; }

# range_includes MIB: the reported range includes the true size. Sets $error and its $tolerance: 4 MiB + 2%.
range_includes() {
	local truth=$(($1 << 10))
	read_peak || return
	error=$((peak - baseline - truth)) tolerance=$((4096 + truth / 50))
	echo "# measured: truth $1 MiB, error $error KiB, range $((low >> 10))-$((high >> 10)) MiB"
	((low - baseline <= truth + tolerance && high >= truth))
}

peak_is() { range_includes "$1" && ((${error#-} <= tolerance)); }

monitors() { pgrep -f "^[^ ]*/mem-model-monitor /run/mem-model/$job\." -P 1; }
no_monitor() { ! monitors; }

# Slurm leaves a job's cgroups behind if its pid namespace ends while a slurmstepd is still exiting.
# shellcheck disable=SC2016 # for the job's shell
trial_step='srun true && while pgrep -f "^slurmstepd: \[$SLURM_JOB_ID\.0" >/dev/null; do :; done'

# edit_node NODE SED-SCRIPT: restart it with its own slurm.conf. With "", it has the usual one again.
edit_node() {
	rm "/etc/slurm/$1/slurm.conf" &&
		if [ -n "$2" ]; then
			sed "$2" /etc/slurm/slurm.conf >"/etc/slurm/$1/slurm.conf"
		else
			ln -s ../slurm.conf "/etc/slurm/$1"
		fi && systemctl restart "slurmd-$1" && wait_for salloc -p all -w "$1" bash -c "$trial_step"
}

# A slurmd registers when it starts. Otherwise a new slurmctld may not hear of it for minutes.
restart_slurm() {
	systemctl restart slurmctld && wait_for scontrol ping &&
		systemctl restart slurmd-{n1,n2,loose,roomy} && wait_for nodes_are_in_service
}

has_no_scope() { [ -z "$(find /sys/fs/cgroup -name 'mem-model-*.scope')" ]; }

nothing_runs() { ! squeue -ho '%i %T %Z' | grep . && ! pgrep -f '^[^ ]*/mem-model-monitor '; }

# Slurm 24.11.5 may try to remove a job's cgroups while another of its threads has the user's uid,
# with or without the plugin (Slurm's ticket 22736). Prints the folder of each job for which
# Slurm logged "Permission denied" on a cgroup.
cgroups_that_slurm_failed_to_remove() {
	[ "$(slurmd -V)" != 'slurm-wlm 24.11.5' ] ||
		sed -nE 's|.* \[([0-9]+)\.extern\] error: .*/sys/fs/cgroup/.*: Permission denied$|job_\1|p' \
			/var/log/slurm/slurmd-*.log
}

leftover_job_cgroups() {
	find /sys/fs/cgroup -path '*slurmstepd.scope/*' -type d ! -name system -prune -print |
		grep -vwFf <(cgroups_that_slurm_failed_to_remove)
}

has_no_leftovers() {
	! compgen -G '/run/mem-model/*' && ! compgen -G '/run/mem-model-live/*' && has_no_scope &&
		! leftover_job_cgroups
}

# No job, monitor, socket or job cgroup.
nothing_is_left() { wait_for nothing_runs && wait_for has_no_leftovers; }

no_node_is_completing() { [ -z "$(sinfo -hNp all -t completing -o %N)" ]; }

# A node is still completing for a moment after its job's end is logged. Backfill marks a node as
# planned ("plnd", "mix-") until its next round, job or no job.
nodes_are_in_service() {
	local nodes
	wait_for no_node_is_completing && nodes=$(sinfo -hNp all -o '%N %t %E') && echo "$nodes" &&
		[ "$(grep -cE '^\w+ (idle|plnd|mix|alloc)-? ' <<<"$nodes")" = 4 ]
}

# Jobs that must stay alive while a test looks at them say `pause`, and wait for `resume`.
alice mkfifo gate
pause() { { : >paused && read -r; } <>gate; }
export -f pause
paused() { wait_for test -e paused && rm paused; }
resume() { echo 1<>gate; }

# release FILE TEXT: once the job has printed TEXT, let it pass its `workload meet FILE N`.
release() { wait_for output_matches "$2" && arrive "$1"; }
arrive() { alice workload meet "$1" 1; }

# release_when FILE FILTER: the same, once the job's record makes FILTER true.
release_when() { wait_for test -s "$1" && wait_for holds "$2" && arrive "$1"; }

output_matches() { [[ -e out && $(<out) =~ $1 ]]; }

# said_once TEXT: exactly one line of the job's output matches.
said_once() { [ "$(grep -cE -- "$1" out)" = 1 ]; }

# advises OPTION: the summary, the JSON and advise all give this option, which is a pattern.
advises() {
	local option
	option=$(grep -oP '^mem-model: +next time: \K\S+' out | tail -n 1) && option=${option%,} &&
		[[ $option =~ ^$1$ ]] &&
		[ "$(alice mem-model report --json "$job" | jq -rs '.[-1].advice_option')" = "$option" ] &&
		[ "$(alice mem-model advise --option "$job")" = "$option" ]
}

# finds KIND...: the job's findings are of exactly these kinds, in this order.
finds() { holds "[.findings[].kind] | join(\" \") == \"$*\""; }

# accounted ID PATTERN [FIELD]: sacct's comment on that job, or on each attempt of it, matches.
accounted() { [[ $(sacct -aXDnP -j "$1" -o "${3:-AdminComment}") =~ ^$2$ ]]; }
token='mem-model:v=1,peak=[0-9]+,request=[0-9]+,oom=0,nodes=1/1'

# ranks LINE...: write the file "ranks", for srun --multi-prog.
ranks() { printf '%s\n' "$@" >ranks; }

# With Slurm hidden from it, mpirun starts the ranks itself and needs no PMI.
mpirun="env -i HOME=/tmp PATH=$PATH mpirun --oversubscribe --bind-to none"
mpirun+=" --mca oob_tcp_if_include lo --mca pml ob1 --mca btl self,vader --mca osc sm"

# The text of the job's picture. Fails unless that is well-formed XML.
svg_text() {
	alice mem-model report --svg "$job" >job.svg && python3 -c 'import xml.etree.ElementTree as x
print(*x.parse("job.svg").getroot().itertext())'
}
