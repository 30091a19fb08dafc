#include "cli/allocation.h"

#include <dlfcn.h>
#include <stdbool.h>
#include <stdlib.h>
#include <unistd.h>

#define EXPORTED __attribute__((visibility("default")))

static bool exits;

void mm_exit_if_out_of_memory(void)
{
	exits = true;
}

static void *checked(void *block)
{
	static const char message[] =
		"mem-model: out of memory; raise ulimit -v, or ask for fewer jobs\n";

	if (!block && exits) {
		(void)!write(STDERR_FILENO, message, sizeof(message) - 1);
		_exit(EXIT_FAILURE);
	}
	return block;
}

/* libc's function, or that of a preloaded allocator. */
static void find_next(void **function, const char *name)
{
	if (!*function)
		*function = dlsym(RTLD_NEXT, name);
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's names are reserved
EXPORTED void *malloc(size_t size)
{
	static void *(*next)(size_t);

	find_next((void **)&next, "malloc");
	return checked(next(size));
}

EXPORTED void *calloc(size_t count, size_t size)
{
	static void *(*next)(size_t, size_t);

	find_next((void **)&next, "calloc");
	return checked(next(count, size));
}

EXPORTED void *realloc(void *block, size_t size)
{
	static void *(*next)(void *, size_t);

	find_next((void **)&next, "realloc");
	return size == 0 ? next(block, 0) : checked(next(block, size));
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
