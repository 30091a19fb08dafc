#include "config/slurm-install.h"

#include "base/text.h"
#include "base/units.h"
#include "config/slurm-conf.h"

#include <dirent.h>
#include <libgen.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define PID_SIZE 16
#define UID_KEY "Uid:"
#define CONF_KEY "SLURM_CONF="
#define CONF_NAME "/slurm.conf"

static const char *const usual_prefixes[] = {
#ifdef MM_SLURM_PREFIX
	MM_SLURM_PREFIX,
#endif
	"/opt/slurm",
};

/* Whether this is root, or the account "slurm". */
static bool is_admin(uid_t uid)
{
	const struct passwd *account = uid == 0 ? NULL : getpwnam("slurm");

	return uid == 0 || (account && account->pw_uid == uid);
}

/* The first item of /proc/PID/FILE that starts with `key`, less the key. Free it. */
static char *read_item(const char *pid, const char *file, int separator, const char *key)
{
	char path[PATH_MAX];
	char *item = NULL;
	char *value = NULL;
	size_t size = 0;
	FILE *in;

	MM_FORMAT(path, "/proc/%s/%s", pid, file);
	in = fopen(path, "re");
	if (!in)
		return NULL;
	while (!value && getdelim(&item, &size, separator, in) > 0) {
		if (!mm_skip_prefix(item, key))
			continue;
		/* An option's value may be the next item. */
		if (item[strlen(key)])
			value = strdup(item + strlen(key));
		else if (*key == '-' && getdelim(&item, &size, separator, in) > 0)
			value = strdup(item);
	}
	free(item);
	fclose(in);
	return value;
}

/* MM_DAEMON_KINDS for any other process. */
static enum mm_daemon_kind kind_of(const char *pid)
{
	static const char *const names[MM_DAEMON_KINDS] = { [MM_SLURMD] = "slurmd",
							    [MM_SLURMCTLD] = "slurmctld",
							    [MM_SACKD] = "sackd",
							    [MM_SLURMDBD] = "slurmdbd" };
	char *command = read_item(pid, "comm", '\n', "");
	enum mm_daemon_kind kind = command ? MM_SLURMD : MM_DAEMON_KINDS;
	char *uids;

	while (kind < MM_DAEMON_KINDS && strcmp(mm_trim(command), names[kind]) != 0)
		kind++;
	/* Use the real uid: the folder in /proc is root's for any process that is not dumpable. */
	uids = kind < MM_DAEMON_KINDS ? read_item(pid, "status", '\n', UID_KEY) : NULL;
	if (!uids || !is_admin((uid_t)strtoul(uids, NULL, 10)))
		kind = MM_DAEMON_KINDS;
	free(command);
	free(uids);
	return kind;
}

/* A relative path would be taken from our working folder, not the daemon's. */
static void take_path(char *text, char path[PATH_MAX])
{
	if (!*path && text && *text == '/')
		mm_format(path, PATH_MAX, "%s", text);
	free(text);
}

static void describe(const char *pid, struct mm_slurm_daemon *daemon)
{
	char link[PATH_MAX];

	MM_FORMAT(link, "/proc/%s/exe", pid);
	if (readlink(link, daemon->program, sizeof(daemon->program) - 1) < 0)
		take_path(read_item(pid, "cmdline", '\0', ""), daemon->program);
	take_path(read_item(pid, "cmdline", '\0', "-f"), daemon->conf);
	take_path(read_item(pid, "environ", '\0', CONF_KEY), daemon->conf);
}

static void scan(char pids[MM_DAEMON_KINDS][PID_SIZE])
{
	DIR *processes = opendir("/proc");
	const struct dirent *entry;
	uint64_t pid;

	if (!processes)
		return;
	while ((entry = readdir(processes))) {
		enum mm_daemon_kind kind = mm_parse_number(entry->d_name, &pid) ?
						   kind_of(entry->d_name) :
						   MM_DAEMON_KINDS;

		if (kind < MM_DAEMON_KINDS && !*pids[kind])
			MM_COPY(pids[kind], entry->d_name);
	}
	closedir(processes);
}

bool mm_slurm_daemon_find(enum mm_daemon_kind kind, struct mm_slurm_daemon *daemon)
{
	static char pids[MM_DAEMON_KINDS][PID_SIZE];
	static bool has_scanned;

	if (!has_scanned)
		scan(pids);
	has_scanned = true;
	memset(daemon, 0, sizeof(*daemon));
	if (*pids[kind])
		describe(pids[kind], daemon);
	return *pids[kind];
}

/* Resolve the path, if no other user can replace the file or a folder above it. */
static bool resolve_trusted(const char *path, char resolved[PATH_MAX])
{
	char real[PATH_MAX];
	char part[PATH_MAX];
	struct stat status;

	if (!realpath(path, real))
		return false;
	MM_COPY(part, real);
	for (char *slash; (slash = strrchr(part, '/')); *slash = '\0') {
		if (lstat(part, &status) < 0 ||
		    (status.st_uid != geteuid() && !is_admin(status.st_uid)))
			return false;
		/* In a sticky folder, others can add a file but not replace ours. */
		if ((status.st_mode & S_ISVTX) && strcmp(part, real) != 0)
			continue;
		if (status.st_mode & (S_IWGRP | S_IWOTH))
			return false;
	}
	return mm_format(resolved, PATH_MAX, "%s", real);
}

