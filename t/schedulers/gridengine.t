#!/bin/bash
# shellcheck disable=SC2016,SC2034 # sharness evaluates the quoted bodies and reads the description
test_description='The wrapper in real Grid Engine jobs'
# shellcheck source=t/schedulers/lib.sh
. "$(dirname "$0")/lib.sh"

wrapper=$wrappers/mem-model-gridengine
# Long enough for Grid Engine to look at a job's size, and report it, twice.
reports_ms=11000
cell=/var/lib/gridengine/default/common

# edited OPTION SED COMMAND...: give qconf OPTION what COMMAND prints, changed by SED.
edited() { "${@:3}" | sed -E "$2" >object && qconf "$1" object; }
queue_is_up() { qstat -f | grep -E '^all.q@guest .* lx-amd64 *$'; }

# Debian has only init scripts for them, and the guest's systemd makes no units from those.
start_daemon() {
	systemd-run -q --unit="$1" -p Type=forking -p RemainAfterExit=yes -E SYSTEMCTL_SKIP_REDIRECT=1 \
		"/etc/init.d/$1" start
}

start_grid_engine() {
	# Grid Engine takes a host's name from its address, and will not have "localhost".
	printf '%s\n' '127.0.0.1 guest localhost' >/etc/hosts &&
		echo guest >$cell/act_qmaster &&
		start_daemon gridengine-master && wait_for qconf -sh && qconf -as guest &&
		printf '%s\n' 'load_report_time 0:0:5' >guest && qconf -Aconf guest &&
		edited -Msconf 's/^(schedule_interval).*/\1 0:0:2/' qconf -ssconf &&
		edited -Mc 's/^(mem_free .*YES +)NO/\1YES/' qconf -sc &&
		printf '%s\n' 'pe_name smp' 'slots 8' 'user_lists NONE' 'xuser_lists NONE' \
			'start_proc_args NONE' 'stop_proc_args NONE' 'allocation_rule $pe_slots' \
			'control_slaves FALSE' 'job_is_first_task TRUE' 'urgency_slots min' \
			'accounting_summary FALSE' 'qsort_args NONE' >pe && qconf -Ap pe &&
		edited -Aq 's/^(qname).*/\1 all.q/; s/^(hostlist).*/\1 guest/; s/^(slots).*/\1 8/
			s/^(pe_list).*/\1 smp/; s/^(load_thresholds).*/\1 NONE/
			s|^(shell) .*|\1 /bin/bash|' qconf -sq &&
		start_daemon gridengine-exec && wait_for queue_is_up
}

# job_exits CODE [OPTION...] SCRIPT. Its output goes to the file "out".
job_exits() {
	rm -f out
	printf '%s\n' "${*: -1}" >script
	alice timeout 120 qsub -sync y -cwd -j y -o out "${@:2:$#-2}" script
	local code=$?
	cat out
	[ $code = "$1" ]
}

test_expect_success 'Grid Engine starts' 'start_grid_engine'

test_expect_success 'with no systemd for the user, a job runs unmeasured and keeps its soft limit' '
	job_exits 0 -l s_vmem=200M "$wrapper bash -c \"ulimit -Sv\"" &&
	said "^mem-model: .*unmeasured" && said "^204800$"
'

test_expect_success 'a job gets the limit of all its slots, and a summary' '
	loginctl enable-linger alice && wait_for test -S /run/user/$(id -u alice)/bus &&
	job_exits 0 -pe smp 2 -l mem_free=100M "$wrapper bash -c \"./limit; workload hold 150\"" &&
	said "^limit 200$" && said "^mem-model: .*peak 15. MiB of 200 MiB requested"
'

test_expect_success 'a job past its request, here h_rss, is killed and told' '
	job_exits 137 -pe smp 2 -l h_rss=50M "exec $wrapper workload hold 200" &&
	said "^mem-model: out of memory: .* was killed .* limit of 100 MiB" && said "next time"
'

test_expect_success 'address space alone ends a job under h_vmem, and not under mem_free' '
	job_exits 1 -l h_vmem=200M "$wrapper workload reserve 10000 hold 50" &&
	said "hard limit on virtual size" && said "mmap: Cannot allocate memory" &&
	job_exits 0 -l mem_free=200M "$wrapper workload reserve 10000 hold 50 sleep 3000" &&
	said "^mem-model: .*peak 5. MiB of 200 MiB requested"
'

test_expect_success 's_vmem is taken over, unless the job only observes' '
	job_exits 0 -pe smp 2 -l s_vmem=100M "
		$wrapper workload reserve 10000 hold 50 sleep $reports_ms &&
		! $wrapper --mem-model=observe workload reserve 10000" &&
	said "^mem-model: .*peak 5. MiB of 200 MiB requested" &&
	said_once "mmap: Cannot allocate memory"
'

test_expect_success 'qdel still ends the command' '
	echo "$wrapper bash -c \"echo \\\$\\\$ >pid; exec workload sleep 600000\"" >script &&
	job=$(alice qsub -terse -cwd -j y -o out -l mem_free=100M script) && wait_for test -s pid &&
	grep step_command /proc/$(<pid)/cgroup && alice qdel $job &&
	wait_for test ! -e /proc/$(<pid)
'

test_done
