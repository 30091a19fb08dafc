/*
 * workload ACTION [ARGUMENT...] ...: uses memory in ways of known size, one action after another.
 * Sizes are MiB. Run it with no argument for the list.
 */
#include <err.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define MIB ((size_t)1 << 20)
#define PAGE 4096

static char *held;
static size_t held_bytes;
static size_t start_ms;

static size_t now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (size_t)now.tv_sec * 1000 + (size_t)now.tv_nsec / 1000000;
}

static size_t number(const char *text)
{
	return strtoull(text, NULL, 10);
}

static void check(bool ok, const char *what)
{
	if (!ok)
		err(EXIT_FAILURE, "%s", what);
}

static char *map(size_t bytes, int protection, int flags, int fd)
{
	char *block = mmap(NULL, bytes ? bytes : PAGE, protection, flags, fd, 0);

	check(block != MAP_FAILED, "mmap");
	return block;
}

static char *write_pages(char *block, size_t bytes)
{
	for (size_t at = 0; at < bytes; at += PAGE)
		((volatile char *)block)[at]++;
	return block;
}

static char *allocate(size_t bytes)
{
	return write_pages(map(bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1),
			   bytes);
}

static int open_file(const char *path, int flags)
{
	int fd = open(path, flags, 0644);

	check(fd >= 0, path);
	return fd;
}

static void pause_ms(size_t ms)
{
	nanosleep(&(struct timespec){ (time_t)(ms / 1000), (long)(ms % 1000) * 1000000 }, NULL);
}

static void hold(char **arguments)
{
	held_bytes = number(arguments[0]) * MIB;
	held = allocate(held_bytes);
}

static void release(char **arguments)
{
	(void)arguments;
	munmap(held, held_bytes);
}

static void free_lazily(char **arguments)
{
	(void)arguments;
	check(madvise(held, held_bytes, MADV_FREE) == 0, "madvise");
}

static void rewrite(char **arguments)
{
	(void)arguments;
	write_pages(held, held_bytes);
}

static void churn(char **arguments)
{
	size_t count = number(arguments[0]);
	char **blocks = calloc(count, sizeof(*blocks));

	check(blocks != NULL, "calloc");
	for (int round = 0; round < 2; round++) {
		for (size_t i = 0; i < count; i++) {
			blocks[i] = malloc(MIB);
			check(blocks[i] != NULL, "malloc");
			write_pages(blocks[i], MIB);
		}
		for (size_t i = 0; round == 0 && i < count; i++)
			free(blocks[i]);
		/* Allocators give memory back once it has lain unused. */
		pause_ms(round == 0 ? 1000 : 0);
	}
	held = (char *)blocks;
}

static void spike(char **arguments)
{
	size_t bytes = number(arguments[0]) * MIB;

	munmap(allocate(bytes), bytes);
}

/* By the clock, so that the rate holds however slow the machine is. */
static void pace(size_t mebibytes, size_t per_second, void (*add_one)(void))
{
	struct timespec due;

	clock_gettime(CLOCK_MONOTONIC, &due);
	for (size_t done = 0; done < mebibytes; done++) {
		add_one();
		due.tv_nsec += 1000000000L / (long)per_second;
		due.tv_sec += due.tv_nsec / 1000000000L;
		due.tv_nsec %= 1000000000L;
		clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &due, NULL);
	}
}

static void add_private(void)
{
	allocate(MIB);
}

static void add_shared(void)
{
	write_pages(map(MIB, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1), MIB);
}

static void leak(char **arguments)
{
	pace(number(arguments[0]), number(arguments[1]), add_private);
}

static void leak_shared(char **arguments)
{
	pace(number(arguments[0]), number(arguments[1]), add_shared);
}

static void add_lines(void)
{
	static unsigned short seed[3];

	for (size_t i = 0; i < MIB / PAGE; i++)
		printf("%-*ld\n", PAGE - 1, nrand48(seed));
	check(fflush(stdout) == 0, "write");
}

static void print_lines(char **arguments)
{
	pace(number(arguments[0]), number(arguments[1]), add_lines);
}

static void hold_huge(char **arguments)
{
	size_t bytes = number(arguments[0]) * MIB;

	write_pages(
		map(bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_HUGETLB, -1),
		bytes);
}

static void reserve(char **arguments)
{
	map(number(arguments[0]) * MIB, PROT_READ | PROT_WRITE,
	    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1);
}

