ACLOCAL_AMFLAGS = -I build-aux/m4

plugindir = $(libdir)/slurm
storedir = $(localstatedir)/lib/mem-model

AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/policy $(JSON_CFLAGS) $(CGROUP_CFLAGS) \
	$(INIH_CFLAGS) $(SMARTCOLS_CFLAGS) -DMM_SITE_PATH='"$(sysconfdir)/slurm/mem-model.conf"' \
	-DMM_STORE_DIR='"$(storedir)"' -DMM_MONITOR_PATH='"$(libexecdir)/mem-model-monitor"' \
	-DMM_PLUGIN_PATH='"$(plugindir)/mem_model.so"'
AM_CFLAGS = -std=gnu11 -Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes $(WERROR) \
	-fstack-protector-strong
ARFLAGS = cr
AM_LDFLAGS = -Wl,-z,relro,-z,now

core_sources = \
	policy/core/advice.c policy/core/advice.h \
	policy/core/headroom.c policy/core/headroom.h \
	policy/core/duration.c policy/core/duration.h \
	policy/core/error.c policy/core/error.h \
	policy/core/file-use.c policy/core/file-use.h \
	policy/core/filename.c policy/core/filename.h \
	policy/core/growth.c policy/core/growth.h \
	policy/core/hostlist.c policy/core/hostlist.h \
	policy/core/job-ref.c policy/core/job-ref.h \
	policy/core/kmsg.c policy/core/kmsg.h \
	policy/core/limits.c policy/core/limits.h \
	policy/core/mappings.c policy/core/mappings.h \
	policy/core/interval.c policy/core/interval.h \
	policy/core/path.c policy/core/path.h \
	policy/core/peak.c policy/core/peak.h \
	policy/core/rules.c policy/core/rules.h \
	policy/core/signals.c policy/core/signals.h \
	policy/core/size.c policy/core/size.h \
	policy/core/spec.c policy/core/spec.h \
	policy/core/starvation.c policy/core/starvation.h \
	policy/core/text.c policy/core/text.h \
	policy/core/timeline.c policy/core/timeline.h \
	policy/core/units.h \
	policy/core/vocabulary.c policy/core/vocabulary.h

# All that the plugin may use. It runs inside slurmstepd, and links to libc and inih alone.
plain_sources = $(core_sources) \
	policy/config/settings.c policy/config/settings.h \
	policy/config/site.c policy/config/site.h \
	policy/cgroup/file.c policy/cgroup/file.h \
	policy/cgroup/tree.c policy/cgroup/tree.h \
	policy/host/children.c policy/host/children.h \
	policy/host/clock.h \
	policy/ipc/address.c policy/ipc/address.h \
	policy/ipc/connect.c policy/ipc/connect.h \
	policy/ipc/rundir.c policy/ipc/rundir.h \
	policy/ipc/connection.c policy/ipc/connection.h \
	policy/ipc/protocol.c policy/ipc/protocol.h \
	policy/ipc/spawn.c policy/ipc/spawn.h

