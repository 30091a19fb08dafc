/* No value of --mem-model plans more than Slurm allows, and no refusal can steer a terminal. */
#include "fuzz.h"

#include "limits/limits.h"

static void try_text(char *text, size_t length)
{
	const struct mm_allowance allowance = { MM_GIB, 2 * MM_GIB, MM_UNLIMITED,
						MM_DEFAULT_RULES };
	struct mm_limits limits;
	struct mm_error error;
	struct mm_spec spec;

	(void)length;
	if (mm_spec_parse(text, &spec, &error) < 0) {
		assert(*error.text && is_scrubbed(error.text));
		return;
	}
	limits = mm_limits_plan(&spec, &allowance);
	assert(limits.high_bytes <= limits.max_bytes && limits.max_bytes <= 2 * MM_GIB);
	assert(mm_limits_check(&spec, &allowance, &error) < 0 ||
	       limits.high_bytes >= MM_FLOOR_BYTES);
}
