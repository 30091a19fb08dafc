#include "store/history.h"

void mm_history_add(const struct mm_store *store, const struct mm_job_record *job)
{
	(void)store;
	(void)job;
}

struct mm_unit_sizing mm_history_size_members(const struct mm_store *store,
					      const struct mm_job_record *job)
{
	(void)store;
	(void)job;
	return (struct mm_unit_sizing){ .bytes = MM_UNKNOWN };
}
