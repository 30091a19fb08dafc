#include "cli/selection.h"

#include "cli/complain.h"
#include "cli/timestamp.h"
#include "cli/settings.h"
#include "core/job-ref.h"
#include "core/text.h"
#include "record/step.h"
#include "store/catalogue.h"

#include <errno.h>
#include <fcntl.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Folder times come from the file server's clock, which may differ from ours. */
#define CLOCK_SKEW_SECONDS 3600

struct search {
	const struct mm_selection *selection;
	mm_job_visitor *visit;
	void *data;
	struct mm_job_ref ref;
	bool stopped;
	bool lacks_step;
	bool filtered_by_state;
	size_t found;
	int damaged;
	int status;
};

struct mm_selection mm_selection_start(void)
{
	struct mm_selection selection = { .uid = MM_UNKNOWN,
					  .until = MM_UNLIMITED,
					  .max_jobs = SIZE_MAX };
	struct mm_slurm_install slurm;

	mm_read_settings(&slurm, &selection.site);
	return selection;
}

static int set_user(struct mm_selection *selection, const char *name)
{
	const struct passwd *user = getpwnam(name);

	if (user)
		selection->uid = user->pw_uid;
	else if (!mm_parse_number(name, &selection->uid))
		return mm_complain(MM_EXIT_USAGE, "there is no user '%.64s'; give one name or uid",
				   name);
	return EXIT_SUCCESS;
}

static int set_states(struct mm_selection *selection, char *list)
{
	static const struct mm_vocabulary states = { "state", mm_job_state_words, MM_JOB_STATES };
	/* Aliases: Slurm's state name, and words that the table and the roll-up print. */
	static const char *const others[] = { "out-of-memory", "oom", "fitted" };
	static const enum mm_job_state meanings[] = { MM_JOB_KILLED, MM_JOB_KILLED,
						      MM_JOB_COMPLETED };
	static const struct mm_vocabulary aliases = { "state", others, MM_COUNT(others) };
	struct mm_error error;

	while (list) {
		const char *word = mm_trim(strsep(&list, ","));
		int alias = mm_vocabulary_find(&aliases, word, &error);
		int state = alias < 0 ? mm_vocabulary_find(&states, word, &error) :
					(int)meanings[alias];

		if (state < 0)
			return mm_complain(MM_EXIT_USAGE, "%s", error.text);
		selection->states |= 1U << state;
	}
	return EXIT_SUCCESS;
}

int mm_selection_option(struct mm_selection *selection, int option, char **argv)
{
	struct mm_error error;

	selection->has_filter |= option != 'D';
	switch (option) {
	case 'u':
		return set_user(selection, mm_trim(optarg));
	case 'n':
		selection->name = optarg;
		return EXIT_SUCCESS;
	case 'H':
		selection->label = mm_trim(optarg);
		return EXIT_SUCCESS;
	case 't':
		return set_states(selection, optarg);
	case 'A':
		selection->account = mm_trim(optarg);
		return EXIT_SUCCESS;
	case 'S':
	case 'E':
		if (mm_timestamp_parse(mm_trim(optarg), option == 'E',
				       option == 'E' ? &selection->until : &selection->since,
				       &error) < 0)
			return mm_complain(MM_EXIT_USAGE, "%s", error.text);
		return selection->since <= selection->until ?
			       EXIT_SUCCESS :
			       mm_complain(MM_EXIT_USAGE, "--since is after --until");
	case 'D':
		if (access(optarg, F_OK) < 0 && errno == ENOENT)
			return mm_complain(EXIT_FAILURE, "there is no folder %s", optarg);
		return MM_COPY(selection->site.store.path, optarg) ?
			       EXIT_SUCCESS :
			       mm_complain(MM_EXIT_USAGE, "--store may have 199 bytes at most");
	default:
		return mm_complain_of_option(option, argv);
	}
}

const char *mm_next_id(const char **list, char id[64])
{
	size_t length;

	*list += strspn(*list, ", \t\r\n");
	length = strcspn(*list, ", \t\r\n");
	mm_format(id, 64, "%.*s", (int)length, *list);
	*list += length;
	return length > 0 ? id : NULL;
}

/* Leaves the first bad one in `id`. */
static bool check_ids(const char *list, char id[64])
{
	struct mm_job_ref ref;

	mm_next_id(&list, id);
	while (mm_job_ref_parse(id, &ref))
		if (!mm_next_id(&list, id))
			return true;
	return false;
}

bool mm_is_id_list(const char *list)
{
	char id[64];

	return check_ids(list, id);
}

int mm_selection_ids(struct mm_selection *selection, int argc, char **argv)
{
	char id[64];

	for (int i = optind; i < argc; i++)
		if (!check_ids(argv[i], id))
			return mm_complain(
				MM_EXIT_USAGE,
				"'%s' is not a job id; write 123, 123_4, 123_*, 123+1 or 123.0",
				id);
	selection->ids = argv + optind;
	selection->id_count = argc - optind;
	return EXIT_SUCCESS;
}

