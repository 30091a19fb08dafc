#include "store/array-turns.h"

#include "core/text.h"
#include "store/folders.h"

#include <inttypes.h>
#include <poll.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define TURN_SECONDS 5

bool mm_array_has_request(const struct mm_store *store, struct mm_job_key array, uint64_t bytes)
{
	int fd = mm_store_open_job(store, array, MM_TO_WRITE, MM_LOG_ONLY);
	char first[24] = "";
	char own[24];

	if (fd < 0)
		return false;
	MM_FORMAT(own, "%" PRIu64, bytes);
	(void)!symlinkat(own, fd, MM_REQUEST_LINK);
	(void)!readlinkat(fd, MM_REQUEST_LINK, first, sizeof(first) - 1);
	close(fd);
	return strcmp(first, own) == 0;
}

/* A turn starts only at the start of its interval, so that two are never close together. */
bool mm_array_await_turn(const struct mm_store *store, struct mm_job_key array)
{
	int fd = mm_store_open_job(store, array, MM_TO_WRITE, MM_LOG_ONLY);
	uint64_t now = (uint64_t)time(NULL);
	char name[48];
	bool has_turn;

	if (fd < 0)
		return false;
	MM_FORMAT(name, MM_TURN_LINK "%" PRIu64, now / TURN_SECONDS + 1);
	has_turn = symlinkat("yes", fd, name) == 0;
	close(fd);
	if (has_turn)
		poll(NULL, 0, (int)(TURN_SECONDS - now % TURN_SECONDS) * 1000);
	return has_turn;
}