/* No child exits before all have their memory, so the peak is their sum. */
static void fork_children(size_t count, size_t own_bytes, bool writing)
{
	int ready[2];
	int go[2];
	char byte = 0;
	int status;

	check(pipe(ready) == 0 && pipe(go) == 0, "pipe");
	for (size_t i = 0; i < count; i++) {
		pid_t pid = fork();

		check(pid >= 0, "fork");
		if (pid > 0)
			continue;
		close(go[1]);
		for (size_t at = 0; at < held_bytes; at += PAGE)
			byte = ((volatile char *)held)[at];
		write_pages(held, writing ? held_bytes : 0);
		allocate(own_bytes);
		close(ready[1]);
		_exit(read(go[0], &byte, 1) != 0);
	}
	close(ready[1]);
	check(read(ready[0], &byte, 1) == 0, "read");
	/* The monitor counts processes each time the job's age doubles. */
	pause_ms(writing ? 1500 : now_ms() - start_ms + 2500);
	close(go[1]);
	while (wait(&status) > 0)
		if (status != 0)
			errx(EXIT_FAILURE, "a child died");
}

static void readers(char **arguments)
{
	fork_children(number(arguments[0]), number(arguments[1]) * MIB, false);
}

static void writers(char **arguments)
{
	fork_children(number(arguments[0]), 0, true);
}

/* They stay until their parent ends. */
static void sharers(char **arguments)
{
	int ready[2];
	char byte = 0;

	check(pipe(ready) == 0, "pipe");
	for (size_t i = 0; i < number(arguments[0]); i++) {
		pid_t pid = fork();

		check(pid >= 0, "fork");
		if (pid > 0)
			continue;
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		close(ready[1]);
		pause();
	}
	close(ready[1]);
	check(read(ready[0], &byte, 1) == 0, "read");
}

static void map_shared(char **arguments)
{
	int fd = open_file(arguments[0], O_RDWR | O_CREAT);

	held_bytes = number(arguments[1]) * MIB;
	check(ftruncate(fd, (off_t)held_bytes) == 0, "ftruncate");
	held = write_pages(map(held_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd), held_bytes);
	close(fd);
}

static void attach_sysv(char **arguments)
{
	size_t bytes = number(arguments[1]) * MIB;
	int id = shmget((key_t)number(arguments[0]), bytes + PAGE, IPC_CREAT | 0600);
	char *block = shmat(id, NULL, 0);

	check(block != MAP_FAILED, "shmat");
	write_pages(block, bytes);
}

static char buffer[256 * 1024];

static void write_file(char **arguments)
{
	int fd = open_file(arguments[0], O_WRONLY | O_CREAT | O_TRUNC);

	for (size_t done = 0; done < number(arguments[1]) * MIB; done += sizeof(buffer))
		check(write(fd, buffer, sizeof(buffer)) == sizeof(buffer), "write");
	close(fd);
}

static void read_file(char **arguments)
{
	int fd = open_file(arguments[0], O_RDONLY);

	while (read(fd, buffer, sizeof(buffer)) > 0)
		continue;
	close(fd);
}

static void scan_file(char **arguments)
{
	int fd = open_file(arguments[0], O_RDONLY);
	size_t bytes = (size_t)lseek(fd, 0, SEEK_END);
	const volatile char *block = map(bytes, PROT_READ, MAP_SHARED, fd);

	for (size_t pass = 0; pass < number(arguments[1]); pass++)
		for (size_t at = 0; at < bytes; at += PAGE)
			(void)block[at];
	close(fd);
}

static void look_up(char **arguments)
{
	int fd = open_file(arguments[0], O_RDONLY);
	size_t bytes = (size_t)lseek(fd, 0, SEEK_END);
	const volatile char *block = map(bytes, PROT_READ, MAP_SHARED, fd);
	unsigned short seed[3] = { 1, 2, 3 };

	for (size_t i = number(arguments[1]); i > 0; i--)
		(void)block[(size_t)nrand48(seed) % bytes];
	close(fd);
}

static void evict(char **arguments)
{
	int fd = open_file(arguments[0], O_RDONLY);

	check(fsync(fd) == 0 && posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED) == 0, "evict");
	close(fd);
}

static void delete_file(char **arguments)
{
	check(unlink(arguments[0]) == 0, arguments[0]);
}

/* MAP_POPULATE: on Linux 7.2, mlock of an uncached file may leave a few MiB unlocked. */
static void lock_file(char **arguments)
{
	int fd = open_file(arguments[0], O_RDONLY);
	size_t bytes = (size_t)lseek(fd, 0, SEEK_END);

	check(mlock(map(bytes, PROT_READ, MAP_SHARED | MAP_POPULATE, fd), bytes) == 0, "mlock");
	close(fd);
}

static void small_files(char **arguments)
{
	char name[PATH_MAX];

	check(mkdir(arguments[0], 0755) == 0, arguments[0]);
	for (size_t i = 0; i < number(arguments[1]); i++) {
		snprintf(name, sizeof(name), "%s/%zu", arguments[0], i);
		check(mknod(name, S_IFREG | 0644, 0) == 0, name);
	}
}

