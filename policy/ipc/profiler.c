#include "ipc/profiler.h"

#include "base/text.h"

#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#define SEPARATORS ": "

struct mm_socket_name mm_profiler_socket_name(const char *folder)
{
	struct mm_socket_name name;

	MM_FORMAT(name.text, "mem-model-heap/%s", basename(folder));
	return name;
}

int mm_profiler_listen(const char *folder)
{
	const struct mm_socket_name name = mm_profiler_socket_name(folder);
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

	memcpy(address.sun_path + 1, name.text, strlen(name.text));
	if (fd < 0 || (bind(fd, (const struct sockaddr *)&address,
			    offsetof(struct sockaddr_un, sun_path) + 1 + strlen(name.text)) == 0 &&
		       listen(fd, MM_PROFILER_BACKLOG) == 0))
		return fd;
	close(fd);
	return -1;
}

bool mm_preload_edit(const char *old, bool with_library, char value[MM_PRELOAD_SIZE])
{
	bool had_library = false;

	if (strlen(old) + sizeof(MM_HEAP_LIBRARY_PATH) >= MM_PRELOAD_SIZE)
		return false;
	mm_format(value, MM_PRELOAD_SIZE, "%s", with_library ? MM_HEAP_LIBRARY_PATH : "");
	for (size_t length; (length = strcspn(old += strspn(old, SEPARATORS), SEPARATORS)) > 0;
	     old += length) {
		if (mm_skip_prefix(old, MM_HEAP_LIBRARY_PATH) == old + length)
			had_library = true;
		else
			mm_append(value, MM_PRELOAD_SIZE, "%s%.*s", *value ? ":" : "", (int)length,
				  old);
	}
	return with_library || had_library;
}
