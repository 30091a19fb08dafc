# build-rpm defines mm_version, slurm_release and next_slurm_release. Its source tarball includes
# the manual pages as roff, so go-md2man is not required here.
%{!?_unitdir:%global _unitdir /usr/lib/systemd/system}
# RHEL 9 has no libcgroup. build-rpm gives --with libcgroup where it is installed.
%bcond_with libcgroup
# `mem-model run` needs no Slurm, and no package provides one that the site built itself.
%global __requires_exclude ^libslurm[.]so

Name:           slurm-mem-model
Version:        %{mm_version}
Release:        1.slurm%{slurm_release}%{?dist}
Summary:        Slurm plugin that measures and limits a job's real memory need
License:        GPL-2.0-or-later
Source0:        %{name}-%{version}.tar.gz

BuildRequires:  autoconf automake gcc libtool make pkgconfig
BuildRequires:  elfutils-devel libstdc++ inih-devel json-c-devel >= 0.14 libsmartcols-devel
%if %{with libcgroup}
BuildRequires:  libcgroup-devel >= 2.0
%endif
%if %{undefined slurm_prefix}
BuildRequires:  slurm-devel >= %{slurm_release}
%endif
# Slurm refuses a plugin that was built for another release.
Conflicts:      slurm < %{slurm_release}
Conflicts:      slurm >= %{next_slurm_release}
Requires(preun): coreutils sed
Recommends:     systemd

%description
Tells each job how much memory it needed: shared pages count once, page cache
does not count, and a brief spike is not missed. It explains out-of-memory
kills, and advises the next request.

This build is for Slurm %{slurm_release}. It does nothing until plugstack.conf names it;
see mem_model(8).

%prep
%setup -q

%build
./autogen.sh
%configure --sysconfdir=/etc --localstatedir=/var --disable-silent-rules \
	--with%{!?with_libcgroup:out}-libcgroup %{?slurm_prefix:--with-slurm=%{slurm_prefix}}
%make_build

%install
%if %{defined slurm_prefix}
# Let check-rpaths accept the path to that Slurm's library.
export QA_RPATHS=0x0002
%endif
%make_install
install -D -t %{buildroot}%{_datadir}/%{name} contrib/packaging/check-removal
install -D -m 644 -t %{buildroot}%{_unitdir} contrib/mem-model-*.service contrib/mem-model-*.timer
# The documents link to the manual pages' Markdown.
install -D -m 644 -t markdown/man man/*.md
mkdir examples
for example in contrib/*.lua contrib/mail-with-summary contrib/schedulers; do
	[ ! -e $example ] || cp -r $example examples/
done

%preun
if [ "$1" = 0 ]; then
	%{_datadir}/%{name}/check-removal %{_libdir}/slurm/mem_model.so || exit
	%{_datadir}/%{name}/check-removal %{_libdir}/slurm/mem_model_ssh.so || exit
	systemctl disable --now mem-model-collect.timer mem-model-metrics.timer >/dev/null 2>&1 || :
fi

%files
%license COPYING
%doc README.md NEWS.md docs markdown/man examples
%{_bindir}/mem-model
%dir %{_libdir}/slurm
%{_libdir}/slurm/mem_model*.so
%{_libdir}/%{name}
%{_libexecdir}/mem-model-*
%{_datadir}/%{name}
%{_datadir}/bash-completion
%{_mandir}/man[158]/mem[-_]model.*
%{_unitdir}/mem-model-*
