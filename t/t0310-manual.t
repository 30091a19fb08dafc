#!/bin/bash
# shellcheck disable=SC2016,SC2034 # sharness evaluates the quoted bodies and reads the description
test_description='The links and the layout of the manual'
# shellcheck source=t/host-lib.sh
. "$(dirname "$0")/host-lib.sh"

pages=("$top"/{README,NEWS}.md "$top"/{docs,man}/*.md)

# The anchors that GitHub gives a page's headings.
anchors() { sed -nE '/^```/,/^```/d; s/^#+ (.*)/\L\1/p' "$1" | tr -cd 'a-z0-9_ \n-' | tr ' ' -; }

broken_links() {
	local page link file
	for page; do
		grep -oP '\]\(\K(?!https?:)[^)]+(?=\))' "$page" | while read -r link; do
			file=${page%/*}/${link%#*}
			[[ $link != '#'* ]] || file=$page
			if [[ $link = *'#'* ]]; then
				anchors "$file" | grep -qxF -- "${link#*#}"
			else
				[ -e "$file" ]
			fi || echo "$page: $link"
		done
	done
}

# Tables and examples cannot be wrapped.
long_lines() { sed -s '/^```/,/^```/d; /^|/d' "$@" | LC_ALL=C.UTF-8 grep -E '.{101}'; }

test_expect_success 'the checks find faults that are planted' '
	printf "%s\n" "# One, two" "[a](#one-two) [b](a.md#three) [c](b.md) [d](a.md)" >a.md &&
	test "$(broken_links ./a.md | xargs)" = "./a.md: a.md#three ./a.md: b.md" &&
	! long_lines a.md && printf "%0101d\n" 0 >>a.md && long_lines a.md
'

test_expect_success 'every link leads to a file, and to its heading' '
	! broken_links "${pages[@]}" | grep .
'

test_expect_success 'every page that the source names exists' '
	names=$(cd "$top" && grep -rhoIP "\b(docs|man)/[\w.-]+\.md" contrib heap man policy spank t) &&
	(cd "$top" && ls $names >/dev/null)
'

test_expect_success 'lines wrap at 100 columns' '
	! long_lines "${pages[@]}"
'

test_done
