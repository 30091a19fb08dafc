#!/bin/bash
# shellcheck disable=SC2016,SC2034 # sharness evaluates the quoted bodies and reads the description
test_description='Building and installing, as an admin would'
# shellcheck source=t/host-lib.sh
. "$(dirname "$0")/host-lib.sh"
# Autotools refuses a path with a space, such as that of sharness's own folder.
cd "$SHARNESS_TEST_DIRECTORY" || exit
# libtool is far quicker under it.
export CONFIG_SHELL=/bin/dash

# has_our_files FOLDER: it has what `make install` should put there, and nothing else.
has_our_files() {
	(cd "$1" && printf './%s\n' bin/mem-model lib/slurm/mem_model{,_ssh}.so libexec/mem-model-{monitor,*} \
		lib/slurm-mem-model/libmem-model-heap.so share/bash-completion/completions/mem-model share/man/man1/mem-model.1 \
		share/man/man5/mem-model.conf.5 share/man/man8/mem_model.8 | sort -u |
		diff - <(find . -type f | sort))
}

# offer LIBRARY...: copy their descriptions to the folder pkgconfig.
offer() {
	local library
	for library; do
		cp "$(pkg-config --variable=pcfiledir "$library")/$library.pc" pkgconfig || return
	done
}

test_expect_success 'make install puts its files under DESTDIR' '
	make -C "$top/build" install DESTDIR="$PWD/stage" && has_our_files stage/usr/local
'

test_expect_success 'the plugin exports only what SPANK needs, and loads no library but inih' '
	plugin=stage/usr/local/lib/slurm/mem_model.so &&
	nm -D --defined-only $plugin >symbols && grep slurm_spank_task_exit symbols &&
	! grep -vE " (slurm_spank_|plugin_|spank_plugin_)" symbols &&
	! readelf -d $plugin | grep NEEDED | grep -vE "libc\.so|libinih|libpthread|ld-linux"
'

test_expect_success 'the monitor uses libcgroup where that is installed' '
	readelf -d stage/usr/local/libexec/mem-model-monitor | grep "NEEDED.*libcgroup"
'

test_expect_success 'the tarball has every file of the project' '
	make -C "$top/build" dist && mv "$top"/build/slurm-mem-model-*.tar.gz . &&
	tar -xf slurm-mem-model-*.tar.gz && mv slurm-mem-model-*/ release &&
	"$top/t/guest/sources" | tar -t | while read -r file; do
		test -e "release/$file" || echo "$file"
	done >missing &&
	cat missing && ! test -s missing
'

test_expect_success 'configure names the packages of all that is missing' '
	(cd release && ! PKG_CONFIG_LIBDIR=/nowhere ./configure --with-libcgroup \
		ac_cv_header_slurm_spank_h=no 2>../error) &&
	grep "libslurm-dev (Debian) or slurm-devel (RPM)" error &&
	grep "libcgroup-dev (Debian) or libcgroup-devel (RPM)" error &&
	grep "libjson-c-dev (Debian) or json-c-devel (RPM)" error
'

test_expect_success 'a release needs no cmocka, libcgroup or go-md2man, and its pages give its own paths' '
	mkdir pkgconfig tools && ln -s /bin/false tools/go-md2man && offer json-c inih smartcols libdw libelf \
		$(pkg-config --print-requires-private libdw libelf) &&
	(cd release && PKG_CONFIG_LIBDIR=$PWD/../pkgconfig ./configure --prefix=/opt/x CFLAGS= ac_cv_prog_MD2MAN= &&
		PATH=$PWD/../tools:$PATH make install-man DESTDIR="$PWD/../stage") &&
	grep /opt/x/lib/slurm/ stage/opt/x/share/man/man8/mem_model.8
'

test_in_full_run 'it builds and installs so' '
	make -C release -j2 install DESTDIR="$PWD/stage" && has_our_files stage/opt/x
'

test_in_full_run 'make distcheck passes on a clean copy' '
	mkdir copy && "$top/t/guest/sources" | tar -x -C copy &&
	(cd copy && ./autogen.sh && ./configure && make -j2 distcheck DISTCHECK_CONFIGURE_FLAGS=CFLAGS=)
'

test_in_full_run 'and without libcgroup' '
	offer cmocka && (cd copy && export PKG_CONFIG_LIBDIR=$PWD/../pkgconfig &&
		./configure | grep "without libcgroup" && make -j2 distcheck DISTCHECK_CONFIGURE_FLAGS=CFLAGS=)
'

test_done
