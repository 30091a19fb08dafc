#include "config/slurm-conf.h"

#include "base/text.h"
#include "base/units.h"

#include <ctype.h>
#include <errno.h>
#include <libgen.h>
#include <slurm/slurm.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define SPACES " \t\n\v\f\r"
/* A requeued job must wait long enough to be resized. */
#define LEAST_DELAY_SECONDS 10
/* Slurm ignores a lower cred_expire. */
#define LEAST_EXPIRY_SECONDS 5

static const char *const key_words[MM_CONF_KEY_COUNT] = {
	[MM_CONF_AUTH_INFO] = "AuthInfo",
	[MM_CONF_CLUSTER_NAME] = "ClusterName",
	[MM_CONF_FILTER_PLUGINS] = "CliFilterPlugins",
	[MM_CONF_GATHER_PARAMS] = "JobAcctGatherParams",
	[MM_CONF_GATHER_TYPE] = "JobAcctGatherType",
	[MM_CONF_MAIL_PROG] = "MailProg",
	[MM_CONF_PLUGIN_DIR] = "PluginDir",
	[MM_CONF_PLUGSTACK] = "PlugStackConfig",
	[MM_CONF_PROCTRACK_TYPE] = "ProctrackType",
	[MM_CONF_PROLOG_FLAGS] = "PrologFlags",
	[MM_CONF_REQUEUE] = "JobRequeue",
	[MM_CONF_SCHEDULER_PARAMS] = "SchedulerParameters",
	[MM_CONF_SELECT_PARAMS] = "SelectTypeParameters",
	[MM_CONF_SLURM_USER] = "SlurmUser",
	[MM_CONF_STORAGE_TYPE] = "AccountingStorageType",
	[MM_CONF_SUBMIT_PLUGINS] = "JobSubmitPlugins",
	[MM_CONF_TASK_PLUGIN] = "TaskPlugin",
	[MM_CONF_VSIZE_FACTOR] = "VSizeFactor",
	[MM_CONF_ALLOWED_RAM] = "AllowedRAMSpace",
	[MM_CONF_CGROUP_PLUGIN] = "CgroupPlugin",
	[MM_CONF_CONSTRAIN_CORES] = "ConstrainCores",
	[MM_CONF_CONSTRAIN_DEVICES] = "ConstrainDevices",
	[MM_CONF_CONSTRAIN_RAM] = "ConstrainRAMSpace",
	[MM_CONF_CONSTRAIN_SWAP] = "ConstrainSwapSpace",
};

struct parser {
	struct mm_slurm_conf *conf;
	FILE *files[MM_CONF_MAX_DEPTH]; /* each includes the next */
	int depth;
	char first_host[MM_CONF_VALUE_SIZE];
	char controller[MM_CONF_VALUE_SIZE]; /* the first; others are backups */
	int errnum; /* of the first error */
	struct mm_error *error;
};

void mm_slurm_conf_beside(const char *file, const char *name, char path[PATH_MAX])
{
	const char *slash = *name == '/' ? NULL : strrchr(file, '/');

	mm_format(path, PATH_MAX, "%.*s%s", slash ? (int)(slash + 1 - file) : 0, file, name);
}

static bool is_in(const char *folder, char path[PATH_MAX])
{
	return mm_format(path, PATH_MAX, "%s/slurm.conf", folder) && access(path, F_OK) == 0;
}

bool mm_slurm_conf_find(char path[PATH_MAX])
{
	char site[] = MM_SITE_PATH;
	char *site_folder = dirname(site);

	/* The last is a configless node's cache. */
	return is_in("/etc/slurm", path) || is_in("/etc/slurm-llnl", path) ||
	       is_in(site_folder, path) || is_in(dirname(site_folder), path) ||
	       is_in("/run/slurm/conf", path);
}

FILE *mm_slurm_conf_open(const char *path)
{
	struct stat status;

	if (stat(path, &status) < 0)
		return NULL;
	return fopen(S_ISREG(status.st_mode) ? path : "/dev/null", "re");
}

/* Copy a line without its comment and escapes, and say whether the next one continues it. */
static bool copy_line(const char *line, FILE *out)
{
	for (; *line && *line != '#'; line++) {
		if (*line == '\\') {
			char next = line[1 + strspn(line + 1, SPACES)];

			if (!next || (next == '#' && line[1] != '#'))
				return true;
			line++;
		}
		fputc(*line, out);
	}
	return false;
}

