#include "config/retry-caps.h"

#include "core/spec.h"
#include "core/text.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

static int parse_cap(const char *text, uint64_t *bytes, struct mm_error *error)
{
	struct mm_size size = { MM_SIZE_BYTES, MM_UNLIMITED };

	if (strcasecmp(text, "unlimited") != 0 &&
	    (mm_size_parse(text, &size, error) < 0 || size.kind != MM_SIZE_BYTES ||
	     size.amount < MM_FLOOR_BYTES))
		return mm_fail(
			error,
			"'%.64s' is not a valid cap; write sizes of 64M or more, with commas "
			"between them, such as 256G, bigmem:2T, test:unlimited",
			text);
	*bytes = size.amount;
	return 0;
}

/* A pasted no-break space would otherwise give the cap to a partition that does not exist. */
static bool is_name(const char *text)
{
	for (const char *at = text; *at; at++)
		if (!isascii(*at) || !isgraph(*at))
			return false;
	return *text != '\0';
}

static int add_partition(const char *name, uint64_t bytes, struct mm_retry_caps *caps,
			 struct mm_error *error)
{
	if (caps->count == MM_MAX_PARTITION_CAPS)
		return mm_fail(error, "at most %d partitions may have a cap of their own",
			       MM_MAX_PARTITION_CAPS);
	for (size_t i = 0; i < caps->count; i++)
		if (strcmp(caps->partitions[i].name, name) == 0)
			return mm_fail(error, "partition %s has two caps; keep one", name);
	if (!is_name(name) || !MM_COPY(caps->partitions[caps->count].name, name))
		return mm_fail(error,
			       "'%.64s' is not a partition; use ASCII and no spaces in a name, as "
			       "in 256G, bigmem:2T",
			       name);
	caps->partitions[caps->count++].bytes = bytes;
	return 0;
}

static int parse_entry(char *entry, struct mm_retry_caps *caps, struct mm_error *error)
{
	char *colon = strrchr(entry, ':');
	uint64_t bytes = 0;

	if (parse_cap(mm_trim(colon ? colon + 1 : entry), &bytes, error) < 0)
		return -1;
	if (colon) {
		*colon = '\0';
		return add_partition(mm_trim(entry), bytes, caps, error);
	}
	if (caps->bytes > 0)
		return mm_fail(error, "two caps name no partition; write 256G, bigmem:2T");
	caps->bytes = bytes;
	return 0;
}

int mm_retry_caps_parse(char *list, struct mm_retry_caps *caps, struct mm_error *error)
{
	*caps = (struct mm_retry_caps){ 0 };
	while (list)
		if (parse_entry(strsep(&list, ","), caps, error) < 0)
			return -1;
	return 0;
}
