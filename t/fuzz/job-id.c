/* The tasks of an array, as its owner typed them, come in order and belong to it. */
#include "fuzz.h"

#include "base/notation.h"
#include "base/units.h"

static void try_text(char *text, size_t length)
{
	struct mm_job_ref ref;
	uint64_t from = 0;

	(void)length;
	if (!mm_job_ref_parse(text, &ref))
		return;
	for (int i = 0; i < 8; i++) {
		uint64_t task = mm_job_ref_next_task(&ref, from);

		if (task == MM_UNKNOWN)
			break;
		assert(task >= from && task <= UINT32_MAX && mm_job_ref_has_task(&ref, task));
		assert(task == from || !mm_job_ref_has_task(&ref, task - 1));
		from = task + 1;
	}
}
