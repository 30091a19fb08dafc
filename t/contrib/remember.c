/* remember STORE CLUSTER UID JOB: add a stored job to the history, as its monitor would. */
#include "base/text.h"
#include "sizing/history.h"
#include "store/records.h"

#include <err.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
	struct mm_attempts attempts = { 0 };
	struct mm_store store = { 0 };
	struct mm_job_key key = { 0 };
	struct mm_error error;

	if (argc != 5 || !mm_parse_number(argv[3], &key.uid) ||
	    !mm_parse_number(argv[4], &key.job_id))
		errx(2, "usage: remember STORE CLUSTER UID JOB");
	MM_COPY(store.path, argv[1]);
	key.cluster = argv[2];
	if (mm_store_load(&store, key, MM_TOTALS, &attempts, stderr, &error) != 0 ||
	    attempts.count == 0)
		errx(EXIT_FAILURE, "job %s has no sound record", argv[4]);
	for (size_t i = 0; i < attempts.count; i++)
		mm_history_add(&store, &attempts.attempts[i], MM_LOG_ONLY);
	mm_attempts_release(&attempts);
	return EXIT_SUCCESS;
}
