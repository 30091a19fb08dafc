/* Whether Slurm will load the plugin, and the plugin will find its programs. */
#include "base/text.h"
#include "doctor/checks.h"
#include "host/subprocess.h"

#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_SYMBOLS 100000

#define HELPER_LIMIT_MS 5000
#define LINE "'required " MM_PLUGIN_PATH "'"
#define SUBMISSION_FAILS "their sbatch and srun fail"

typedef ElfW(Ehdr) elf_header;
typedef ElfW(Shdr) elf_section;
typedef ElfW(Sym) elf_symbol;

static bool read_at(int fd, uint64_t offset, void *into, size_t size)
{
	return pread(fd, into, size, (off_t)offset) == (ssize_t)size;
}

static bool read_section(int fd, const elf_header *header, size_t index, elf_section *section)
{
	return index < header->e_shnum &&
	       read_at(fd, header->e_shoff + index * sizeof(*section), section, sizeof(*section));
}

static bool find_symbol(int fd, const elf_section *table, const elf_section *names,
			const char *name, elf_symbol *symbol)
{
	const size_t size = strlen(name) + 1;
	char text[64];

	for (size_t i = 0; i < table->sh_size / sizeof(*symbol) && i < MAX_SYMBOLS; i++) {
		if (!read_at(fd, table->sh_offset + i * sizeof(*symbol), symbol, sizeof(*symbol)))
			return false;
		if (size <= sizeof(text) &&
		    read_at(fd, names->sh_offset + symbol->st_name, text, size) &&
		    memcmp(text, name, size) == 0)
			return symbol->st_shndx != SHN_UNDEF;
	}
	return false;
}

/* The value of a 32-bit constant that the file exports. */
static bool read_symbol(int fd, const char *name, uint32_t *value)
{
	elf_header header;
	elf_section table;
	elf_section names;
	elf_section home;
	elf_symbol symbol;

	if (!read_at(fd, 0, &header, sizeof(header)) ||
	    memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_shentsize != sizeof(table))
		return false;
	for (size_t i = 0; read_section(fd, &header, i, &table); i++)
		if (table.sh_type == SHT_DYNSYM)
			return read_section(fd, &header, table.sh_link, &names) &&
			       find_symbol(fd, &table, &names, name, &symbol) &&
			       read_section(fd, &header, symbol.st_shndx, &home) &&
			       read_at(fd, home.sh_offset + symbol.st_value - home.sh_addr, value,
				       sizeof(*value));
	return false;
}

void mm_check_plugstack(struct mm_doctor_context *context)
{
	const struct mm_plugstack *stack = &context->stack;

	if (mm_doctor_report_read_error(context, &context->stack_result) ||
	    mm_doctor_report_unreadable(context, MM_BROKEN, stack->path, SUBMISSION_FAILS) ||
	    mm_doctor_report_unreadable(context, MM_BROKEN, stack->first.file, SUBMISSION_FAILS))
		return;
	if (stack->second.line) {
		mm_doctor_report(context, MM_BROKEN,
				 "the plugin is loaded twice: %s, line %d, and %s, line %d",
				 stack->first.file, stack->first.line, stack->second.file,
				 stack->second.line);
		mm_doctor_fix("delete one of them");
	} else if (stack->first.line) {
		mm_doctor_report(context, MM_OK, "%s, line %d", stack->first.file,
				 stack->first.line);
	} else if (stack->ignored.line) {
		mm_doctor_report(
			context, MM_BROKEN,
			"Slurm ignores %s, line %d, which starts with neither 'required' nor "
			"'optional'",
			stack->ignored.file, stack->ignored.line);
		mm_doctor_fix("write " LINE);
	} else {
		mm_doctor_report(context, MM_BROKEN, "no line loads the plugin");
		mm_doctor_fix("add " LINE " to %s", stack->path);
	}
}

static const char *consequence(const struct mm_doctor_context *context)
{
	if (!context->stack.first.line)
		return "";
	return context->stack.is_required ? ", so every job fails" : ", so Slurm skips it";
}

