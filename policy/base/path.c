#include "base/path.h"

#include "base/text.h"
#include "base/units.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* What Slurm itself puts for %a outside an array. */
#define NO_ARRAY_TASK UINT64_C(4294967294)
#define WIDEST_NUMBER 10

void mm_path_resolve(const char *directory, const char *path, char resolved[PATH_MAX])
{
	char joined[2 * PATH_MAX];
	char *rest = joined;

	MM_FORMAT(joined, "%s/%s", *path == '/' ? "" : directory, path);
	*resolved = '\0';
	while (rest) {
		const char *name = strsep(&rest, "/");
		char *slash = strrchr(resolved, '/');

		if (strcmp(name, "..") == 0)
			*(slash ? slash : resolved) = '\0';
		else if (*name && strcmp(name, ".") != 0)
			mm_append(resolved, PATH_MAX, "/%s", name);
	}
	if (!*resolved)
		mm_append(resolved, PATH_MAX, "/");
	mm_scrub(resolved);
}

/* Expand the directive that *cursor points at, just past its '%', and step over it. */
static int expand_directive(const char **cursor, const struct mm_filename_values *values,
			    char *piece, size_t size, struct mm_error *error)
{
	const char *start = *cursor;
	const char *letter = start + strspn(start, "0123456789");
	int width = letter > start ? (int)mm_min(strtoull(start, NULL, 10), WIDEST_NUMBER) : 0;
	uint64_t number = 0;
	const char *text = NULL;

	switch (*letter) {
	case 'j':
		number = values->job_id;
		break;
	case 'A':
		number = mm_known_or(values->array_job_id, values->job_id);
		break;
	case 'a':
		number = mm_known_or(values->array_task_id, NO_ARRAY_TASK);
		break;
	case 'x':
		text = values->job_name;
		break;
	case 'u':
		text = values->user;
		break;
	case 'N':
		text = values->node;
		break;
	case '%':
		text = "%";
		break;
	default:
		return mm_fail(error, "unknown pattern '%%%.*s' in the file name; use %s",
			       (int)(letter - start + 1), start, "%j, %A, %a, %x, %u, %N or %%");
	}
	*cursor = letter + 1;
	if (text)
		mm_format(piece, size, "%s", text);
	else
		mm_format(piece, size, "%0*" PRIu64, width, number);
	return 0;
}

int mm_filename_expand(const char *pattern, const struct mm_filename_values *values, char *path,
		       size_t size, struct mm_error *error)
{
	char copy[MM_FILENAME_MAX_LENGTH + 1];
	const char *cursor;
	size_t used = 0;

	if (!MM_COPY(copy, pattern))
		return mm_fail(error, "the file name is longer than %d bytes",
			       MM_FILENAME_MAX_LENGTH);
	cursor = mm_trim(copy);
	if (!*cursor)
		return mm_fail(error, "the file name is empty; give one such as mem-%%j.json");
	if (mm_skip_prefix(cursor, "~/"))
		return mm_fail(error, "'~' is not expanded in '%.200s'; give the full path",
			       cursor);
	if (cursor[strlen(cursor) - 1] == '/')
		return mm_fail(error, "'%.200s' is a folder; add a file name such as mem-%%j.json",
			       cursor);
	while (*cursor) {
		char piece[NAME_MAX + 1] = { *cursor++ };

		if (*piece == '%' &&
		    expand_directive(&cursor, values, piece, sizeof(piece), error) < 0)
			return -1;
		if (!mm_format(path + used, size - used, "%s", piece))
			return mm_fail(error, "the file name expands to more than %zu bytes",
				       size - 1);
		used += strlen(piece);
	}
	return 0;
}

int mm_filename_check(const char *pattern, struct mm_error *error)
{
	const struct mm_filename_values blank = { .job_name = "", .user = "", .node = "" };
	char path[PATH_MAX];

	return mm_filename_expand(pattern, &blank, path, sizeof(path), error);
}

bool mm_filename_names_member(const char *pattern)
{
	/* With a backslash, Slurm expands nothing. */
	const char *at = strchr(pattern, '\\') ? NULL : strchr(pattern, '%');

	for (; at; at = strchr(at + 1, '%')) {
		at += 1 + strspn(at + 1, "0123456789");
		if (!*at)
			break;
		if (strchr("ajJS", *at))
			return true;
	}
	return false;
}

bool mm_filename_of_attempt(const char *path, uint64_t attempt, char *saved, size_t size)
{
	return mm_format(saved, size, "%s.attempt-%" PRIu64, path, attempt);
}
