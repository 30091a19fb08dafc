#!/bin/bash
# shellcheck disable=SC2016,SC2034 # sharness evaluates the quoted bodies and reads the description
test_description='Jobs and processes that sbatch or srun did not start in the usual way'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

test_expect_success 'a kill in the second part of a heterogeneous step has its rank and limit' '
	runs -w n1,n2 -N2 --ntasks-per-node=2 --mem=300M --mem-model=shared \
		"srun -N1 -n1 -w n1 --mem=50M true : -N1 -n2 -w n2 --mem=100M \
			bash -c \"((SLURM_LOCALID == 0)) || exec workload hold 150\"" &&
	said_once "out of memory: .workload. in rank 1 of step 0 was killed on n2, at the step.s limit of 100 MiB"
'

# post JSON: submit through slurmrestd, as alice. Sets $job.
post() {
	printf 'POST /slurm/v0.0.42/job/submit HTTP/1.1\r\nContent-Type: application/json\r\n' >request &&
		printf 'Content-Length: %d\r\n\r\n%s' "${#1}" "$1" >>request && rm -f out &&
		alice sh -c 'cat request | slurmrestd -a rest_auth/local -s slurmctld -d v0.0.42 | cat' >response &&
		cat response && job=$(grep -oP -m1 '"job_id": *\K\d+' response)
}

test_expect_success 'a job submitted through slurmrestd gives the option in its environment' '
	post "$(jq -nc "{job: {script: \"#!/bin/bash\nworkload hold 30; limits job\", required_nodes: [\"n1\"],
		memory_per_node: 200, current_working_directory: env.PWD, standard_output: \"out\",
		environment: [\"PATH=\" + env.PATH, \"SLURM_MEM_MODEL=shared,max=150M\"]}}")" &&
	finish && said "^job 150 150$" && said "^mem-model: job $job peak 3. MiB" && holds .complete
'

# An sshd whose sessions pam_slurm_adopt puts in alice's job on n1.
start_sshd() {
	printf '%s\n' 'auth required pam_permit.so' 'session required pam_permit.so' \
		'account required pam_slurm_adopt.so nodename=n1' >/etc/pam.d/sshd &&
		printf '%s\n' 'UsePAM yes' 'PermitEmptyPasswords yes' 'ListenAddress 127.0.0.1' >sshd.conf &&
		systemd-run -q --unit=adopting-sshd -p Type=notify /usr/sbin/sshd -D -f "$PWD/sshd.conf"
}
ssh='ssh -n -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null -o LogLevel=ERROR 127.0.0.1'

test_expect_success 'mem_model_ssh.so is added' '
	cp /etc/slurm/plugstack.conf usual && start_sshd &&
	echo "optional /usr/local/lib/slurm/mem_model_ssh.so" >>/etc/slurm/plugstack.conf &&
	systemctl restart slurmd-{n1,loose} && wait_for nodes_are_in_service
'

find_poller() {
	local pid
	for pid in $(pgrep -f "^slurmstepd: \[$job.extern"); do
		poller=$(grep -ls nanosleep /proc/"$pid"/task/*/wchan) && return
	done
	return 1
}

# uses_ssh OPTION...: the script, on loose, takes 150 MiB on n1, and then pauses. It must not end
# while a thread of Slurm's still polls the session, because that can crash slurmstepd.
uses_ssh() {
	rm -f /var/tmp/session && submit -w loose,n1 -N2 --mem=200M "$@" \
		"[ \$SLURMD_NODENAME = loose ] &&
		$ssh choom -n 1000 workload meet /var/tmp/session 2 hold 150; pause" &&
		wait_for test -s /var/tmp/session && wait_for find_poller && arrive /var/tmp/session &&
		paused && wait_for test ! -e "$poller"
}

test_expect_success 'a node that only ssh reaches is measured and limited' '
	uses_ssh --mem-model=shared,max=100M && wait_for holds ".oom_kills == 1" && resume && finish &&
	said "^mem-model: job $job peak 100 MiB .* on n1 \(highest of 2 nodes\)$" &&
	said "out of memory: .workload. in an ssh session" && wait_for no_monitor && holds .complete
'

test_expect_success 'its record is not final while a session runs' '
	rm -f /var/tmp/session && submit -w loose,n1 -N2 --mem=200M --mem-model=shared \
		"$ssh workload hold 120 meet /var/tmp/session 2; pause" &&
	wait_for test -s /var/tmp/session && wait_for find_poller &&
	wait_for holds ".nodes | any(.name == \"n1\" and (.settled | not))" &&
	arrive /var/tmp/session && paused && wait_for test ! -e "$poller" && resume && finish &&
	said "^mem-model: job $job peak 12. MiB" && said "next time: --mem=" && wait_for no_monitor
'

test_expect_success 'a job that did not ask is left alone' '
	uses_ssh && no_monitor && resume && finish && ! test -s out &&
	test_expect_code 1 mem-model report $job && nothing_is_left
'

test_expect_success 'the usual plugins are back' '
	cp usual /etc/slurm/plugstack.conf && systemctl stop adopting-sshd &&
	systemctl restart slurmd-{n1,loose} && wait_for nodes_are_in_service
'

test_done
