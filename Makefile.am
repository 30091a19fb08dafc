ACLOCAL_AMFLAGS = -I build-aux/m4

plugindir = $(libdir)/slurm
storedir = $(localstatedir)/lib/mem-model

AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/policy $(JSON_CFLAGS) $(CGROUP_CFLAGS) \
	$(INIH_CFLAGS) $(SMARTCOLS_CFLAGS) $(DW_CFLAGS) $(SLURM_PREFIX_FLAG) \
	-DMM_SITE_PATH='"$(sysconfdir)/slurm/mem-model.conf"' \
	-DMM_STORE_DIR='"$(storedir)"' -DMM_MONITOR_PATH='"$(libexecdir)/mem-model-monitor"' \
	-DMM_HELPER_PATH='"$(libexecdir)/mem-model-slurmctld"' \
	-DMM_PROFILER_PATH='"$(libexecdir)/mem-model-profiler"' \
	-DMM_HEAP_LIBRARY_PATH='"$(pkglibdir)/libmem-model-heap.so"' \
	-DMM_PLUGIN_PATH='"$(plugindir)/mem_model.so"'
AM_CFLAGS = -std=gnu11 -Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes $(WERROR) \
	-fstack-protector-strong
ARFLAGS = cr
AM_LDFLAGS = -Wl,-z,relro,-z,now

# All that the plugin may use. It runs inside slurmstepd, and links to libc and inih alone.
plain_sources = \
	policy/clock.h \
	policy/base/list.h \
	policy/base/log.c policy/base/log.h \
	policy/base/notation.c policy/base/notation.h \
	policy/base/path.c policy/base/path.h \
	policy/base/text.c policy/base/text.h \
	policy/base/units.c policy/base/units.h \
	policy/base/vocabulary.c policy/base/vocabulary.h \
	policy/measure/timeline.c policy/measure/timeline.h \
	policy/measure/heap-table.h \
	policy/measure/kmsg.c policy/measure/kmsg.h \
	policy/measure/mappings.c policy/measure/mappings.h \
	policy/measure/page-cache.c policy/measure/page-cache.h \
	policy/measure/peak.c policy/measure/peak.h \
	policy/measure/size-clues.c policy/measure/size-clues.h \
	policy/limits/advice.c policy/limits/advice.h \
	policy/limits/lending.c policy/limits/lending.h \
	policy/limits/limits.c policy/limits/limits.h \
	policy/limits/retry-state.c policy/limits/retry-state.h \
	policy/limits/spec.c policy/limits/spec.h \
	policy/config/settings.c policy/config/settings.h \
	policy/config/site.c policy/config/site.h \
	policy/cgroup/file.c policy/cgroup/file.h \
	policy/cgroup/tree.c policy/cgroup/tree.h \
	policy/host/children.c policy/host/children.h \
	policy/host/script-text.c policy/host/script-text.h \
	policy/ipc/address.c policy/ipc/address.h \
	policy/ipc/connect.c policy/ipc/connect.h \
	policy/ipc/connection.c policy/ipc/connection.h \
	policy/ipc/descriptor.c policy/ipc/descriptor.h \
	policy/ipc/profiler.c policy/ipc/profiler.h \
	policy/ipc/protocol.c policy/ipc/protocol.h \
	policy/ipc/spawn.c policy/ipc/spawn.h

