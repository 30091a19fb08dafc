/*
 * The functions that the library replaces. Each calls the next definition, which may be libc's,
 * another allocator's or a sanitizer's, and returns its result untouched. C++'s new and Fortran's
 * allocate call these.
 */
#include "publish.h"
#include "python.h"
#include "sampler.h"
#include "table.h"

#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define EXPORT __attribute__((visibility("default")))
/* The usual path of a hook then needs no frame, and ends in a jump. */
#define RARE static __attribute__((noinline, cold))

static void free_at_first(void *block);

static struct {
	void *(*malloc)(size_t);
	void (*free)(void *);
	void *(*calloc)(size_t, size_t);
	void *(*realloc)(void *, size_t);
	void *(*memalign)(size_t, size_t);
	void *(*aligned_alloc)(size_t, size_t);
	int (*posix_memalign)(void **, size_t, size_t);
	void *(*valloc)(size_t);
	void *(*pvalloc)(size_t);
	void *(*mmap)(void *, size_t, int, int, int, off_t);
	int (*munmap)(void *, size_t);
	void *(*mremap)(void *, size_t, size_t, int, ...);
	int (*dlclose)(void *);
} next = { .free = free_at_first };

#define FIND(name) (next.name = (__typeof__(next.name))dlsym(RTLD_NEXT, #name))

/* A hook may be called before any constructor. False if dlsym itself has called it. */
static bool has_next(void)
{
	static MM_THREAD_LOCAL volatile bool is_finding;
	static bool has_found;
	int saved_errno;

	if (MM_LOAD(has_found) || is_finding)
		return !is_finding;
	saved_errno = errno;
	is_finding = true;
	FIND(free), FIND(malloc), FIND(calloc), FIND(realloc), FIND(memalign), FIND(aligned_alloc);
	FIND(posix_memalign), FIND(valloc), FIND(mmap), FIND(munmap), FIND(mremap), FIND(dlclose);
	is_finding = false;
	MM_STORE(has_found, true);
	/* musl has none, and the program must not see that error. */
	if (!FIND(pvalloc))
		dlerror();
	errno = saved_errno;
	return true;
}

static __attribute__((constructor)) void start(void)
{
	has_next();
	mm_publish_prepare();
	mm_stack_prepare();
	mm_python_prepare();
}

/* For a script that replaces ASAN_OPTIONS. */
EXPORT const char *mm_asan_options(void) __asm__("__asan_default_options");
const char *mm_asan_options(void)
{
	return MM_HEAP_ASAN_OPTION;
}

/* False until the thread has called has_next. */
static inline bool passes(size_t bytes)
{
	if (__builtin_expect(bytes >= mm_bytes_left, false))
		return false;
	mm_bytes_left -= bytes;
	return true;
}

#define ALLOCATOR(name, parameters, arguments, bytes) \
	RARE void *sampled_##name parameters \
	{ \
		void *result = has_next() ? next.name arguments : NULL; \
\
		if (result) \
			mm_sample_block(result, bytes, MM_CALLER); \
		return result; \
	} \
\
	EXPORT void *name parameters \
	{ \
		return passes(bytes) ? next.name arguments : sampled_##name arguments; \
	}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
ALLOCATOR(malloc, (size_t size), (size), size)
/* If the product overflows, the call fails. */
ALLOCATOR(calloc, (size_t count, size_t size), (count, size), (count * size))
ALLOCATOR(memalign, (size_t alignment, size_t size), (alignment, size), size)
ALLOCATOR(aligned_alloc, (size_t alignment, size_t size), (alignment, size), size)
ALLOCATOR(valloc, (size_t size), (size), size)
ALLOCATOR(pvalloc, (size_t size), (size), size)

EXPORT int posix_memalign(void **block, size_t alignment, size_t size)
{
	int code;

	if (passes(size))
		return next.posix_memalign(block, alignment, size);
	code = has_next() ? next.posix_memalign(block, alignment, size) : ENOMEM;
	if (code == 0)
		mm_sample_block(*block, size, MM_CALLER);
	return code;
}

RARE void *sampled_realloc(void *block, size_t size)
{
	void *result;

	if (!has_next())
		return NULL;
	if (mm_table_may_have(block))
		mm_forget_block(block);
	result = next.realloc(block, size);
	if (result)
		mm_sample_block(result, size, MM_CALLER);
	return result;
}

EXPORT void *realloc(void *block, size_t size)
{
	return !mm_table_may_have(block) && passes(size) ? next.realloc(block, size) :
							   sampled_realloc(block, size);
}

static void free_at_first(void *block)
{
	if (has_next())
		next.free(block);
}

RARE void free_sampled(void *block)
{
	mm_forget_block(block);
	next.free(block);
}

EXPORT void free(void *block)
{
	if (__builtin_expect(mm_table_may_have(block), false))
		free_sampled(block);
	else
		next.free(block);
}

/* What the allocator maps is sampled when it hands it out, and must not count twice. */
static bool is_programs(const void *caller)
{
	return mm_stack_is_readable() && !mm_stack_is_same_module(caller, (void *)next.malloc);
}

EXPORT void *mmap(void *start, size_t size, int protection, int flags, int fd, off_t offset)
{
	void *result;

	if (!has_next()) /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
		return (void *)syscall(SYS_mmap, start, size, protection, flags, fd, offset);
	result = next.mmap(start, size, protection, flags, fd, offset);
	if (result != MAP_FAILED && flags & MAP_FIXED)
		mm_forget_mapping(result, size);
	if (result != MAP_FAILED && flags & MAP_ANONYMOUS &&
	    is_programs(__builtin_return_address(0)))
		mm_sample_mapping(result, size, flags & MAP_SHARED, MM_CALLER);
	return result;
}

EXPORT __typeof__(mmap) mmap64 __attribute__((alias("mmap")));

EXPORT int munmap(void *start, size_t size)
{
	if (!has_next())
		return (int)syscall(SYS_munmap, start, size);
	mm_forget_mapping(start, size);
	return next.munmap(start, size);
}

/* It may be a file that is remapped. The profiler does not count a file's pages. */
EXPORT void *mremap(void *start, size_t old_size, size_t size, int flags, ...)
{
	bool is_shared = mm_forget_mapping(start, old_size);
	va_list rest;
	void *result;

	va_start(rest, flags);
	result = va_arg(rest, void *);
	va_end(rest);
	if (!has_next()) /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
		return (void *)syscall(SYS_mremap, start, old_size, size, flags, result);
	result = next.mremap(start, old_size, size, flags, result);
	if (result != MAP_FAILED && flags & MREMAP_FIXED)
		mm_forget_mapping(result, size);
	if (is_programs(__builtin_return_address(0)))
		mm_sample_mapping(result == MAP_FAILED ? start : result,
				  result == MAP_FAILED ? old_size : size, is_shared, MM_CALLER);
	return result;
}

EXPORT int dlclose(void *handle)
{
	int result = has_next() ? next.dlclose(handle) : -1;

	mm_stack_forget_modules();
	return result;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
