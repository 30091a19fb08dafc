#!/bin/bash
# shellcheck disable=SC2016,SC2034 # sharness evaluates the quoted bodies and reads the description
test_description='A build as on RHEL 9: autoconf 2.69, GCC 11, Slurm 22.05, no libcgroup and no newer symbols'
# shellcheck source=t/host-lib.sh
. "$(dirname "$0")/host-lib.sh"

on_el9() { "$top/t/guest/el9-toolchain" "$1"; }

# With _FORTIFY_SOURCE, as in an RPM: it adds warnings, and symbols of its own.
build='tar -x --no-same-owner
	{
		./autogen.sh
		./configure --enable-werror --disable-dependency-tracking CFLAGS=-O1 CPPFLAGS=-D_FORTIFY_SOURCE=2
		make -j"$jobs" install DESTDIR="$PWD/stage"
		stage/usr/local/bin/mem-model --version >version
	} >log
	tar -c configure log stage version'

binaries() { echo stage/usr/local/{bin/*,libexec/*,lib/slurm*/*}; }

# fits LIBRARY VERSION: the programs need that library, and no symbol that came after that version.
fits() {
	local needed
	# shellcheck disable=SC2046 # a list of files
	needed=$(readelf -V $(binaries) | grep -oP "Name: $1_\K\S+") &&
		[ "$(printf '%s\n' "$2" "$needed" | sort -V | tail -n 1)" = "$2" ]
}

test_expect_success 'the toolchain is GCC 11 with the headers of Slurm 22.05' '
	printf "#include <slurm/slurm_version.h>\n__GNUC__ SLURM_VERSION_NUMBER\n" |
		on_el9 "gcc -E -P -" >versions && grep "^11 0x1605" versions
'

test_expect_success 'configure does without libcgroup, and the build has no warning' '
	"$top/t/guest/sources" | on_el9 "$build" >built.tar && tar -xf built.tar &&
	grep -m1 "Autoconf 2\.69" configure && grep "without libcgroup" log &&
	readelf -d $(binaries) >needed && grep libjson-c needed && ! grep libcgroup needed
'

# Every program needs __libc_start_main of 2.34, which shows that the check can fail.
test_expect_success 'no symbol is newer than glibc 2.34, json-c 0.14 or util-linux 2.37' '
	fits GLIBC 2.34 && ! fits GLIBC 2.33 && fits JSONC 0.14 && fits SMARTCOLS 2.37
'

test_expect_success 'the command runs' '
	"$top/build/mem-model" --version | diff - version
'

test_done
