#!/bin/bash
# shellcheck disable=SC2016,SC2034 # sharness evaluates the quoted bodies and reads the description
test_description='Jobs of scrontab'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

test_expect_success 'oom=job and signal leave a scrontab entry to recur' '
	cp /etc/slurm/slurm.conf usual.conf &&
	test_when_finished "alice scrontab -r; cp usual.conf /etc/slurm/slurm.conf && systemctl restart slurmctld" &&
	printf "%s\n" ScronParameters=enable DebugFlags=NO_CONF_HASH >>/etc/slurm/slurm.conf &&
	systemctl restart slurmctld && wait_for scontrol ping &&
	site comment-field=none default=shared,oom=job,warn=50%,signal=USR1 && rm -f out &&
	printf "%s\n" "#!/bin/bash" "PATH=$PATH" "srun workload hold 60 sleep 600000; echo step: \$?" \
		"workload hold 150; sleep 600" >nightly && chmod +x nightly &&
	ln -sfn "$PWD" /var/tmp/cron &&
	printf "%s\n" "#SCRON -w n1 --mem=100M -D /var/tmp/cron -o out" "* * * * * ./nightly" >table &&
	alice scrontab table && job=$(squeue -hu alice -t PENDING -o %i) &&
	wait_for said "next time" && said "^step: 138" && said "cancelling the job" &&
	wait_for has_ended && ! alice scrontab -l | grep DISABLED &&
	wait_for eval "scontrol show job $job | grep Restarts=[1-9]"
'

test_done
