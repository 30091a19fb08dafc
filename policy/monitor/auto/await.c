#include "monitor/auto/await.h"

#include "slurm/note.h"

#include <poll.h>

#define FIRST_PAUSE_MS 250
#define LONGEST_PAUSE_MS 20000
#define FIRST_LOOK_PAUSE 5

void mm_pause(unsigned tries)
{
	poll(NULL, 0,
	     (int)mm_min(FIRST_PAUSE_MS * (1 + (uint64_t)tries * tries / 4), LONGEST_PAUSE_MS));
}

void mm_pause_for_scheduler(unsigned look)
{
	mm_pause(FIRST_LOOK_PAUSE + 2 * look);
}

void mm_await_family(struct mm_family *family, const struct mm_job *job, uint64_t job_id)
{
	for (unsigned tries = 0; mm_family_load(family, job_id, &job->state->record.job) < 0;
	     tries++)
		mm_pause(tries);
	for (size_t i = 0; i < family->count; i++)
		mm_answer_take_form(&family->jobs[i], &job->state->record);
}

void mm_await_slurmctld(const struct mm_job *job)
{
	struct mm_family family = { 0 };

	mm_await_family(&family, job, job->state->record.job.job_id);
	mm_family_release(&family);
}

const struct mm_answer *mm_await_leader(struct mm_family *family, const struct mm_job *job)
{
	uint64_t job_id = job->state->record.job.job_id;
	const struct mm_answer *own;

	mm_await_family(family, job, job_id);
	own = mm_family_find(family, job_id);
	if (!own || mm_known_or(own->facts.het_job_id, job_id) == job_id)
		return own;
	job_id = own->facts.het_job_id;
	mm_await_family(family, job, job_id);
	return mm_family_find(family, job_id);
}

int mm_await_note_write(const struct mm_job *job, const char *target,
			const struct mm_answer *answer, const struct mm_note *note,
			struct mm_error *error)
{
	for (unsigned tries = 1; mm_note_write(&job->site, target, answer, note, error) < 0;
	     tries++) {
		if (tries == MM_CALL_TRIES)
			return -1;
		mm_await_slurmctld(job);
	}
	return 0;
}

bool mm_is_part_of(const struct mm_answer *leader, const struct mm_answer *part)
{
	return part == leader || part->facts.het_job_id == leader->job_id;
}

struct mm_caller mm_owner_of(const struct mm_job *job)
{
	return (struct mm_caller){ job->state->record.job.uid, job->state->launch.gid };
}