/* Reports the reason if it returns false. */
static bool find_plugin(struct mm_doctor_context *context, char path[PATH_MAX])
{
	const char *written = context->stack.first.line ? context->stack.plugin : MM_PLUGIN_PATH;
	char folders[PATH_MAX];

	if (strchr(written, '\r')) {
		mm_doctor_report(context, MM_BROKEN,
				 "Slurm takes a carriage return for part of its name%s",
				 consequence(context));
		mm_doctor_fix("give %s Unix line endings", context->stack.first.file);
		return false;
	}
	if (*written == '/')
		return mm_format(path, PATH_MAX, "%s", written);
	MM_COPY(folders, context->install.plugin_folder);
	if ((!*folders || *context->slurm.values[MM_CONF_PLUGIN_DIR]) &&
	    !mm_plugstack_folders(&context->slurm, folders))
		mm_doctor_report(context, MM_NOTE,
				 "not checked: Slurm's default PluginDir is unknown");
	else if (mm_plugstack_search(folders, written, path))
		return true;
	else
		mm_doctor_report(context, MM_BROKEN, "%s is not in PluginDir, %s%s", written,
				 folders, consequence(context));
	mm_doctor_fix("write " LINE);
	return false;
}

static void compare_releases(struct mm_doctor_context *context, const char *path,
			     unsigned built_for)
{
	const unsigned installed = context->slurm_release;

	if (!installed) {
		mm_doctor_report(
			context, MM_NOTE, "built for Slurm %u.%02u, which was not checked: %s",
			built_for >> 8, built_for & 0xff, context->release_result.error.text);
		mm_doctor_fix("put a working squeue on the PATH");
	} else if (installed != built_for) {
		mm_doctor_report(context, MM_BROKEN, "%s is built for Slurm %u.%02u, not %u.%02u%s",
				 path, built_for >> 8, built_for & 0xff, installed >> 8,
				 installed & 0xff, consequence(context));
		mm_doctor_fix(
			"rebuild it with the installed Slurm's headers, or install its package");
	} else {
		mm_doctor_report(context, MM_OK, "%s is built for this Slurm, %u.%02u", path,
				 installed >> 8, installed & 0xff);
	}
}

void mm_check_plugin(struct mm_doctor_context *context)
{
	char path[PATH_MAX];
	uint32_t version;
	int fd;

	if (!find_plugin(context, path) ||
	    mm_doctor_report_unreadable(context, MM_BROKEN, path,
					"their sbatch and srun cannot load it"))
		return;
	fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	if (fd < 0) {
		bool is_denied = errno == EACCES;

		/* sbatch and srun load it as the user, so EACCES is an error for non-root too. */
		mm_doctor_report(context, MM_BROKEN, "cannot open %s (%m)%s", path,
				 consequence(context));
		mm_doctor_fix(is_denied ? "let every user read it" :
					  "install it on this host, or correct the path");
		return;
	}
	if (read_symbol(fd, "plugin_version", &version)) {
		compare_releases(context, path, version >> 8);
	} else {
		mm_doctor_report(context, MM_BROKEN, "%s is not a Slurm plugin%s", path,
				 consequence(context));
		mm_doctor_fix("install it again, or correct the path");
	}
	close(fd);
}

/* Check the mode bits rather than our own access, since root runs it. */
static bool check_program(struct mm_doctor_context *context, const char *path, const char *loss)
{
	struct stat status;
	int errnum = stat(path, &status) < 0 ? errno : 0;

	if (!errnum && S_ISREG(status.st_mode) && (status.st_mode & S_IXUSR))
		return true;
	if (errnum == EACCES && !context->is_root) {
		mm_doctor_report(context, MM_NOTE, "not checked: %s is not accessible to you",
				 path);
		mm_doctor_fix("run this as root");
	} else {
		mm_doctor_report(context, mm_doctor_node_verdict(context), "%s is %s, so %s", path,
				 errnum ? "missing" : "not executable", loss);
		mm_doctor_fix("install mem-model again on this host");
	}
	return false;
}

/* With no argument it only prints its usage, unless the loader cannot find its libslurm. */
static bool check_helper_starts(struct mm_doctor_context *context)
{
	const struct mm_call call = { MM_HELPER_PATH, (const char *[]){ MM_HELPER_PATH, NULL },
				      NULL, HELPER_LIMIT_MS };
	struct mm_error error = { "" };
	char output[1024];

	mm_program_run(&call, output, sizeof(output), &error);
	if (!strstr(output, "shared libraries"))
		return true;
	mm_doctor_report(context, mm_doctor_node_verdict(context), "%s", error.text);
	mm_doctor_fix(
		"build mem-model again for this Slurm, with --with-slurm if it is not in /usr");
	return false;
}

void mm_check_monitor(struct mm_doctor_context *context)
{
	if (check_program(context, MM_MONITOR_PATH, "nothing can be measured here") &&
	    check_program(context, MM_HELPER_PATH, "cancelled jobs may pass for completed") &&
	    check_program(context, MM_PROFILER_PATH, "profile=heap does not work") &&
	    check_helper_starts(context))
		mm_doctor_report(context, MM_OK, MM_MONITOR_PATH);
}
