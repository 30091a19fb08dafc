ACLOCAL_AMFLAGS = -I build-aux/m4

plugindir = $(libdir)/slurm
storedir = $(localstatedir)/lib/mem-model

AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/policy $(JSON_CFLAGS) $(CGROUP_CFLAGS) \
	$(INIH_CFLAGS) $(SMARTCOLS_CFLAGS) $(SLURM_PREFIX_FLAG) \
	-DMM_SITE_PATH='"$(sysconfdir)/slurm/mem-model.conf"' \
	-DMM_STORE_DIR='"$(storedir)"' -DMM_MONITOR_PATH='"$(libexecdir)/mem-model-monitor"' \
	-DMM_HELPER_PATH='"$(libexecdir)/mem-model-slurmctld"' \
	-DMM_PLUGIN_PATH='"$(plugindir)/mem_model.so"'
AM_CFLAGS = -std=gnu11 -Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes $(WERROR) \
	-fstack-protector-strong
ARFLAGS = cr
AM_LDFLAGS = -Wl,-z,relro,-z,now

core_sources = \
	policy/core/advice.c policy/core/advice.h \
	policy/core/auto-note.c policy/core/auto-note.h \
	policy/core/units.c policy/core/units.h \
	policy/core/log.c policy/core/log.h \
	policy/core/page-cache.c policy/core/page-cache.h \
	policy/core/path.c policy/core/path.h \
	policy/core/growth.c policy/core/growth.h \
	policy/core/text.c policy/core/text.h \
	policy/core/peak.c policy/core/peak.h \
	policy/core/notation.c policy/core/notation.h \
	policy/core/kmsg.c policy/core/kmsg.h \
	policy/core/limits.c policy/core/limits.h \
	policy/core/list.h \
	policy/core/mappings.c policy/core/mappings.h \
	policy/core/spec.c policy/core/spec.h \
	policy/core/size-clues.c policy/core/size-clues.h \
	policy/core/vocabulary.c policy/core/vocabulary.h

# All that the plugin may use. It runs inside slurmstepd, and links to libc and inih alone.
plain_sources = $(core_sources) \
	policy/config/settings.c policy/config/settings.h \
	policy/config/site.c policy/config/site.h \
	policy/cgroup/file.c policy/cgroup/file.h \
	policy/cgroup/tree.c policy/cgroup/tree.h \
	policy/host/children.c policy/host/children.h \
	policy/host/script-text.c policy/host/script-text.h \
	policy/clock.h \
	policy/ipc/address.c policy/ipc/address.h \
	policy/ipc/connect.c policy/ipc/connect.h \
	policy/ipc/connection.c policy/ipc/connection.h \
	policy/ipc/protocol.c policy/ipc/protocol.h \
	policy/ipc/spawn.c policy/ipc/spawn.h

