#include "base/units.h"

#include "base/text.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define MAX_BYTES (1024 * MM_TIB)
#define MAX_SHARE (100 * MM_FULL_SHARE)
#define MAX_COUNT 1000000000

static const char unit_letters[] = "KMGT";

static uint64_t unit_bytes(size_t index)
{
	return MM_KIB << (10 * index);
}

/* Not strtod: that takes "nan", "1e9" and "0x10", and its decimal point follows the locale. */
static const char *read_decimal(const char *text, long double *digits, long double *divisor)
{
	bool past_point = false;
	bool has_digit = false;

	for (*digits = 0, *divisor = 1;; text++) {
		if (*text == '.' && !past_point) {
			past_point = true;
		} else if (isdigit((unsigned char)*text)) {
			has_digit = true;
			*digits = *digits * 10 + (*text - '0');
			*divisor *= past_point ? 10 : 1;
		} else {
			break;
		}
	}
	return has_digit ? text : NULL;
}

/* As in Slurm, every unit is binary and a bare number is MiB. Returns 0 for an unknown unit. */
static uint64_t read_unit(const char *text)
{
	const char *letter;

	if (!*text)
		return MM_MIB;
	letter = strchr(unit_letters, toupper((unsigned char)*text));
	text++;
	if (!letter || (*text && strcasecmp(text, "b") != 0 && strcasecmp(text, "ib") != 0 &&
			strcasecmp(text, "i") != 0))
		return 0;
	return unit_bytes((size_t)(letter - unit_letters));
}

int mm_size_parse(const char *text, struct mm_size *size, struct mm_error *error)
{
	long double value;
	long double divisor;
	const char *unit = read_decimal(text, &value, &divisor);
	uint64_t multiple = 0;
	bool share = false;

	if (unit) {
		unit += strspn(unit, " \t");
		share = strcmp(unit, "%") == 0;
		multiple = share ? MM_FULL_SHARE / 100 : read_unit(unit);
	}
	if (multiple == 0)
		return mm_fail(error, "'%.64s' is not a size; write %s", text, MM_SIZE_FORMS);
	/* Dividing last keeps a half exact, so it rounds up here as in the Lua check. */
	value = value * multiple / divisor;
	if (!(value <= (share ? MAX_SHARE : MAX_BYTES)))
		return mm_fail(error, "'%.64s' is too large; the most is %s", text,
			       share ? "10000%" : "1024T, and a bare number is MiB");
	size->kind = share ? MM_SIZE_SHARE : MM_SIZE_BYTES;
	size->amount = (uint64_t)(value + 0.5L);
	return 0;
}

uint64_t mm_size_bytes(struct mm_size size, uint64_t request_bytes)
{
	if (size.kind != MM_SIZE_SHARE)
		return size.amount;
	return request_bytes / MM_FULL_SHARE * size.amount +
	       request_bytes % MM_FULL_SHARE * size.amount / MM_FULL_SHARE;
}

struct mm_size_text mm_size_human(uint64_t bytes)
{
	struct mm_size_text result;
	size_t index = 1;
	double value = (double)bytes / MM_MIB;

	while (value >= 1023.5 && unit_letters[index + 1]) {
		value /= 1024;
		index++;
	}
	MM_FORMAT(result.text, "%.*f %ciB", value >= 0.05 && (value < 9.95 || index > 1), value,
		  unit_letters[index]);
	return result;
}

struct mm_size_text mm_size_option(uint64_t bytes)
{
	struct mm_size_text result;
	size_t index = 0;

	while (bytes > 0 && unit_letters[index + 1] && bytes % unit_bytes(index + 1) == 0)
		index++;
	MM_FORMAT(result.text, "%" PRIu64 "%c", bytes / unit_bytes(index), unit_letters[index]);
	return result;
}

struct mm_size_text mm_size_typed(struct mm_size size)
{
	struct mm_size_text result;

	if (size.kind != MM_SIZE_SHARE)
		return mm_size_option(size.amount);
	MM_FORMAT(result.text, "%g%%", (double)size.amount * 100 / MM_FULL_SHARE);
	return result;
}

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
