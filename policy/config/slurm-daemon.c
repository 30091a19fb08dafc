#include "config/slurm-daemon.h"

#include "core/text.h"

#include <dirent.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PID_SIZE 16
#define UID_KEY "Uid:"
#define CONF_KEY "SLURM_CONF="

bool mm_slurm_is_admin(uid_t uid)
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
		if (strncmp(item, key, strlen(key)) != 0)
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
	if (!uids || !mm_slurm_is_admin((uid_t)strtoul(uids, NULL, 10)))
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
