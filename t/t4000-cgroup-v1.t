#!/bin/bash
# shellcheck disable=SC2016,SC2034 # sharness evaluates the quoted bodies and reads the description
# In a guest of its own, with MEM_MODEL_BOOT=systemd.unified_cgroup_hierarchy=0
test_description='A node that was booted with cgroup v1'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

test_expect_success 'a job says why it is not measured, and ends with its own status' '
	test -d /sys/fs/cgroup/memory &&
	ends_as FAILED -w n1 --mem=100M --mem-model=per-task "srun echo ran; exit 3" &&
	said "^ran$" && said "^mem-model: running unmeasured, .*cgroup v2" &&
	grep "^JobId=$job .* ExitCode=3:0" /var/log/slurm/completed
'

test_expect_success 'doctor and run say so too' '
	test_expect_code 1 mem-model doctor >out && said "^broken +cgroup:" &&
	test_expect_code 1 mem-model run true 2>out && said "not started: .*cgroup v2"
'

test_expect_success 'nothing is left, and no node is drained' '
	nothing_is_left && nodes_are_in_service
'

test_done
