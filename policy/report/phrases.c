#include "report/phrases.h"

#include "base/text.h"
#include "base/units.h"

#include <inttypes.h>
#include <string.h>

static const struct period {
	const char *name;
	const char *plural;
	double seconds;
} periods[] = {
	{ "s", "s", 1 }, { "min", "min", 60 }, { "h", "h", 3600 }, { "day", "days", 86400 }
};

struct mm_phrase mm_phrase_process(const char *name)
{
	struct mm_phrase phrase = { MM_BATCH_SCRIPT };

	if (strcmp(name, MM_SCRIPT_PROCESS) != 0)
		MM_FORMAT(phrase.text, "'%s'", name);
	return phrase;
}

struct mm_phrase mm_phrase_duration(uint64_t ms)
{
	double seconds = (double)ms / 1000;
	struct mm_phrase phrase;
	size_t unit = 0;
	double count;

	while (unit + 1 < MM_COUNT(periods) && seconds >= 2 * periods[unit + 1].seconds)
		unit++;
	count = seconds / periods[unit].seconds;
	MM_FORMAT(phrase.text, "%.*f %s", count < 9.95, count, periods[unit].plural);
	return phrase;
}

struct mm_phrase mm_phrase_seconds(uint64_t seconds)
{
	struct mm_phrase phrase = mm_phrase_duration(mm_min(seconds, UINT32_MAX) * 1000);

	if (seconds < 10)
		MM_FORMAT(phrase.text, "%" PRIu64 " s", seconds);
	return phrase;
}

struct mm_phrase mm_phrase_rate(double bytes_per_second)
{
	struct mm_phrase phrase;
	size_t unit = 0;

	while (unit + 1 < MM_COUNT(periods) &&
	       bytes_per_second * periods[unit].seconds < 2 * (double)MM_MIB)
		unit++;
	MM_FORMAT(phrase.text, "%s/%s",
		  mm_size_human((uint64_t)(bytes_per_second * periods[unit].seconds)).text,
		  periods[unit].name);
	return phrase;
}

struct mm_phrase mm_phrase_level(struct mm_level level)
{
	struct mm_phrase phrase;

	MM_FORMAT(phrase.text, "private %s, shared memory %s, kernel and sockets %s",
		  mm_size_human(level.private_bytes).text, mm_size_human(level.shared_bytes).text,
		  mm_size_human(level.kernel_bytes).text);
	return phrase;
}
