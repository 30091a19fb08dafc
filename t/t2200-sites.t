#!/bin/bash
# shellcheck disable=SC2016,SC2034 # sharness evaluates the quoted bodies and reads the description
test_description='Clusters whose slurm.conf differs from the recommended one'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

cp /etc/slurm/slurm.conf recommended.conf

is_quiet() { [ -z "$(squeue -ho %i)" ] && nodes_are_in_service; }

# with_conf SED-SCRIPT: restart Slurm with an edited slurm.conf.
with_conf() {
	wait_for is_quiet &&
		sed "$1" recommended.conf >/etc/slurm/slurm.conf &&
		restart_slurm
}

test_expect_success 'without PrologFlags=Contain, the steps of a second node still add up' '
	with_conf "/^PrologFlags/d; s/^SlurmdParameters=/&contain_spank,/" &&
	completes -w n1,n2 -N2 --mem=400M --mem-model=shared --mem-model-output=m.json \
		"srun -N1 -n1 -w n2 workload hold 80; srun -N1 -n1 -w n2 workload hold 20" &&
	said "^mem-model: job $job peak 8. MiB .* on n2 \(highest of 2 nodes\)$"
'

test_expect_success 'that job ran under contain_spank, and got its file' '
	jq -e ".complete and (.nodes[0].steps | map(.step)) == [\"0\", \"1\"]" m.json
'

test_in_full_run 'there, the record of a salloc does not claim to be complete' '
	alice salloc --mem=200M --mem-model=shared srun true >out 2>&1 &&
	summarised_job && wait_for no_monitor && holds ".complete == false"
'

test_expect_success 'with proctrack/cgroup alone, ranks have no figures of their own' '
	with_conf "/^TaskPlugin/d; /^JobAcctGatherType/d; s/CR_CPU_Memory/CR_CPU/; /^DefMem/d" &&
	completes -n2 --mem-model=shared,max=300M "srun workload hold 30 meet both 2; limits job" &&
	said "^job 300 300$" && said "^mem-model: job $job peak 6. MiB" &&
	holds "[.nodes[0].tasks[] | select(.step == \"0\") | .peak_bytes] == [null, null]"
'

test_expect_success 'there, oom=task is refused with the fix' '
	ends_as FAILED -n2 --mem-model=shared,oom=task "srun echo ran" &&
	said_once "not started: oom=task needs a cgroup for each task" && ! said "^ran"
'

test_in_full_run 'and so is per-task, unless it is only the default of the site' '
	site comment-field=none default=per-task,task-max=100M &&
	runs -n2 "srun echo ran; srun --mem-model=per-task,task-max=100M echo asked" &&
	said "^ran$" && said_once "not started: per-task needs a cgroup for each task" && ! said "^asked"
'

test_in_full_run 'with no job cgroup, two nodes make their own, and a killed monitor is replaced' '
	with_conf "/^TaskPlugin/d; /^JobAcctGatherType/d; /^PrologFlags/d; s|/cgroup|/linuxproc|" &&
	submit -w n1,n2 -N2 --mem=200M --mem-model=shared "pause; limits job
		srun -N1 -n1 -w n2 workload hold 80; srun -N1 -n1 -w n2 workload hold 20" && paused &&
	kill -KILL $(monitors) && wait_for monitors && resume && finish &&
	said "^job 200 200$" && said "^mem-model: job $job peak 8. MiB .* on n2 \(highest of 2 nodes\)$"
'

test_expect_success 'the recommended settings are back' '
	with_conf ""
'

test_done