static void sleep_ms(char **arguments)
{
	pause_ms(number(arguments[0]));
}

static void stay(char **arguments)
{
	(void)arguments;
	for (;;)
		pause();
}

/* The monitor reads the job's memory.stat once for each sample, and inotify reports each read. */
static void await_samples(char **arguments)
{
	char own[PATH_MAX] = "";
	char path[2 * PATH_MAX];
	struct inotify_event event;
	int cgroups = open_file("/proc/self/cgroup", O_RDONLY);
	int watch = inotify_init();
	char *step;

	check(read(cgroups, own, sizeof(own) - 1) > 0, "/proc/self/cgroup");
	step = strstr(own, "/step_");
	if (!step)
		errx(EXIT_FAILURE, "not in a job's cgroup");
	*step = '\0';
	snprintf(path, sizeof(path), "/sys/fs/cgroup%s/memory.stat", own + strlen("0::"));
	check(inotify_add_watch(watch, path, IN_ACCESS) >= 0, path);
	for (size_t left = number(arguments[0]); left > 0; left--)
		check(read(watch, &event, sizeof(event)) == sizeof(event), "inotify");
	close(watch);
	close(cgroups);
}

/* Each arrival adds a byte to the file. */
static void meet(char **arguments)
{
	int fd = open_file(arguments[0], O_WRONLY | O_CREAT | O_APPEND);

	check(write(fd, "", 1) == 1, "write");
	while ((size_t)lseek(fd, 0, SEEK_END) < number(arguments[1]))
		pause_ms(50);
	close(fd);
}

static const struct action {
	const char *name;
	int argument_count;
	void (*run)(char **arguments);
	const char *help;
} actions[] = {
	{ "hold", 1, hold, "SIZE: allocate, touch and keep" },
	{ "release", 0, release, ": unmap what the last hold or shm mapped" },
	{ "lazyfree", 0, free_lazily, ": give what is held back with MADV_FREE" },
	{ "rewrite", 0, rewrite, ": write all that is held again" },
	{ "churn", 1, churn, "SIZE: malloc and touch it, free it, then do so again and keep it" },
	{ "spike", 1, spike, "SIZE: allocate, touch and free" },
	{ "leak", 2, leak, "SIZE RATE: allocate and keep, at RATE MiB a second" },
	{ "leak-shm", 2, leak_shared, "SIZE RATE: the same in shared memory" },
	{ "lines", 2, print_lines, "SIZE RATE: print random lines, at RATE MiB a second" },
	{ "huge", 1, hold_huge, "SIZE: allocate, touch and keep hugetlbfs pages" },
	{ "reserve", 1, reserve, "SIZE: take address space only" },
	{ "readers", 2, readers,
	  "N SIZE: fork N children that read what is held and add SIZE each" },
	{ "writers", 1, writers, "N: fork N children that write all that is held" },
	{ "sharers", 1, sharers, "N: fork N children that keep what is held, and go on" },
	{ "shm", 2, map_shared, "FILE SIZE: map the file shared, and touch it" },
	{ "sysv", 2, attach_sysv, "KEY SIZE: attach a SysV segment, and touch it" },
	{ "write", 2, write_file, "FILE SIZE" },
	{ "read", 1, read_file, "FILE" },
	{ "scan", 2, scan_file, "FILE N: map it, and read it N times" },
	{ "lookups", 2, look_up, "FILE N: map it, and read N bytes at random" },
	{ "evict", 1, evict, "FILE: drop it from the page cache" },
	{ "delete", 1, delete_file, "FILE" },
	{ "lock", 1, lock_file, "FILE: map and mlock it" },
	{ "files", 2, small_files, "FOLDER N: create N empty files" },
	{ "sleep", 1, sleep_ms, "MS" },
	{ "stay", 0, stay, ": wait until a signal ends the process" },
	{ "samples", 1, await_samples, "N: wait until the monitor has sampled the job N times" },
	{ "meet", 2, meet, "FILE N: wait until N processes have come here" },
	{ 0 },
};

static int usage(void)
{
	fputs("usage: workload ACTION [ARGUMENT...] ...   (sizes are MiB)\n", stderr);
	for (const struct action *action = actions; action->name; action++)
		fprintf(stderr, "  %-10s%s\n", action->name, action->help);
	return 2;
}

int main(int argc, char **argv)
{
	start_ms = now_ms();
	if (argc < 2)
		return usage();
	for (int at = 1; at < argc;) {
		const struct action *action = actions;

		while (action->name && strcmp(action->name, argv[at]) != 0)
			action++;
		if (!action->name || at + action->argument_count >= argc)
			return usage();
		action->run(argv + at + 1);
		at += action->argument_count + 1;
	}
	return 0;
}
