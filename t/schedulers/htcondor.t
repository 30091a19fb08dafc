#!/bin/bash
# shellcheck disable=SC2016,SC2034 # sharness evaluates the quoted bodies and reads the description
test_description='The wrapper in real HTCondor jobs'
# shellcheck source=t/schedulers/lib.sh
. "$(dirname "$0")/lib.sh"

wrapper=$wrappers/mem-model-htcondor

has_slot() { condor_status -af Name | grep slot; }

# pool [LINE...]: (re)start a pool of this one machine, with these settings too.
pool() {
	cat - <(printf '%s\n' "$@") >/etc/condor/config.d/50-test <<-'CONF'
		use ROLE : Personal
		CONDOR_HOST = 127.0.0.1
		NETWORK_INTERFACE = 127.0.0.1
		SEC_DEFAULT_AUTHENTICATION_METHODS = FS
		ALLOW_READ = *
		ALLOW_WRITE = *
		ALLOW_DAEMON = *
		ALLOW_NEGOTIATOR = *
		ALLOW_ADMINISTRATOR = *
		CONDOR_DEVELOPERS_COLLECTOR = NONE
		RUNBENCHMARKS = False
		NEGOTIATOR_INTERVAL = 2
		NEGOTIATOR_CYCLE_DELAY = 1
		SCHEDD_MIN_INTERVAL = 1
		UPDATE_INTERVAL = 5
		MOUNT_UNDER_SCRATCH =
	CONF
	systemctl restart condor && wait_for has_slot
}
cleanup 'systemctl stop condor'

# The guest does not run systemd-tmpfiles at boot, and HTCondor needs its lock folder.
systemd-tmpfiles --create legacy.conf condor-tmpfiles.conf

has_stopped() { grep -E '^(005|012) ' log; }

# condor_runs PROGRAM ARGUMENTS: to its end or its hold. Its output goes to the file "out".
condor_runs() {
	rm -f log stdout stderr
	printf '%s\n' "executable = $1" "arguments = \"$2\"" 'request_memory = 256M' \
		'should_transfer_files = NO' 'environment = PATH=/usr/local/bin:/usr/bin' \
		'output = stdout' 'error = stderr' 'log = log' queue >job.sub &&
		alice condor_submit job.sub && wait_for has_stopped &&
		cat stdout stderr log >out && cat out
}
printf '%s\n' '#!/bin/sh' './limit && workload reserve 10000 hold 50' >healthy
chmod 755 healthy

test_expect_success 'HTCondor starts, with room above the request' '
	pool "CGROUP_MEMORY_LIMIT_POLICY = custom" "CGROUP_HARD_MEMORY_LIMIT_EXPR = Memory + 16"
'

test_expect_success 'a job gets its limit and a summary, and may reserve address space' '
	condor_runs $wrapper ./healthy && said "return value 0" && said "^cgroup .*htcondor" &&
	said "^limit 256$" && said "^mem-model: .*peak 5. MiB of 256 MiB requested"
'

test_expect_success 'as USER_JOB_WRAPPER, by default, the limit is just under that of the slot' '
	pool "USER_JOB_WRAPPER = $wrapper" &&
	condor_runs healthy "" && said "return value 0" && said "^limit 248$" &&
	said "^mem-model: .*peak 5. MiB of "
'

test_expect_success 'a job past its request is killed and told, and HTCondor still holds it' '
	condor_runs /usr/local/bin/workload "hold 400" &&
	said "^mem-model: out of memory: .* was killed .* limit of 248 MiB" &&
	said "next time" &&
	said "Job was held"
'

test_done
