#include "cli/gather.h"

#include "base/notation.h"
#include "base/path.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/complain.h"
#include "report/findings.h"
#include "report/next-time.h"
#include "sizing/history.h"

#include <inttypes.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define DIRECTIVE "^#SBATCH([^#]*[ \t])?"
#define NAME_OPTION DIRECTIVE "(-J[ \t]*|--job-name[= \t]+)(\"[^\"]*\"|'[^']*'|[^ \t\r\n#]+)"
#define MEMORY_OPTION DIRECTIVE "--mem(-per-([cg])pu)?[= \t\"']+([0-9A-Za-z]*)"
#define GROUPS 5

/* Stop adding jobs and arrays to a history once it has this many jobs. */
#define MAX_JOBS 2000

static bool matches(const char *pattern, const char *line, regmatch_t groups[GROUPS])
{
	regex_t compiled;
	bool found;

	if (regcomp(&compiled, pattern, REG_EXTENDED) != 0)
		return false;
	found = regexec(&compiled, line, GROUPS, groups, 0) == 0;
	regfree(&compiled);
	return found;
}

static void read_directive(const char *line, struct mm_script *script)
{
	regmatch_t groups[GROUPS];
	const regmatch_t *value = &groups[3];

	if (matches(NAME_OPTION, line, groups)) {
		int quoted = strchr("\"'", line[value->rm_so]) != NULL;

		MM_FORMAT(script->job_name, "%.*s", value->rm_eo - value->rm_so - 2 * quoted,
			  line + value->rm_so + quoted);
	}
	if (matches(MEMORY_OPTION, line, groups)) {
		char text[32];
		struct mm_size size;
		struct mm_error error;

		MM_FORMAT(text, "%.*s", groups[4].rm_eo - groups[4].rm_so, line + groups[4].rm_so);
		script->request_bytes = mm_size_parse(text, &size, &error) < 0 ? 0 : size.amount;
		script->has_form = true;
		script->form = value->rm_so < 0		 ? MM_PER_NODE :
			       line[value->rm_so] == 'c' ? MM_PER_CPU :
							   MM_PER_GPU;
	}
}

/* As sbatch does: up to the first command, and the last of each option counts. */
static void read_directives(const char *path, struct mm_script *script)
{
	FILE *file = fopen(path, "re");
	char line[4096];

	if (!file)
		return;
	while (fgets(line, sizeof(line), file) && strchr("#", line[strspn(line, " \t\r\n")]))
		if (strncmp(line, "#SBATCH", strlen("#SBATCH")) == 0)
			read_directive(line, script);
	fclose(file);
}

void mm_script_read(const char *path, struct mm_script *script)
{
	char directory[PATH_MAX] = "";
	struct stat status = { 0 };

	script->has_form = false;
	(void)!getcwd(directory, sizeof(directory));
	mm_path_resolve(directory, path, script->path);
	if (!realpath(path, script->real_path))
		MM_COPY(script->real_path, script->path);
	stat(path, &status);
	script->changed_time = S_ISREG(status.st_mode) ? (uint64_t)status.st_mtime : 0;
	script->is_directory = S_ISDIR(status.st_mode);
	MM_COPY(script->job_name, script->is_directory ? "wrap" : basename(script->path));
	if (S_ISREG(status.st_mode))
		read_directives(path, script);
	mm_scrub(script->job_name);
}

static bool script_was_run(const struct mm_script *script, const struct mm_submission *submission)
{
	const char *path = script->is_directory ? submission->directory : submission->script;
	char real_path[PATH_MAX];

	if (!*path || (script->is_directory && *submission->script))
		return false;
	if (strcmp(path, script->path) == 0 || strcmp(path, script->real_path) == 0)
		return true;
	/* It may have been submitted through a link. Root follows no path that a user chose. */
	return geteuid() != 0 && strcmp(basename(path), basename(script->path)) == 0 &&
	       realpath(path, real_path) && strcmp(real_path, script->real_path) == 0;
}

