#include "core/duration.h"

#include "core/units.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define MAX_COUNT 1000000000

/* Any prefix of a name is accepted, except the ambiguous "m". */
static const struct {
	const char *name;
	uint64_t seconds;
} units[] = { { "seconds", 1 },	 { "secs", 1 },	    { "minutes", 60 },	 { "mins", 60 },
	      { "hours", 3600 }, { "days", 86400 }, { "weeks", 604800 }, { "years", 31557600 } };

int mm_duration_parse(const char *text, uint64_t *seconds, struct mm_error *error)
{
	char *unit;
	uint64_t count = strtoull(text, &unit, 10);

	unit += strspn(unit, " \t");
	if (strcasecmp(unit, "m") == 0)
		return mm_fail(error,
			       "'%.64s' may be minutes or months; write min, or days such as 30d",
			       text);
	for (size_t i = 0;
	     isdigit((unsigned char)*text) && count <= MAX_COUNT && i < MM_COUNT(units); i++) {
		if (*unit ? strncasecmp(unit, units[i].name, strlen(unit)) == 0 : count == 0) {
			*seconds = count * units[i].seconds;
			return 0;
		}
	}
	return mm_fail(error,
		       "'%.64s' is not a length of time; write a whole number and a unit: 90s, "
		       "5min, 12h or 30d",
		       text);
}
