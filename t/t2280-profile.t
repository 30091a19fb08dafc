#!/bin/bash
# shellcheck disable=SC2016,SC2034 # sharness evaluates the quoted bodies and reads the description
test_description='profile=heap'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

profiled=--mem-model=shared,profile=heap
export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_mpi_yield_when_idle=1
size='[0-9]+ MiB'

tells_messages_from_leak() {
	said "^mem-model:   rank 0: Open MPI $size and growing \((mostly )?unreceived messages\), " &&
		said "^mem-model:   rank 0: .*mpi-solver \(build_mesh\) (5.|60) MiB, " &&
		said "^mem-model:   rank 0: .*mpi-solver \(log_step\) $size and growing, " &&
		! said 'profile=heap' && nothing_is_left
}

test_expect_success 'a killed rank under srun: unreceived messages and a leak are told apart' '
	runs -w n1 -n2 --mem=300M $profiled "srun -K --mpi=pmix mpi-solver" && tells_messages_from_leak &&
	reported "^  rank 0, mpi-solver \(pid [0-9]+\) on n1: $size when killed" "/(s|min)  mpi-solver \(log_step\)$" &&
	holds ".allocations[0] | .library == \"Open MPI\" and .bytes > 100 * MiB and .bytes_per_hour > 0"
'

# This mpirun crashes if it sees Slurm, with or without the plugin.
test_expect_success 'and under mpirun' '
	runs -w n1 -n2 --mem=300M $profiled "unset \${!SLURM_*}; mpirun --oversubscribe --bind-to none -n 2 mpi-solver" &&
	tells_messages_from_leak
'

test_expect_success 'watch shows the owners live, and the profiler runs as the user' '
	submit -w n1 --mem=300M $profiled "workload hold 80 meet seen 2" && test_when_finished "scancel $job || :" &&
	wait_for watched ".allocations[0] | .library == \"workload\" and .bytes > 79.5 * MiB" &&
	alice mem-model watch --once $job | grep -E "^ +(79|80) MiB +workload \(" &&
	test "$(ps -o user= -p "$(pgrep -f "^[^ ]*/mem-model-profiler")")" = alice &&
	grep "^Max realtime priority  *1 " /proc/$(pgrep -f "^[^ ]*/mem-model-profiler")/limits &&
	arrive seen && finish && said "^mem-model:   workload: workload \([a-z_]+\) (79|80) MiB, unexplained" && finds ""
'

test_expect_success 'a job runs on if its profiler is killed or stopped' '
	for signal in KILL STOP; do
		submit -w n1 --mem=300M $profiled "pause; workload hold 80 samples 8" && paused &&
		kill -$signal "$(pgrep -f "^[^ ]*/mem-model-profiler")" && resume && finish &&
		test $state = COMPLETED && said "^mem-model: job $job peak 8. MiB" && nothing_is_left &&
		said "^mem-model:   no heap profile: the profiler was interrupted" && ! pgrep -f "^[^ ]*/mem-model-profiler" || return 1
	done
'

test_expect_success 'the user keeps their own preload, and nothing is preloaded without the key' '
	show="printenv LD_PRELOAD" &&
	LD_PRELOAD=libjemalloc.so.2 completes -w n1 --mem=200M $profiled "srun $show
		srun --mem-model=shared,profile=none $show
		sbatch -W -w n2 --mem=100M -o inner --wrap \"$show; printenv MEM_MODEL_HEAP_SOCKET\"; :" &&
	said_once "^/[^:]*/libmem-model-heap.so:libjemalloc.so.2$" && said_once "^libjemalloc.so.2$" &&
	test "$(<inner)" = libjemalloc.so.2 &&
	completes -w n1 --mem=200M --mem-model=shared "! $show && ! pgrep -x mem-model-profi"
'

test_expect_success 'one step can be profiled alone, and a program that cannot is said to be so' '
	submit -w n1 --mem=300M "srun $profiled env -u LD_PRELOAD workload hold 80 samples 48" && finish &&
	said "^mem-model:   workload: $size, not profiled "
'

# A user cannot read the kernel's log, so the profiler has to work out which process was killed.
test_expect_success 'mem-model run names the leak of a C++ program' '
	systemctl start user@$(id -u alice) && test_when_finished "systemctl stop user@$(id -u alice)" &&
	test_expect_code 137 su alice -c "mem-model run --mem=250M $profiled --mem-model-output=a.json mesh 20" 2>out &&
	show out && jq -e ".nodes[0].profiles[0].killed" a.json && wait_for has_no_scope &&
	said "^mem-model:   mesh: mesh \(log_step\) $size and growing, mesh \(solver::Mesh::build\) $size, "
'

test_in_full_run 'a pandas script that thrashes before its kill is still seen to leak' '
	runs -w n1 --mem=400M $profiled "python3 /opt/mem-model/t/workloads/tables.py 20" &&
	said "^mem-model:   python3 tables.py: numpy \(remember\) $size and growing, numpy \(load_table\) $size, "
'

test_done