/* Each command counts, since a link in a trusted folder may lead out of it. */
static bool try_commands(const char *folder, char squeue[PATH_MAX])
{
	static const char *const others[] = { "sacct", "sacctmgr", "scontrol" };
	char real[PATH_MAX];
	char path[PATH_MAX];

	if (!resolve_trusted(folder, real))
		return false;
	for (size_t i = 0; i < MM_COUNT(others); i++)
		if (MM_FORMAT(path, "%s/%s", real, others[i]) && access(path, F_OK) == 0 &&
		    !resolve_trusted(path, path))
			return false;
	return MM_FORMAT(path, "%s/squeue", real) && resolve_trusted(path, path) &&
	       mm_format(squeue, PATH_MAX, "%s/squeue", real);
}

static bool search_path(char squeue[PATH_MAX])
{
	const char *given = getenv("PATH");

	for (const char *rest = given ? given : "/bin:/usr/bin"; *rest; rest += *rest == ':') {
		int length = (int)strcspn(rest, ":");

		if (length > 0 && mm_format(squeue, PATH_MAX, "%.*s/squeue", length, rest) &&
		    access(squeue, X_OK) == 0)
			return true;
		rest += length;
	}
	return false;
}

static bool search_prefixes(char squeue[PATH_MAX])
{
	struct mm_slurm_daemon daemon;
	char folder[PATH_MAX];

	for (enum mm_daemon_kind kind = 0; kind < MM_DAEMON_KINDS; kind++)
		if (mm_slurm_daemon_find(kind, &daemon) && *daemon.program &&
		    MM_FORMAT(folder, "%s/../bin", dirname(daemon.program)) &&
		    try_commands(folder, squeue))
			return true;
	for (size_t i = 0; i < MM_COUNT(usual_prefixes); i++)
		if (MM_FORMAT(folder, "%s/bin", usual_prefixes[i]) && try_commands(folder, squeue))
			return true;
	return false;
}

/* Slurm's default slurm.conf is a string in its library, which no call or command prints. */
static bool read_default_conf(const char *library, char conf[PATH_MAX])
{
	FILE *file = mm_slurm_conf_open(library);
	char *text = NULL;
	size_t size = 0;
	bool found = false;

	if (!file)
		return false;
	while (!found && getdelim(&text, &size, '\0', file) > 0) {
		const char *name = *text == '/' ? strrchr(text, '/') : text;

		/* The library also names a configless node's cache. */
		found = name != text && strcmp(name, CONF_NAME) == 0 &&
			strcmp(text, "/run/slurm/conf" CONF_NAME) != 0 && access(text, F_OK) == 0 &&
			mm_format(conf, PATH_MAX, "%s", text);
	}
	free(text);
	fclose(file);
	return found;
}

static void read_library(const char *prefix, struct mm_slurm_install *slurm)
{
	static const char *const folders[] = { "lib64/slurm", "lib/slurm" };
	char library[PATH_MAX];

	for (size_t i = 0; i < MM_COUNT(folders); i++) {
		MM_FORMAT(library, "%s/%s/libslurmfull.so", prefix, folders[i]);
		if (access(library, F_OK) < 0)
			continue;
		if (!*slurm->conf)
			read_default_conf(library, slurm->conf);
		MM_COPY(slurm->plugin_folder, dirname(library));
		return;
	}
}

static bool find_unusual_conf(const char *prefix, char conf[PATH_MAX])
{
	static const char *const folders[] = { "etc", "etc/slurm" };
	struct mm_slurm_daemon daemon;
	char path[PATH_MAX];

	/* Not resolved: cgroup.conf and plugstack.conf lie beside the name that Slurm was given. */
	for (enum mm_daemon_kind kind = 0; kind < MM_DAEMON_KINDS; kind++)
		if (mm_slurm_daemon_find(kind, &daemon) && access(daemon.conf, F_OK) == 0)
			return mm_format(conf, PATH_MAX, "%s", daemon.conf);
	for (size_t i = 0; *prefix && i < MM_COUNT(folders); i++)
		if (MM_FORMAT(path, "%s/%s" CONF_NAME, prefix, folders[i]) &&
		    resolve_trusted(path, conf))
			return true;
	return false;
}

void mm_slurm_install_find(struct mm_slurm_install *slurm)
{
	const char *given = getenv("SLURM_CONF");
	char path[PATH_MAX];
	char real[PATH_MAX];
	const char *prefix = "";
	bool is_on_path = search_path(path);
	bool has_commands = is_on_path || search_prefixes(path);

	memset(slurm, 0, sizeof(*slurm));
	MM_COPY(slurm->squeue, has_commands && !is_on_path ? path : "squeue");
	MM_COPY(slurm->conf, given ? given : "");
	if (has_commands && realpath(path, real)) {
		prefix = dirname(dirname(real));
		read_library(prefix, slurm);
	}
	if (!*slurm->conf && mm_slurm_conf_find(path))
		MM_COPY(slurm->conf, path);
	if (!*slurm->conf)
		slurm->conf_is_unusual = find_unusual_conf(prefix, slurm->conf);
}

void mm_slurm_install_export(const struct mm_slurm_install *slurm)
{
	if (slurm->conf_is_unusual)
		setenv("SLURM_CONF", slurm->conf, 1);
}