# What the monitor and the command share.
record_sources = \
	policy/core/history.c policy/core/history.h \
	policy/config/plugstack.c policy/config/plugstack.h \
	policy/config/slurm-conf.c policy/config/slurm-conf.h \
	policy/cgroup/ancestor-limits.c policy/cgroup/ancestor-limits.h \
	policy/cgroup/members.c policy/cgroup/members.h \
	policy/cgroup/subtree.c policy/cgroup/subtree.h \
	policy/host/subprocess.c policy/host/subprocess.h \
	policy/host/held-files.c policy/host/held-files.h \
	policy/host/kernel-log.c policy/host/kernel-log.h \
	policy/host/mapped-files.c policy/host/mapped-files.h \
	policy/host/owner.c policy/host/owner.h \
	policy/host/processes.c policy/host/processes.h \
	policy/host/program.c policy/host/program.h \
	policy/host/scope.c policy/host/scope.h \
	policy/host/shm.c policy/host/shm.h \
	policy/record/attempts.c policy/record/attempts.h \
	policy/record/fields.c policy/record/fields.h \
	policy/record/finding.c policy/record/finding.h \
	policy/record/format.c policy/record/format.h \
	policy/record/imbalance.c policy/record/imbalance.h \
	policy/record/job.c policy/record/job.h \
	policy/record/job-advice.c policy/record/job-advice.h \
	policy/record/missing.c policy/record/missing.h \
	policy/record/node.c policy/record/node.h \
	policy/record/outlook.c policy/record/outlook.h \
	policy/record/runs.c policy/record/runs.h \
	policy/record/step.c policy/record/step.h \
	policy/record/traces.c policy/record/traces.h \
	policy/store/catalogue.c policy/store/catalogue.h \
	policy/store/folders.c policy/store/folders.h \
	policy/store/layout.c policy/store/layout.h \
	policy/store/load.c policy/store/load.h \
	policy/store/pending.c policy/store/pending.h \
	policy/store/own-files.c policy/store/own-files.h \
	policy/store/prune.c policy/store/prune.h \
	policy/store/retention.c policy/store/retention.h \
	policy/store/save.c policy/store/save.h \
	policy/store/locks.c policy/store/locks.h \
	policy/store/prune-schedule.c policy/store/prune-schedule.h \
	policy/slurm/cancel.c policy/slurm/cancel.h \
	policy/slurm/command.c policy/slurm/command.h \
	policy/slurm/comment.c policy/slurm/comment.h \
	policy/slurm/query.c policy/slurm/query.h \
	policy/accounting/collect.c policy/accounting/collect.h \
	policy/accounting/publish.c policy/accounting/publish.h \
	policy/accounting/token.c policy/accounting/token.h \
	policy/report/array.c policy/report/array.h \
	policy/report/bound.c policy/report/bound.h \
	policy/report/charts.c policy/report/charts.h \
	policy/report/details.c policy/report/details.h \
	policy/report/findings.c policy/report/findings.h \
	policy/report/forecast.c policy/report/forecast.h \
	policy/report/killed.c policy/report/killed.h \
	policy/report/next-time.c policy/report/next-time.h \
	policy/report/phrases.c policy/report/phrases.h \
	policy/report/plot.c policy/report/plot.h \
	policy/report/summary.c policy/report/summary.h \
	policy/report/svg.c policy/report/svg.h \
	policy/report/warnings.c policy/report/warnings.h

noinst_LTLIBRARIES = libplain.la librecord.la
libplain_la_SOURCES = $(plain_sources)
libplain_la_LIBADD = $(INIH_LIBS) -lpthread
librecord_la_SOURCES = $(record_sources)
librecord_la_LIBADD = -lm

plugin_LTLIBRARIES = mem_model.la
mem_model_la_SOURCES = \
	spank/hints.c spank/hints.h \
	spank/hooks.c \
	spank/identity.c spank/identity.h \
	spank/node.c spank/node.h \
	spank/options.c spank/options.h \
	spank/say.c spank/say.h \
	spank/submit.c spank/submit.h \
	spank/resolve-options.c spank/resolve-options.h
mem_model_la_LIBADD = libplain.la
mem_model_la_LDFLAGS = -module -avoid-version -pthread -Wl,-z,relro \
	-Wl,--version-script=$(srcdir)/spank/exports.map
EXTRA_mem_model_la_DEPENDENCIES = spank/exports.map

libexec_PROGRAMS = mem-model-monitor
mem_model_monitor_SOURCES = \
	policy/cgroup/control.c policy/cgroup/control.h \
	policy/cgroup/flush.c policy/cgroup/flush.h \
	policy/cgroup/reader.c policy/cgroup/reader.h \
	policy/cgroup/stat.c policy/cgroup/stat.h \
	policy/monitor/step-start.c policy/monitor/step-start.h \
	policy/monitor/watchdog.c policy/monitor/watchdog.h \
	policy/monitor/detect/starvation.c policy/monitor/detect/starvation.h \
	policy/monitor/detect/process-scan.c policy/monitor/detect/process-scan.h \
	policy/monitor/act/workers.c policy/monitor/act/workers.h \
	policy/monitor/save/schedule.c policy/monitor/save/schedule.h \
	policy/monitor/step-end.c policy/monitor/step-end.h \
	policy/monitor/save/writer.c policy/monitor/save/writer.h \
	policy/monitor/state/findings.c policy/monitor/state/findings.h \
	policy/monitor/limits/enforce.c policy/monitor/limits/enforce.h \
	policy/monitor/act/defer.c policy/monitor/act/defer.h \
	policy/monitor/save/job-query.c policy/monitor/save/job-query.h \
	policy/monitor/state/job.c policy/monitor/state/job.h \
	policy/monitor/detect/oom.c policy/monitor/detect/oom.h \
	policy/monitor/save/late-output.c policy/monitor/save/late-output.h \
	policy/monitor/detect/leftover-shm.c policy/monitor/detect/leftover-shm.h \
	policy/monitor/loop.c policy/monitor/loop.h \
	policy/monitor/main.c \
	policy/monitor/state/meter.c policy/monitor/state/meter.h \
	policy/monitor/act/signal.c policy/monitor/act/signal.h \
	policy/monitor/save/output.c policy/monitor/save/output.h \
	policy/monitor/limits/own-tree.c policy/monitor/limits/own-tree.h \
	policy/monitor/save/publish.c policy/monitor/save/publish.h \
	policy/monitor/detect/ranks.c policy/monitor/detect/ranks.h \
	policy/monitor/state/floor.c policy/monitor/state/floor.h \
	policy/monitor/state/state.c policy/monitor/state/state.h \
	policy/monitor/state/step.c policy/monitor/state/step.h \
	policy/monitor/save/prune.c policy/monitor/save/prune.h \
	policy/monitor/act/notify.c policy/monitor/act/notify.h \
	policy/monitor/detect/near-limit.c policy/monitor/detect/near-limit.h
