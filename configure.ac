AC_PREREQ([2.69])
AC_INIT([slurm-mem-model], [0.6.0])
AC_CONFIG_SRCDIR([spank/hooks.c])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIR([build-aux/m4])
AM_INIT_AUTOMAKE([1.16 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

dnl MM_MISSING(what, Debian package, RPM package): note a missing dependency for one error message.
AC_DEFUN([MM_MISSING], [mm_missing="$mm_missing
  $1: install $2 (Debian) or $3 (RPM)"])

AC_CHECK_PROGS([mm_compiler], [$CC gcc cc clang])
AS_IF([test -z "$mm_compiler$CC"],
  [AC_MSG_ERROR([no C compiler: install gcc and libc6-dev (Debian) or gcc and glibc-devel (RPM)])])
AC_PROG_CC
AM_PROG_AR
LT_INIT([disable-static])
AC_SEARCH_LIBS([timer_create], [rt])

AC_ARG_WITH([slurm],
  [AS_HELP_STRING([--with-slurm=PREFIX], [where Slurm is installed, if not in /usr])],
  [AS_CASE([$withval], [yes|no|/usr|/usr/], [], [
    dnl -isystem, because the headers of Slurm 22.05 draw warnings.
    CPPFLAGS="$CPPFLAGS -isystem $withval/include"
    AC_SUBST([SLURM_PREFIX_FLAG], ["-DMM_SLURM_PREFIX='\"$withval\"'"])
    for mm_lib in "$withval/lib64" "$withval/lib"; do
      AS_IF([test -e "$mm_lib/libslurm.so"], [SLURM_LIBS="-L$mm_lib -R$mm_lib"])
    done])])
AC_SUBST([SLURM_LIBS], ["$SLURM_LIBS -lslurm"])
AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [make compiler warnings errors])])
AS_IF([test "x$enable_werror" = xyes], [AC_SUBST([WERROR], [-Werror])])

AC_CHECK_HEADER([slurm/spank.h], [],
  [MM_MISSING([Slurm's headers (or see --with-slurm)], [libslurm-dev], [slurm-devel])])
PKG_PROG_PKG_CONFIG
AS_IF([test -z "$PKG_CONFIG"], [MM_MISSING([pkg-config], [pkg-config], [pkgconf-pkg-config])])

dnl RHEL 9 has no libcgroup.
AC_ARG_WITH([libcgroup],
  [AS_HELP_STRING([--without-libcgroup],
    [write cgroup files directly; by default, libcgroup is used if it is installed])],
  [AS_CASE([$withval], [yes|no], [],
    [AC_MSG_ERROR([--with-libcgroup takes no path; set PKG_CONFIG_PATH instead])])])
mm_libcgroup=no
AS_IF([test "x$with_libcgroup" != xno],
  [PKG_CHECK_MODULES([CGROUP], [libcgroup >= 2.0], [mm_libcgroup=yes],
    [AS_IF([test "x$with_libcgroup" = xyes],
      [MM_MISSING([libcgroup 2.0 or later], [libcgroup-dev], [libcgroup-devel])])])])
AM_CONDITIONAL([HAVE_LIBCGROUP], [test $mm_libcgroup = yes])

PKG_CHECK_MODULES([JSON], [json-c >= 0.14], [],
  [MM_MISSING([json-c 0.14 or later], [libjson-c-dev], [json-c-devel])])
PKG_CHECK_MODULES([INIH], [inih], [], [MM_MISSING([inih], [libinih-dev], [inih-devel])])
PKG_CHECK_MODULES([SMARTCOLS], [smartcols], [],
  [MM_MISSING([libsmartcols], [libsmartcols-dev], [libsmartcols-devel])])
PKG_CHECK_MODULES([DW], [libdw libelf], [], [MM_MISSING([libdw], [libdw-dev], [elfutils-devel])])
AS_IF([test -n "$mm_missing"], [AC_MSG_ERROR([something is missing:$mm_missing])])

dnl A release includes the manual pages as roff; a git checkout has only their Markdown.
AC_CHECK_PROG([MD2MAN], [go-md2man], [go-md2man])
mm_man=yes
AS_IF([test -z "$MD2MAN" && test ! -f "$srcdir/man/mem-model.1.roff"], [mm_man=no])
AM_CONDITIONAL([BUILD_MAN], [test $mm_man = yes])

dnl Only the tests need cmocka.
PKG_CHECK_MODULES([CMOCKA], [cmocka], [mm_cmocka=yes], [mm_cmocka=no])
AM_CONDITIONAL([HAVE_CMOCKA], [test $mm_cmocka = yes])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT

AS_IF([test $mm_libcgroup = yes],
  [AC_MSG_NOTICE([the monitor will change cgroups through libcgroup])],
  [AC_MSG_NOTICE([the monitor will write cgroup files directly, without libcgroup])])
AS_IF([test $mm_man = no],
  [AC_MSG_WARN([the manual pages will not be built: install go-md2man and run configure again])])
