#include "ipc/profiler.h"

#include "base/text.h"
#include "measure/heap-table.h"

#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#define PRELOAD_VARIABLE "LD_PRELOAD"
#define ASAN_VARIABLE "ASAN_OPTIONS"
#define SEPARATORS ": "

struct socket_name {
	char text[100];
};

static struct socket_name name_socket(const char *folder)
{
	struct socket_name name;

	MM_FORMAT(name.text, "mem-model-heap/%s", basename(folder));
	return name;
}

int mm_profiler_listen(const char *folder)
{
	const struct socket_name name = name_socket(folder);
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

static const char *get_own(void *context, const char *name)
{
	const char *value = getenv(name);

	(void)context;
	return value ? value : "";
}

static void set_own(void *context, const char *name, const char *value)
{
	(void)context;
	if (*value)
		setenv(name, value, 1);
	else
		unsetenv(name);
}

const struct mm_environment mm_own_environment = { get_own, set_own, NULL };

/* NULL if the list lacks it. */
static const char *find_item(const char *list, const char *item)
{
	const char *found = list;

	while ((found = strstr(found, item)) && ((found > list && !strchr(SEPARATORS, found[-1])) ||
						 !strchr(SEPARATORS, found[strlen(item)])))
		found++;
	return found;
}

/* Take one copy of the item out of the list, or put one first, or both. False if it is too long. */
static bool edit_list(const struct mm_environment *environment, const char *name, const char *item,
		      bool takes_out, bool puts_first)
{
	static char value[MM_VARIABLE_SIZE];
	const char *old = environment->get(environment->context, name);
	size_t length = strlen(item);
	const char *found;
	const char *after;
	int before;

	if (!old || strlen(old) + length + 2 > sizeof(value))
		return false;
	found = takes_out ? find_item(old, item) : NULL;
	after = found ? found + length + (found[length] != '\0') : "";
	before = (int)(found ? found - old - (found > old && !*after) : (ptrdiff_t)strlen(old));
	MM_FORMAT(value, "%s%s%.*s%s", puts_first ? item : "",
		  puts_first && (before > 0 || *after) ? ":" : "", before, old, after);
	environment->set(environment->context, name, value);
	return true;
}

void mm_preload(const struct mm_environment *environment, const char *library, const char *folder)
{
	const char *preloads = environment->get(environment->context, PRELOAD_VARIABLE);
	bool was_added = preloads && find_item(preloads, library);
	bool is_wanted = folder != NULL;

	if ((!was_added && !is_wanted) ||
	    !edit_list(environment, PRELOAD_VARIABLE, library, was_added, is_wanted))
		return;
	/* A copy of the option that came without the library is the user's own. */
	edit_list(environment, ASAN_VARIABLE, MM_HEAP_ASAN_OPTION, was_added, is_wanted);
	environment->set(environment->context, MM_HEAP_SOCKET_VARIABLE,
			 folder ? name_socket(folder).text : "");
}
