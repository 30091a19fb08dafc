#!/bin/bash
# shellcheck disable=SC2016,SC2034 # sharness evaluates the quoted bodies and reads the description
test_description='The packages, the manual pages and completion'
# shellcheck source=t/host-lib.sh
. "$(dirname "$0")/host-lib.sh"
cd "$SHARNESS_TEST_DIRECTORY" || exit

packaging=$top/contrib/packaging deb=
mem-model() { "$top/build/mem-model" "$@"; }

# apt_allows PACKAGE VERSION: apt finds no fault with a made-up system that has it beside ours.
apt_allows() {
	{
		dpkg-deb --field "$deb" Package Version Breaks
		printf '%s\n' 'Status: install ok installed' 'Architecture: all' '' "Package: $1" \
			"Version: $2" 'Status: install ok installed' 'Architecture: all'
	} >status
	apt-get check -qq -o Dir::State::status="$PWD/status" -o Dir::State::lists="$PWD/none" \
		-o Dir::Cache="$PWD/none" -o Debug::NoLocking=yes
}

build_requires() {
	rpmspec -q --buildrequires -D 'mm_version 1' -D 'slurm_release 22.05' \
		-D 'next_slurm_release 22.06' "$@" "$packaging/slurm-mem-model.spec"
}

# removable LINE...: with these lines in plugstack.conf.
removable() {
	printf '%s\n' "$@" >slurm/plugstack.conf
	"$packaging/check-removal" /usr/lib/slurm/mem_model.so "$PWD/slurm"
}

verbs() { mem-model --help | grep -oP '^(usage:)? +mem-model \K[a-z]+' | sort -u; }
options_of() { mem-model "$1" --help | grep -oP '(?<![\w-])--[a-z][a-z-]*' | sort -u; }
plugin_options() { sed -n 's/.*\[MM_OPTION_.*\] = { "\([^"]*\)".*/--\1/p' "$top/spank/options.c"; }

# words FILE ARRAY: the strings of that C array.
words() { sed -n "/ $2\[.*= {/,/};/p" "$top/$1" | grep -oP '"\K[\w-]+(?=")'; }