# What the monitor and the command share.
record_sources = \
	policy/measure/attribution.c policy/measure/attribution.h \
	policy/measure/buffers.c policy/measure/buffers.h \
	policy/measure/command-name.c policy/measure/command-name.h \
	policy/measure/commands.c policy/measure/commands.h \
	policy/measure/per-command.c policy/measure/per-command.h \
	policy/measure/profile.c policy/measure/profile.h \
	policy/limits/retry.c policy/limits/retry.h \
	policy/config/plugstack.c policy/config/plugstack.h \
	policy/config/slurm-conf.c policy/config/slurm-conf.h \
	policy/cgroup/members.c policy/cgroup/members.h \
	policy/cgroup/node.c policy/cgroup/node.h \
	policy/cgroup/subtree.c policy/cgroup/subtree.h \
	policy/host/proc-file.c policy/host/proc-file.h \
	policy/host/processes.c policy/host/processes.h \
	policy/host/realtime.c policy/host/realtime.h \
	policy/host/scope.c policy/host/scope.h \
	policy/host/shm.c policy/host/shm.h \
	policy/host/sizers.c policy/host/sizers.h \
	policy/host/subprocess.c policy/host/subprocess.h \
	policy/record/attempts.c policy/record/attempts.h \
	policy/record/commands.c policy/record/commands.h \
	policy/record/fields.c policy/record/fields.h \
	policy/record/finding.c policy/record/finding.h \
	policy/record/format.c policy/record/format.h \
	policy/record/imbalance.c policy/record/imbalance.h \
	policy/record/job.c policy/record/job.h \
	policy/record/job-advice.c policy/record/job-advice.h \
	policy/record/loan.h \
	policy/record/node.c policy/record/node.h \
	policy/record/old-findings.c policy/record/old-findings.h \
	policy/record/profiles.c policy/record/profiles.h \
	policy/record/totals.c policy/record/totals.h \
	policy/store/catalogue.c policy/store/catalogue.h \
	policy/store/folders.c policy/store/folders.h \
	policy/store/layout.c policy/store/layout.h \
	policy/store/live.c policy/store/live.h \
	policy/store/take-backs.c policy/store/take-backs.h \
	policy/store/locks.c policy/store/locks.h \
	policy/store/own-files.c policy/store/own-files.h \
	policy/store/pending.c policy/store/pending.h \
	policy/store/prune.c policy/store/prune.h \
	policy/store/records.c policy/store/records.h \
	policy/slurm/call.c policy/slurm/call.h \
	policy/slurm/columns.h \
	policy/slurm/command.c policy/slurm/command.h \
	policy/slurm/description.c policy/slurm/description.h \
	policy/sizing/advice.c policy/sizing/advice.h \
	policy/sizing/history.c policy/sizing/history.h \
	policy/sizing/lowering.c policy/sizing/lowering.h \
	policy/sizing/past-jobs.c policy/sizing/past-jobs.h \
	policy/sizing/rule.c policy/sizing/rule.h \
	policy/sizing/run.c policy/sizing/run.h \
	policy/sizing/series.c policy/sizing/series.h \
	policy/sizing/setbacks.c policy/sizing/setbacks.h \
	policy/sizing/size.c policy/sizing/size.h \
	policy/publish/collect.c policy/publish/collect.h \
	policy/publish/migration.c policy/publish/migration.h \
	policy/publish/queue.c policy/publish/queue.h \
	policy/publish/slurmdbd.c policy/publish/slurmdbd.h \
	policy/publish/token.c policy/publish/token.h \
	policy/report/advice.c policy/report/advice.h \
	policy/report/array.c policy/report/array.h \
	policy/report/charts.c policy/report/charts.h \
	policy/report/details.c policy/report/details.h \
	policy/report/findings.c policy/report/findings.h \
	policy/report/metrics.c policy/report/metrics.h \
	policy/report/next-time.c policy/report/next-time.h \
	policy/report/notes.c policy/report/notes.h \
	policy/report/phrases.c policy/report/phrases.h \
	policy/report/plot.c policy/report/plot.h \
	policy/report/profiles.c policy/report/profiles.h \
	policy/report/retry.c policy/report/retry.h \
	policy/report/summary.c policy/report/summary.h \
	policy/report/svg.c policy/report/svg.h \
	policy/report/watch.c policy/report/watch.h