mem_model_monitor_LDADD = librecord.la libplain.la $(JSON_LIBS) $(CGROUP_LIBS)

bin_PROGRAMS = mem-model
mem_model_SOURCES = \
	policy/cgroup/features.c policy/cgroup/features.h \
	policy/doctor/checks.h \
	policy/doctor/comments.c \
	policy/doctor/context.c policy/doctor/context.h \
	policy/doctor/install.c \
	policy/doctor/kernel.c \
	policy/doctor/limits.c \
	policy/doctor/settings.c \
	policy/doctor/slurm.c \
	policy/doctor/store.c \
	policy/doctor/symbol.c policy/doctor/symbol.h \
	policy/cli/advise.c \
	policy/cli/child.c policy/cli/child.h \
	policy/cli/collect.c \
	policy/cli/complain.c policy/cli/complain.h \
	policy/cli/doctor.c \
	policy/cli/run-cgroup.c policy/cli/run-cgroup.h \
	policy/cli/listing.c policy/cli/listing.h \
	policy/cli/gather.c policy/cli/gather.h \
	policy/cli/ordering.c policy/cli/ordering.h \
	policy/cli/script.c policy/cli/script.h \
	policy/cli/main.c \
	policy/cli/timestamp.c policy/cli/timestamp.h \
	policy/cli/report.c \
	policy/cli/run.c \
	policy/cli/selection.c policy/cli/selection.h \
	policy/cli/table.c policy/cli/table.h \
	policy/cli/verbs.h \
	policy/cli/waste.c policy/cli/waste.h
mem_model_LDADD = librecord.la libplain.la $(JSON_LIBS) $(SMARTCOLS_LIBS)

# Slurm has no use for libtool's description of the plugin.
install-data-hook:
	rm -f '$(DESTDIR)$(plugindir)/mem_model.la'

uninstall-hook:
	rm -f '$(DESTDIR)$(plugindir)/mem_model.so'

man_MANS = man/mem-model.1 man/mem-model.conf.5 man/mem_model.8

# The pages give this installation's paths.
$(man_MANS): %: %.in Makefile
	$(AM_V_GEN)$(MKDIR_P) $(@D) && sed -e 's|@version[@]|$(PACKAGE_VERSION)|' \
		-e 's|@plugindir[@]|$(plugindir)|' -e 's|@libexecdir[@]|$(libexecdir)|' \
		-e 's|@sysconfdir[@]|$(sysconfdir)|' -e 's|@storedir[@]|$(storedir)|' $< >$@

completiondir = $(datadir)/bash-completion/completions
completion_DATA = contrib/completion/mem-model

# Jobs of known size, for the guest.
EXTRA_PROGRAMS = t/workloads/workload
t_workloads_workload_SOURCES = t/workloads/workload.c

mpi_workloads = t/workloads/mpi-exchange t/workloads/mpi-trouble t/workloads/mpi-window

$(mpi_workloads): $(mpi_workloads:=.c)
	$(AM_V_CC)$(MKDIR_P) $(@D) && mpicc $(AM_CFLAGS) $(CFLAGS) -o $@ $(srcdir)/$@.c

