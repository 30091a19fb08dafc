#include "store/array-turns.h"

#include "core/text.h"
#include "store/folders.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <time.h>
#include <unistd.h>

#define TURN_SECONDS 5

int mm_array_request(const struct mm_store *store, struct mm_job_key array, uint64_t own_bytes,
		     uint64_t *bytes, struct mm_error *error)
{
	int fd = mm_store_open_job(store, array, MM_TO_WRITE, error);
	char first[24] = "";
	char own[24];
	int result = 0;

	if (fd < 0)
		return -1;
	MM_FORMAT(own, "%" PRIu64, own_bytes);
	if ((symlinkat(own, fd, MM_REQUEST_LINK) < 0 && errno != EEXIST) ||
	    readlinkat(fd, MM_REQUEST_LINK, first, sizeof(first) - 1) < 0)
		result = mm_fail(error, "cannot use the array's link " MM_REQUEST_LINK ": %m");
	else if (!mm_parse_number(first, bytes))
		result = mm_fail(error, "the array's link " MM_REQUEST_LINK " is damaged");
	close(fd);
	return result;
}

/* Returns 1 for the first member to claim that number. A turn's is far above any topic's. */
static int claim(const struct mm_store *store, struct mm_job_key array, uint64_t number,
		 struct mm_error *error)
{
	int fd = mm_store_open_job(store, array, MM_TO_WRITE, error);
	char name[48];
	int result = 1;

	if (fd < 0)
		return -1;
	MM_FORMAT(name, MM_TURN_LINK "%" PRIu64, number);
	if (symlinkat("yes", fd, name) < 0)
		result = errno == EEXIST ?
				 0 :
				 mm_fail(error, "cannot make the array's link %s: %m", name);
	close(fd);
	return result;
}

/* A turn starts only at the start of its interval, so that two are never close together. */
int mm_array_await_turn(const struct mm_store *store, struct mm_job_key array,
			struct mm_error *error)
{
	uint64_t now = (uint64_t)time(NULL);
	int result = claim(store, array, now / TURN_SECONDS + 1, error);

	if (result > 0)
		poll(NULL, 0, (int)(TURN_SECONDS - now % TURN_SECONDS) * 1000);
	return result;
}

bool mm_array_is_news(const struct mm_store *store, struct mm_job_key array, uint16_t topic)
{
	return claim(store, array, topic, MM_LOG_ONLY) != 0;
}
