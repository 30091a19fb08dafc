#!/bin/bash
# shellcheck disable=SC2016,SC2034 # sharness evaluates the quoted bodies and reads the description
test_description='The queued members of an array are sized from those that have ended'
# shellcheck source=t/retry-lib.sh
. "$(dirname "$0")/retry-lib.sh"

site

# start_array OPTION... SCRIPT: members 1 to 3 run, and the rest are held. Sets $array.
# Each has a history of its own, since one failure ends the lowering of a history.
start_array() {
	rm -f member-* && submit -H -J "array-$((++arrays))" -o member-%a --mem-model=auto,lower=yes "$@" && array=$job &&
		scontrol release "${array}_[1-3]"
}

size_of() { squeue -hrj "${array}_$1" -o %m; }
has_size() { [[ $(size_of "$1") =~ ^$2$ ]]; }
is_done() { [ "$(sacct -aXnP -j "${array}_$1" -o State)" = COMPLETED ]; }
run_member() { scontrol release "${array}_$1"; }
retried_member() { wait_for queued_with "$2" "${array}_$1" && start_now "${array}_$1"; }
end_array() { scancel "$array" && wait_for nothing_runs; }

keeps_request() {
	start_array --array=1-4 --mem=400M "$@" &&
		wait_for is_done 1 && wait_for is_done 2 && wait_for is_done 3 &&
		wait_for eval "! pgrep -f /mem-model-monitor" && has_size 4 400M
}
is_not_lowered() { keeps_request "$@" && end_array; }

# says_why MEMBER TEXT: the member runs, and its report has that reason.
says_why() {
	wait_for is_done "$1" && job=${array}_$1 && reported "auto did not lower the request, since $2"
}

# qos_partition NAME LIMIT [KEY=VALUE...]: a partition with a QOS of that name, for one test.
qos_partition() {
	sacctmgr -i add qos "$1" "$2" && test_when_finished "sacctmgr -i delete qos $1" &&
		wait_for knows_qos "$1" && add_partition "$1" QOS="$1" "${@:3}"
}

test_expect_success 'plain auto lowers none of them' 'is_not_lowered --mem-model=auto true'

test_expect_success 'with lower=yes they are lowered in one record, and one that needs more gets it' '
	start_array --array=1-1000 --mem=400M "workload hold \$((SLURM_ARRAY_TASK_ID == 4 ? 110 : 40))" &&
	test_when_finished end_array && wait_for has_size 1000 "[6-9].M" && size=$(size_of 4) &&
	test "$(squeue -hj $array | wc -l)" = 1 && run_member 4 && retried_member 4 $((2 * ${size%M}))M &&
	wait_for is_done 4 && show member-4 && grep "resized from 400 MiB" member-4
'

test_expect_success 'they are not lowered under the minimum of a QOS, and report says so' '
	qos_partition least MinTRESPerJob=mem=380 && test_when_finished end_array &&
	keeps_request -p least true && run_member 4 && says_why 4 "its QOS has a minimum"
'

test_in_full_run 'a lower minimum of memory is as far as they fall, and one of billing keeps their request' '
	qos_partition some MinTRESPerJob=mem=300 && qos_partition billed MinTRESPerJob=billing=200 TRESBillingWeights=Mem=1 &&
	test_when_finished end_array && start_array --array=1-4 --mem=400M -N2 -p some "srun true" &&
	wait_for has_size 4 150M && end_array && is_not_lowered -p billed true
'

test_in_full_run 'members that a new minimum strands get their request back' '
	sacctmgr -i add qos late && test_when_finished "sacctmgr -i delete qos late" &&
	sacctmgr -i add account late && sacctmgr -i add user alice account=late qos=late &&
	test_when_finished "sacctmgr -i delete user alice; sacctmgr -i delete account late" &&
	configure AccountingStorageEnforce=limits,qos && test_when_finished end_array &&
	start_array --array=1-6 --mem=400M "((SLURM_ARRAY_TASK_ID != 4)) || pause" && wait_for has_size 6 64M &&
	run_member 4 && paused && sacctmgr -i modify qos late set MinTRESPerJob=mem=200 &&
	wait_for eval "scontrol show assoc_mgr flags=qos | grep MinTRESPJ=mem=200" && run_member "[5-6]" &&
	wait_for eval "squeue -hj $array -o %r | grep QOSMinMemory" && resume &&
	says_why 6 "Slurm would not take or start it with less" && holds ".request_bytes == 400 * MiB"
'

test_in_full_run 'members whose need grows with their number are each started once' '
	rm -f member-* && submit -o member-%a --mem-model=auto,lower=yes --array=1-7%1 --mem=400M \
		"workload hold \$((4 * SLURM_ARRAY_TASK_ID ** 2))" && array=$job && test_when_finished end_array &&
	wait_for is_done 5 && says_why 7 "the later members of its array need more" && ! ls member-*.attempt-*
'

test_in_full_run 'a lowered member gets its typed request if a node cannot measure it, or one of its steps' '
	start_array --array=1-5 --mem=400M -N2 "((SLURM_ARRAY_TASK_ID != 5 || SLURM_RESTART_COUNT)) || pause
		trap : TERM; srun true
		printenv SLURM_MEM_PER_NODE >>ran-\$SLURM_ARRAY_TASK_ID" && test_when_finished end_array &&
	wait_for has_size 5 64M && run_member 5 && paused && without_monitor && resume && run_member 4 &&
	retried_member 4 400M && retried_member 5 400M && wait_for is_done 4 && wait_for is_done 5 &&
	test "$(cat ran-4 ran-5 | xargs)" = "400 400" && ! grep "steps did not complete quickly" /var/log/slurm/slurmd-*.log