static bool matches(const struct search *search, const struct mm_job_record *job)
{
	const struct mm_selection *wanted = search->selection;
	const struct mm_job_ref *ref = &search->ref;

	return (!wanted->name || strcmp(job->facts.job_name, wanted->name) == 0) &&
	       (!wanted->account || strcasecmp(job->facts.account, wanted->account) == 0) &&
	       (!wanted->label ||
		(job->submission && strcasecmp(job->submission->label, wanted->label) == 0)) &&
	       job->start_time <= wanted->until &&
	       mm_known_or(job->end_time, job->saved_time) >= wanted->since &&
	       (ref->kind != MM_REF_COMPONENT || job->facts.het_job_id == ref->id);
}

static void visit_attempts(struct search *search, struct mm_job_key key)
{
	const struct mm_selection *selection = search->selection;
	struct mm_attempts all = { 0 };
	struct mm_error error;
	int damaged = mm_store_load(&selection->site.store, key,
				    *search->ref.step ? MM_TASKS : selection->depth, &all,
				    selection->is_quiet ? NULL : stderr, &error);

	if (damaged < 0)
		search->status = mm_complain(EXIT_FAILURE, "%s", error.text);
	for (size_t i = 0; damaged >= 0 && !search->stopped && i < all.count; i++) {
		struct mm_job_record *job =
			&all.attempts[selection->newest_first ? all.count - 1 - i : i];

		if (!matches(search, job))
			continue;
		if (selection->states && !(selection->states & 1U << job->state)) {
			search->filtered_by_state = true;
		} else if (*search->ref.step &&
			   !mm_step_total_of(job, search->ref.step).highest_node) {
			search->lacks_step = true;
		} else {
			search->found++;
			search->stopped = !search->visit(job, search->ref.step, search->data);
		}
	}
	search->damaged += damaged > 0;
	mm_attempts_release(&all);
}

static void visit_id(uint64_t job_id, void *data)
{
	struct search *search = data;

	visit_attempts(search, (struct mm_job_key){ NULL, search->selection->uid, job_id });
}

static void select_id(struct search *search, const char *id)
{
	const struct mm_store *store = &search->selection->site.store;
	struct mm_job_ref *ref = &search->ref;

	search->found = search->damaged = 0;
	search->lacks_step = search->filtered_by_state = false;
	mm_job_ref_parse(id, ref);
	if (ref->kind == MM_REF_MEMBER)
		mm_store_each_member(store,
				     (struct mm_job_key){ NULL, search->selection->uid, ref->id },
				     ref->part, visit_id, search);
	else
		visit_id(ref->id + mm_known_or(ref->part, 0), search);
	if (search->found > 0 || search->stopped || search->selection->is_quiet)
		return;
	/* It is not an error if --state matches none of the jobs. */
	if (search->filtered_by_state)
		return;
	if (search->lacks_step)
		search->status =
			mm_complain(EXIT_FAILURE, "the record of that job has no step %s", id);
	else if (search->damaged > 0)
		search->status = mm_complain(EXIT_FAILURE, "no complete record of job %s", id);
	else
		search->status = mm_complain(
			EXIT_FAILURE,
			"no record of job %s that you can read in %s; it must be yours, have "
			"started with --mem-model, share that folder%s",
			id, store->path,
			search->selection->has_filter ? ", and pass the filters" :
							", and not be too old");
}

static void select_by_filter(struct search *search)
{
	const struct mm_selection *selection = search->selection;
	struct mm_catalogue all = { 0 };
	struct mm_error error;
	size_t count;

	if (mm_catalogue_read(&selection->site.store, selection->uid,
			      mm_sub_sat(selection->since, CLOCK_SKEW_SECONDS), &all, &error) < 0)
		search->status = mm_complain(EXIT_FAILURE, "%s", error.text);
	count = mm_min(all.count, selection->max_jobs);
	for (size_t i = 0; !search->stopped && i < count; i++)
		visit_attempts(search, all.entries[selection->newest_first ? all.count - 1 - i :
									     all.count - count + i]
					       .key);
	mm_catalogue_release(&all);
}

int mm_select(const struct mm_selection *selection, mm_job_visitor *visit, void *data)
{
	struct search search = { .selection = selection, .visit = visit, .data = data };
	const struct mm_store *store = &selection->site.store;
	struct mm_error error;
	char id[64];

	if (mm_store_enter(store, &error) < 0)
		return mm_complain(EXIT_FAILURE, "%s", error.text);
	if (faccessat(AT_FDCWD, store->path, R_OK | X_OK, AT_EACCESS) < 0 && errno != ENOENT)
		return mm_complain(EXIT_FAILURE, "cannot read %s: %s", store->path,
				   strerror(errno));
	if (selection->id_count == 0)
		select_by_filter(&search);
	for (int i = 0; i < selection->id_count; i++)
		for (const char *list = selection->ids[i];
		     !search.stopped && mm_next_id(&list, id);)
			select_id(&search, id);
	return search.status;
}
