#include "cli/selection.h"

#include "base/list.h"
#include "base/notation.h"
#include "base/text.h"
#include "cli/complain.h"
#include "cli/filters.h"
#include "record/totals.h"
#include "report/phrases.h"
#include "store/catalogue.h"
#include "store/prune.h"

#include <errno.h>
#include <fcntl.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* Folder times come from the file server's clock, which may differ from ours. */
#define CLOCK_SKEW_SECONDS 3600
#define ID_SEPARATORS ", \t\r\n"

struct search {
	const struct mm_selection *selection;
	mm_job_visitor *visit;
	void *data;
	struct mm_job_ref ref;
	const char *cluster; /* being searched for `ref` */
	bool stopped;
	bool lacks_step;
	bool filtered_by_state;
	size_t found;
	int damaged;
	int status;
};

struct mm_selection mm_selection_start(void)
{
	static struct mm_slurm_conf conf;
	struct mm_selection selection = {
		.conf = &conf, .uid = MM_UNKNOWN, .until = MM_UNLIMITED, .max_jobs = SIZE_MAX
	};

	mm_exit_if_out_of_memory();
	mm_read_settings(&selection.slurm, &conf, &selection.site);
	return selection;
}

bool mm_selection_has_user(const struct mm_selection *selection, uint64_t uid)
{
	for (size_t i = 0; i < selection->user_count; i++)
		if (selection->users[i] == uid)
			return true;
	return selection->user_count == 0 && uid == mm_known_or(selection->uid, uid);
}

static int add_user(struct mm_selection *selection, uint64_t uid)
{
	if (selection->user_count == MM_MAX_USERS)
		return mm_complain(MM_EXIT_USAGE, "give at most %d users", MM_MAX_USERS);
	if (selection->user_count == 0 || !mm_selection_has_user(selection, uid))
		selection->users[selection->user_count++] = (uid_t)uid;
	selection->uid = selection->user_count == 1 ? uid : MM_UNKNOWN;
	return EXIT_SUCCESS;
}

/* Only commas separate them: a directory service may allow spaces in a name. */
static int add_users(struct mm_selection *selection, char *list)
{
	int status = EXIT_SUCCESS;

	while (list && status == EXIT_SUCCESS) {
		const char *name = mm_trim(strsep(&list, ","));
		const struct passwd *user = getpwnam(name);
		uint64_t uid = user ? user->pw_uid : 0;

		if (!user && !(mm_parse_number(name, &uid) && uid <= UINT32_MAX))
			return mm_complain(
				MM_EXIT_USAGE,
				"there is no user '%.64s'; give names or uids, with commas", name);
		status = add_user(selection, uid);
	}
	return status;
}

/* Copies the next id of a list and returns it, or NULL at the list's end. */
static const char *next_id(const char **list, char id[MM_JOB_ID_SIZE])
{
	size_t length;

	*list += strspn(*list, ID_SEPARATORS);
	length = strcspn(*list, ID_SEPARATORS "[");
	if ((*list)[length] == '[')
		length += strcspn(*list + length, "]");
	length += strcspn(*list + length, ID_SEPARATORS);
	mm_format(id, MM_JOB_ID_SIZE, "%.*s", (int)length, *list);
	*list += length;
	return length > 0 ? id : NULL;
}

/* Leaves the first bad one in `id`. */
static bool check_ids(const char *list, char id[MM_JOB_ID_SIZE])
{
	struct mm_job_ref ref;

	next_id(&list, id);
	while (mm_job_ref_parse(id, &ref))
		if (!next_id(&list, id))
			return true;
	return false;
}

bool mm_is_id_list(const char *list)
{
	char id[MM_JOB_ID_SIZE];

	return check_ids(list, id);
}

static int add_ids(struct mm_selection *selection, const char *list)
{
	char id[MM_JOB_ID_SIZE];

	if (!check_ids(list, id))
		return mm_complain(MM_EXIT_USAGE,
				   "'%.64s' is not a job id; write 123, 123_4, 123_[1-3], 123_*, "
				   "123+1 or 123.0",
				   id);
	while (next_id(&list, id))
		*MM_PUSH(selection->ids, selection->id_count) = strdup(id);
	return EXIT_SUCCESS;
}

