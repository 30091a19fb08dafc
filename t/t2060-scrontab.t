#!/bin/bash
# shellcheck disable=SC2016,SC2034 # sharness evaluates the quoted bodies and reads the description
test_description='Jobs of scrontab'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

# schedule LINE...: alice's entry runs those lines each minute. Sets $job.
schedule() {
	printf '%s\n' '#!/bin/bash' "PATH=$PATH" "$@" >nightly && chmod +x nightly && rm -f out &&
		printf '%s\n' '#SCRON -w n1 --mem=100M -D /var/tmp/cron -o out' '* * * * * exec ./nightly' >table &&
		alice scrontab table && job=$(squeue -hu alice -t PENDING -o %i)
}

recurs() {
	wait_for eval "scontrol show job $job | grep Restarts=[1-9]" && ! alice scrontab -l | grep DISABLED
}

test_expect_success 'the cluster allows scrontab' '
	cp /etc/slurm/slurm.conf usual.conf &&
	printf "%s\n" ScronParameters=enable DebugFlags=NO_CONF_HASH >>/etc/slurm/slurm.conf &&
	systemctl restart slurmctld && wait_for scontrol ping && ln -sfn "$PWD" /var/tmp/cron
'

test_expect_success 'oom=job and a signal to the steps leave the entry to recur' '
	test_when_finished "alice scrontab -r" &&
	site comment-field=none default=shared,oom=job,warn=50%,signal=USR1 &&
	schedule "srun workload hold 60 sleep 600000; echo step: \$?" "workload hold 150; sleep 600" &&
	wait_for said "next time" && said "^step: 138" && said "cancelling the job" && recurs
'

test_expect_success 'so does a signal to the script' '
	test_when_finished "alice scrontab -r" &&
	site comment-field=none default=shared,warn=50%,signal=B:USR1 &&
	schedule "trap \"echo trapped; exit\" USR1" "workload hold 60 sleep 600000 & wait" &&
	wait_for said "next time" && said "^trapped" && recurs
'

test_expect_success 'the cluster is as it was' '
	cp usual.conf /etc/slurm/slurm.conf && systemctl restart slurmctld && wait_for scontrol ping
'

test_done
