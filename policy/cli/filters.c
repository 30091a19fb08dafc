#include "cli/filters.h"

#include "base/text.h"
#include "base/units.h"

#include <string.h>
#include <strings.h>
#include <time.h>

bool mm_next_name(const char **list, char name[MM_NAME_SIZE])
{
	size_t length;

	*list += strspn(*list, MM_NAME_SEPARATORS);
	length = strcspn(*list, MM_NAME_SEPARATORS);
	mm_format(name, MM_NAME_SIZE, "%.*s", (int)length, *list);
	*list += length;
	return length > 0;
}

bool mm_names_include(const char *list, const char *wanted)
{
	char name[MM_NAME_SIZE];

	if (strcasecmp(list, wanted) == 0)
		return true;
	while (mm_next_name(&list, name))
		if (strcasecmp(name, wanted) == 0)
			return true;
	return false;
}

bool mm_job_names_include(const char *list, const char *wanted)
{
	char *rest = strdupa(list);

	while (rest)
		if (strcmp(mm_trim(strsep(&rest, ",")), wanted) == 0)
			return true;
	return strcmp(list, wanted) == 0;
}

const char *mm_names_join(const char *list, const char *more)
{
	char *joined;

	return list && asprintf(&joined, "%s,%s", list, more) >= 0 ? joined : more;
}

static bool parse_day(const char *text, struct tm *local, bool *has_time)
{
	const char *rest;
	struct tm checked;

	*has_time = false;
	if (strcasecmp(text, "today") == 0 || strcasecmp(text, "yesterday") == 0) {
		local->tm_mday -= strcasecmp(text, "yesterday") == 0;
		return true;
	}
	rest = strptime(text, "%Y-%m-%d", local);
	checked = *local;
	/* The 30th of February is no day. */
	if (!rest || local->tm_year < 70 || timegm(&checked) < 0 ||
	    checked.tm_mday != local->tm_mday)
		return false;
	*has_time = *rest == 'T' || *rest == 't' || *rest == ' ';
	if (*has_time)
		rest = strptime(rest + 1, "%H:%M", local);
	if (rest && *rest == ':')
		rest = strptime(rest + 1, "%S", local);
	return rest && !*rest;
}

int mm_timestamp_parse(const char *text, bool day_end, uint64_t *timestamp, struct mm_error *error)
{
	time_t now = time(NULL);
	uint64_t seconds = 0;
	struct tm local;
	bool has_time;

	if (strcasecmp(text, "now") == 0 ||
	    mm_duration_parse(strncasecmp(text, "now-", 4) == 0 ? text + 4 : text, &seconds,
			      error) == 0) {
		*timestamp = mm_sub_sat((uint64_t)now, seconds);
		return 0;
	}
	localtime_r(&now, &local);
	local.tm_hour = local.tm_min = local.tm_sec = 0;
	if (!parse_day(text, &local, &has_time))
		return mm_fail(error, "'%.64s' is not a time; write " MM_TIMESTAMP_FORMS, text);
	if (day_end && !has_time) {
		local.tm_mday++;
		local.tm_sec--;
	}
	local.tm_isdst = -1;
	now = mktime(&local);
	*timestamp = now > 0 ? (uint64_t)now : 0;
	return 0;
}