int mm_selection_ids(struct mm_selection *selection, int argc, char **argv)
{
	int status = EXIT_SUCCESS;

	for (int i = optind; i < argc && status == EXIT_SUCCESS; i++)
		status = add_ids(selection, argv[i]);
	return status;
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

	selection->has_filter |= option != 'D' && option != 'M' && option != 'j';
	switch (option) {
	case 'u':
		return add_users(selection, optarg);
	case 'm':
		return add_user(selection, getuid());
	case 'j':
		return strcmp(argv[optind - 1], "-json") == 0 ?
			       mm_complain_of_option(option, argv) :
			       add_ids(selection, optarg);
	case 'n':
		selection->name = mm_names_join(selection->name, optarg);
		return EXIT_SUCCESS;
	case 'H':
		selection->label = mm_names_join(selection->label, mm_trim(optarg));
		return EXIT_SUCCESS;
	case 't':
		return set_states(selection, optarg);
	case 'A':
		selection->account = mm_names_join(selection->account, mm_trim(optarg));
		return EXIT_SUCCESS;
	case 'p':
		selection->partition = mm_names_join(selection->partition, mm_trim(optarg));
		return EXIT_SUCCESS;
	case 'M':
		return mm_clusters_option(&selection->clusters, optarg);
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
		selection->is_archive |= strcmp(selection->site.store.path, optarg) != 0;
		return MM_COPY(selection->site.store.path, optarg) ?
			       EXIT_SUCCESS :
			       mm_complain(MM_EXIT_USAGE, "--store may have 199 bytes at most");
	default:
		return mm_complain_of_option(option, argv);
	}
}

int mm_selection_open(struct mm_selection *selection)
{
	const struct mm_store *store = &selection->site.store;
	struct mm_error error;

	if (mm_store_enter(store, &error) < 0)
		return mm_complain(EXIT_FAILURE, "%s", error.text);
	if (faccessat(AT_FDCWD, store->path, R_OK | X_OK, AT_EACCESS) < 0 && errno != ENOENT)
		return mm_complain(EXIT_FAILURE, "cannot read %s: %s", store->path,
				   strerror(errno));
	return mm_clusters_choose(&selection->clusters, store, selection->conf,
				  selection->is_archive);
}

struct mm_selection mm_selection_on(const struct mm_selection *selection, const char *cluster)
{
	struct mm_selection copy = *selection;

	copy.clusters.list = cluster;
	copy.is_quiet = true;
	return copy;
}

static bool note_job(struct mm_job_record *job, const char *step, void *found)
{
	(void)job;
	(void)step;
	*(bool *)found = true;
	return false;
}

bool mm_selection_has_job(const struct mm_selection *selection, const void *data)
{
	struct mm_selection probe = *selection;
	bool found = false;

	(void)data;
	probe.period_note = MM_NEVER_NOTE_PERIOD;
	mm_select(&probe, note_job, &found);
	return found;
}

bool mm_hint_at_other_clusters(const struct mm_selection *selection, const char *what,
			       mm_selection_test *test, const void *data)
{
	const struct mm_catalogue *stored = &selection->clusters.stored;
	char names[256] = "";

	for (size_t i = 0; i < stored->cluster_count; i++) {
		const struct mm_selection other = mm_selection_on(selection, stored->clusters[i]);

		if (!mm_clusters_has(&selection->clusters, stored->clusters[i]) &&
		    test(&other, data))
			MM_APPEND(names, "%s%s", *names ? "," : "", stored->clusters[i]);
	}
	if (*names)
		mm_complain(0, "found %s only on %s; add -M %s", what,
			    strchr(names, ',') ? "other clusters" : "another cluster", names);
	return *names;
}

