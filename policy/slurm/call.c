#include "slurm/call.h"

#include "base/list.h"
#include "base/log.h"
#include "base/text.h"
#include "host/subprocess.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#define LIMIT_MS 30000
#define MAX_WORDS 16
#define NAME "mem-model-slurmctld"

struct call {
	struct mm_caller caller;
	const char *const *argv;
};

struct mm_digits mm_digits_of(uint64_t number)
{
	struct mm_digits digits;

	MM_FORMAT(digits.text, "%" PRIu64, number);
	return digits;
}

static int exec_helper(const void *argument)
{
	const struct call *call = argument;

	if (call->caller.uid == 0 ||
	    mm_drop_privileges(call->caller.uid, call->caller.gid, "") == 0)
		execvp(MM_HELPER_PATH, (char *const *)call->argv);
	printf("cannot run " MM_HELPER_PATH ": %m");
	return EXIT_FAILURE;
}

/* The helper's stdin is a packet socket, on which it can wait for a comment. */
static int start(struct mm_query *query, struct mm_caller caller, const char *const argv[])
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
		return -1;
	if (mm_subprocess_start_with_input(&query->subprocess, LIMIT_MS, ends[1], exec_helper,
					   &(struct call){ caller, argv }) < 0) {
		close(ends[0]);
	} else {
		query->socket_fd = ends[0];
		query->phase = MM_QUERY_ASKING;
	}
	close(ends[1]);
	return query->phase == MM_QUERY_ASKING ? 0 : -1;
}

static void forget(struct mm_query *query)
{
	if (query->phase == MM_QUERY_ASKING || query->phase == MM_QUERY_ANSWERED)
		close(query->socket_fd);
	mm_subprocess_clear(&query->subprocess);
	query->phase = MM_QUERY_IDLE;
}

/* All that the helper has printed, with a NUL added, on the heap; or NULL. */
static char *output_of(const struct mm_query *query, size_t *length)
{
	struct stat status;
	char *text = fstat(fileno(query->subprocess.output), &status) == 0 ?
			     calloc(1, (size_t)status.st_size + 1) :
			     NULL;

	*length = text ? (size_t)status.st_size : 0;
	if (text)
		mm_subprocess_peek(&query->subprocess, text, *length + 1);
	return text;
}

/* Takes over `text`, which may be NULL. */
static bool read_job(char *text, size_t length, const struct mm_job_facts *facts,
		     struct mm_description *description)
{
	char *at = text;

	if (!text || !mm_description_next(&at, text + length, facts, description)) {
		free(text);
		return false;
	}
	description->text = text;
	return true;
}

void mm_query_start(struct mm_query *query, uint64_t job_id)
{
	if (start(query, MM_AS_ROOT, (const char *[]){ NAME, mm_digits_of(job_id).text, NULL }) < 0)
		mm_log(MM_LOG_WARNING, "cannot start " NAME ": %m");
}

int mm_query_fd(const struct mm_query *query)
{
	if (query->phase == MM_QUERY_IDLE)
		return -1;
	return query->phase == MM_QUERY_ASKING ? query->socket_fd : query->subprocess.exit_fd;
}

bool mm_query_collect(struct mm_query *query, const struct mm_job_facts *facts,
		      struct mm_description *description)
{
	size_t length;
	char *text;
	char byte;

	if (query->phase != MM_QUERY_ASKING || recv(query->socket_fd, &byte, 1, MSG_DONTWAIT) != 0)
		return false;
	query->phase = MM_QUERY_ANSWERED;
	text = output_of(query, &length);
	if (read_job(text, length, facts, description))
		return true;
	mm_log(MM_LOG_DEBUG, "slurmctld did not describe the job");
	mm_query_finish(query, NULL);
	return false;
}

bool mm_query_reap(struct mm_query *query)
{
	bool was_updating = query->phase == MM_QUERY_UPDATING;
	bool succeeded;

	if (!mm_subprocess_has_ended(&query->subprocess, &succeeded))
		return false;
	forget(query);
	return was_updating && succeeded;
}

