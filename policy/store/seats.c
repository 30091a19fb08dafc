#include "store/seats.h"

#include "core/text.h"

#include <errno.h>
#include <glob.h>
#include <string.h>
#include <unistd.h>

static bool shows_another_node(const char *folder, const char *node)
{
	char pattern[PATH_MAX];
	char own[PATH_MAX];
	glob_t found = { 0 };
	bool shows = false;

	MM_FORMAT(pattern, "%s/*.json", folder);
	MM_FORMAT(own, "%s/%s.", folder, node);
	glob(pattern, GLOB_NOSORT, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++)
		shows |= strncmp(found.gl_pathv[i], own, strlen(own)) != 0;
	globfree(&found);
	return shows;
}

/* A seat is a link to its node's name: one call makes it, with its content, even on NFS. */
enum mm_seat mm_seat_take(const struct mm_store *store, const struct mm_node_record *record,
			  const char *topic, unsigned seats)
{
	char folder[PATH_MAX];
	struct mm_error ignored;

	if (mm_store_enter(store, &ignored) < 0 ||
	    mm_store_make_folder(store, mm_job_key_of(&record->job), folder, &ignored) < 0)
		return MM_SEAT_UNSURE;
	for (unsigned seat = 0; seat < seats; seat++) {
		char holder[MM_NAME_SIZE] = "";
		char path[PATH_MAX];

		MM_FORMAT(path, "%s/seat.%s.%u", folder, topic, seat);
		if ((symlink(record->name, path) < 0 && errno != EEXIST) ||
		    readlink(path, holder, sizeof(holder) - 1) < 0)
			return MM_SEAT_UNSURE;
		if (strcmp(holder, record->name) == 0)
			return shows_another_node(folder, record->name) ? MM_SEAT_WON :
									  MM_SEAT_UNSURE;
	}
	return MM_SEAT_LOST;
}

void mm_seats_clear(const struct mm_store *store, const struct mm_node_record *record)
{
	char pattern[PATH_MAX];
	struct mm_error ignored;
	glob_t found = { 0 };

	if (mm_store_make_folder(store, mm_job_key_of(&record->job), pattern, &ignored) < 0)
		return;
	MM_APPEND(pattern, "/seat.*[0-9]");
	glob(pattern, GLOB_NOSORT, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++)
		unlink(found.gl_pathv[i]);
	globfree(&found);
}
