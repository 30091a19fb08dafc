#include "cli/complain.h"

#include "base/text.h"
#include "config/plugstack.h"

#include <dlfcn.h>
#include <getopt.h>
#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

#define EXPORTED __attribute__((visibility("default")))

static bool reading_has_failed;

int mm_complain(int status, const char *format, ...)
{
	char text[900];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	mm_line(stderr, "mem-model: %s", text);
	return status;
}

int mm_complain_of_reading(const struct mm_error *error)
{
	reading_has_failed = true;
	return mm_complain(EXIT_FAILURE, "%s", error->text);
}

bool mm_reading_has_failed(void)
{
	return reading_has_failed;
}

int mm_complain_of_option(int option, char **argv)
{
	const char *next = argv[optind];
	/* getopt stays on a word such as -json while it has letters left. */
	bool is_in_next = option == '?' && optopt && next && next[0] == '-' && next[1] == optopt;

	return mm_complain(MM_EXIT_USAGE, "%s '%.64s'; see mem-model %s --help",
			   option == ':' ? "no value for" : "unknown option",
			   is_in_next ? next : argv[optind - 1], argv[0]);
}

static bool exits;

void mm_exit_if_out_of_memory(void)
{
	exits = true;
}

static void *checked(void *block)
{
	static const char message[] =
		"mem-model: out of memory; raise ulimit -v, or ask for fewer jobs\n";

	if (!block && exits) {
		(void)!write(STDERR_FILENO, message, sizeof(message) - 1);
		_exit(EXIT_FAILURE);
	}
	return block;
}

/* libc's function, or that of a preloaded allocator. */
static void find_next(void **function, const char *name)
{
	if (!*function)
		*function = dlsym(RTLD_NEXT, name);
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's names are reserved
EXPORTED void *malloc(size_t size)
{
	static void *(*next)(size_t);

	find_next((void **)&next, "malloc");
	return checked(next(size));
}

EXPORTED void *calloc(size_t count, size_t size)
{
	static void *(*next)(size_t, size_t);

	find_next((void **)&next, "calloc");
	return checked(next(count, size));
}

EXPORTED void *realloc(void *block, size_t size)
{
	static void *(*next)(void *, size_t);

	find_next((void **)&next, "realloc");
	return size == 0 ? next(block, 0) : checked(next(block, size));
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

static void print_error(const char *text, void *data)
{
	(void)data;
	mm_complain(0, "%s", text);
}

int mm_read_settings(struct mm_slurm_install *slurm, struct mm_slurm_conf *conf,
		     struct mm_site *site)
{
	struct mm_error error;

	mm_slurm_install_find(slurm);
	if (mm_plugstack_read_site(slurm->conf, conf, site, &error) == 0)
		return EXIT_SUCCESS;
	if (mm_site_each_error(MM_SITE_PATH, site->arguments, print_error, NULL) == 0)
		mm_complain(0, "%s", error.text);
	return EXIT_FAILURE;
}
