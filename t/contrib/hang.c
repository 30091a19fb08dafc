/*
 * For LD_PRELOAD: a store that hangs. A process in an uninterruptible read keeps its descriptors
 * after SIGKILL, and here a child does so for it, until the FIFO that HANG_GATE names is opened.
 */
#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's are reserved
int scandir(const char *path __attribute__((unused)), struct dirent ***list __attribute__((unused)),
	    int (*keep)(const struct dirent *) __attribute__((unused)),
	    int (*order)(const struct dirent **, const struct dirent **) __attribute__((unused)))
{
	const char *gate = getenv("HANG_GATE");

	if (gate && fork() == 0)
		_exit(open(gate, O_RDONLY) < 0);
	return pause();
}
