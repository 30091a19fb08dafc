#include "slurm/call.h"

#include "core/text.h"
#include "host/owner.h"
#include "host/subprocess.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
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

/* Returns all that it printed, which the caller frees; or NULL. */
static char *run(struct mm_caller caller, const char *const argv[], size_t *length,
		 struct mm_error *error)
{
	struct mm_subprocess helper;
	char *text = NULL;

	if (mm_subprocess_start(&helper, LIMIT_MS, exec_helper, &(struct call){ caller, argv }) <
	    0) {
		mm_fail(error, "%m");
		return NULL;
	}
	if (mm_subprocess_wait(&helper))
		text = mm_answer_text(helper.output, length);
	mm_subprocess_peek(&helper, error->text, sizeof(error->text));
	if (!*error->text)
		mm_fail(error, "slurmctld does not answer");
	mm_subprocess_clear(&helper);
	return text;
}

static int run_for_status(struct mm_caller caller, const char *const argv[], struct mm_error *error)
{
	size_t length;
	char *text = run(caller, argv, &length, error);
	int result = text ? 0 : -1;

	free(text);
	return result;
}

int mm_family_load(struct mm_family *family, uint64_t job_id, const struct mm_job_facts *facts)
{
	const struct mm_digits id = mm_digits_of(job_id);
	size_t length;
	size_t capacity = 0;
	char *at;

	mm_family_release(family);
	at = family->text = run(MM_AS_ROOT, (const char *[]){ NAME, "family", id.text, NULL },
				&length, MM_LOG_ONLY);
	while (at && at < family->text + length) {
		if (family->count == capacity) {
			void *grown = reallocarray(family->jobs, capacity = 2 * capacity + 1,
						   sizeof(*family->jobs));

			if (!grown)
				return -1;
			family->jobs = grown;
		}
		if (!mm_answer_next(&at, family->text + length, facts,
				    &family->jobs[family->count]))
			break;
		family->count++;
	}
	return family->text ? 0 : -1;
}

const struct mm_answer *mm_family_find(const struct mm_family *family, uint64_t job_id)
{
	for (size_t i = 0; i < family->count; i++)
		if (family->jobs[i].job_id == job_id)
			return &family->jobs[i];
	return NULL;
}

void mm_family_release(struct mm_family *family)
{
	free(family->jobs);
	free(family->text);
	*family = (struct mm_family){ 0 };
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

static bool read_room(char **text, struct mm_room *room)
{
	uint64_t mib;
	uint64_t limiter;

	if (!read_number(text, &mib) || !read_number(text, &limiter) || limiter >= MM_LIMITERS)
		return false;
	*room = (struct mm_room){ bytes_of(mib), (enum mm_limiter)limiter };
	return true;
}

int mm_call_limits(const struct mm_answer *job, const char *hosts, struct mm_slurm_limits *limits)
{
	const struct mm_layout layout = mm_answer_layout(job);
	const struct mm_digits words[] = { mm_digits_of(job->job_id), mm_digits_of(layout.nodes),
					   mm_digits_of(layout.cpus_per_node) };
	size_t length;
	char *text = run(MM_AS_ROOT,
			 (const char *[]){ NAME, "limits", words[0].text, words[1].text,
					   words[2].text, hosts, job->partition, NULL },
			 &length, MM_LOG_ONLY);
	char *rest = text;
	bool is_read = read_room(&rest, &limits->per_node) && read_room(&rest, &limits->per_cpu) &&
		       read_room(&rest, &limits->per_job) &&
		       read_number(&rest, &limits->over_time_seconds);

	free(text);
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
	return run_for_status(caller, argv, error);
}

int mm_call_resize(struct mm_caller caller, const char *target, const struct mm_answer *job,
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

	return run_for_status(caller,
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

	return run_for_status(
		caller, (const char *[]){ NAME, "kill", id.text, words[target], NULL }, error);
}
