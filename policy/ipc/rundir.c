#include "ipc/rundir.h"

#include "core/text.h"

#include <limits.h>
#include <unistd.h>

void mm_rundir_remove(const char *folder)
{
	char path[PATH_MAX];

	/* The state first: once the socket is gone, a step may start a new monitor here. */
	MM_FORMAT(path, "%s/" MM_STATE_NAME, folder);
	unlink(path);
	MM_FORMAT(path, "%s/" MM_PROCESS_NAME, folder);
	unlink(path);
	MM_FORMAT(path, "%s/" MM_SOCKET_NAME, folder);
	unlink(path);
	rmdir(folder);
}
