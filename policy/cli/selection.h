/* Selects jobs by id or by filter. Functions print their errors, and return an exit status. */
#ifndef MM_CLI_SELECTION_H
#define MM_CLI_SELECTION_H

#include "cli/clusters.h"
#include "config/slurm-install.h"
#include "store/records.h"

#include <getopt.h>

// clang-format off
#define MM_ID_AND_USER_OPTIONS \
	{ "jobs", required_argument, NULL, 'j' }, \
	{ "user", required_argument, NULL, 'u' }, \
	{ "users", required_argument, NULL, 'u' }, \
	{ "me", no_argument, NULL, 'm' }, \
	{ "store", required_argument, NULL, 'D' }
#define MM_SELECTION_OPTIONS \
	MM_ID_AND_USER_OPTIONS, \
	{ "name", required_argument, NULL, 'n' }, \
	{ "history", required_argument, NULL, 'H' }, \
	{ "state", required_argument, NULL, 't' }, \
	{ "states", required_argument, NULL, 't' }, \
	{ "account", required_argument, NULL, 'A' }, \
	{ "accounts", required_argument, NULL, 'A' }, \
	{ "partition", required_argument, NULL, 'p' }, \
	{ "partitions", required_argument, NULL, 'p' }, \
	{ "clusters", required_argument, NULL, 'M' }, \
	{ "since", required_argument, NULL, 'S' }, \
	{ "starttime", required_argument, NULL, 'S' }, \
	{ "until", required_argument, NULL, 'E' }, \
	{ "endtime", required_argument, NULL, 'E' }
// clang-format on
#define MM_ID_AND_USER_LETTERS "j:u:"
#define MM_SELECTION_LETTERS MM_ID_AND_USER_LETTERS "t:A:p:M:S:E:"

#define MM_MAX_USERS 256

struct mm_selection {
	struct mm_slurm_install slurm;
	const struct mm_slurm_conf *conf; /* large, so copies of a selection share it */
	struct mm_site site;
	struct mm_clusters clusters;
	uint64_t uid; /* whose folder to read; MM_UNKNOWN for all that the caller may */
	uid_t users[MM_MAX_USERS]; /* as named by options */
	size_t user_count;
	const char *name; /* these four are lists, or NULL for any */
	const char *label;
	const char *account;
	const char *partition;
	unsigned states; /* a bit for each enum mm_job_state; 0 for any */
	uint64_t since;
	uint64_t until;
	char **ids; /* each a single id, and valid */
	size_t id_count;
	enum mm_depth depth;
	size_t max_jobs; /* with filters, visit only this many of the latest jobs */
	bool is_archive; /* --store names another folder than the site's */
	bool has_filter;
	bool newest_first;
	/* With filters, say so if the period asked for is longer than the records go back: */
	enum { MM_NEVER_NOTE_PERIOD, MM_NOTE_PERIOD_IF_PRUNED, MM_NOTE_PERIOD } period_note;
	bool is_quiet; /* report neither missing nor damaged records */
};

/* `step` is empty unless an id named one. Returns whether to go on. */
typedef bool mm_job_visitor(struct mm_job_record *job, const char *step, void *data);

/* Reads the site's settings. From here on, running out of memory ends the command. */
struct mm_selection mm_selection_start(void);

/* Take what getopt_long returned, with opterr off. Refuses any option that is not ours. */
int mm_selection_option(struct mm_selection *selection, int option, char **argv);

bool mm_selection_has_user(const struct mm_selection *selection, uint64_t uid);

bool mm_is_id_list(const char *list);

/* Add the remaining arguments, as ids or lists of them. */
int mm_selection_ids(struct mm_selection *selection, int argc, char **argv);

/* After the options, enter the store and choose its clusters. Release `clusters` afterwards. */
int mm_selection_open(struct mm_selection *selection);

/* A quiet copy, for one cluster alone. */
struct mm_selection mm_selection_on(const struct mm_selection *selection, const char *cluster);

typedef bool mm_selection_test(const struct mm_selection *selection, const void *data);

/* Whether it has any job. `data` is unused. */
bool mm_selection_has_job(const struct mm_selection *selection, const void *data);

/* If clusters that were not chosen pass the test, say that `what` is there, and return true. */
bool mm_hint_at_other_clusters(const struct mm_selection *selection, const char *what,
			       mm_selection_test *test, const void *data);

/* Visit each attempt. Fails if an id has no record, once the others have been visited. */
int mm_select(const struct mm_selection *selection, mm_job_visitor *visit, void *data);

#endif
