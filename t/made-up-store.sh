# shellcheck shell=bash disable=SC2034 # the tests use these variables
# For the tests of the command, on the host: a store of made-up records.

# shellcheck source=t/host-lib.sh
. "$(dirname "$0")/host-lib.sh"

# The host's own Slurm must not choose the cluster.
export TZ=UTC SLURM_CONF=/dev/null
unset SLURM_CLUSTERS SLURM_CLUSTER_NAME
me=$(id -u) day=86400 march=1772323200

report() { "$top/build/mem-model" report --store store "$@"; }
advise() { "$top/build/mem-model" advise --store store "$@"; }
ids() { report --csv "$@" | tail -n +2 | cut -d, -f1 | tr -d '"' | paste -sd ' '; }

# record ID UID NAME PEAK_MIB [JQ]: an hour with 4 GiB, on day ID of March 2026.
# The cluster is $on, or c.
record() {
	local start=$((march + ($1 - 1) * day)) folder=store/${on:-c}/$2/0/$1
	mkdir -p "$folder" && jq -c --arg name "$3" ".cluster = \"${on:-c}\" | .job_id = $1 | .uid = $2 |
		.job_name = \$name | .account = \"lab\" | .node_count = 1 | .scheduled_time = $start |
		.restart_count = 0 | .array_job_id = null | .array_task_id = null | .findings = [] |
		($4 * 1048576) as \$peak | .node += { start_time: $start, end_time: ($start + 3600),
			request_bytes: 4294967296, peak_bytes: \$peak, peak_likely_bytes: [\$peak, \$peak],
			oom_kills: 0, ran_out: false, failed: false, settled: true, whole: true,
			steps: [{ step: \"0\", peak_bytes: 77594624, task_count: 1, oom_kills: 0 }], tasks: [] } |
		${5:-.}" "$top/t/data/record-format-1.json" >"$folder/n1.1.1.json" &&
		touch -d @$((start + 3600)) "$folder"
}
