# shellcheck shell=bash disable=SC2016,SC2034,SC2154 # lib.sh and the tests share these variables
# For the tests of borrowing.

# shellcheck source=t/retry-lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/retry-lib.sh"

lending_site() { site comment-field=none borrow=yes lower=yes "$@"; }

# For a job: print the lowest memory.max above it in MiB, and its oom_score_adj.
show_limit() {
	local cgroup lowest=999999 bytes
	cgroup=$(</proc/self/cgroup) cgroup=/sys/fs/cgroup${cgroup#0::}
	for (( ; ${#cgroup} > 14; )); do
		bytes=$(<"$cgroup/memory.max") cgroup=${cgroup%/*}
		[ "$bytes" = max ] || ((bytes >> 20 >= lowest)) || lowest=$((bytes >> 20))
	done 2>/dev/null
	echo "limit $lowest, score $(</proc/self/oom_score_adj)"
}
export -f show_limit

# lowered MIB TYPED-MIB [OPTION...] SCRIPT: submit a job as if `auto` had lowered it.
lowered() {
	forget_outputs && submit --mem="$1M" --mem-model=auto -J "lowered-$((++lowered_jobs))" \
		--comment="mem-model-auto:typed=$2,size=$1" "${@:3}"
}

# was_taken_back REASON: the job's first attempt was, and its second had no retry counted.
was_taken_back() {
	alice mem-model report --json "$job" >attempts.json &&
		jq -es "length == 2 and .[0].oom_kills == 0 and
			([.[0].nodes[].taken_back] | any(. == \"$1\")) and ([.[1] | .. | .retries? | numbers] | add) == 0" attempts.json && return
	show attempts.json
	return 1
}
