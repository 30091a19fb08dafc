# shellcheck shell=bash
# For the benchmarks, which print figures and judge nothing.

alice() { setpriv --reuid alice --regid alice --init-groups "$@"; }

# spread NAME UNIT: the median and the range of the numbers on stdin.
spread() {
	sort -g | awk -v name="$1" -v unit="$2" '{ value[NR] = $1 } END {
		printf "%s: median %.1f %s, %.1f to %.1f, in %d runs\n",
			name, value[int((NR + 1) / 2)], unit, value[1], value[NR], NR }'
}