# The monitor under ASan and UBSan, for a guest.
EXTRA_PROGRAMS += t/sanitized-monitor
t_sanitized_monitor_SOURCES = $(mem_model_monitor_SOURCES) $(plain_sources) $(record_sources) \
	t/guest/sanitizer-options.c
t_sanitized_monitor_CFLAGS = $(AM_CFLAGS) $(sanitizers) -static-libasan -static-libubsan -g1
t_sanitized_monitor_LDADD = $(JSON_LIBS) $(CGROUP_LIBS) $(INIH_LIBS) -lpthread -lm

EXTRA_PROGRAMS += t/bench/advice-replay t/bench/make-store t/bench/mimic-steps
t_bench_advice_replay_LDADD = librecord.la libplain.la $(JSON_LIBS)
t_bench_make_store_LDADD = librecord.la libplain.la $(JSON_LIBS)
t_bench_mimic_steps_LDADD = libplain.la
benchmarks: t/bench/advice-replay t/bench/make-store

bench:
	$(srcdir)/t/bench/run $(BENCHMARKS)

.PHONY: bench benchmarks mpi-workloads unit-tests
mpi-workloads: $(mpi_workloads)

# Unit tests: t/unit/NAME.c becomes t/unit/NAME.test, against a sanitized build of the code.
unit_tests = \
	t/unit/accounting.test \
	t/unit/advice.test \
	t/unit/headroom.test \
	t/unit/cgroup.test \
	t/unit/subprocess.test \
	t/unit/file-use.test \
	t/unit/findings.test \
	t/unit/format.test \
	t/unit/growth.test \
	t/unit/history.test \
	t/unit/kmsg.test \
	t/unit/large-nodes.test \
	t/unit/limits.test \
	t/unit/merge.test \
	t/unit/peak.test \
	t/unit/peak-properties.test \
	t/unit/pictures.test \
	t/unit/protocol.test \
	t/unit/report.test \
	t/unit/site.test \
	t/unit/slurm-conf.test \
	t/unit/spec.test \
	t/unit/starvation.test \
	t/unit/store.test \
	t/unit/text.test
unit_headers = t/unit/records.h t/unit/replay.h t/unit/simulation.h t/unit/unit.h
sanitizers = -fsanitize=address,undefined -fno-sanitize-recover=all

EXTRA_LIBRARIES = t/libsanitized.a
t_libsanitized_a_SOURCES = $(plain_sources) $(record_sources) policy/cgroup/stat.c \
	policy/monitor/state/meter.c
t_libsanitized_a_CFLAGS = $(AM_CFLAGS) $(sanitizers)

$(unit_tests): t/libsanitized.a $(unit_headers)

SUFFIXES = .test
.c.test:
	$(AM_V_CCLD)$(MKDIR_P) $(@D) && $(COMPILE) $(sanitizers) $(CMOCKA_CFLAGS) \
		-DMM_TEST_DATA='"$(abs_srcdir)/t/data"' -o $@ $< t/libsanitized.a \
		$(LDFLAGS) $(JSON_LIBS) $(INIH_LIBS) $(CMOCKA_LIBS) -lm

if HAVE_CMOCKA
unit-tests: $(unit_tests)
else
unit-tests:
	@echo 'install libcmocka-dev (Debian) or libcmocka-devel (RPM), and configure again' >&2; exit 1
endif

check-local: unit-tests
	prove --exec '' $(unit_tests:%=./%)

CLEANFILES = $(man_MANS) $(unit_tests) $(EXTRA_LIBRARIES) $(EXTRA_PROGRAMS) $(mpi_workloads)

EXTRA_DIST = .ci .clang-format .clang-tidy .gitignore README README.md autogen.sh contrib docs \
	spank/exports.map t/bench/accuracy t/bench/closed-loop t/bench/workloads.sh \
	t/bench/guest.sh t/bench/kill-to-message t/bench/launch \
	t/bench/lib.sh t/bench/monitor-cpu t/bench/monitor-memory t/bench/peers t/bench/run \
	t/bench/run-time t/bench/store-scale \
	t/contrib t/data t/fuzz t/guest t/lib.sh t/made-up-store.sh t/run t/run-one t/schedulers t/soak \
	$(wildcard $(srcdir)/t/*.t) \
	$(man_MANS:=.in) $(unit_headers) $(unit_tests:.test=.c) \
	t/workloads/limits t/workloads/uid-borrower.c $(mpi_workloads:=.c)
