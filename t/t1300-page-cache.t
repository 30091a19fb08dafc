#!/bin/bash
# shellcheck disable=SC2016,SC2034 # sharness evaluates the quoted bodies and reads the description
test_description='Page cache is not counted as need, and hides no spike'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

in_120M() { completes -w n1 --mem=120M --mem-model=shared "$@"; }

test_expect_success 'an empty job has a small peak' '
	in_120M "workload hold 0" && take_as_baseline && ((peak < 16 << 10))
'

workload write big 150 evict big

test_in_full_run 'a file larger than the request is read, and the peak is exact' '
	in_120M "workload hold 30 read big" && peak_is 30 &&
	holds ".cache_bytes > 70 * MiB and .findings == []" &&
	reported "; [7-9]. MiB of page cache not counted" && ! grep between report.txt && workload evict big
'

test_expect_success 'a spike is seen with the cache at the limit' '
	in_120M "workload hold 20 read big samples 12 spike 60" && peak_is 80
'

# Outside the test's folder: deleting them would take as long again, and the guest is thrown away.
test_expect_success 'the kernel caches of many small files are not counted' '
	in_120M "workload hold 30 files /var/tmp/many-$$ 15000" && peak_is 30 &&
	holds ".cache_bytes > 12 * MiB"
'

test_in_full_run 'nor are those of 100,000' '
	in_120M --mem=400M "workload hold 30 files /var/tmp/more-$$ 100000" && peak_is 30 &&
	holds ".cache_bytes > 80 * MiB"
'

test_in_full_run 'nor are temporary files that come and go' '
	in_120M "workload hold 30 $(printf "write temp 60 delete temp %.0s" 1 2 3 4)" && peak_is 30
'

test_expect_success 'memory freed with MADV_FREE counts if it is used again' '
	in_120M --mem=200M "workload hold 60 lazyfree samples 3 rewrite hold 40 samples 3" &&
	peak_is 100 && reported "60 MiB .*MADV_FREE"
'

test_in_full_run 'and is in range if it is not' '
	in_120M --mem=400M "workload hold 150 lazyfree samples 3 hold 100 samples 3" && range_includes 150
'

test_in_full_run 'pages that may be free raise no warning' '
	in_120M --mem=200M "workload hold 120 lazyfree hold 100 samples 3" && finds ""
'

test_done