static bool matches(const struct search *search, const struct mm_job_record *job)
{
	const struct mm_selection *wanted = search->selection;
	const struct mm_job_ref *ref = &search->ref;

	return mm_selection_has_user(wanted, job->facts.uid) &&
	       (!wanted->name || mm_job_names_include(wanted->name, job->facts.job_name)) &&
	       (!wanted->account || mm_names_include(wanted->account, job->facts.account)) &&
	       (!wanted->partition ||
		(job->submission &&
		 mm_names_include(wanted->partition, job->submission->partition))) &&
	       (!wanted->label ||
		(job->submission && mm_names_include(wanted->label, job->submission->label))) &&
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
		search->status = mm_complain_of_reading(&error);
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
	search->damaged += damaged != 0;
	mm_attempts_release(&all);
}

static void visit_id(uint64_t job_id, void *data)
{
	struct search *search = data;

	visit_attempts(search,
		       (struct mm_job_key){ search->cluster, search->selection->uid, job_id });
}

static void visit_ref(struct search *search)
{
	const struct mm_selection *selection = search->selection;
	const struct mm_job_ref *ref = &search->ref;
	struct mm_error error;

	for (size_t at = 0; (search->cluster = mm_clusters_next(&selection->clusters, &at));) {
		const struct mm_job_key key = { search->cluster, selection->uid, ref->id };

		if (ref->kind != MM_REF_MEMBER)
			visit_id(ref->id + mm_known_or(ref->part, 0), search);
		else if (mm_store_each_member(&selection->site.store, key, ref, visit_id, search,
					      &error) < 0)
			search->status = mm_complain_of_reading(&error);
	}
}

static bool hint_at_id(const struct mm_selection *selection, char *id)
{
	struct mm_selection one = *selection;
	char what[80];

	one.ids = &id;
	one.id_count = 1;
	MM_FORMAT(what, "job %s", id);
	return mm_hint_at_other_clusters(&one, what, mm_selection_has_job, NULL);
}

static void select_id(struct search *search, char *id)
{
	const struct mm_store *store = &search->selection->site.store;

	search->found = search->damaged = 0;
	search->lacks_step = search->filtered_by_state = false;
	mm_job_ref_parse(id, &search->ref);
	visit_ref(search);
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
	else if (hint_at_id(search->selection, id))
		search->status = EXIT_FAILURE;
	else
		search->status = mm_complain(
			EXIT_FAILURE,
			"no record of job %s that you can read in %s; it must be yours, have been "
			"measured for a few seconds, share that folder%s",
			id, store->path,
			search->selection->has_filter ? ", and pass the filters" :
							", and not be too old");
}

/* A store that was never pruned may be new, so a total goes by the oldest record too. */
static void note_period(const struct mm_selection *selection, uint64_t oldest_time)
{
	uint64_t from_time = mm_retention_pruned_time(&selection->site.store);
	char date[32] = "";
	struct tm local;

	if (from_time == 0 && selection->period_note == MM_NOTE_PERIOD && selection->since > 0)
		from_time = oldest_time;
	if (selection->period_note == MM_NEVER_NOTE_PERIOD || selection->is_quiet ||
	    from_time <= selection->since)
		return;
	if (localtime_r(&(time_t){ (time_t)from_time }, &local))
		strftime(date, sizeof(date), "%F %R", &local);
	mm_complain(
		0,
		"this covers only the last %s, since %s; store-size and store-age in " MM_SITE_PATH
		" limit how many records are kept",
		mm_phrase_duration(1000 * mm_sub_sat((uint64_t)time(NULL), from_time)).text, date);
}

static void select_by_filter(struct search *search)
{
	const struct mm_selection *selection = search->selection;
	struct mm_catalogue all = { 0 };
	struct mm_error error;
	const char *cluster;
	size_t count;

	for (size_t at = 0; (cluster = mm_clusters_next(&selection->clusters, &at));)
		if (mm_catalogue_add_cluster(&selection->site.store, cluster, selection->uid,
					     mm_sub_sat(selection->since, CLOCK_SKEW_SECONDS), &all,
					     &error) < 0)
			search->status = mm_complain_of_reading(&error);
	note_period(selection, all.oldest_time);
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

	if (selection->id_count == 0)
		select_by_filter(&search);
	for (size_t i = 0; i < selection->id_count && !search.stopped; i++)
		select_id(&search, selection->ids[i]);
	return search.status;
}
