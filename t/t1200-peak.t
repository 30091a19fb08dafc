#!/bin/bash
# shellcheck disable=SC2016,SC2034 # sharness evaluates the quoted bodies and reads the description
test_description='The peak of workloads whose size is known'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

# in_400M [OPTION...] SCRIPT
in_400M() { completes -w n1 --mem=400M --mem-model=shared "$@"; }

test_expect_success 'an empty job has a small peak' '
	in_400M "workload hold 0" && take_as_baseline && holds ".peak_bytes < 16 * MiB"
'

test_expect_success 'pages shared after fork count once, and address space does not count' '
	submit -w n1 --mem=100M --mem-model=shared "workload reserve 102400 hold 50 sharers 9 meet scanned 2" &&
	release_when scanned ".nodes[0].summed_resident_bytes > 500 * MiB" && finish && peak_is 50 &&
	reported "other tools may say more: resident sizes add up to 5.. MiB" "virtual sizes add up to 100[0-9.]+ GiB"
'

test_in_full_run 'forked readers count once, and survive a request just above their sum' '
	in_400M --mem=340M "workload hold 200 readers 10 10" && peak_is 300 && holds ".oom_kills == 0"
'

test_expect_success 'forked writers count in full' '
	in_400M "workload hold 10 writers 5" && peak_is 60
'

test_expect_success 'a locked file counts, and so does a /dev/shm file that nothing maps' '
	test_when_finished "rm -f /dev/shm/left" && workload write locked 30 evict locked &&
	in_400M "workload shm /dev/shm/left 40 release hold 10 lock locked samples 3" && peak_is 80 &&
	reported "shared memory 40 MiB" "locked files (29|30) MiB"
'

test_expect_success 'a brief spike is included' '
	in_400M "workload hold 20 samples 3 spike 30 samples 3" && peak_is 50
'

test_expect_success 'a job that ends at once has its peak' '
	in_400M "exec workload hold 16" && peak_is 16
'

test_expect_success 'an empty job with a step of four ranks has a small peak' '
	in_400M -n4 "srun workload meet empty 4 samples 3" && take_as_baseline && ((peak < 32 << 10))
'

test_expect_success 'a /dev/shm file and a SysV segment that four ranks map count once' '
	test_when_finished "rm -f /dev/shm/common && ipcrm -M 4242" &&
	in_400M -n4 "srun workload shm /dev/shm/common 30 sysv 4242 20 meet mapped 4 samples 3" && peak_is 50
'

test_expect_success 'one rank may take most of the request, and each has its own figure' '
	ranks "0,1,3 workload hold 10 meet full 4 samples 10" "2 workload hold 100 meet full 4 samples 10" &&
	in_400M --mem=180M -n4 "srun --multi-prog ranks" && peak_is 130 &&
	holds "[.nodes[0].tasks[] | select(.step == \"0\") | .peak_bytes / MiB / 10 | round] ==
		[1, 1, 10, 1]"
'

test_in_full_run 'two steps in turn give their maximum' '
	in_400M -n2 "srun -n1 workload samples 3" && take_as_baseline &&
	in_400M -n2 "srun -n1 workload hold 100; srun -n1 workload hold 60" && peak_is 100
'

step="srun -n1 --exact --mem=200M workload hold"

test_expect_success 'two steps at once give their sum' '
	in_400M -n2 "$step 0 meet idle 2 samples 3 & $step 0 meet idle 2 samples 3; wait" &&
	take_as_baseline &&
	in_400M -n2 "$step 40 meet both 2 samples 3 & $step 20 meet both 2 samples 3; wait" && peak_is 60
'

test_done
