/* hazards CASE: allocates where a profiler could deadlock or crash. Prints what it computed. */
#include <dlfcn.h>
#include <errno.h>
#include <fenv.h>
#include <link.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#define MIB ((size_t)1 << 20)
#define THREADS 4

static void *volatile kept;
static atomic_bool is_done;
static atomic_long count;

/* Large enough to be sampled nearly every time. */
void allocate(void);
void allocate(void)
{
	void *block = malloc(2 * MIB);

	kept = block;
	free(block);
}

static void map_and_unmap(void)
{
	munmap(mmap(NULL, 2 * MIB, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 2 * MIB);
}

static __attribute__((constructor)) void before_main(void)
{
	kept = malloc(32 * MIB);
}

static int allocate_under_lock(struct dl_phdr_info *info, size_t size, void *data)
{
	(void)info, (void)size, (void)data;
	allocate();
	return 0;
}

static void *keep_busy(void *argument)
{
	while (!is_done) {
		allocate(), map_and_unmap();
		dl_iterate_phdr(allocate_under_lock, NULL);
	}
	return argument;
}

static void beside_threads(void (*work)(void), int rounds)
{
	pthread_t ids[THREADS];

	for (int i = 0; i < THREADS; i++)
		pthread_create(&ids[i], NULL, keep_busy, NULL);
	for (int i = 0; i < rounds; i++)
		work();
	is_done = true;
	for (int i = 0; i < THREADS; i++)
		pthread_join(ids[i], NULL);
}

static void wait_for_child(pid_t pid)
{
	int status = 1;

	if (pid == 0) {
		map_and_unmap(), map_and_unmap();
		_exit(0);
	}
	while (waitpid(pid, &status, 0) < 0 && errno == EINTR)
		continue;
	count += status == 0;
}

static void fork_once(void)
{
	pid_t pid = fork();

	if (pid == 0)
		allocate();
	wait_for_child(pid);
	wait_for_child((pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0));
}

static void forks(void)
{
	beside_threads(fork_once, 40);
}

static void load_once(void)
{
	void *library = dlopen("./plugin.so", RTLD_NOW);

	count += library && dlclose(library) == 0;
}

static void loads(void)
{
	beside_threads(load_once, 40);
}

static volatile sig_atomic_t is_child, signals_left = 2000;

/* Its child returns into whatever the signal interrupted. */
static void on_signal(int number)
{
	int saved_errno = errno;
	pid_t pid;

	(void)number;
	if (signals_left == 0)
		return;
	map_and_unmap();
	if (--signals_left % 10 == 0) {
		pid = fork();
		is_child = pid == 0;
		if (pid != 0)
			wait_for_child(pid);
	}
	errno = saved_errno;
}

static void signals(void)
{
	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = on_signal }, NULL);
	setitimer(ITIMER_REAL, &(struct itimerval){ { 0, 100 }, { 0, 100 } }, NULL);
	while (signals_left > 0 && !is_child)
		allocate();
	allocate(), allocate();
	if (is_child)
		_exit(0);
}

/* It claims a frame pointer that it does not have, and a frame that is far too large. */
void lie(uintptr_t frame_pointer);
void lie_more(void);
__asm__(".text\n"
	"lie: .cfi_startproc; push %rbp; mov %rdi, %rbp; .cfi_def_cfa %rbp, 16\n"
	"call allocate; pop %rbp; ret; .cfi_endproc\n"
	"lie_more: .cfi_startproc; push %rbp; .cfi_def_cfa_offset 1000000000\n"
	"call allocate; pop %rbp; ret; .cfi_endproc");

static uintptr_t gone;

static void lie_about_gone(void)
{
	lie(gone), lie(gone);
}

static void stacks(void)
{
	char *stack = mmap(NULL, 3 * 65536, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	ucontext_t here;
	ucontext_t there;

	/* The top of it is above the stack, and is readable only at first. */
	mprotect(stack + 65536, 16384 + 4096, PROT_READ | PROT_WRITE);
	gone = (uintptr_t)stack + 65536 + 16384;
	for (uintptr_t shift = 0; shift < 64; shift++, count++) {
		lie((uintptr_t)1 << shift), lie((uintptr_t)&here + (shift << 20)), lie_more();
		getcontext(&there);
		there.uc_stack = (stack_t){ .ss_sp = stack + 65536, .ss_size = 16384 };
		there.uc_link = &here;
		makecontext(&there, lie_about_gone, 0);
		swapcontext(&here, &there);
		mprotect(stack + 65536 + 16384, 4096, PROT_NONE);
	}
}

static void state(void)
{
	volatile size_t too_much = SIZE_MAX;
	void *block = NULL;

	feclearexcept(FE_ALL_EXCEPT);
	for (int i = 0; i < 100; i++) {
		errno = EDOM;
		allocate(), map_and_unmap();
		count += *(volatile int *)&errno == EDOM;
	}
	printf("%d %d %d", fetestexcept(FE_ALL_EXCEPT), dup(0), dlerror() == NULL);
	printf(" %p", kept = malloc(too_much));
	printf(" %p", kept = calloc(too_much, 2));
	printf(" %d %d ", errno, posix_memalign(&block, 3, MIB));
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} cases[] = { { "forks", forks },
		      { "loads", loads },
		      { "signals", signals },
		      { "stacks", stacks },
		      { "state", state } };

	for (size_t i = 0; argc == 2 && i < sizeof(cases) / sizeof(*cases); i++) {
		if (strcmp(argv[1], cases[i].name) == 0) {
			cases[i].run();
			return printf("%ld\n", (long)count) < 0;
		}
	}
	return 2;
}