/* NULL at the file's end. Free it. */
static char *next_line(FILE *file)
{
	char *part = NULL;
	char *line = NULL;
	size_t part_size = 0;
	size_t length = 0;
	FILE *out = getline(&part, &part_size, file) < 0 ? NULL : open_memstream(&line, &length);

	if (out) {
		while (copy_line(part, out) && getline(&part, &part_size, file) >= 0)
			continue;
		fclose(out);
	}
	free(part);
	return line;
}

/* Cut KEY=VALUE or KEY="VALUE" from the front of the text. */
static bool next_pair(char **text, char **key, char **value)
{
	char *rest = *text;

	*key = strsep(&rest, "=");
	if (!rest)
		return false;
	*key = mm_trim(*key);
	rest += strspn(rest, SPACES);
	if (*rest == '"' && strchr(rest + 1, '"')) {
		rest++;
		*value = strsep(&rest, "\"");
	} else {
		*value = strsep(&rest, SPACES);
	}
	*text = rest;
	return true;
}

static void record_host(struct parser *parser, const char *host)
{
	if (!*parser->first_host)
		MM_COPY(parser->first_host, host);
	if (strpbrk(host, "[,") || strcmp(host, parser->first_host) != 0)
		parser->conf->has_several_hosts = true;
}

static bool is_yes(const char *value)
{
	static const char *const words[] = { "yes", "up", "true", "1" };

	for (size_t i = 0; i < MM_COUNT(words); i++)
		if (strcasecmp(value, words[i]) == 0)
			return true;
	return false;
}

/* A partition's keys may have the names of the cluster's, so they are read apart. */
static void parse_partition(struct mm_slurm_conf *conf, const char *name, char *line)
{
	char *key;
	char *value;

	while (next_pair(&line, &key, &value))
		if (strcasecmp(key, "Default") == 0 && is_yes(value))
			MM_COPY(conf->default_partition, name);
}

static void parse_pairs(struct parser *parser, char *line)
{
	const char *host = NULL;
	char *key;
	char *value;

	while (next_pair(&line, &key, &value)) {
		if (strcasecmp(key, "PartitionName") == 0) {
			parse_partition(parser->conf, value, line);
			break;
		}
		if ((strcasecmp(key, "NodeName") == 0 && strcasecmp(value, "DEFAULT") != 0) ||
		    (strcasecmp(key, "NodeHostname") == 0 && host))
			host = value;
		if (!*parser->controller && (strcasecmp(key, "SlurmctldHost") == 0 ||
					     strcasecmp(key, "ControlMachine") == 0))
			MM_COPY(parser->controller, value);
		for (size_t i = 0; i < MM_CONF_KEY_COUNT; i++)
			if (strcasecmp(key, key_words[i]) == 0)
				MM_COPY(parser->conf->values[i], value);
	}
	if (host)
		record_host(parser, host);
}

static void record_error(struct parser *parser, const char *path)
{
	if (parser->errnum)
		return;
	parser->errnum = errno;
	if (errno == ELOOP)
		mm_fail(parser->error, "%s includes itself", path);
	else
		mm_fail(parser->error, "cannot read %s: %m", path);
}

static void enter_file(struct parser *parser, const char *path)
{
	FILE *file;

	if (parser->depth == MM_CONF_MAX_DEPTH) {
		errno = ELOOP;
		record_error(parser, path);
		/* Unwind now: a file that includes itself twice would be read 2^16 times. */
		while (parser->depth > 1)
			fclose(parser->files[--parser->depth]);
		return;
	}
	file = mm_slurm_conf_open(path);
	if (file)
		parser->files[parser->depth++] = file;
	else
		record_error(parser, path);
}

/* As in Slurm, the name is relative to the top-level file, and %c is the cluster name. */
static void include(struct parser *parser, char *rest)
{
	char name[PATH_MAX] = "";
	char path[PATH_MAX];

	rest += strspn(rest, SPACES);
	rest[strcspn(rest, SPACES)] = '\0';
	for (char *mark; (mark = strstr(rest, "%c")); rest = mark + 2)
		MM_APPEND(name, "%.*s%s", (int)(mark - rest), rest,
			  parser->conf->values[MM_CONF_CLUSTER_NAME]);
	MM_APPEND(name, "%s", rest);
	mm_slurm_conf_beside(parser->conf->path, name, path);
	enter_file(parser, path);
}

static void parse_line(struct parser *parser, char *line)
{
	const size_t length = strlen("include");

	if (strncasecmp(line, "include", length) == 0 && isspace((unsigned char)line[length])) {
		include(parser, line + length);
		return;
	}
	parse_pairs(parser, line);
	for (char *at = parser->conf->values[MM_CONF_CLUSTER_NAME]; *at; at++)
		*at = (char)tolower((unsigned char)*at);
}