void mm_query_finish(struct mm_query *query, const char *comment)
{
	if (query->phase != MM_QUERY_ANSWERED)
		return;
	query->phase = comment && send(query->socket_fd, comment, strlen(comment),
				       MSG_NOSIGNAL | MSG_DONTWAIT) > 0 ?
			       MM_QUERY_UPDATING :
			       MM_QUERY_ENDING;
	close(query->socket_fd);
}

/* Run it and wait. Returns what it printed, which the caller frees; or NULL. */
static char *run(struct mm_caller caller, const char *const argv[], size_t *length,
		 struct mm_error *error)
{
	struct mm_query query = { 0 };
	char reason[256];
	char *text = NULL;

	*length = 0;
	mm_log(MM_LOG_DEBUG, "calling slurmctld: %s %.200s", argv[2] ? argv[1] : "describe",
	       argv[2] ? argv[2] : argv[1]);
	if (start(&query, caller, argv) < 0) {
		mm_fail(error, "cannot start " NAME ": %m");
		return NULL;
	}
	shutdown(query.socket_fd, SHUT_WR);
	if (mm_subprocess_wait(&query.subprocess))
		text = output_of(&query, length);
	mm_subprocess_peek(&query.subprocess, reason, sizeof(reason));
	if (!text)
		mm_fail(error, "%s", *reason ? reason : "slurmctld does not answer");
	forget(&query);
	return text;
}

/* For the verbs that change a job, whose words begin VERB JOB WHAT. */
static int change(struct mm_caller caller, const char *const argv[], struct mm_error *error)
{
	size_t length;
	char *text = run(caller, argv, &length, error);

	if (!text) {
		mm_log(MM_LOG_WARNING, "Slurm did not %s job %.200s (%s): %s", argv[1], argv[2],
		       argv[3], error->text);
		return -1;
	}
	free(text);
	return 0;
}

bool mm_query_now(const struct mm_job_facts *facts, struct mm_description *description)
{
	size_t length;
	char *text =
		run(MM_AS_ROOT, (const char *[]){ NAME, mm_digits_of(facts->job_id).text, NULL },
		    &length, MM_LOG_ONLY);

	return read_job(text, length, facts, description);
}

int mm_job_list_load(struct mm_job_list *list, uint64_t job_id, const struct mm_job_facts *facts)
{
	const struct mm_digits id = mm_digits_of(job_id);
	struct mm_description description;
	size_t length;
	char *at;

	mm_job_list_release(list);
	at = list->text = run(MM_AS_ROOT, (const char *[]){ NAME, "family", id.text, NULL },
			      &length, MM_LOG_ONLY);
	while (at && mm_description_next(&at, list->text + length, facts, &description)) {
		struct mm_description *job = MM_PUSH(list->jobs, list->count);

		if (!job)
			return -1;
		*job = description;
	}
	return list->text ? 0 : -1;
}

const struct mm_description *mm_job_list_find(const struct mm_job_list *list, uint64_t job_id)
{
	for (size_t i = 0; i < list->count; i++)
		if (list->jobs[i].job_id == job_id)
			return &list->jobs[i];
	return NULL;
}

void mm_job_list_release(struct mm_job_list *list)
{
	free(list->jobs);
	free(list->text);
	*list = (struct mm_job_list){ 0 };
}

static bool read_number(char **text, uint64_t *number)
{
	const char *word = strsep(text, " ");

	return word && mm_parse_number(word, number);
}

static uint64_t bytes_of(uint64_t mib)
{
	return mib > MM_UNLIMITED / MM_GIB ? MM_UNLIMITED : mib * MM_MIB;
}

static bool read_headroom(char **text, struct mm_headroom *headroom)
{
	uint64_t mib;
	uint64_t limiter;

	if (!read_number(text, &mib) || !read_number(text, &limiter) || limiter >= MM_LIMITERS)
		return false;
	*headroom = (struct mm_headroom){ bytes_of(mib), (enum mm_limiter)limiter };
	return true;
}