struct history_search {
	struct mm_gathering *gathering;
	const struct mm_selection *filters;
	const struct mm_script *script; /* NULL for any */
	const char *name; /* that the first run must have; NULL for any */
	bool is_pooled; /* every run that passes the filters counts */
	bool has_key;
	char key_name[2 * MM_NAME_SIZE];
	struct mm_submission key;
	size_t complete_runs; /* an array counts as one */
	struct {
		uint64_t id;
		char cluster[MM_NAME_SIZE];
	} arrays[2 * MM_MAX_RUNS];
	size_t array_count;
};

static bool add_run(struct mm_job_record *job, const char *step, void *data)
{
	struct mm_gathering *gathering = data;
	struct mm_past_job *run;

	gathering->names_step = *step;
	if (*step || job->is_continued)
		return !*step;
	run = mm_runs_add(&gathering->runs, job);
	gathering->ran_out_of_memory = !run;
	if (!run)
		return false;
	run->hit_fixed_limit = *mm_phrase_fixed_limit(job).text ||
			       (job->outgrew && *mm_remedies_of(job, NULL).limits.text);
	run->unexplained_bytes = mm_unexplained_read_bytes(job);
	if (job->state != MM_JOB_RUNNING &&
	    (!gathering->has_ended || job->start_time > gathering->name_time)) {
		gathering->has_ended = true;
		gathering->name_time = job->start_time;
		MM_COPY(gathering->name, job->facts.job_name);
	}
	return true;
}

static int finish(struct mm_gathering *gathering, int status)
{
	mm_runs_sort_unique(&gathering->runs);
	return gathering->ran_out_of_memory ? mm_complain(EXIT_FAILURE, "out of memory") : status;
}

int mm_gather_listed(const struct mm_selection *selection, struct mm_gathering *gathering)
{
	return finish(gathering, mm_select(selection, add_run, gathering));
}

static int select_members(struct mm_selection selection, uint64_t array_job_id,
			  struct mm_gathering *gathering)
{
	char id[32];
	char *ids[] = { id };

	MM_FORMAT(id, "%" PRIu64 "_*", array_job_id);
	selection.ids = ids;
	selection.id_count = 1;
	selection.is_quiet = true;
	return mm_select(&selection, add_run, gathering);
}

int mm_gather_array(const struct mm_selection *selection, uint64_t array_job_id,
		    struct mm_gathering *gathering)
{
	const struct mm_selection all = { .site = selection->site,
					  .clusters = selection->clusters,
					  .uid = selection->uid,
					  .until = MM_UNLIMITED };

	return finish(gathering, select_members(all, array_job_id, gathering));
}

void mm_gather_array_of_bare_id(const struct mm_selection *selection, struct mm_gathering *array)
{
	struct mm_job_ref ref;

	if (selection->id_count == 1 && mm_job_ref_parse(mm_trim(selection->ids[0]), &ref) &&
	    ref.kind == MM_REF_RAW)
		mm_gather_array(selection, ref.id, array);
}

static bool is_run_of_script(const struct history_search *search, const struct mm_job_record *job)
{
	return search->script && strcmp(job->facts.job_name, search->key_name) == 0 &&
	       script_was_run(search->script, mm_job_submission(job));
}

/* A script may also have been submitted through a link, which gives it another key. */
static bool shares_history(const struct history_search *search, const struct mm_job_record *job)
{
	const struct mm_submission *own = mm_job_submission(job);

	if (search->script && !*own->label && !*search->key.label)
		return is_run_of_script(search, job);
	return mm_history_key(job->facts.job_name, own) ==
	       mm_history_key(search->key_name, &search->key);
}

static bool is_of_known_array(const struct history_search *search, const struct mm_job_facts *facts)
{
	for (size_t i = 0; i < search->array_count; i++)
		if (search->arrays[i].id == facts->array_job_id &&
		    strcmp(search->arrays[i].cluster, facts->cluster) == 0)
			return true;
	return false;
}

