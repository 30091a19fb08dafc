#include "store/layout.h"

#include "base/text.h"
#include "host/subprocess.h"

#include <inttypes.h>
#include <pwd.h>
#include <sys/fsuid.h>
#include <unistd.h>

#define JOBS_PER_BUCKET 10000

struct mm_job_key mm_job_key_of(const struct mm_job_facts *facts)
{
	return (struct mm_job_key){ facts->cluster, facts->uid, facts->job_id };
}

int mm_store_enter(const struct mm_store *store, struct mm_error *error)
{
	const struct passwd *account;

	if (!*store->user || geteuid() != 0)
		return 0;
	account = getpwnam(store->user);
	if (!account)
		return mm_fail(error, "there is no user '%s'; correct store-user in " MM_SITE_PATH,
			       store->user);
	setfsgid(account->pw_gid);
	setfsuid(account->pw_uid);
	mm_subprocess_rearm_pdeathsig();
	return 0;
}

bool mm_store_is_account(uid_t uid)
{
	/* An invalid id changes nothing, and the call returns the current one. */
	return uid == 0 || uid == (uid_t)setfsuid((uid_t)-1);
}

uint64_t mm_store_bucket_of(uint64_t job_id)
{
	return job_id / JOBS_PER_BUCKET;
}

void mm_store_name_folder(const struct mm_store *store, struct mm_job_key key,
			  char folder[PATH_MAX])
{
	mm_format(folder, PATH_MAX, "%s/%s/", store->path, key.cluster ? key.cluster : "*");
	if (key.uid == MM_UNKNOWN)
		mm_append(folder, PATH_MAX, "*");
	else
		mm_append(folder, PATH_MAX, "%" PRIu64, key.uid);
	mm_append(folder, PATH_MAX, "/%" PRIu64 "/%" PRIu64, mm_store_bucket_of(key.job_id),
		  key.job_id);
}
