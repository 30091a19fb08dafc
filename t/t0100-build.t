#!/bin/bash
# shellcheck disable=SC2016,SC2034 # sharness evaluates the quoted bodies and reads the description
test_description='Building and installing, as an admin would'
top=$(cd "$(dirname "$0")/.." && pwd)
SHARNESS_TEST_DIRECTORY=$(mktemp -d)
# shellcheck source=/dev/null
. /usr/share/sharness/sharness.sh
cleanup "cd / && rm -rf '$SHARNESS_TEST_DIRECTORY'"
# Autotools refuses a path with a space, such as that of sharness's own folder.
cd "$SHARNESS_TEST_DIRECTORY" || exit
# libtool is far quicker under it.
export CONFIG_SHELL=/bin/dash

test_expect_success 'make distcheck passes on a clean copy' '
	mkdir copy && "$top/t/guest/sources" | tar -x -C copy &&
	(cd copy && ./autogen.sh && ./configure && make -j2 distcheck DISTCHECK_CONFIGURE_FLAGS=CFLAGS=)
'

test_expect_success 'the tarball has every file of the project' '
	tar -xf copy/slurm-mem-model-*.tar.gz && mv slurm-mem-model-* release &&
	"$top/t/guest/sources" | tar -t | while read -r file; do
		test -e "release/$file" || echo "$file"
	done >missing &&
	cat missing && ! test -s missing
'

test_expect_success 'it builds with no test tool, and installs its files under DESTDIR' '
	mkdir pkgconfig && for library in json-c libcgroup inih smartcols; do
		cp "$(pkg-config --variable=pcfiledir $library)/$library.pc" pkgconfig || return 1
	done &&
	(cd release && PKG_CONFIG_LIBDIR=$PWD/../pkgconfig ./configure --prefix=/opt/x CFLAGS= &&
		make -j2 install DESTDIR="$PWD/../stage") &&
	(cd stage && find . -type f | sort) >installed &&
	printf "./opt/x/%s\n" bin/mem-model lib/slurm/mem_model.so libexec/mem-model-monitor \
		share/bash-completion/completions/mem-model share/man/man1/mem-model.1 \
		share/man/man5/mem-model.conf.5 share/man/man8/mem_model.8 |
		diff - installed
'

test_expect_success 'the plugin exports only what SPANK needs, and loads no library but inih' '
	plugin=stage/opt/x/lib/slurm/mem_model.so &&
	nm -D --defined-only $plugin >symbols && grep slurm_spank_task_exit symbols &&
	! grep -vE " (slurm_spank_|plugin_|spank_plugin_)" symbols &&
	! readelf -d $plugin | grep NEEDED | grep -vE "libc\.so|libinih|libpthread|ld-linux"
'

test_expect_success 'configure names the packages of all that is missing' '
	(cd copy && ! PKG_CONFIG_LIBDIR=/nowhere ./configure ac_cv_header_slurm_spank_h=no 2>../error) &&
	grep "libslurm-dev (Debian) or slurm-devel (RPM)" error &&
	grep "libcgroup-dev (Debian) or libcgroup-devel (RPM)" error &&
	grep "libjson-c-dev (Debian) or json-c-devel (RPM)" error
'

test_done
