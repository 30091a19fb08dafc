#include "cli/names.h"

#include "core/text.h"

#include <string.h>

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
