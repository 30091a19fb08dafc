#include "store/take-backs.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

int mm_take_backs_add(const char *path, uint64_t borrowed_bytes)
{
	int fd = open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
	struct mm_take_backs *counts = MAP_FAILED;

	if (fd < 0)
		return -1;
	/* On a full tmpfs, writing to a page that is not yet allocated would raise SIGBUS. */
	errno = posix_fallocate(fd, 0, sizeof(*counts));
	if (errno == 0)
		counts = mmap(NULL, sizeof(*counts), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	close(fd);
	if (counts == MAP_FAILED)
		return -1;
	__atomic_fetch_add(&counts->jobs, 1, __ATOMIC_RELAXED);
	__atomic_fetch_add(&counts->bytes, borrowed_bytes, __ATOMIC_RELAXED);
	return munmap(counts, sizeof(*counts));
}

struct mm_take_backs mm_take_backs_read(const char *path)
{
	int fd = open(path, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
	struct mm_take_backs counts = { 0 };

	if (fd < 0)
		return counts;
	if (read(fd, &counts, sizeof(counts)) != sizeof(counts))
		counts = (struct mm_take_backs){ 0 };
	close(fd);
	return counts;
}
