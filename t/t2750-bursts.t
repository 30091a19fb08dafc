#!/bin/bash
# shellcheck disable=SC2016,SC2034 # sharness evaluates the quoted bodies and reads the description
test_description='64 short jobs at once, by the real clock, are all measured and summed up'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

rm /usr/local/etc/slurm/mem-model.conf

# In seconds. These waits are long by design.
patience=1500

count_is() { [ "$(grep -c "$2" "$3")" = "$1" ]; }
all_ended() { count_is 64 " JobState=COMPLETED .* ArrayJobId=$job " /var/log/slurm/completed; }
all_wait() { count_is 64 '' crowd; }

start_burst() {
	rm -f out[0-9]* && alice tee crowd </dev/null &&
		submit -p all --array=1-64 -o out%a --mem=100M --mem-model=shared "$1"
}

all_are_summed_up() {
	cat out[0-9]* >outs && ! grep -vE '^mem-model: (job |  next time|  details)' outs &&
		count_is 64 '^mem-model: job .* peak .* on [a-z0-9]* (array member' outs &&
		count_is 64 '^mem-model:   next time: --mem=64M$' outs &&
		count_is 64 "mem-model report ${job}_" outs
}

all_are_stored() {
	wait_for nothing_runs && mem-model report --json "${job}_*" >records &&
		jq -es 'length == 64 and all(.complete and .peak_bytes > 0 and .script != null)' records
}

all_are_published() { sacct -XnP -j "$job" -o AdminComment >comments && count_is 64 ^mem-model: comments; }

test_in_full_run 'on an overloaded node' '
	start_burst true && wait_for all_ended && all_are_summed_up && all_are_stored &&
	wait_for all_are_published
'

all_printed() { cat out[0-9]* >outs && count_is 64 "mem-model report ${job}_" outs; }

test_in_full_run 'while slurmctld does not answer' '
	start_burst "{ echo >>crowd; read -r; } <>gate" && wait_for all_wait &&
	test_when_finished "systemctl kill -s CONT slurmctld" && systemctl kill -s STOP slurmctld &&
	yes | head -n 64 >gate && wait_for all_printed && all_are_summed_up
'

test_in_full_run 'when it is back, their records and tokens are whole' '
	wait_for all_ended && all_are_stored && wait_for all_are_published
'

# A second each way.
delay_nfs() {
	tc qdisc add dev lo root handle 1: prio bands 4 &&
		tc qdisc add dev lo parent 1:4 netem delay 1s limit 100000 &&
		tc filter add dev lo parent 1: protocol ip u32 match ip dport 2049 0xffff flowid 1:4 &&
		tc filter add dev lo parent 1: protocol ip u32 match ip sport 2049 0xffff flowid 1:4
}

all_are_on_server() { cat /slow-export/demo/*/*/*/*.json >records && count_is 64 '"settled":true' records; }

test_in_full_run 'with a store that takes 2 s for each operation' '
	mkdir -p /slow-export /slow && mount -t tmpfs none /slow-export && systemctl start nfs-server &&
	exportfs -o rw,no_root_squash,fsid=2,no_subtree_check 127.0.0.1:/slow-export &&
	mount -t nfs -o vers=3,nolock 127.0.0.1:/slow-export /slow && site store=/slow &&
	test_when_finished "tc qdisc del dev lo root" && delay_nfs &&
	start_burst true && wait_for all_ended && all_are_summed_up &&
	count_is 64 "details, once saved in /slow" outs && began=$SECONDS &&
	wait_for all_are_on_server && echo "# measured: all stored $((SECONDS - began)) s later"
'

test_in_full_run 'their records and tokens come late, but whole' '
	all_are_stored && wait_for all_are_published && umount /slow && systemctl stop nfs-server
'

test_expect_success 'no node is drained' '
	nodes_are_in_service
'

test_done