int mm_call_limits(const struct mm_description *job, const char *hosts,
		   struct mm_slurm_limits *limits)
{
	const struct mm_layout layout = mm_description_layout(job);
	const struct mm_digits words[] = { mm_digits_of(job->job_id), mm_digits_of(layout.nodes),
					   mm_digits_of(layout.cpus_per_node) };
	size_t length;
	char *text = run(MM_AS_ROOT,
			 (const char *[]){ NAME, "limits", words[0].text, words[1].text,
					   words[2].text, hosts, job->partition, NULL },
			 &length, MM_LOG_ONLY);
	char *rest = text;
	bool is_read = read_headroom(&rest, &limits->per_node) &&
		       read_headroom(&rest, &limits->per_cpu) &&
		       read_headroom(&rest, &limits->per_job) &&
		       read_number(&rest, &limits->over_time_seconds);

	free(text);
	return is_read ? 0 : -1;
}

int mm_call_jobs_max(const char *node, uint64_t *bytes)
{
	size_t length;
	char *text =
		run(MM_AS_ROOT, (const char *[]){ NAME, "node", node, NULL }, &length, MM_LOG_ONLY);
	char *rest = text;
	uint64_t mib = 0;
	bool is_read = read_number(&rest, &mib);

	free(text);
	*bytes = bytes_of(mib);
	return is_read ? 0 : -1;
}

struct mm_slurm_terms mm_call_terms(const struct mm_place *place)
{
	const struct mm_digits uid = mm_digits_of(place->uid);
	size_t length;
	char *text = run(MM_AS_ROOT,
			 (const char *[]){ NAME, "terms", uid.text, place->partitions, place->qos,
					   place->account, NULL },
			 &length, MM_LOG_ONLY);
	char *rest = text;
	uint64_t mib = 0;
	uint64_t is_federated = 0;
	bool is_read = read_number(&rest, &mib) && read_number(&rest, &is_federated);

	free(text);
	return (struct mm_slurm_terms){ !is_read, is_federated > 0, bytes_of(mib) };
}

int mm_call_update(struct mm_caller caller, const char *target, const char *const pairs[],
		   struct mm_error *error)
{
	const char *argv[MAX_WORDS] = { NAME, "update", target };

	for (size_t i = 0; pairs[i] && i + 4 < MAX_WORDS; i++)
		argv[i + 3] = pairs[i];
	return change(caller, argv, error);
}

int mm_call_resize(struct mm_caller caller, const char *target, const struct mm_description *job,
		   uint64_t bytes, bool restores_cpus, struct mm_error *error)
{
	const struct mm_request *request = &job->request;
	const struct mm_digits mib = mm_digits_of(bytes / MM_MIB);
	const struct mm_digits per_task = mm_digits_of(request->cpus_per_task);
	const struct mm_digits cpus = mm_digits_of(request->cpus);
	const struct mm_digits per_node = mm_digits_of(request->least_cpus_per_node);
	const char *key = request->is_per_cpu ? "mem-per-cpu" : "mem";

	return mm_call_update(
		caller, target,
		restores_cpus ?
			(const char *[]){ key, mib.text, "cpus-per-task", per_task.text, "cpus",
					  cpus.text, "mincpus", per_node.text, NULL } :
			(const char *[]){ key, mib.text, "if-pending-with-cpus-per-task",
					  per_task.text, NULL },
		error);
}

int mm_call_requeue(struct mm_caller caller, uint64_t job_id, bool only_if_running,
		    struct mm_error *error)
{
	const struct mm_digits id = mm_digits_of(job_id);

	return change(caller,
		      (const char *[]){ NAME, "requeue", id.text,
					only_if_running ? "running" : "any", NULL },
		      error);
}

int mm_call_kill(struct mm_caller caller, uint64_t job_id, enum mm_kill_target target,
		 struct mm_error *error)
{
	static const char *const words[] = { [MM_FREEZE_SCRIPT] = "freeze",
					     [MM_KILL_SCRIPT] = "script",
					     [MM_KILL_STEPS] = "steps" };
	const struct mm_digits id = mm_digits_of(job_id);

	return change(caller, (const char *[]){ NAME, "kill", id.text, words[target], NULL },
		      error);
}
