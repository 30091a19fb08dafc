#!/bin/bash
# shellcheck disable=SC2016,SC2034 # sharness evaluates the quoted bodies and reads the description
test_description='Jobs of scrontab'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

ln -sfn "$PWD" /var/tmp/cron

# schedule LINE...: alice's entry runs those lines each minute. Sets $job.
schedule() {
	printf '%s\n' '#!/bin/bash' "PATH=$PATH" "$@" >nightly && chmod +x nightly && rm -f out &&
		printf '%s\n' '#SCRON -w n1 --mem=100M -D /var/tmp/cron -o out' '* * * * * exec ./nightly' >table &&
		alice scrontab table && job=$(squeue -hu alice -t PENDING -o %i) && move_clock_to_start
}

# Otherwise the test would wait for up to two minutes.
move_clock_to_start() {
	local start
	start=$(SLURM_TIME_FORMAT=%s squeue -hj "$job" -O EligibleTime) &&
		{ is_after "$start" || date -s "@$start"; }
}

recurs() {
	wait_for eval "scontrol show job $job | grep Restarts=[1-9]" && ! alice scrontab -l | grep DISABLED
}

test_expect_success 'after oom=job and a signal to the steps, the entry runs again' '
	test_when_finished "alice scrontab -r" &&
	site comment-field=none default=shared,oom=job,warn=50%,signal=USR1 &&
	schedule "srun workload hold 60 stay; echo step: \$?" "workload hold 150; workload stay" &&
	wait_for said "next time" && said "^step: 138" && said "cancelling the job" && recurs
'

test_in_full_run 'so it does after a signal to the script' '
	test_when_finished "alice scrontab -r" &&
	site comment-field=none default=shared,warn=50%,signal=B:USR1 &&
	schedule "trap \"echo trapped; exit\" USR1" "workload hold 60 stay & wait" &&
	wait_for said "next time" && said "^trapped" && recurs
'

test_expect_success 'scrontab refuses the option, which it would drop, and names what works' '
	printf "%s\n" "#SCRON --mem-model=shared" "@daily true" >table &&
	! alice scrontab table 2>out && said "scrontab cannot pass --mem-model .*sbatch --mem-model.* move --mem" &&
	! squeue -hu alice | grep .
'

test_done