# has_all FILE WORD...: fails without words, since whatever lists them is then broken.
has_all() {
	local word
	[ $# -gt 1 ] || return
	for word in "${@:2}"; do
		grep -qP -- "(?<![\w-])$word(?![\w-])" "$1" && continue
		echo "$1 lacks $word"
		return 1
	done
}

# offers LINE: what Tab would put in place of the word that ends LINE.
offers() {
	COMP_LINE="mem-model $1" bash -c '. "$0" && COMP_POINT=${#COMP_LINE} _mem_model &&
		echo "${COMPREPLY[*]}"' deb/usr/share/bash-completion/completions/mem-model
}
gives() { [ "$(offers "$1")" = "$2" ] || { echo "'$1' gives '$(offers "$1")'" && return 1; }; }

test_expect_success 'the .deb builds, and lintian has no error or warning' '
	deb=$("$top/t/guest/package") && dpkg-deb --extract "$deb" deb &&
	lintian --fail-on error,warning "$deb"
'

test_expect_success 'it has the examples, and no file in /etc or /var' '
	ls deb/usr/share/doc/slurm-mem-model/examples >examples &&
	has_all examples $(cd "$top/contrib" && ls -d *.lua mail-* schedulers 2>/dev/null) &&
	! test -e deb/etc && ! test -e deb/var
'

test_expect_success 'apt allows it beside any Slurm 22.05, and no other' '
	[[ $(dpkg-deb --field "$deb" Version) == *+slurm22.05 ]] && mkdir -p none/partial &&
	for slurm in slurm-wlm-basic-plugins slurm-smd; do
		apt_allows $slurm 22.05.0-1 && apt_allows $slurm 22.05.11-2 &&
		! apt_allows $slurm 21.08.8-1 && ! apt_allows $slurm 23.02.0-1 || return 1
	done
'

test_expect_success 'the RPM builds, for the Slurm under SLURM_PREFIX, and leaves the tree alone' '
	mkdir -p own/include && cp -r /usr/include/slurm own/include/ &&
	sed -i "s/^\(#define SLURM_VERSION_NUMBER\) .*/\1 0x170b02/" own/include/slurm/*.h &&
	mkdir tree && "$top/t/guest/sources" | tar -x -C tree && find tree >before &&
	rpm=$(SLURM_PREFIX=$PWD/own CONFIG_SHELL=/bin/dash CFLAGS=-O0 \
		tree/contrib/packaging/build-rpm out) &&
	find tree | diff before - &&
	[[ $rpm == out/slurm-mem-model-*-1.slurm23.11.*.rpm ]] &&
	test "$(rpm -qp --conflicts $rpm | xargs)" = "slurm < 23.11 slurm >= 23.12" &&
	rpm -qpl $rpm >files && ! grep -E "^/(etc|var)/" files &&
	has_all files slurm/mem_model.so bin/mem-model mem-model-monitor mem-model-{collect,metrics}.timer \
		mem_model.8 completions/mem-model examples/jobcomp.lua check-removal
'

test_expect_success 'each package has every program of libexec, and needs libcgroup where that is installed' '
	programs=$(cd "$top/build" && find . -maxdepth 1 -type f -name "mem-model-*" -printf "libexec/%f\n") &&
	programs+=" slurm-mem-model/libmem-model-heap.so" && has_all files $programs && dpkg-deb --contents "$deb" >contents && has_all contents $programs &&
	rpm -qp --requires $rpm | grep ^libcgroup && dpkg-deb --field "$deb" Depends | grep libcgroup
'

test_expect_success 'the spec file asks for libcgroup only when told to' '
	build_requires >without && has_all without inih-devel && ! grep libcgroup without &&
	build_requires --with libcgroup | grep libcgroup-devel
'

test_in_full_run 'the RPM builds without libcgroup' '
	mkdir pkgconfig && for library in json-c inih smartcols libdw libelf \
		$(pkg-config --print-requires-private libdw libelf); do
		cp "$(pkg-config --variable=pcfiledir $library)/$library.pc" pkgconfig || return 1
	done &&
	rpm=$(PKG_CONFIG_LIBDIR=$PWD/pkgconfig CONFIG_SHELL=/bin/dash CFLAGS=-O0 "$packaging/build-rpm" plain) &&
	rpm -qp --requires $rpm >requires && grep ^libjson-c requires && ! grep libcgroup requires
'

test_expect_success 'a build refuses bad arguments' '
	test_expect_code 2 "$packaging/build-deb" --out &&
	test_expect_code 2 "$packaging/build-rpm" a b &&
	! SLURM_PREFIX=/nowhere "$packaging/build-deb" out 2>error && grep SLURM_PREFIX error
'

test_expect_success 'removal is refused wherever Slurm would find the plugin required' '
	mkdir -p slurm/stack.d && line="required /usr/lib/slurm/mem_model.so" &&
	! removable "$line" &&
	! removable "	REQUIRED  /usr/lib//slurm/mem_model.so default=observe" &&
	! removable "required mem_model.so" &&
	printf %s "$line" >slurm/stack.d/a.conf &&
	! removable "include $PWD/slurm/stack.d/*.conf" && ! removable "include stack.d/*" &&
	echo "plugstackconfig = $PWD/slurm/stack.d/a.conf # ours" >slurm/slurm.conf &&
	! removable "" 2>error && grep stack.d/a.conf error
'

test_expect_success 'and nowhere else' '
	rm slurm/slurm.conf &&
	removable "#$line" "optional /usr/lib/slurm/mem_model.so" "include none/*" \
		"required /usr/local/lib/slurm/mem_model.so" "include plugstack.conf"
'

test_expect_success 'the manual pages format with no warning, and give the installed paths' '
	for page in mem-model.1 mem-model.conf.5 mem_model.8; do
		LC_ALL=C man --warnings=w -l deb/usr/share/man/man?/$page.gz >$page 2>error &&
		! grep . error && ! grep @ $page &&
		grep " /etc/slurm/mem-model.conf" $page || return 1
	done &&
	grep "required /usr/lib/slurm/mem_model.so" mem_model.8
'

test_expect_success 'they have every verb, option, model and key' '
	has_all mem-model.1 $(verbs) $(for verb in $(verbs); do options_of $verb; done) &&
	has_all mem_model.8 $(plugin_options) &&
	has_all mem_model.8 $(words policy/limits/spec.c model_words) &&
	grep -oP "^ +\K[\w-]+(?==)" mem_model.8 >keys &&
	has_all keys $(words policy/limits/spec.c key_words) &&
	grep -oP "^ +\K[\w-]+(?= \[)" mem-model.conf.5 >keys &&
	has_all keys $(words policy/config/settings.c key_words)
'

# Only run takes --mem and --mem-model; the help of other verbs speaks of Slurm's.
test_expect_success 'completion offers every verb, option, model and key' '
	offers "" >offered && has_all offered $(verbs) &&
	for verb in $(verbs); do
		offers "$verb -" >offered &&
		{ test $verb = run || echo --mem --mem-model --wrap >>offered; } &&
		has_all offered --help $(options_of $verb) || return 1
	done &&
	offers "run --mem-model=" >offered &&
	has_all offered $(words policy/limits/spec.c model_words) &&
	offers "run --mem-model=shared," >offered &&
	has_all offered $(words policy/limits/spec.c key_words)
'

test_expect_success 'and what fits the word at hand' '
	gives r "report run" && gives "report 12 --s" "--state --since --store --sort --summary --svg" &&
	gives "report --waste=" "user name account partition" && gives "report --waste --cs" --csv &&
	gives "report --store sl" slurm && gives "report --name " "" &&
	gives "advise --since y" yesterday && gives "run --mem-model p" per-task &&
	gives "run --mem-model=shared,t" shared,task-max= &&
	gives "run --mem-model=shared,oom=j" job &&
	gives "run --mem-model-report=f" full && gives "run --mem=1G -- compop" compopt &&
	gives "run -- ls --m" ""
'

test_done
