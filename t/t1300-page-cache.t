#!/bin/bash
# shellcheck disable=SC2016,SC2034 # sharness evaluates the quoted bodies and reads the description
test_description='Page cache is not need, and hides a spike only where the kernel lets it'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

in_200M() { completes -w n1 --mem=200M --mem-model=shared "$@"; }

resets_peak() { [ "$(stat -c %a /sys/fs/cgroup/system.slice/memory.peak)" = 644 ]; }

test_expect_success 'an empty job' '
	in_200M "workload hold 0" && take_as_empty
'

test_expect_success 'case 6: writing a file larger than the request' '
	in_200M "workload hold 30 write big 300" && peak_is 30 &&
	said "; 1[5-7]. MiB of page cache not counted" && ! said "between"
'

test_expect_success 'case 6: reading it' '
	workload evict big &&
	in_200M "workload hold 30 read big" && peak_is 30 &&
	holds ".cache_bytes > 150 * MiB and .findings == []"
'

test_expect_success 'case 8: a spike with the cache at the limit' '
	workload evict big &&
	in_200M "workload hold 30 read big sleep 1500 spike 100" && peak_is 130
'

# Outside the test's folder: deleting them would take as long again, and the guest is thrown away.
test_expect_success 'case 7: the kernel caches of 100,000 small files' '
	in_200M --mem=400M "workload hold 30 files /var/tmp/many-$$ 100000" && peak_is 30 &&
	holds ".cache_bytes > 80 * MiB"
'

test_expect_success 'temporary files that come and go' '
	in_200M "workload hold 30 $(printf "write temp 60 delete temp %.0s" 1 2 3 4)" && peak_is 30
'

test_expect_success 'a spike under an older cache peak: exact from Linux 6.12, else in range' '
	in_200M "workload hold 30 write temp 150 delete temp sleep 1500 spike 80" &&
	if resets_peak; then peak_is 110; else range_holds 110; fi &&
	holds ".advice_mem_bytes > 110 * MiB"
'

test_expect_success 'memory freed with MADV_FREE counts if it is used again, and is in range if not' '
	in_200M --mem=400M "workload hold 150 lazyfree sleep 300 rewrite hold 100 sleep 300" &&
	peak_is 250 && said "150 MiB had been freed with MADV_FREE" &&
	in_200M --mem=400M "workload hold 150 lazyfree sleep 300 hold 100 sleep 300" && range_holds 150
'

test_expect_success 'pages that may be free raise no warning' '
	in_200M "workload hold 120 lazyfree hold 100 sleep 300" && finds ""
'

test_done
