ACLOCAL_AMFLAGS = -I build-aux/m4

plugindir = $(libdir)/slurm
storedir = $(localstatedir)/lib/mem-model

AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/policy $(JSON_CFLAGS) $(CGROUP_CFLAGS) \
	-DMM_STORE_DIR='"$(storedir)"' -DMM_MONITOR_PATH='"$(libexecdir)/mem-model-monitor"'
AM_CFLAGS = -std=gnu11 -Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes $(WERROR) \
	-fstack-protector-strong
ARFLAGS = cr
AM_LDFLAGS = -Wl,-z,relro,-z,now

core_sources = \
	policy/core/advice.c policy/core/advice.h \
	policy/core/error.c policy/core/error.h \
	policy/core/filename.c policy/core/filename.h \
	policy/core/limits.c policy/core/limits.h \
	policy/core/pace.c policy/core/pace.h \
	policy/core/peak.c policy/core/peak.h \
	policy/core/size.c policy/core/size.h \
	policy/core/spec.c policy/core/spec.h \
	policy/core/text.c policy/core/text.h \
	policy/core/units.h \
	policy/core/vocabulary.c policy/core/vocabulary.h

# All that the plugin may use. It runs inside slurmstepd, and links to libc alone.
plain_sources = $(core_sources) \
	policy/cgroup/file.c policy/cgroup/file.h \
	policy/cgroup/tree.c policy/cgroup/tree.h \
	policy/monitor/clock.h \
	policy/monitor/folder.c policy/monitor/folder.h \
	policy/monitor/protocol.c policy/monitor/protocol.h

record_sources = \
	policy/record/fields.c policy/record/fields.h \
	policy/record/format.c policy/record/format.h \
	policy/record/job.c policy/record/job.h \
	policy/record/node.c policy/record/node.h \
	policy/record/store.c policy/record/store.h \
	policy/report/details.c policy/report/details.h \
	policy/report/summary.c policy/report/summary.h

noinst_LTLIBRARIES = libplain.la librecord.la
libplain_la_SOURCES = $(plain_sources)
librecord_la_SOURCES = $(record_sources)

plugin_LTLIBRARIES = mem_model.la
mem_model_la_SOURCES = \
	policy/monitor/client.c policy/monitor/client.h \
	policy/monitor/spawn.c policy/monitor/spawn.h \
	spank/hooks.c \
	spank/identity.c spank/identity.h \
	spank/link.c spank/link.h \
	spank/node.c spank/node.h \
	spank/options.c spank/options.h \
	spank/say.c spank/say.h \
	spank/submit.c spank/submit.h \
	spank/wishes.c spank/wishes.h
mem_model_la_LIBADD = libplain.la
mem_model_la_LDFLAGS = -module -avoid-version -pthread -Wl,-z,relro \
	-Wl,--version-script=$(srcdir)/spank/exports.map
EXTRA_mem_model_la_DEPENDENCIES = spank/exports.map

libexec_PROGRAMS = mem-model-monitor
mem_model_monitor_SOURCES = \
	policy/cgroup/control.c policy/cgroup/control.h \
	policy/cgroup/flush.c policy/cgroup/flush.h \
	policy/cgroup/gauge.c policy/cgroup/gauge.h \
	policy/cgroup/stat.c policy/cgroup/stat.h \
	policy/monitor/admit.c policy/monitor/admit.h \
	policy/monitor/clerk.c policy/monitor/clerk.h \
	policy/monitor/ending.c policy/monitor/ending.h \
	policy/monitor/errand.c policy/monitor/errand.h \
	policy/monitor/filing.c policy/monitor/filing.h \
	policy/monitor/findings.c policy/monitor/findings.h \
	policy/monitor/governor.c policy/monitor/governor.h \
	policy/monitor/job.c policy/monitor/job.h \
	policy/monitor/loop.c policy/monitor/loop.h \
	policy/monitor/main.c \
	policy/monitor/meter.c policy/monitor/meter.h \
	policy/monitor/output.c policy/monitor/output.h \
	policy/monitor/query.c policy/monitor/query.h \
	policy/monitor/state.c policy/monitor/state.h \
	policy/monitor/step.c policy/monitor/step.h
mem_model_monitor_LDADD = librecord.la libplain.la $(JSON_LIBS) $(CGROUP_LIBS)

bin_PROGRAMS = mem-model
mem_model_SOURCES = policy/cli/main.c policy/cli/report.c policy/cli/verbs.h
mem_model_LDADD = librecord.la libplain.la $(JSON_LIBS)

# Slurm has no use for libtool's description of the plugin.
install-data-hook:
	rm -f '$(DESTDIR)$(plugindir)/mem_model.la'

uninstall-hook:
	rm -f '$(DESTDIR)$(plugindir)/mem_model.so'

# Jobs of known size, for the guest.
EXTRA_PROGRAMS = t/workloads/workload
t_workloads_workload_SOURCES = t/workloads/workload.c

t/workloads/mpi-window: t/workloads/mpi-window.c
	$(AM_V_CC)$(MKDIR_P) $(@D) && mpicc $(AM_CFLAGS) $(CFLAGS) -o $@ $(srcdir)/$@.c

.PHONY: workloads unit-tests
workloads: t/workloads/workload t/workloads/mpi-window

# Unit tests: t/unit/NAME.c becomes t/unit/NAME.test, against a sanitized build of the code.
unit_tests = \
	t/unit/cgroup.test \
	t/unit/format.test \
	t/unit/limits.test \
	t/unit/merge.test \
	t/unit/peak.test \
	t/unit/peak-properties.test \
	t/unit/protocol.test \
	t/unit/report.test \
	t/unit/spec.test \
	t/unit/text.test
unit_headers = t/unit/records.h t/unit/simulation.h t/unit/unit.h
sanitizers = -fsanitize=address,undefined -fno-sanitize-recover=all

EXTRA_LIBRARIES = t/libsanitized.a
t_libsanitized_a_SOURCES = $(plain_sources) $(record_sources) policy/cgroup/stat.c \
	policy/monitor/errand.c policy/monitor/query.c
t_libsanitized_a_CFLAGS = $(AM_CFLAGS) $(sanitizers)

$(unit_tests): t/libsanitized.a $(unit_headers)

SUFFIXES = .test
.c.test:
	$(AM_V_CCLD)$(MKDIR_P) $(@D) && $(COMPILE) $(sanitizers) $(CMOCKA_CFLAGS) \
		-DMM_TEST_DATA='"$(abs_srcdir)/t/data"' -o $@ $< t/libsanitized.a \
		$(LDFLAGS) $(JSON_LIBS) $(CMOCKA_LIBS)

if HAVE_CMOCKA
unit-tests: $(unit_tests)
else
unit-tests:
	@echo 'install libcmocka-dev (Debian) or libcmocka-devel (RPM), and configure again' >&2; exit 1
endif

check-local: unit-tests
	prove --exec '' $(unit_tests:%=./%)

CLEANFILES = $(unit_tests) $(EXTRA_LIBRARIES) $(EXTRA_PROGRAMS) t/workloads/mpi-window

EXTRA_DIST = .ci .clang-format .clang-tidy .gitignore README README.md autogen.sh contrib docs \
	spank/exports.map t/data t/guest t/lib.sh t/run t/run-one $(wildcard $(srcdir)/t/*.t) \
	$(unit_headers) $(unit_tests:.test=.c) t/workloads/limits t/workloads/mpi-window.c
