#!/bin/bash
# shellcheck disable=SC2016,SC2034 # sharness evaluates the quoted bodies and reads the description
test_description='Accounting across nodes, through outages, and in completion logs'
# shellcheck source=t/retry-lib.sh
. "$(dirname "$0")/retry-lib.sh"

rm /usr/local/etc/slurm/mem-model.conf
is_unpublished() { compgen -G "/var/lib/mem-model/.owed/${job:?}.*"; }

# Slurm checks time limits twice a minute, so this one runs beside the next few.
test_in_full_run 'a job that will time out starts' '
	submit -w loose -t 5 --mem=100M --mem-model=shared -o late "pause" && paused &&
	scontrol update job=$job TimeLimit=0:01 && timed_out=$job
'

test_expect_success 'srun on three nodes prints one summary, from the last to end' '
	ranks "0 workload hold 10 meet all 3" "1 workload hold 60 meet all 3 meet last 2" "2 workload hold 30 meet all 3" &&
	{ alice srun -p all -w n1,n2,roomy -J three --mem=100M --mem-model=shared --multi-prog ranks 2>out & } &&
	wait_for test -s last && job=$(squeue -hn three -o %i) &&
	wait_for holds "[.nodes[] | select(.settled)] | length == 2" &&
	arrive last && wait $! && show out && said_once "^mem-model: job .* on n2 \(highest of 3 nodes\)$" &&
	reported "nodes: highest 6. MiB \(n2\), median 3. MiB, lowest 1. MiB \(n1\); largest is rank 1 of step 0 on n2" &&
	wait_for accounted $job "${token/1\/1/3/3}" && holds ".highest_rank.rank == 1 and .missing_nodes == []"
'

test_expect_success 'salloc is published, and a node that ran nothing is named' '
	alice salloc -N2 --mem-per-cpu=100M --mem-model=shared srun -N1 true >out 2>&1 && summarised_job &&
	wait_for accounted $job "${token/1\/1/1/2}" &&
	holds ".complete == false and .missing_nodes == [\"n2\"]" &&
	alice mem-model report $job | grep "no report from n2$" &&
	alice mem-model advise $job | grep -- --mem-per-cpu=100M
'

test_expect_success 'a site can choose another field' '
	site "comment-field = SystemComment" && runs -w n1 --mem=100M --mem-model=shared false &&
	wait_for accounted $job "$token" SystemComment && accounted $job ""
'

test_in_full_run 'under a default for the site, a short job is measured and not published' '
	site default=observe && runs -w n1 --mem=100M "srun true" && said "job $job peak" &&
	wait_for no_monitor && ! is_unpublished && wait_for accounted $job COMPLETED State && accounted $job "" &&
	site default=observe publish-after=0 && alice srun true 2>out && summarised_job &&
	wait_for accounted $job "$token" &&
	runs --mem-model=off "srun true" && ! test -s out
'

test_in_full_run 'the job that timed out has its token' '
	wait_for accounted $timed_out "$token" && accounted $timed_out TIMEOUT State
'

test_expect_success 'with slurmdbd down a job ends and stays unpublished, and collect publishes it later' '
	site store-size=1K && submit -w n1 --mem=100M --mem-model=shared pause && paused &&
	monitor=$(monitors) && systemctl stop slurmdbd && scancel $job && finish &&
	wait_for test ! -e /run/mem-model/$job.* && { pkill -P $monitor; kill $monitor; :; } &&
	test_expect_code 1 mem-model collect && is_unpublished && holds .complete &&
	systemctl start slurmdbd && cp /opt/mem-model/contrib/mem-model-collect.* /run/systemd/system &&
	systemctl daemon-reload && systemctl start mem-model-collect.timer &&
	systemctl stop mem-model-collect.timer && wait_for accounted $job "CANCELLED.*" State &&
	systemctl start mem-model-collect && accounted $job "$token" && ! is_unpublished
'

test_expect_success 'the completion log and the mail have the figures' '
	site publish-wait=3s store-readers=everyone &&
	cp /etc/slurm/slurm.conf usual.conf && cp /opt/mem-model/contrib/jobcomp.lua /etc/slurm &&
	printf "%s\n" "#!/bin/sh" "cat >>/var/log/slurm/mail" >/usr/local/bin/mail &&
	chmod +x /usr/local/bin/mail &&
	sed -i "s|jobcomp/filetxt|&\nMailProg=/opt/mem-model/contrib/mail-with-summary|
		s/filetxt/lua/" /etc/slurm/slurm.conf && restart_slurm &&
	submit -w n1 --mem=100M --mem-model=shared --mail-type=END "workload hold 30; exit 3" &&
	wait_for grep -s "^job $job peak 3. MiB" /var/log/slurm/mail &&
	jq -es "map(select(.job_id == $job))[0] | .peak_bytes > 3e7 and .request_bytes == 104857600" \
		/var/log/slurm/mem-model.jsonl &&
	as bob mem-model report $job
'

test_in_full_run 'the mail for an array says how to rerun its killed members' '
	submit --array=1,2 -w n1 --mem=100M --mem-model=shared --mail-type=END \
		"workload hold \$((SLURM_ARRAY_TASK_ID == 1 ? 150 : 10))" &&
	wait_for grep "to rerun the killed ones: --array=1 --mem=150M" /var/log/slurm/mail &&
	grep "^array $job: 2 members: 1 fitted, 1 killed" /var/log/slurm/mail
'

test_in_full_run 'the mail for a rerun says so, and that it skipped work' '
	submit -w n1 --mem=64M --mem-model=auto --mail-type=END "mkdir lock || exit 0; workload hold 90" &&
	is_retried_with 128M && wait_for grep "probably skipped work" /var/log/slurm/mail &&
	grep "restarted once" /var/log/slurm/mail
'

test_expect_success 'the usual slurm.conf is back' '
	cp usual.conf /etc/slurm/slurm.conf && restart_slurm
'

test_done
