/* Reading memory that may not be there. A program's unwind tables or stack can be wrong. */
#ifndef MM_HEAP_PEEK_H
#define MM_HEAP_PEEK_H

#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MM_PEEK_PAGE_BYTES UINT64_C(4096)

/* The kernel reads the mask before it rejects the operation, and changes nothing. */
static inline bool mm_is_readable(uint64_t address)
{
	return address >= MM_PEEK_PAGE_BYTES &&
	       syscall(SYS_rt_sigprocmask, -1L, address & ~UINT64_C(7), NULL, sizeof(uint64_t)) <
		       0 &&
	       errno == EINVAL;
}

/* The word at that address if it is aligned and passes the check; else 0. */
static inline uint64_t mm_peek(uint64_t address, bool (*is_readable)(uint64_t))
{
	if (address % sizeof(uint64_t) != 0 || !is_readable(address))
		return 0;
	return *(const volatile uint64_t *)address; /* NOLINT(performance-no-int-to-ptr) */
}

#endif