noinst_LTLIBRARIES = libplain.la librecord.la
libplain_la_SOURCES = $(plain_sources)
libplain_la_LIBADD = $(INIH_LIBS) -lpthread
librecord_la_SOURCES = $(record_sources)
librecord_la_LIBADD = -lm

plugin_LTLIBRARIES = mem_model.la mem_model_ssh.la
mem_model_la_SOURCES = \
	spank/environment.c spank/environment.h \
	spank/extern.c spank/extern.h \
	spank/hooks.c \
	spank/identity.c spank/identity.h \
	spank/node.c spank/node.h \
	spank/options.c spank/options.h \
	spank/print.c spank/print.h \
	spank/prolog-note.c spank/prolog-note.h \
	spank/rerun.c spank/rerun.h \
	spank/resolve-options.c spank/resolve-options.h \
	spank/step-memory.c spank/step-memory.h \
	spank/submit.c spank/submit.h
mem_model_la_LIBADD = libplain.la
mem_model_la_LDFLAGS = -module -avoid-version -pthread -Wl,-z,relro \
	-Wl,--version-script=$(srcdir)/spank/exports.map
EXTRA_mem_model_la_DEPENDENCIES = spank/exports.map

mem_model_ssh_la_SOURCES = spank/ssh-hooks.c spank/prolog-note.c
mem_model_ssh_la_LIBADD = libplain.la
mem_model_ssh_la_LDFLAGS = $(mem_model_la_LDFLAGS)
EXTRA_mem_model_ssh_la_DEPENDENCIES = spank/exports.map

bin_PROGRAMS = mem-model
mem_model_SOURCES = \
	policy/config/slurm-install.c policy/config/slurm-install.h \
	policy/sizing/submission.c policy/sizing/submission.h \
	policy/doctor/auto.c \
	policy/doctor/checks.c policy/doctor/checks.h \
	policy/doctor/comments.c \
	policy/doctor/install.c \
	policy/doctor/kernel.c \
	policy/doctor/limits.c \
	policy/doctor/settings.c \
	policy/doctor/slurm.c \
	policy/doctor/store.c \
	policy/cli/advise.c \
	policy/cli/clusters.c policy/cli/clusters.h \
	policy/cli/collect.c \
	policy/cli/complain.c policy/cli/complain.h \
	policy/cli/doctor.c \
	policy/cli/filters.c policy/cli/filters.h \
	policy/cli/gather.c policy/cli/gather.h \
	policy/cli/listing.c policy/cli/listing.h \
	policy/cli/main.c \
	policy/cli/metrics.c \
	policy/cli/report.c \
	policy/cli/run.c \
	policy/cli/run-setup.c policy/cli/run-setup.h \
	policy/cli/selection.c policy/cli/selection.h \
	policy/cli/size.c \
	policy/cli/table.c policy/cli/table.h \
	policy/cli/verbs.h \
	policy/cli/waste.c policy/cli/waste.h \
	policy/cli/watch.c \
	policy/cli/watched-jobs.c policy/cli/watched-jobs.h
mem_model_LDADD = librecord.la libplain.la $(JSON_LIBS) $(SMARTCOLS_LIBS)

# Slurm has no use for libtool's description of the plugin.
install-data-hook:
	rm -f '$(DESTDIR)$(plugindir)/mem_model.la' '$(DESTDIR)$(plugindir)/mem_model_ssh.la'

uninstall-hook:
	rm -f '$(DESTDIR)$(plugindir)/mem_model.so' '$(DESTDIR)$(plugindir)/mem_model_ssh.so'

completiondir = $(datadir)/bash-completion/completions
completion_DATA = contrib/completion/mem-model

CLEANFILES =
EXTRA_DIST = .ci .clang-format .clang-tidy .gitignore NEWS.md README README.md autogen.sh contrib \
	docs spank/exports.map

include policy/cgroup/control.am
include policy/monitor/monitor.am
include heap/heap.am
include man/man.am
include t/tests.am
include t/monitor/harness.am
