#include "monitor/act/workers.h"

bool mm_chore_start(struct mm_chores *chores, const struct mm_chore_kind *kind, size_t subject,
		    const void *argument)
{
	for (struct mm_chore *chore = chores->list; chore < chores->list + MM_CHORES; chore++) {
		if (chore->errand.pid)
			continue;
		if (mm_errand_start(&chore->errand, kind->limit_ms, kind->work, argument) < 0)
			return false;
		chore->kind = kind;
		chore->subject = subject;
		return true;
	}
	return false;
}

void mm_chores_collect(struct mm_chores *chores, struct mm_job *job)
{
	for (struct mm_chore *chore = chores->list; chore < chores->list + MM_CHORES; chore++) {
		bool succeeded = false;
		bool ended = mm_errand_has_ended(&chore->errand, &succeeded);

		if (chore->kind && (ended || chore->errand.killed)) {
			chore->kind->done(job, chore->subject, succeeded ? &chore->errand : NULL);
			chore->kind = NULL;
		}
		if (ended)
			mm_errand_clear(&chore->errand);
	}
}

bool mm_chores_are_busy(const struct mm_chores *chores, bool only_speaking)
{
	for (const struct mm_chore *chore = chores->list; chore < chores->list + MM_CHORES; chore++)
		if (chore->kind && (chore->kind->speaks || !only_speaking))
			return true;
	return false;
}
