/* LeakSanitizer does not look for pointers in mapped files, and the monitor's state is one. */
#include "wrap.h"

#include <stddef.h>
#include <sys/mman.h>

WRAP(mmap);

/* <sanitizer/lsan_interface.h> does not come with every clang-tidy. */
void register_root_region(const void *start, size_t size) __asm__("__lsan_register_root_region");

void *fake_mmap(void *address, size_t size, int protection, int flags, int fd, off_t offset)
{
	void *mapping = real_mmap(address, size, protection, flags, fd, offset);

	if (mapping != MAP_FAILED && flags & MAP_SHARED && protection & PROT_WRITE)
		register_root_region(mapping, size);
	return mapping;
}
