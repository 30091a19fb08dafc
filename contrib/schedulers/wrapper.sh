# shellcheck shell=bash
# What the wrappers share. Each defines request_bytes, which prints the job's memory on this host
# or nothing, and then calls wrap. See docs/integrations.md.
#
# A variable set here would replace the job's own of that name. So all work is done in subshells,
# and the few names outside them start with mm_.

say() { printf 'mem-model: %s\n' "$*" >&2; }

# A job must start even while its scheduler's server is down.
ask() { timeout 20 "$@" 2>/dev/null </dev/null; }

# scaled NUMBER FACTOR: the product, rounded. NUMBER may have a fraction; anything else fails.
scaled() {
	[[ $1 =~ ^([0-9]+\.?[0-9]*|\.[0-9]+)$ && $2 =~ ^[0-9]+$ ]] &&
		LC_ALL=C awk -v a="$1" -v b="$2" 'BEGIN { printf "%.0f\n", a * b }'
}

# power BASE LETTER: what k, m, g, t or p multiplies by; 1 for no letter.
power() {
	local before=_kmgtp
	before=${before%"${2,,}"*}
	[ -n "$2" ] && echo $(($1 ** ${#before})) || echo 1
}

# Adds up this host's lines among "HOST NUMBER". A job's only host is this one, whatever its name.
sum_here() {
	LC_ALL=C awk -v here="$(uname -n)" '
		function short(name) { sub(/\..*/, "", name); return tolower(name) }
		NF { last = short($1); if (!(last in sum)) hosts++; sum[last] += $2 }
		END {
			host = hosts == 1 ? last : short(here)
			if (!(host in sum))
				exit 1
			printf "%.0f\n", sum[host]
		}'
}

# rlimit_bytes OPTION: that soft limit of ulimit's; fails if there is none.
rlimit_bytes() { scaled "$(ulimit -S "$1")" 1024; }

has_soft_limit() { [ "$(ulimit -Sv && ulimit -Sd)" != "$(ulimit -Hv && ulimit -Hd)" ]; }

# wrap [--mem-model...=VALUE]... [--] COMMAND...
wrap() {
	local mm_options=() mm_program mm_bytes
	while [[ ${1-} =~ ^--mem-model(-report|-output)?= ]]; do
		mm_options+=("$1")
		shift
	done
	if [ "${1-}" = -- ]; then
		shift
	elif [[ ${1-} = -* ]]; then
		set --
	fi
	if [ $# = 0 ]; then
		echo "usage: ${0##*/} [--mem-model=MODEL] [--mem-model-report=LEVEL]" \
			"[--mem-model-output=FILE] [--] COMMAND..." >&2
		exit 2
	fi
	if ! mm_program=$(PATH=$PATH:/usr/local/bin:/usr/bin type -P mem-model); then
		say "running unmeasured: mem-model is not in the job's PATH"
		exec -- "$@"
	fi
	mm_bytes=$(PATH=$PATH:/usr/bin:/bin request_bytes)
	if [[ ! $mm_bytes =~ ^[1-9][0-9]{0,15}$ ]]; then
		say "found no memory request for this host, so no limit is taken from the scheduler"
		# The last --mem-model wins. The job's own model may need a request, and be refused.
		exec "$mm_program" run "${mm_options[@]}" --mem-model=observe --best-effort -- "$@"
	fi
	mm_bytes=$(((mm_bytes + 1048575) >> 20 << 20))
	[ "$(ulimit -Hv)$(ulimit -Hd)" = unlimitedunlimited ] ||
		say "the job also has a hard limit on virtual size (ulimit -v or -d)," \
			"which cannot be lifted; ask for memory in a way that sets none"
	! has_soft_limit || set -- "${BASH_SOURCE[0]%/*}/lift-soft-limits" "$mm_bytes" "$@"
	exec "$mm_program" run --mem=$((mm_bytes >> 20))M "${mm_options[@]}" --best-effort -- "$@"
}
