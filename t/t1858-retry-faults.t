#!/bin/bash
# shellcheck disable=SC2016,SC2034 # sharness evaluates the quoted bodies and reads the description
test_description='The monitor is killed, or slurmctld restarted, between each two steps of a retry'
# shellcheck source=t/retry-lib.sh
. "$(dirname "$0")/retry-lib.sh"

site
helper=/usr/local/libexec/mem-model-slurmctld
mkdir -m 777 /var/tmp/stops
mv $helper $helper.real
cleanup "mv $helper.real $helper; rm -r /var/tmp/stops"

# In front of the helper: the first call that matches the file "at" waits while that file exists.
install /dev/stdin $helper <<-'SCRIPT'
	#!/bin/bash
	cd /var/tmp/stops || exit
	if [[ -e at && $* = $(<at) ]] && mkdir reached 2>/dev/null; then
		while [ -e at ]; do sleep 0.1; done
	fi
	exec /usr/local/libexec/mem-model-slurmctld.real "$@"
SCRIPT

# The monitor, and all that it has started.
kill_monitor() {
	pkill -KILL -f "^[^ ]*/mem-model-monitor /run/mem-model/$job\.|/mem-model-slurmctld [a-z]* $job"
}

restart_slurmctld() { systemctl restart slurmctld && wait_for scontrol ping; }

# Starts each attempt once its monitor has nothing more to do for it.
has_run_out() {
	has_ended && return
	if [[ $(field State) = PENDING && $(field Reason) = BeginTime ]] &&
		{ queued_with 128M || ! pgrep -f "/mem-model-monitor /run/mem-model/$job\."; }; then
		start_now "$job"
	fi
	return 1
}

# survives FAULT CALL MOST [OPTION...]: the job ends well, with no more restarts than that.
survives() {
	rm -rf /var/tmp/stops/* && forget_outputs && echo "$2" >/var/tmp/stops/at &&
		submit -w n1 --mem=64M --mem-model=auto,warn=off "${@:4}" 'echo ran; workload hold 90' &&
		wait_for test -e /var/tmp/stops/reached && "$1" && rm /var/tmp/stops/at &&
		wait_for has_run_out && show out && test "$state" = COMPLETED && said "retry $3: " &&
		grep -x ran out.attempt-1 && wait_for nothing_runs
}

test_expect_success 'a monitor that is killed before the requeue is replaced, and the retry counts once' '
	survives kill_monitor "requeue *" 1
'

for call in 'family *' 'limits *' 'update * admin-comment *'; do
	test_in_full_run "a monitor that is killed before '$call' is replaced, and the retry counts once" '
		survives kill_monitor "$call" 1
	'
done

test_in_full_run 'one that is killed before the update costs a rerun at the old size' '
	survives kill_monitor "update * mem *" 2 && grep "has --mem=64M again" out.attempt-2
'

for call in 'family *' 'limits *' 'update * admin-comment *' 'requeue *' 'update * mem *'; do
	test_in_full_run "slurmctld restarts before '$call'" 'survives restart_slurmctld "$call" 1'
done

test_in_full_run 'below the typed request, either fault still leads back to it' '
	lowered="--comment=mem-model-auto:typed=128,size=64 --mem-model=auto,warn=off,retry=1" &&
	survives kill_monitor "update * mem *" 2 $lowered && said "has --mem=128M, as typed" &&
	survives restart_slurmctld "requeue *" 1 $lowered && said "has --mem=128M, as typed"
'

test_in_full_run 'slurmctld is down when the script ends, and comes back' '
	forget_outputs && submit -w n1 --mem=64M --mem-model=auto,warn=off \
		"((SLURM_RESTART_COUNT)) || pause; workload hold 90" && paused &&
	systemctl stop slurmctld && resume && wait_for said "was killed" && wait_for is_after $((EPOCHSECONDS + 12)) &&
	restart_slurmctld && wait_for has_run_out && test $state = COMPLETED && said "retry 1: "
'

test_in_full_run 'no node is drained' 'restart_slurm && nodes_are_in_service'

test_done
