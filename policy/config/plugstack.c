#include "config/plugstack.h"

#include "base/text.h"
#include "config/settings.h"

#include <errno.h>
#include <fnmatch.h>
#include <glob.h>
#include <string.h>
#include <unistd.h>

/* Unlike in slurm.conf, a carriage return is part of a word, and letter case counts. */
#define SEPARATORS " \t\n"

static bool is_ours(const char *path)
{
	const char *name = path ? basename(path) : "";

	/* Match loosely, so that doctor can report a misspelt file name. */
	return fnmatch("mem[-_]model*", name, 0) == 0 &&
	       fnmatch("mem[-_]model[-_]ssh*", name, 0) != 0;
}

static void parse_plugin_line(struct mm_plugstack *stack,
			      const struct mm_plugstack_location *location, const char *kind,
			      const char *plugin, const char *arguments)
{
	bool is_required = strcmp(kind, "required") == 0;

	if (!is_required && strcmp(kind, "optional") != 0) {
		if (is_ours(plugin) || is_ours(kind))
			stack->ignored = *location;
	} else if (is_ours(plugin) && stack->first.line == 0) {
		stack->first = *location;
		stack->is_required = is_required;
		MM_COPY(stack->plugin, plugin);
		MM_COPY(stack->arguments, arguments ? arguments : "");
	} else if (is_ours(plugin) && stack->second.line == 0) {
		stack->second = *location;
	}
}

static int read_file(struct mm_plugstack *stack, const char *path, int depth,
		     struct mm_error *error);

/* Returns 0 or an errno, as does read_file. NOLINTNEXTLINE(misc-no-recursion): depth is bounded */
static int include(struct mm_plugstack *stack, const char *file, const char *name, int depth,
		   struct mm_error *error)
{
	char pattern[PATH_MAX];
	glob_t matches = { 0 };
	int errnum = 0;

	if (depth == MM_CONF_MAX_DEPTH) {
		mm_fail(error, "%s includes itself", file);
		return ELOOP;
	}
	mm_slurm_conf_beside(file, name, pattern);
	if (glob(pattern, 0, NULL, &matches) == 0)
		for (size_t i = 0; i < matches.gl_pathc && !errnum; i++)
			errnum = read_file(stack, matches.gl_pathv[i], depth + 1, error);
	globfree(&matches);
	return errnum;
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static int read_file(struct mm_plugstack *stack, const char *path, int depth,
		     struct mm_error *error)
{
	struct mm_plugstack_location location = { .line = 0 };
	char line[MM_PLUGSTACK_LINE_SIZE];
	FILE *file = mm_slurm_conf_open(path);
	int errnum = 0;

	if (!file && errno == ENOENT)
		return 0;
	if (!file) {
		mm_fail(error, "cannot read %s: %m", path);
		return errno;
	}
	MM_COPY(location.file, path);
	while (!errnum && fgets(line, sizeof(line), file)) {
		char *rest;
		const char *kind;
		const char *name;

		location.line++;
		line[strcspn(line, "#")] = '\0';
		kind = strtok_r(line, SEPARATORS, &rest);
		if (!kind)
			continue;
		name = strtok_r(NULL, SEPARATORS, &rest);
		if (name && strcmp(kind, "include") == 0)
			errnum = include(stack, path, name, depth, error);
		else
			parse_plugin_line(stack, &location, kind, name, rest);
	}
	fclose(file);
	return errnum;
}

int mm_plugstack_read(const struct mm_slurm_conf *conf, struct mm_plugstack *stack,
		      struct mm_error *error)
{
	const char *given = conf->values[MM_CONF_PLUGSTACK];
	int errnum;

	memset(stack, 0, sizeof(*stack));
	/* Slurm takes a relative PlugStackConfig from the working folder. */
	if (*given)
		MM_COPY(stack->path, given);
	else
		mm_slurm_conf_beside(conf->path, "plugstack.conf", stack->path);
	errnum = read_file(stack, stack->path, 1, error);
	errno = errnum;
	return errnum ? -1 : 0;
}

bool mm_plugstack_folders(const struct mm_slurm_conf *conf, char folders[PATH_MAX])
{
	/* Slurm's default is compiled in. It is the folder that holds libslurmfull.so. */
	static const char usual[] = "/usr/{lib/*/slurm-wlm,lib64/slurm,lib/slurm,local/lib/slurm,"
				    "local/lib64/slurm}/libslurmfull.so";
	glob_t matches = { 0 };

	mm_format(folders, PATH_MAX, "%s", conf->values[MM_CONF_PLUGIN_DIR]);
	if (!*folders && glob(usual, GLOB_BRACE, NULL, &matches) == 0)
		mm_format(folders, PATH_MAX, "%.*s",
			  (int)(strrchr(*matches.gl_pathv, '/') - *matches.gl_pathv),
			  *matches.gl_pathv);
	globfree(&matches);
	return *folders != '\0';
}

bool mm_plugstack_search(const char *folders, const char *plugin, char path[PATH_MAX])
{
	char list[PATH_MAX];
	char *rest = list;

	MM_COPY(list, folders);
	while (rest)
		if (mm_format(path, PATH_MAX, "%s/%s", strsep(&rest, ":"), plugin) &&
		    access(path, F_OK) == 0)
			return true;
	return false;
}

int mm_plugstack_apply(const struct mm_plugstack *stack, struct mm_site *site,
		       struct mm_error *error)
{
	static char text[MM_PLUGSTACK_LINE_SIZE];
	static char *words[MM_PLUGSTACK_LINE_SIZE / 2];
	struct mm_arguments arguments = { .words = words };
	char *rest;

	MM_COPY(text, stack->arguments);
	for (char *word = strtok_r(text, SEPARATORS, &rest); word;
	     word = strtok_r(NULL, SEPARATORS, &rest))
		words[arguments.count++] = word;
	return mm_site_read(MM_SITE_PATH, arguments, site, error);
}

int mm_plugstack_read_site(const char *path, struct mm_slurm_conf *conf, struct mm_site *site,
			   struct mm_error *error)
{
	struct mm_plugstack stack = { .first.line = 0 };
	struct mm_error cause;
	bool failed = false;

	mm_slurm_conf_read(path, conf, &cause);
	if (access(path, F_OK) == 0 || errno != ENOENT)
		failed = mm_plugstack_read(conf, &stack, &cause) < 0 || !conf->is_whole;
	if (mm_plugstack_apply(&stack, site, error) < 0)
		return -1;
	if (!failed || stack.first.line > 0)
		return 0;
	/* The unread line may set a larger store-size, so pruning would be unsafe. */
	site->is_broken = true;
	mm_settings_finish(site);
	return mm_fail(error, "keys in plugstack.conf are unknown: %s", cause.text);
}
