# shellcheck shell=bash disable=SC2034 # the benchmarks use these variables
# For the benchmarks, which print figures and judge nothing.

rounds=${ROUNDS:-5}

# medians: lines of ROW|COLUMN|VALUE become ROW|COLUMN|MEDIAN|LEAST|MOST, in the order first seen.
medians() {
	awk -F'|' -v OFS='|' '{
		key = $1 OFS $2
		if (!count[key]++) keys[++cells] = key
		for (i = count[key]; i > 1 && value[key, i - 1] > $3 + 0; i--) value[key, i] = value[key, i - 1]
		value[key, i] = $3 + 0
	} END {
		for (cell = 1; cell <= cells; cell++) {
			key = keys[cell]
			n = count[key]
			print key, (value[key, int((n + 1) / 2)] + value[key, int(n / 2) + 1]) / 2,
				value[key, 1], value[key, n]
		}
	}'
}

# table TITLE FORMAT [ratios]: such lines as Markdown. A ratio is to the first column's median.
table() {
	medians | awk -F'|' -v title="$1" -v format="$2" -v ratios="${3:-}" '
	function shown(value) { value = sprintf(format, value); sub(/^-0$/, "0", value); return value }
	{
		if (!($1 in first)) { rows[++height] = $1; first[$1] = $3 }
		if (!($2 in seen)) { columns[++width] = $2; seen[$2] }
		cell = shown($3)
		if (shown($4) != shown($5)) cell = cell " (" shown($4) " to " shown($5) ")"
		if (ratios && $2 != columns[1]) cell = sprintf("%.3f×: ", $3 / first[$1]) cell
		cells[$1, $2] = cell
	} END {
		printf "\n| %s |", title
		for (x = 1; x <= width; x++) { printf " %s |", columns[x]; rule = rule "---|" }
		print "\n|---|" rule
		for (y = 1; y <= height; y++) {
			printf "| %s |", rows[y]
			for (x = 1; x <= width; x++) printf " %s |", cells[rows[y], columns[x]]
			print ""
		}
	}'
}

# timed ROW COLUMN COMMAND...: one such line, in milliseconds.
timed() {
	local began=${EPOCHREALTIME/./}
	"${@:3}" >/dev/null
	echo "$1|$2|$((${EPOCHREALTIME/./} - began))e-3"
}
