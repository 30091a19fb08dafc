#!/bin/bash
# shellcheck disable=SC2016,SC2034 # sharness evaluates the quoted bodies and reads the description
test_description='What the admin guide says of an optional, missing or removed plugin'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

plugin=/usr/local/lib/slurm/mem_model.so missing=/nowhere/mem_model.so

# stack LOGIN-LINE NODE-LINE: the plugstack.conf of this host's commands, and that of n2.
stack() {
	echo "$1" >/etc/slurm/plugstack.conf && rm /etc/slurm/n2/plugstack.conf &&
		echo "$2" >/etc/slurm/n2/plugstack.conf
}

usual_stack() {
	echo "required $plugin" >/etc/slurm/plugstack.conf &&
		ln -sf ../plugstack.conf /etc/slurm/n2
}

refused() { test_must_fail alice sbatch "$@" >out 2>&1 && show out; }
is_drained() { sinfo -hn n2 -o '%t %E' | grep ^drain; }

test_in_full_run 'with optional, sbatch refuses a bad option, and limits apply' '
	test_when_finished usual_stack && stack "optional $plugin" "optional $plugin" &&
	refused --mem-model=bogus --wrap true && said "unknown model .bogus" &&
	completes -w n2 --mem=300M --mem-model=shared,max=200M "limits job" &&
	said "^job 200 200$" && said "^mem-model: job $job peak"
'

test_in_full_run 'and a job that the node refuses does not start' '
	test_when_finished usual_stack && stack "optional $plugin" "optional $plugin models=shared" &&
	ends_as FAILED -w n2 --mem=300M --mem-model=shared,max=1G "touch ran" && said "not started: max=1G" &&
	ends_as FAILED -w n2 --mem-model=observe "touch ran" && said "not started: .*not allow" &&
	! test -e ran && nodes_are_in_service
'

test_in_full_run 'a missing optional plugin on a login node fails only jobs that give its options' '
	test_when_finished usual_stack && stack "optional $missing" "required $plugin" &&
	refused --mem-model=shared --wrap true && said "unrecognized option" &&
	completes -w n2 "echo ran" && said "^ran$"
'

test_in_full_run 'a missing required plugin on a login node fails every submission' '
	test_when_finished usual_stack && stack "required $missing" "required $plugin" &&
	refused --wrap true && said "Failed to load plugin" &&
	test_must_fail alice srun true
'

test_in_full_run 'a missing optional plugin on a compute node leaves jobs unmeasured, silently' '
	test_when_finished usual_stack && stack "required $plugin" "optional $missing" &&
	completes -w n2 --mem=300M --mem-model=shared,max=200M "limits job" &&
	test "$(cat out)" = "job 300 300"
'

test_in_full_run 'after removal, a queued job runs unmeasured, but no script can give the options' '
	test_when_finished usual_stack &&
	submit -H -w n2 --mem=300M --mem-model=shared,max=200M \
		"srun limits job; srun --mem-model=shared echo asked" &&
	stack "" "" && scontrol release $job && finish && test $state = FAILED &&
	said "^job 300 300$" && said "srun: unrecognized option" && ! said "^asked|^mem-model:" &&
	printf "%s\n" "#!/bin/sh" "#SBATCH --mem-model=shared" true >old.sh &&
	refused old.sh && said "unrecognized option"
'

test_in_full_run 'a missing required plugin drains a compute node, and its slurmd cannot start' '
	test_when_finished "usual_stack && systemctl restart slurmd-n2 &&
		scontrol update node=n2 state=resume && wait_for nodes_are_in_service" &&
	stack "required $plugin" "required $missing" &&
	submit -w n2 "touch ran" && wait_for is_drained &&
	scancel $job && wait_for has_ended && ! test -e ran &&
	systemctl restart slurmd-n2 && wait_for systemctl is-failed slurmd-n2 &&
	grep "Failed to load plugin $missing" /var/log/slurm/slurmd-n2.log
'

test_done
