#include "config/slurm-daemon.h"

#include "core/text.h"

#include <dirent.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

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

/* Use the real uid: the folder in /proc is root's for any process that is not dumpable. */
static bool is_daemon(const char *pid, const char *name)
{
	char *command = read_item(pid, "comm", '\n', "");
	char *uids = command && strcmp(mm_trim(command), name) == 0 ?
			     read_item(pid, "status", '\n', UID_KEY) :
			     NULL;
	bool result = uids && mm_slurm_is_admin((uid_t)strtoul(uids, NULL, 10));

	free(command);
	free(uids);
	return result;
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

bool mm_slurm_daemon_find(const char *name, struct mm_slurm_daemon *daemon)
{
	DIR *processes = opendir("/proc");
	const struct dirent *entry;
	bool found = false;
	uint64_t pid;

	memset(daemon, 0, sizeof(*daemon));
	if (!processes)
		return false;
	while (!found && (entry = readdir(processes))) {
		found = mm_parse_number(entry->d_name, &pid) && is_daemon(entry->d_name, name);
		if (found)
			describe(entry->d_name, daemon);
	}
	closedir(processes);
	return found;
}
