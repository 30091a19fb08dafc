/* Replacing libc's functions in the monitor. harness.am lists the names for the linker. */
#ifndef MM_TEST_WRAP_H
#define MM_TEST_WRAP_H

#include <features.h>

#if __USE_FORTIFY_LEVEL > 0
#error "_FORTIFY_SOURCE renames libc's functions, so the monitor would reach the real host"
#endif

/* Declare fake_NAME, which the monitor calls in place of NAME, and real_NAME, which is libc's. */
#define WRAP(name) \
	__typeof__(name) fake_##name __asm__("__wrap_" #name); \
	__typeof__(name) real_##name __asm__("__real_" #name)

#endif