# What the monitor and the command share.
record_sources = \
	policy/core/attribution.c policy/core/attribution.h \
	policy/core/command-name.c policy/core/command-name.h \
	policy/core/commands.c policy/core/commands.h \
	policy/record/auto-size.c policy/record/auto-size.h \
	policy/accounting/token.c policy/accounting/token.h \
	policy/core/shares.c policy/core/shares.h \
	policy/core/retry.c policy/core/retry.h \
	policy/record/history-entry.c policy/record/history-entry.h \
	policy/core/series.c policy/core/series.h \
	policy/core/setbacks.c policy/core/setbacks.h \
	policy/core/sizing.c policy/core/sizing.h \
	policy/config/plugstack.c policy/config/plugstack.h \
	policy/config/slurm-conf.c policy/config/slurm-conf.h \
	policy/cgroup/subtree.c policy/cgroup/subtree.h \
	policy/cgroup/members.c policy/cgroup/members.h \
	policy/host/processes.c policy/host/processes.h \
	policy/host/subprocess.c policy/host/subprocess.h \
	policy/host/scope.c policy/host/scope.h \
	policy/host/shm.c policy/host/shm.h \
	policy/host/sizers.c policy/host/sizers.h \
	policy/record/attempts.c policy/record/attempts.h \
	policy/record/commands.c policy/record/commands.h \
	policy/record/fields.c policy/record/fields.h \
	policy/record/finding.c policy/record/finding.h \
	policy/record/format.c policy/record/format.h \
	policy/store/history.c policy/store/history.h \
	policy/record/imbalance.c policy/record/imbalance.h \
	policy/record/job-advice.c policy/record/job-advice.h \
	policy/record/job.c policy/record/job.h \
	policy/record/totals.c policy/record/totals.h \
	policy/record/node.c policy/record/node.h \
	policy/record/old-findings.c policy/record/old-findings.h \
	policy/record/outlook.c policy/record/outlook.h \
	policy/slurm/lowering.c policy/slurm/lowering.h \
	policy/record/runs.c policy/record/runs.h \
	policy/store/locks.c policy/store/locks.h \
	policy/store/catalogue.c policy/store/catalogue.h \
	policy/store/folders.c policy/store/folders.h \
	policy/store/pending.c policy/store/pending.h \
	policy/store/layout.c policy/store/layout.h \
	policy/store/live.c policy/store/live.h \
	policy/store/records.c policy/store/records.h \
	policy/store/own-files.c policy/store/own-files.h \
	policy/store/prune.c policy/store/prune.h \
	policy/accounting/collect.c policy/accounting/collect.h \
	policy/slurm/answer.c policy/slurm/answer.h policy/slurm/columns.h \
	policy/slurm/call.c policy/slurm/call.h \
	policy/slurm/command.c policy/slurm/command.h \
	policy/accounting/publish.c policy/accounting/publish.h \
	policy/accounting/migration.c policy/accounting/migration.h \
	policy/accounting/queue.c policy/accounting/queue.h \
	policy/report/array.c policy/report/array.h \
	policy/report/findings.c policy/report/findings.h \
	policy/report/notes.c policy/report/notes.h \
	policy/report/charts.c policy/report/charts.h \
	policy/report/details.c policy/report/details.h \
	policy/report/forecast.c policy/report/forecast.h \
	policy/report/metrics.c policy/report/metrics.h \
	policy/report/next-time.c policy/report/next-time.h \
	policy/report/phrases.c policy/report/phrases.h \
	policy/report/plot.c policy/report/plot.h \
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
	spank/extern.c spank/extern.h \
	spank/environment.c spank/environment.h \
	spank/submit.c spank/submit.h \
	spank/hooks.c \
	spank/identity.c spank/identity.h \
	spank/node.c spank/node.h \
	spank/options.c spank/options.h \
	spank/resolve-options.c spank/resolve-options.h \
	spank/print.c spank/print.h \
	spank/prolog-note.c spank/prolog-note.h \
	spank/rerun.c spank/rerun.h \
	spank/step-memory.c spank/step-memory.h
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
	policy/cgroup/node.c policy/cgroup/node.h \
	policy/config/slurm-install.c policy/config/slurm-install.h \
	policy/doctor/auto.c \
	policy/doctor/checks.c policy/doctor/checks.h \
	policy/doctor/comments.c \
	policy/doctor/install.c policy/doctor/install.h \
	policy/doctor/kernel.c \
	policy/doctor/limits.c \
	policy/doctor/store.c \
	policy/doctor/settings.c \
	policy/doctor/slurm.c \
	policy/cli/advise.c \
	policy/cli/complain.c policy/cli/complain.h \
	policy/cli/run-setup.c policy/cli/run-setup.h \
	policy/cli/clusters.c policy/cli/clusters.h \
	policy/cli/collect.c \
	policy/cli/doctor.c \
	policy/cli/gather.c policy/cli/gather.h \
	policy/cli/listing.c policy/cli/listing.h \
	policy/cli/main.c \
	policy/cli/metrics.c \
	policy/cli/filters.c policy/cli/filters.h \
	policy/cli/proposal.c policy/cli/proposal.h \
	policy/cli/report.c \
	policy/cli/run.c \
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
include man/man.am
include t/tests.am
include t/monitor/harness.am
