#!/bin/bash
# shellcheck disable=SC2016,SC2034 # sharness evaluates the quoted bodies and reads the description
test_description='The store: shared, full, without ACLs, and bounded'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

in_store() { site comment-field=none "store=$1" "${@:2}"; }
small_job() { completes -w n1 --mem=100M --mem-model=shared "${1:-true}"; }

test_expect_success 'on a share that squashes root, the message names the setting' '
	mkdir /export /share && mount -t tmpfs none /export && install -d -o slurm /export/records &&
	systemctl start nfs-server && exportfs -o rw,root_squash,fsid=1,no_subtree_check 127.0.0.1:/export &&
	mount -t nfs -o vers=3,nolock 127.0.0.1:/export /share &&
	in_store /share/records && small_job && said "Permission denied; set store-user in"
'

test_expect_success 'with it, the owner and root read a record there, and no one else; none alters it' '
	in_store /share/records store-user=slurm && small_job && test "$(wc -l <out)" -le 3 &&
	holds .complete && mem-model report $job && mem-model collect &&
	test_expect_code 1 as bob mem-model report $job &&
	stored=$(echo /export/records/demo/*/0/$job/*.json) && stored=/share${stored#/export} &&
	alice cat $stored && ! alice truncate -s0 $stored && ! alice rm -f $stored &&
	wait_for no_monitor && umount /share && systemctl stop nfs-server
'

test_expect_success 'without ACLs records stay closed, and the message names the setting' '
	mkdir /plain && mount -t ramfs none /plain && in_store /plain && small_job &&
	said "you cannot read the record, .* store-readers=everyone" && test_expect_code 1 alice mem-model report $job &&
	in_store /plain store-readers=everyone && small_job && holds .complete
'

test_in_full_run 'a full disk leaves the last record intact' '
	mkdir /tiny && mount -t tmpfs -o size=256k none /tiny && in_store /tiny &&
	submit -w n1 --mem=100M --mem-model=shared "pause; workload hold 50" && paused &&
	wait_for holds true && ! cp /dev/zero /tiny/filler && resume && finish &&
	said "job $job peak 5. MiB" && said "No space left" && holds ".peak_bytes < 20 * MiB"
'

test_expect_success 'with no timer the oldest records go, but not those of a job that runs' '
	in_store /var/lib/bounded store-size=30K && user=/var/lib/bounded/demo/$(id -u alice) &&
	submit -o first -w n1 --mem=100M --mem-model=shared pause && first=$job && paused && wait_for holds true &&
	for old in 1 2 3 4 5; do
		mkdir -p $user/9/9000$old && jq -c ".job_id = 9000$old" $user/0/$first/*.json >$user/9/9000$old/n1.1.1.json &&
		touch -d "$old days ago" $user/9/9000$old || return 1
	done &&
	touch -d "9 days ago" $user/0/$first && small_job && wait_for no_monitor &&
	test -d $user/0/$first && test -d $user/0/$job && ! test -d $user/9/90004 &&
	in_store /var/lib/bounded store-age=1h && mem-model collect && ! test -d $user/9 &&
	resume && job=$first && wait_for has_ended
'

test_in_full_run 'a node without store-size keeps to that of the store' '
	in_store /var/lib/large store-size=50G && small_job && wait_for no_monitor && user=/var/lib/large/demo/$(id -u alice) &&
	mkdir $user/0/9999 && jq -c ".job_id = 9999" $user/0/$job/*.json >$user/0/9999/n1.1.1.json &&
	fallocate -nl 1100M $user/0/9999/n1.1.1.json && touch -d yesterday $user/0/9999 &&
	in_store /var/lib/large && small_job && wait_for no_monitor && mem-model collect | grep "^deleted 0, kept 3 in 1.1 GiB" &&
	mem-model doctor | grep "last used with store-size = 50G" &&
	in_store /var/lib/large store-size=1G && mem-model collect | grep "^deleted 1,"
'

test_expect_success 'where others can write, doctor says so, and root follows no link of theirs' '
	mkdir -m 1777 /var/lib/open && mkdir -m 755 /var/lib/victim && in_store /var/lib/open &&
	alice ln -s /var/lib/victim /var/lib/open/demo && mem-model doctor | grep "others can write to /var/lib/open" &&
	small_job && said "the path has a symlink that root does not own" && wait_for no_monitor && rmdir /var/lib/victim
'

on_other_nodes() {
	local node
	for node in n2 roomy; do
		mkdir -p "/var/lib/$node" &&
			nsenter -t "$(systemctl show -P MainPID slurmd-$node)" -m "$@" "/var/lib/$node" /var/lib/each || return
	done
}

test_in_full_run 'with a store for each node, the first prints the summary and names the others' '
	mkdir /var/lib/each && in_store /var/lib/each && on_other_nodes mount --bind &&
	alice srun -p all -w n1,n2,roomy --mem=100M --mem-model=shared true 2>out; cat out &&
	said_once "^mem-model: job .* on n1 \(1 of 3 nodes\)$" && said "no report from n2, roomy$" &&
	summarised_job && holds ".complete == false" &&
	mem-model report --store /var/lib/roomy $job | grep "on roomy"
'

test_done
