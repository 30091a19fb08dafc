#include "preload.h"

#include "ipc/profiler.h"
#include "measure/heap-table.h"

void mm_preload_set(spank_t spank, const char *folder)
{
	static char old[MM_PRELOAD_SIZE];
	static char value[MM_PRELOAD_SIZE];

	if (spank_getenv(spank, MM_PRELOAD_VARIABLE, old, sizeof(old)) == ESPANK_NOSPACE ||
	    !mm_preload_edit(old, folder != NULL, value))
		return;
	if (*value)
		spank_setenv(spank, MM_PRELOAD_VARIABLE, value, 1);
	else
		spank_unsetenv(spank, MM_PRELOAD_VARIABLE);
	if (folder)
		spank_setenv(spank, MM_HEAP_SOCKET_VARIABLE, mm_profiler_socket_name(folder).text,
			     1);
	else
		spank_unsetenv(spank, MM_HEAP_SOCKET_VARIABLE);
}