'

test_in_full_run 'per CPU, on two nodes, with no warning in a usual run' '
	start_array --array=1-6 -N2 -c2 --mem-per-cpu=400M "srun workload hold 300" && test_when_finished end_array &&
	wait_for has_size 6 "(17|18|19).M" && run_member 4 && wait_for is_done 4 && show member-4 &&
	grep "resized from 800 MiB" member-4 && ! grep warning member-4 &&
	alice mem-model report --roll-up $array | grep "with 0 retries: [0-9]*% less than one run of each with the typed request"
'

test_in_full_run 'they are sized up, but not one that the user has resized' '
	start_array --array=1-6 --mem=64M "workload hold 80" && test_when_finished end_array &&
	alice scontrol update job=${array}_6 MinMemoryNode=70 &&
	for member in 1 2 3; do retried_member $member 128M || return; done &&
	wait_for has_size 4 "1[12].M" && has_size 5 "1[12].M" && has_size 6 70M
'

test_in_full_run 'they stay above the peak of a member that still runs' '
	rm -f member-* && submit -H -J running -o member-%a --mem-model=auto,lower=yes --array=1-6 --mem=400M \
		"((SLURM_ARRAY_TASK_ID == 4)) && exec workload hold 200 stay; workload hold 20" && array=$job &&
	test_when_finished end_array && run_member 4 && job=${array}_4 && wait_for holds ".peak_bytes > 200 * MiB" &&
	run_member "[1-3]" && wait_for has_size 6 "2[23].M"
'

test_in_full_run 'below the typed request, a failure and a kill that the script hides are both rerun' '
	start_array --array=1-5 --mem=400M "case \$SLURM_ARRAY_TASK_ID in
		4) ((SLURM_RESTART_COUNT)) ;;
		5) workload hold 100 || workload stay ;;
		*) workload hold 20 ;;
		esac" && test_when_finished end_array && wait_for has_size 5 64M && run_member "[4-5]" &&
	retried_member 4 400M && retried_member 5 128M && wait_for is_done 4 && wait_for is_done 5 &&
	grep "attempt 1 failed with 64M, so this one has --mem=400M, as typed" member-4
'

test_in_full_run 'so is a step whose own --mem no longer fits, even if the script hides that' '
	start_array --array=1-4 --mem=400M "workload hold 20; ((SLURM_ARRAY_TASK_ID < 4)) || srun --mem=300M echo ran; true" &&
	test_when_finished end_array && wait_for has_size 4 64M && run_member 4 && retried_member 4 400M &&
	wait_for is_done 4 && grep -x ran member-4 && grep "stopping the job" member-4.attempt-1
'

test_in_full_run 'and so is one that is short of cache at its time limit, in time for a dependant' '
	start_array --array=1-4 --mem=400M --time=1 "((SLURM_ARRAY_TASK_ID < 4 || SLURM_RESTART_COUNT)) || workload write cache 150 stay" &&
	test_when_finished end_array && job=$(alice sbatch --parsable -d afterok:$array -o /dev/null --wrap true) &&
	wait_for has_size 4 64M && run_member 4 && retried_member 4 400M && wait_for has_ended &&
	test $state = COMPLETED && grep "attempt 1 reached its time limit" member-4
'

test_in_full_run 'never down with no requeue, whole nodes or a deadline, or below a fixed size or the --mem of a step' '
	for options in --no-requeue --exclusive --mem-model=auto,{lower=no,lower=yes\,max=400M} "-t9 --deadline=now+1hour"; do
		is_not_lowered $options "workload hold 20" || return
	done && is_not_lowered "srun --mem=400M workload hold 20"
'

test_in_full_run 'nor where a requeued job would restart at once' '
	cp /etc/slurm/slurm.conf usual.conf && test_when_finished "cat usual.conf >/etc/slurm/slurm.conf" &&
	sed -i "/^SchedulerParameters=/d" /etc/slurm/slurm.conf &&
	echo SchedulerParameters=requeue_delay=0 >>/etc/slurm/slurm.conf && is_not_lowered "workload hold 20"
'

test_in_full_run 'an update that comes after a member has started leaves its memory alone' '
	submit --mem=400M "workload stay" && test_when_finished "scancel $job" && wait_for eval "[ \$(field State) = RUNNING ]" &&
	test_must_fail alice /usr/local/libexec/mem-model-slurmctld update $job mem 100 if-pending-with-cpus-per-task 1 &&
	test $(field MinMemory) = 400M
'

test_in_full_run 'nor under the default of the site, which still retries' '
	site default=auto && test_when_finished site && submit -H -o member-%a --array=1-5 --mem=100M \
		"workload hold \$((SLURM_ARRAY_TASK_ID == 4 ? 120 : 10))" && array=$job && test_when_finished end_array &&
	run_member "[1-3]" && for member in 1 2 3; do wait_for is_done $member || return; done &&
	wait_for eval "! pgrep -f /mem-model-monitor" && has_size 5 100M &&
	run_member 4 && retried_member 4 200M && wait_for is_done 4
'

test_done
