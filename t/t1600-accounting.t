#!/bin/bash
# shellcheck disable=SC2016,SC2034 # sharness evaluates the quoted bodies and reads the description
test_description='The token in sacct, after every ending'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

rm /usr/local/etc/slurm/mem-model.conf

declare -A jobs
start() { submit -w n1 -o "$1" --mem=100M --mem-model=shared "${@:2}" && jobs[$1]=$job; }
idle='touch $SLURM_JOB_ID.runs; exec workload stay'
running() { wait_for test -e "$1.runs" && rm "$1.runs"; }

test_expect_success 'a completed job has the peak of its record there' '
	start plain "workload hold 20" && wait_for has_ended && wait_for accounted $job "$token" &&
	holds ".peak_bytes == $(sacct -XnP -j $job -o AdminComment | grep -oP "peak=\K\d+")"
'

test_expect_success 'a cancelled member of an array gets its own, and the other keeps its text' '
	start array --array=1,2 "${idle/JOB_ID/ARRAY_TASK_ID}" && running 1 && running 2 &&
	scontrol update job=${job}_1 AdminComment=Theirs && scancel $job &&
	wait_for accounted ${job}_2 "$token" && job=$((job + 1)) && wait_for no_monitor &&
	accounted ${jobs[array]}_1 Theirs && alice mem-model report --json ${jobs[array]}_1 | jq -e ".job_id == $job"
'

test_expect_success 'a requeued job has the token of its last attempt, and both records' '
	start again --requeue "((SLURM_RESTART_COUNT)) && exec workload hold 50; $idle" && running $job &&
	requeue &&
	wait_for accounted $job "$LF[^ ]*peak=5[0-9]{7},[^ ]*" && wait_for no_monitor &&
	accounted $job "$LF[^ ]*peak=5[0-9]{7},[^ ]*" && test "$(mem-model report --json $job | wc -l)" = 2
'

test_done
