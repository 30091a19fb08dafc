#!/bin/bash
# shellcheck disable=SC2016,SC2034 # sharness evaluates the quoted bodies and reads the description
test_description='The submission check in Lua and the C code agree on sizes and limits'
# shellcheck source=t/host-lib.sh
. "$(dirname "$0")/host-lib.sh"

in_c() { "$top/build/t/contrib/judge"; }
in_lua() { "$1" "$top"/{t/contrib/judge,contrib/mem_model_submit}.lua; }

test_expect_success 'generated options include many of each verdict' '
	lua5.4 "$top/t/contrib/generate.lua" "${SEED:-1}" 20000 >options && in_c <options >c &&
	sort c | uniq -c | tee counts && test "$(awk "\$1 > 1000 { print \$2 }" counts | xargs)" = "fits invalid too-large" &&
	! grep bad-line c
'

# Slurm may be built with an old Lua or a new one.
for lua in lua5.1 lua5.4; do
	test_expect_success "$lua refuses just the valid options that the node finds too large" '
		in_lua $lua <options >lua && test "$(wc -l <lua)" = 20000 &&
		cut -f1 lua | paste c - options | awk "\$1 != \"invalid\" && \$1 != \$2" >different &&
		head -n 20 different && ! test -s different
	'

	# A share may also be under the floor, which only the node checks.
	test_expect_success "no correction that $lua offers for those is too large in turn" '
		paste c lua | grep ^too-large | cut -sf3- | tr "\t" "\n" | grep . >corrections && test -s corrections &&
		in_c <corrections | paste - corrections | awk "!/^(fits|invalid)/" >refused &&
		head -n 20 refused && ! test -s refused
	'
done

test_done
