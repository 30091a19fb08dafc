#include "ipc/rundir.h"

#include "core/log.h"
#include "core/text.h"
#include "store/live.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

/* Its owner is not known here. A user's folder goes with their last job. */
static void remove_live_file(const char *name)
{
	DIR *users = opendir(MM_LIVE_DIR);
	const struct dirent *entry;
	char path[PATH_MAX];

	if (!users)
		return;
	while ((entry = readdir(users))) {
		MM_FORMAT(path, "%s/%s", entry->d_name, name);
		if (*entry->d_name != '.' && unlinkat(dirfd(users), path, 0) == 0)
			unlinkat(dirfd(users), entry->d_name, AT_REMOVEDIR);
	}
	closedir(users);
}

void mm_rundir_remove(const char *folder)
{
	char path[PATH_MAX];

	remove_live_file(basename(folder));
	/* The state first: once the socket is gone, a step may start a new monitor here. */
	MM_FORMAT(path, "%s/" MM_STATE_NAME, folder);
	unlink(path);
	MM_FORMAT(path, "%s/" MM_PROCESS_NAME, folder);
	unlink(path);
	MM_FORMAT(path, "%s/" MM_SOCKET_NAME, folder);
	unlink(path);
	if (rmdir(folder) < 0)
		mm_log(MM_LOG_DEBUG, "cannot remove %s: %m", folder);
}
