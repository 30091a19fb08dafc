#!/bin/bash
# shellcheck disable=SC2016,SC2034 # sharness evaluates the quoted bodies and reads the description
test_description='The peak of workloads whose size is known'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

# in_400M [OPTION...] SCRIPT
in_400M() { completes -w n1 --mem=400M --mem-model=shared "$@"; }

test_expect_success 'an empty job' '
	in_400M "workload hold 0" && take_as_empty && holds ".peak_bytes < 16 * MiB"
'

test_expect_success 'case 1: forked readers count once, and survive a request of 1.7 X' '
	in_400M --mem=340M "workload hold 200 readers 10 10" && peak_is 300 &&
	holds ".oom_kills == 0" &&
	said "other tools may say more: resident sizes add up to 2.[0-9] GiB"
'

test_expect_success 'case 2: forked writers count in full' '
	in_400M "workload hold 20 writers 10" && peak_is 220
'

test_expect_success 'case 3: address space is not memory' '
	in_400M "workload reserve 102400 hold 85 sleep 1500" && peak_is 85 &&
	said "other tools may say more: virtual sizes add up to 100.* GiB"
'

test_expect_success 'case 5: a /dev/shm file counts when nothing maps it' '
	test_when_finished "rm -f /dev/shm/left" &&
	in_400M "workload shm /dev/shm/left 100 release hold 20 sleep 500" && peak_is 120 &&
	holds ".shared_bytes / MiB | round == 100"
'

test_expect_success 'case 8: a brief spike is included' '
	in_400M "workload hold 50 sleep 500 spike 30 sleep 500" && peak_is 80
'

test_expect_success 'case 9: a job that ends at once has its peak' '
	in_400M "exec workload hold 16" && peak_is 16
'

test_expect_success 'case 11: a locked file is need' '
	workload write locked 100 evict locked &&
	in_400M "workload lock locked sleep 500" && peak_is 100 &&
	said "locked files (99|100) MiB"
'

test_expect_success 'an empty job with a step of four ranks' '
	in_400M -n4 "srun workload meet m0 4 sleep 500" && take_as_empty
'

test_expect_success 'case 4: a /dev/shm file that four ranks map counts once' '
	test_when_finished "rm -f /dev/shm/common" &&
	in_400M -n4 "srun workload shm /dev/shm/common 100 meet m1 4 sleep 500" && peak_is 100
'

test_expect_success 'case 4: so does a SysV segment' '
	test_when_finished "ipcrm -M 4242" &&
	in_400M -n4 "srun workload sysv 4242 100 meet m2 4 sleep 500" && peak_is 100
'

test_expect_success 'case 22: one rank may take most of the pool' '
	printf "%s\n" "0,1,3 workload hold 10 meet m3 4 sleep 500" \
		"2 workload hold 300 meet m3 4 sleep 500" >ranks &&
	in_400M -n4 "srun --multi-prog ranks" && peak_is 330 &&
	holds "[.nodes[0].tasks[] | select(.step == \"0\") | .peak_bytes / MiB / 10 | round] ==
		[1, 1, 30, 1]"
'

test_expect_success 'case 10: two steps in turn give their maximum' '
	in_400M -n2 "srun -n1 workload hold 0 sleep 500" && take_as_empty &&
	in_400M -n2 "srun -n1 workload hold 100; srun -n1 workload hold 60" && peak_is 100
'

test_expect_success 'case 10: two steps at once give their sum' '
	step="srun -n1 --exact --mem=200M workload hold" &&
	in_400M -n2 "$step 0 meet m4 2 sleep 500 & $step 0 meet m4 2 sleep 500; wait" &&
	take_as_empty &&
	in_400M -n2 "$step 100 meet m5 2 sleep 500 & $step 60 meet m5 2 sleep 500; wait" &&
	peak_is 160
'

test_done
