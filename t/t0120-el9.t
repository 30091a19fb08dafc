#!/bin/bash
# shellcheck disable=SC2016,SC2034 # sharness evaluates the quoted bodies and reads the description
test_description='A build as on RHEL 9: autoconf 2.69, GCC 11, glibc 2.34, Slurm 22.05 and no libcgroup'
# shellcheck source=t/host-lib.sh
. "$(dirname "$0")/host-lib.sh"
# Autotools refuses a path with a space, such as that of sharness's own folder.
cd "$SHARNESS_TEST_DIRECTORY" || exit
# libtool is far quicker under it.
export CONFIG_SHELL=/bin/dash
el9=

# conda-forge has no inih, so the host's is copied: this compiler must not see /usr.
borrow_inih() {
	mkdir inih && cp "$(pkg-config --variable=includedir inih)/ini.h" \
		"$(pkg-config --variable=libdir inih)"/libinih.so* inih &&
		printf '%s\n' 'Name: inih' 'Description: a copy' 'Version: 0' "Cflags: -I$PWD/inih" \
			"Libs: -L$PWD/inih -linih" >inih/inih.pc
}

# libtool and pkg-config are the host's.
autogen_for_el9() {
	ACLOCAL_PATH=/usr/share/aclocal ./autogen.sh && grep -m1 'Autoconf 2\.69' configure
}

# With _FORTIFY_SOURCE, as in an RPM: it adds warnings, and symbols of its own.
configure_for_el9() {
	PKG_CONFIG_PATH='' PKG_CONFIG_LIBDIR=$el9/libraries/lib/pkgconfig:$PWD/../inih ./configure \
		--enable-werror --disable-dependency-tracking --with-slurm="$el9/libraries" \
		CC="$el9/tools/bin/x86_64-conda-linux-gnu-gcc" CFLAGS=-O1 \
		CPPFLAGS=-D_FORTIFY_SOURCE=2 LDFLAGS="-Wl,-rpath,$el9/libraries/lib"
}

binaries() { echo stage/usr/local/{bin/*,libexec/*,lib/slurm/*}; }

# fits_glibc VERSION FILE...: they need glibc, and no symbol that came after that version.
fits_glibc() {
	local needed
	needed=$(readelf -V "${@:2}" | grep -oP 'Name: GLIBC_\K\S+') &&
		[ "$(printf '%s\n' "$1" "$needed" | sort -V | tail -n 1)" = "$1" ]
}

test_expect_success 'the toolchain is GCC 11 with glibc 2.34' '
	el9=$("$top/t/guest/el9-toolchain") &&
	test "$(printf "#include <features.h>\n__GNUC__ __GLIBC__ __GLIBC_MINOR__\n" |
		"$el9/tools/bin/x86_64-conda-linux-gnu-gcc" -E -P - | xargs)" = "11 2 34"
'

test_expect_success 'configure does without libcgroup, and the build has no warning' '
	test -n "$el9" && borrow_inih && mkdir src && "$top/t/guest/sources" | tar -x -C src &&
	(cd src && PATH=$el9/tools/bin:$PATH && autogen_for_el9 && configure_for_el9 >../configured &&
		make -j"$(nproc)" install DESTDIR="$PWD/../stage") &&
	grep "without libcgroup" configured &&
	readelf -d $(binaries) >needed && grep libjson-c needed && ! grep libcgroup needed
'

# Every program needs __libc_start_main of 2.34, which shows that the check can fail.
test_expect_success 'no symbol is newer than glibc 2.34' '
	fits_glibc 2.34 $(binaries) && ! fits_glibc 2.33 $(binaries)
'

test_expect_success 'the command runs' '
	stage/usr/local/bin/mem-model --version >version && "$top/build/mem-model" --version | diff - version
'

test_done
