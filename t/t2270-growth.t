#!/bin/bash
# shellcheck disable=SC2016,SC2034 # sharness evaluates the quoted bodies and reads the description
test_description='Growth in real programs, and buffers that only look like it'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

# Messages and lines come by the clock, slowly enough for a busy host. Open MPI keeps a message in
# twice its size.
srun_mpi='OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_mpi_yield_when_idle=1 srun --mpi=pmix'

test_expect_success 'unreceived messages are growth, though they arrive in the end and the script goes on' '
	completes -w n1 -n2 --mem=200M --mem-model=shared \
		"$mpirun -n 2 mpi-trouble backlog 24 . 1 && workload samples 32" &&
	finds growth && said "growth: .script. on n1 grew steadily"
'

test_expect_success 'sort that is killed while it fills its buffer is told the time left, and is no leak' '
	runs -w n1 --mem=50M --mem-model=shared "workload lines 100 4 | sort -S 300M >/dev/null" &&
	finds near-limit oom && said "warning: .*; full in about"
'

test_in_full_run 'nor is it one if it completes' '
	completes -w n1 --mem=200M --mem-model=shared "workload lines 100 4 | sort -S 300M >/dev/null" &&
	finds "" && command_is sort 105
'

test_in_full_run 'a leak beside it is still found' '
	completes -w n1 --mem=300M --mem-model=shared \
		"workload leak 100 4 & workload lines 100 4 | sort -S 300M >/dev/null; wait" &&
	finds growth
'

rank_1_grew='.findings | any(.kind == "growth" and .step == "0" and .rank == 1)'

test_in_full_run 'under srun, the rank with three minutes of unreceived messages is named' '
	patience=600 completes -w n1 -n2 --mem=600M --mem-model=shared \
		"$srun_mpi mpi-trouble flood 180 . 1" && holds "$rank_1_grew"
'

test_in_full_run 'so is one that is killed, under srun and under mpirun' '
	runs -w n1 -n2 --mem=120M --mem-model=shared "$srun_mpi -K mpi-trouble flood 200 . 1" &&
	holds ".state == \"killed\" and ($rank_1_grew)" &&
	runs -w n1 -n2 --mem=120M --mem-model=shared "$mpirun -n 2 mpi-trouble flood 200 . 1" &&
	finds near-limit oom growth
'

test_done
