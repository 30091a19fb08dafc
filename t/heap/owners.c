/*
 * owners CASE: functions that hold known amounts of memory. It stops itself when they do, so that
 * t/heap/profile looks at it then. Each function's comment has its MiB.
 */
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define MIB ((size_t)1 << 20)
#define OWNER __attribute__((noinline)) void

static void *volatile kept;
static const char *program;

static void *touch(void *block, size_t bytes)
{
	if (!block || block == MAP_FAILED)
		abort();
	for (size_t at = 0; at < bytes; at += 1024)
		((volatile char *)block)[at] = 1;
	return kept = block;
}

#define ANONYMOUS(bytes, flags) \
	mmap(NULL, bytes, PROT_READ | PROT_WRITE, (flags) | MAP_ANONYMOUS, -1, 0)

/* 0: temporaries of all sizes. */
OWNER churn(void)
{
	for (size_t bytes = 16; bytes <= 4 * MIB; bytes *= 4)
		free(touch(malloc(bytes), bytes));
}

/* 1 each: these are called in turn. */
OWNER small_blocks(void)
{
	for (size_t bytes = 0; bytes < MIB; bytes += 512)
		touch(malloc(512), 512);
}

OWNER zeroed_blocks(void)
{
	for (size_t bytes = 0; bytes < MIB; bytes += MIB / 16)
		touch(calloc(16, MIB / 256), MIB / 16);
}

OWNER aligned_blocks(void)
{
	void *block = NULL;

	touch(posix_memalign(&block, 64, MIB / 4) == 0 ? block : NULL, MIB / 4);
	touch(aligned_alloc(64, MIB / 4), MIB / 4);
	touch(memalign(64, MIB / 4), MIB / 4);
	touch(valloc(MIB / 4), MIB / 4);
}

OWNER growing_buffer(void)
{
	static char *buffer;
	static size_t bytes;

	buffer = realloc(buffer, bytes + MIB); /* NOLINT(bugprone-suspicious-realloc-usage) */
	touch(buffer + bytes, MIB);
	bytes += MIB;
}

/* 300, in a mapping that is trimmed, split and moved. */
OWNER own_mapping(void)
{
	char *start = touch(ANONYMOUS(260 * MIB, MAP_PRIVATE), 260 * MIB);

	munmap(start, 20 * MIB);
	munmap(start + 120 * MIB, 40 * MIB);
	touch(mremap(start + 160 * MIB, 100 * MIB, 200 * MIB, MREMAP_MAYMOVE), 200 * MIB);
}

/* 300. */
OWNER trimmed_mappings(void)
{
	for (int i = 0; i < 300 * 16; i++) {
		char *start = ANONYMOUS(MIB, MAP_PRIVATE);

		munmap(start + MIB / 16, MIB - MIB / 16);
		touch(start, MIB / 16);
	}
}

static void family(void)
{
	for (int i = 0; i < 300; i++) {
		churn(), small_blocks();
		churn(), zeroed_blocks();
		churn(), aligned_blocks();
		churn(), growing_buffer();
	}
	own_mapping();
}

/* 0 of 8192. */
OWNER untouched(void)
{
	kept = ANONYMOUS(7168 * MIB, MAP_PRIVATE | MAP_NORESERVE);
	kept = malloc(1024 * MIB);
}

/* 0 of 1024. */
OWNER only_read(void)
{
	const volatile char *zeros = kept = calloc(1024, MIB);

	for (size_t at = 0; zeros && at < 1024 * MIB; at += 4096)
		(void)zeros[at];
}

/* 100 of 1000. */
OWNER partly_touched(void)
{
	touch(malloc(1000 * MIB), 100 * MIB);
}

/* 100. */
OWNER shared_mapping(void)
{
	touch(ANONYMOUS(100 * MIB, MAP_SHARED), 100 * MIB);
}

static void residency(void)
{
	static char from_no_call[100 * MIB];

	untouched(), only_read(), partly_touched(), shared_mapping();
	touch(from_no_call, sizeof(from_no_call));
}

/* 100. */
OWNER one_block(void)
{
	touch(malloc(100 * MIB), 100 * MIB);
}

static void trimmed(void)
{
	trimmed_mappings(), one_block();
}

static pthread_barrier_t barrier;

static void *run_thread(void *argument)
{
	pthread_barrier_wait(&barrier);
	one_block();
	for (int i = 0; i < 75; i++)
		churn(), small_blocks();
	return argument;
}

static void threads(void)
{
	pthread_t ids[4];

	pthread_barrier_init(&barrier, NULL, 4);
	for (int i = 0; i < 4; i++)
		pthread_create(&ids[i], NULL, run_thread, NULL);
	for (int i = 0; i < 4; i++)
		pthread_join(ids[i], NULL);
}

/* The child keeps the block that its parent frees. */
static void forks(void)
{
	int ready[2];
	void *block;

	one_block();
	block = kept;
	if (pipe(ready) < 0)
		abort();
	if (fork() == 0) {
		for (int i = 0; i < 300; i++)
			zeroed_blocks();
		close(ready[1]);
		for (pid_t parent = getppid(); getppid() == parent && parent != 1;)
			usleep(10000);
		_exit(0);
	}
	free(block);
	own_mapping();
	close(ready[1]);
	(void)!read(ready[0], ready, 1);
}

static void execs(void)
{
	one_block();
	execl(program, program, "mapping", NULL);
}

/* NOLINTNEXTLINE(misc-no-recursion) */
OWNER branch(unsigned path, int depth)
{
	if (depth == 0)
		touch(malloc(MIB / 4), 16 * 1024);
	else if (path & 1)
		branch(path >> 1, depth - 1), kept = NULL;
	else
		branch(path >> 1, depth - 1), kept = &barrier;
}

/* More samples and stacks than the table has room for, most of them untouched. */
static void crowd(void)
{
	for (unsigned i = 0; i < 100000; i++)
		branch(i, 17);
	for (int i = 0; i < 2000; i++)
		growing_buffer();
}

/* Until it is killed. */
static void leak(void)
{
	untouched(), one_block();
	raise(SIGSTOP);
	raise(SIGSTOP);
	for (;;)
		churn(), zeroed_blocks(), usleep(10000);
}

static void fill(void)
{
	touch(malloc(2000 * MIB), 2000 * MIB);
}

/* Its input is a file of 200 MiB. */
static void evicted(void)
{
	const volatile char *file = mmap(NULL, 200 * MIB, PROT_READ, MAP_SHARED, STDIN_FILENO, 0);

	for (size_t at = 0; at < 200 * MIB; at += 4096)
		(void)file[at];
	one_block();
	raise(SIGSTOP);
	munmap((void *)file, 200 * MIB);
	for (int i = 0; i < 20; i++)
		one_block();
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} cases[] = { { "family", family },   { "residency", residency },
		      { "threads", threads }, { "fork", forks },
		      { "exec", execs },      { "mapping", own_mapping },
		      { "crowd", crowd },     { "leak", leak },
		      { "fill", fill },	      { "trimmed", trimmed },
		      { "evicted", evicted } };

	program = argv[0];
	for (size_t i = 0; argc == 2 && i < sizeof(cases) / sizeof(*cases); i++) {
		if (strcmp(argv[1], cases[i].name) == 0) {
			cases[i].run();
			return raise(SIGSTOP);
		}
	}
	return 2;
}
