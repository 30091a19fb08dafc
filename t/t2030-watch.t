#!/bin/bash
# shellcheck disable=SC2016,SC2034 # sharness evaluates the quoted bodies and reads the description
test_description='watch and metrics, on running jobs'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

# As on a login node, which has the store but not the live files.
elsewhere() { unshare -m bash -c 'mount -t tmpfs none /run/mem-model-live && exec "$@"' - "$@"; }
saved_need_is_high() {
	elsewhere mem-model watch --once --json "$job" |
		jq -e '[.nodes[] | select(.live == false and .need_bytes > 80 * 1048576)] | length == 1'
}

edit_records() {
	for file in /var/lib/mem-model/*/*/*/"$job"/*.json; do
		jq -c "$1" "$file" >edited && cat edited >"$file" || return
	done
}

test_expect_success 'watch waits for a pending job, and shows its nodes and ranks' '
	ranks "0 workload hold 20 meet go 3" "1 workload hold 90 meet go 3" &&
	submit -H -w n1,n2 -N2 --mem=200M --mem-model=shared "srun --multi-prog ranks" &&
	{ alice mem-model watch $job >log 2>error & } && watcher=$! &&
	wait_for grep -q waiting error && scontrol release $job &&
	wait_for watched ".node == \"n2\" and .ranks[0].need_bytes >= 90 * MiB and
		.nodes[1].need_bytes >= 20 * MiB" &&
	alice mem-model watch --once >view && show view &&
	grep "ranks: *rank 1 of step 0 on n2, 9. MiB" view && grep "n1 2. MiB of 200 MiB" view
'

test_expect_success 'another host has the last save, however old, while Slurm runs the job' '
	wait_for saved_need_is_high && edit_records ".node.saved_time -= 10000" &&
	elsewhere mem-model watch --once -u alice $job | grep "^job $job "
'

test_expect_success 'another user sees nothing' '
	test_expect_code 1 as bob mem-model watch $job && test -z "$(as bob mem-model watch --once)" &&
	own=/run/mem-model-live/$(id -u alice) && alice ls $own | grep "^$job\." && alice cat $own/$job.* >/dev/null &&
	! as bob ls /run/mem-model-live && ! as bob ls $own && ! as bob cat $own/$job.* &&
	! alice chmod 666 $own/$job.* && mem-model watch --once --json -u bob,alice | jq -e .live &&
	test_expect_code 1 as bob mem-model watch -u alice && test -z "$(mem-model watch --once -u bob)" &&
	test_expect_code 1 alice mem-model metrics
'

test_expect_success 'the timer writes the metrics, which count a job without the option' '
	measured=$job && submit -w loose --mem=50M pause && paused &&
	cp /opt/mem-model/contrib/mem-model-metrics.* /run/systemd/system && systemctl daemon-reload &&
	mkdir -p /var/lib/prometheus/node-exporter && file=/var/lib/prometheus/node-exporter/mem-model.prom &&
	rm -f $file && systemctl start mem-model-metrics.timer && wait_for test -e $file &&
	systemctl stop mem-model-metrics.timer && resume && finish && show $file &&
	grep -x "mem_model_unmeasured_jobs 1" $file &&
	grep -x "mem_model_job_request_bytes{job_id=\"$measured\"} $((400 << 20))" $file
'

test_expect_success 'watch ends with the job' '
	job=$measured && arrive go && finish && wait $watcher && show log &&
	tail -n 1 log | grep "job $job .* has ended (completed)"
'

test_expect_success 'it ends too if a node saved no end' '
	wait_for nothing_runs && edit_records ".node.end_time = null | .node.saved_time -= 10000" &&
	alice timeout 100 mem-model watch $job 2>error && show error && grep "no longer runs" error
'

test_in_full_run 'a record that the node could not publish is counted until it is collected' '
	site && submit -w n1 --mem=100M --mem-model=shared pause && paused &&
	systemctl stop slurmdbd && scancel $job && finish && patience=600 wait_for no_monitor &&
	mem-model metrics | grep -x "mem_model_unpublished_records 1" &&
	systemctl start slurmdbd && wait_for accounted $job "CANCELLED.*" State && mem-model collect &&
	! compgen -G "/run/mem-model-live/.unpublished/$job.*" &&
	mem-model metrics | grep -x "mem_model_unpublished_records 0"
'

test_done