static bool add_if_same_history(struct mm_job_record *job, const char *step, void *data)
{
	struct history_search *search = data;
	struct mm_gathering *gathering = search->gathering;
	uint64_t array_job_id = job->facts.array_job_id;

	if (job->is_continued || job->state == MM_JOB_RUNNING ||
	    is_of_known_array(search, &job->facts))
		return true;
	if (!search->has_key) {
		if ((search->script && !script_was_run(search->script, mm_job_submission(job))) ||
		    (search->name && strcmp(job->facts.job_name, search->name) != 0))
			return true;
		search->has_key = true;
		search->key = *mm_job_submission(job);
		MM_COPY(search->key_name, job->facts.job_name);
	}
	if (!shares_history(search, job)) {
		/* Nothing says which label the script's next run will have. */
		if (is_run_of_script(search, job))
			gathering->mixes_labels = true;
		else if (search->is_pooled)
			gathering->mixes_histories |= job->submission != NULL;
		else
			return true;
	}
	search->complete_runs += !mm_job_is_inconclusive(job);
	/* Add all its tasks now: the search may end at a job that lies between them. */
	if (array_job_id != MM_UNKNOWN) {
		search->arrays[search->array_count].id = array_job_id;
		MM_COPY(search->arrays[search->array_count].cluster, job->facts.cluster);
		search->array_count++;
		select_members(mm_selection_on(search->filters, job->facts.cluster), array_job_id,
			       gathering);
	}
	return add_run(job, step, gathering) && search->complete_runs < MM_MAX_RUNS &&
	       search->array_count < MM_COUNT(search->arrays) && gathering->runs.count < MAX_JOBS;
}

int mm_gather_history(const struct mm_selection *selection, const struct mm_script *script,
		      struct mm_gathering *gathering)
{
	struct history_search search = { .gathering = gathering,
					 .filters = selection,
					 .is_pooled =
						 !script && (selection->name || selection->label) };
	struct mm_selection filters = *selection;
	int status;

	filters.newest_first = true;
	search.script = script;
	/* It may have run under several names; first try the one that sbatch would give it. */
	if (script && !selection->name)
		search.name = script->job_name;
	status = mm_select(&filters, add_if_same_history, &search);
	if (status == EXIT_SUCCESS && search.name && !search.has_key) {
		search.name = NULL;
		status = mm_select(&filters, add_if_same_history, &search);
	}
	return finish(gathering, status);
}

/* The history knows only these filters. */
static bool can_answer(const struct mm_selection *selection, const struct mm_script *script)
{
	return (script != NULL) != (selection->label != NULL) && (script || !selection->name) &&
	       !selection->account && !selection->partition && selection->states == 0 &&
	       selection->since == 0 && selection->until == MM_UNLIMITED &&
	       selection->id_count == 0 && !mm_clusters_are_several(&selection->clusters);
}

void mm_gather_remembered(const struct mm_selection *selection, const struct mm_script *script,
			  struct mm_gathering *gathering)
{
	struct mm_submission submission = { .script = "" };
	struct mm_history history;
	size_t cursor = 0;
	const char *cluster = mm_clusters_next(&selection->clusters, &cursor);

	if (!cluster || !can_answer(selection, script))
		return;
	if (script) {
		MM_COPY(gathering->name, selection->name ? selection->name : script->job_name);
		MM_COPY(submission.directory, script->path);
		MM_COPY(submission.script, script->is_directory ? "" : script->path);
	} else {
		MM_COPY(gathering->name, selection->label);
		MM_COPY(submission.label, selection->label);
	}
	mm_history_read(&selection->site.store, cluster, selection->uid,
			mm_history_key(gathering->name, &submission), &history);
	for (size_t i = 0; i < history.count; i++)
		gathering->has_ended |=
			mm_runs_add_run(&gathering->runs, &history.entries[i]) != NULL;
	mm_runs_sort_unique(&gathering->runs);
}
