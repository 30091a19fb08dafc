#include "core/own-comment.h"

#include "core/auto-note.h"
#include "core/units.h"

#include <string.h>

static bool is_empty_or_token(const char *comment)
{
	static const char *const keys[] = { MM_TOKEN_PREFIX, ",peak=",	",request=",
					    ",oom=",	     ",nodes=", "/" };
	const char *rest = comment;

	for (size_t i = 0; i < MM_COUNT(keys); i++) {
		if (strncmp(rest, keys[i], strlen(keys[i])) == 0) {
			rest += strlen(keys[i]);
			rest += strspn(rest, "0123456789");
		} else if (i == 0) {
			break;
		}
	}
	return !*rest;
}

bool mm_comment_is_ours(const char *comment)
{
	struct mm_note note;

	return is_empty_or_token(comment) ||
	       (strstr(comment, MM_NOTE_PREFIX) == comment && mm_note_parse(comment, &note));
}
