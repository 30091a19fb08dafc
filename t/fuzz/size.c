/* A size that is accepted reads back as itself, to the KiB. */
#include "fuzz.h"

#include "base/units.h"

static void try_text(char *text, size_t length)
{
	struct mm_error error;
	struct mm_size size;
	struct mm_size again;

	(void)length;
	if (mm_size_parse(text, &size, &error) < 0) {
		assert(*error.text && is_scrubbed(error.text));
	} else if (size.kind == MM_SIZE_BYTES) {
		assert(mm_size_parse(mm_size_option(size.amount).text, &again, &error) == 0);
		assert(again.amount / MM_KIB == size.amount / MM_KIB);
	}
}
