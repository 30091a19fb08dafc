#include "ipc/rundir.h"

#include "core/text.h"
#include "store/live.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

void mm_rundir_remove(const char *folder)
{
	char path[PATH_MAX];

	MM_FORMAT(path, MM_LIVE_DIR "/%s", basename(folder));
	unlink(path);
	/* The state first: once the socket is gone, a step may start a new monitor here. */
	MM_FORMAT(path, "%s/" MM_STATE_NAME, folder);
	unlink(path);
	MM_FORMAT(path, "%s/" MM_PROCESS_NAME, folder);
	unlink(path);
	MM_FORMAT(path, "%s/" MM_SOCKET_NAME, folder);
	unlink(path);
	rmdir(folder);
}
