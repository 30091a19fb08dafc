#include "accounting/recheck.h"

#include "store/folders.h"
#include "store/job-list.h"
#include "store/pending.h"

/* Three times Slurm's default MinJobAge. */
#define DUE_SECONDS 900

struct pass {
	struct mm_job_list list;
	bool early;
	uint64_t now_time;
};

static struct mm_job_list recheck_list(const struct mm_store *store)
{
	return (struct mm_job_list){ store, ".recheck" };
}

void mm_recheck_add(const struct mm_store *store, struct mm_job_key key)
{
	mm_job_list_add(recheck_list(store), key, MM_LOG_ONLY);
}

/* An early check is not the last: slurmctld may yet restart. */
static bool make_pending(struct mm_job_key key, void *data)
{
	const struct pass *pass = data;
	struct stat status;
	bool is_due;

	if (mm_job_list_stat(pass->list, key, &status) < 0)
		return true;
	is_due = (uint64_t)status.st_mtime + DUE_SECONDS <= pass->now_time;
	if ((is_due || pass->early) && mm_pending_add(pass->list.store, key, MM_LOG_ONLY) == 0 &&
	    is_due)
		mm_job_list_remove(pass->list, key);
	return true;
}

void mm_recheck_make_pending(const struct mm_store *store, bool early)
{
	struct pass pass = { recheck_list(store), early, mm_store_time(store) };

	mm_job_list_each(pass.list, make_pending, &pass, MM_LOG_ONLY);
}
