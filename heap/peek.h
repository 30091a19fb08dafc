/* Reading memory that may not be there. A program's unwind tables or stack can be wrong. */
#ifndef MM_HEAP_PEEK_H
#define MM_HEAP_PEEK_H

#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MM_PEEK_SLOTS 512
#define MM_PEEK_PAGE_BYTES 4096

/* Pages that were readable. Defined in stack.c. */
extern uint64_t mm_peeked_pages[MM_PEEK_SLOTS] __attribute__((visibility("hidden")));

static inline bool mm_is_readable(uint64_t address)
{
	uint64_t page = address / MM_PEEK_PAGE_BYTES;
	uint64_t *slot = &mm_peeked_pages[(page ^ page >> 11) % MM_PEEK_SLOTS];

	if (page == 0)
		return false;
	if (__atomic_load_n(slot, __ATOMIC_RELAXED) == page)
		return true;
	/* The kernel reads the mask before it rejects the operation, and changes nothing. */
	if (syscall(SYS_rt_sigprocmask, -1L, address & ~UINT64_C(7), NULL, sizeof(uint64_t)) == 0 ||
	    errno != EINVAL)
		return false;
	__atomic_store_n(slot, page, __ATOMIC_RELAXED);
	return true;
}

static inline void mm_peek_forget(uint64_t start, uint64_t bytes)
{
	for (uint64_t *slot = mm_peeked_pages; slot < mm_peeked_pages + MM_PEEK_SLOTS; slot++)
		if (__atomic_load_n(slot, __ATOMIC_RELAXED) * MM_PEEK_PAGE_BYTES - start < bytes)
			__atomic_store_n(slot, 0, __ATOMIC_RELAXED);
}

/* The aligned word at that address, or 0. */
static inline uint64_t mm_peek(uint64_t address)
{
	if (address % sizeof(uint64_t) != 0 || !mm_is_readable(address))
		return 0;
	return *(const volatile uint64_t *)address; /* NOLINT(performance-no-int-to-ptr) */
}

#endif