/* Ignores a domain, and the address in HOST(ADDRESS). */
static bool hosts_differ(const char *a, const char *b)
{
	size_t length = strcspn(a, ".(,");

	if (!*a || !*b || strcmp(a, "localhost") == 0 || strcmp(b, "localhost") == 0)
		return false;
	return length != strcspn(b, ".(,") || strncasecmp(a, b, length) != 0;
}

int mm_slurm_conf_read(const char *path, struct mm_slurm_conf *conf, struct mm_error *error)
{
	struct parser parser = { .conf = conf, .error = error };

	memset(conf, 0, sizeof(*conf));
	MM_COPY(conf->path, path);
	enter_file(&parser, path);
	while (parser.depth > 0) {
		char *line = next_line(parser.files[parser.depth - 1]);

		if (line)
			parse_line(&parser, line);
		else
			fclose(parser.files[--parser.depth]);
		free(line);
	}
	conf->has_separate_controller = hosts_differ(parser.controller, parser.first_host);
	conf->is_whole = parser.errnum == 0;
	errno = parser.errnum;
	return conf->is_whole ? 0 : -1;
}

bool mm_slurm_conf_lists(const struct mm_slurm_conf *conf, enum mm_conf_key key, const char *word)
{
	char list[MM_CONF_VALUE_SIZE];
	char *rest = list;

	MM_COPY(list, conf->values[key]);
	while (rest)
		if (strcasecmp(strsep(&rest, ","), word) == 0)
			return true;
	return false;
}

bool mm_slurm_conf_mentions(const struct mm_slurm_conf *conf, enum mm_conf_key key,
			    const char *text)
{
	return strcasestr(conf->values[key], text) != NULL;
}

bool mm_slurm_conf_is_yes(const struct mm_slurm_conf *conf, enum mm_conf_key key)
{
	return is_yes(conf->values[key]);
}

bool mm_slurm_conf_requeues(const struct mm_slurm_conf *conf)
{
	const char *value = conf->values[MM_CONF_REQUEUE];

	return !*value || strtoul(value, NULL, 0) != 0;
}

/* The number after `name` in the key's value, or -1. */
static long number_after(const struct mm_slurm_conf *conf, enum mm_conf_key key, const char *name)
{
	const char *found = strcasestr(conf->values[key], name);

	return found ? strtol(found + strlen(name), NULL, 10) : -1;
}

/* A requeued job waits for cred_expire, unless this Slurm has requeue_delay and that is set. */
struct mm_hindrance mm_slurm_conf_hinders_rerun(const struct mm_slurm_conf *conf)
{
	long delay = number_after(conf, MM_CONF_SCHEDULER_PARAMS, "requeue_delay=");
	long expiry = number_after(conf, MM_CONF_AUTH_INFO, "cred_expire=");
	bool uses_expiry = delay < 0 || SLURM_VERSION_NUMBER < SLURM_VERSION_NUM(25, 11, 0);

	/* It cancels the job, which is then not retried. */
	if (mm_slurm_conf_lists(conf, MM_CONF_GATHER_PARAMS, "OverMemoryKill"))
		return (struct mm_hindrance){ "OverMemoryKill", MM_OBSTACLE_OVER_MEMORY_KILL };
	if (delay >= 0 && delay < LEAST_DELAY_SECONDS)
		return (struct mm_hindrance){ "a requeue_delay under 10 s",
					      MM_OBSTACLE_SHORT_DELAY };
	if (uses_expiry && expiry >= LEAST_EXPIRY_SECONDS && expiry < LEAST_DELAY_SECONDS)
		return (struct mm_hindrance){ "a cred_expire under 10 s", MM_OBSTACLE_SHORT_DELAY };
	return (struct mm_hindrance){ NULL, MM_OBSTACLE_NONE };
}

const char *mm_slurm_conf_defeats_borrowing(const struct mm_slurm_conf *conf)
{
	/* These two hold a job to its allocation, whatever its cgroup allows. */
	if (mm_slurm_conf_lists(conf, MM_CONF_GATHER_PARAMS, "OverMemoryKill"))
		return "OverMemoryKill";
	if (strtoul(conf->values[MM_CONF_VSIZE_FACTOR], NULL, 0) > 0)
		return "VSizeFactor";
	/* Owners would have no cgroups, so their page cache could not be told from idle memory. */
	if (*conf->values[MM_CONF_PROCTRACK_TYPE] &&
	    !mm_slurm_conf_mentions(conf, MM_CONF_PROCTRACK_TYPE, "cgroup"))
		return "a ProctrackType other than proctrack/cgroup";
	return NULL;
}
