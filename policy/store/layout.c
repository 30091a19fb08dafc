#include "store/layout.h"

#include "core/text.h"

#include <endian.h>
#include <errno.h>
#include <inttypes.h>
#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>
#include <pwd.h>
#include <string.h>
#include <sys/fsuid.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#define JOBS_PER_BUCKET 10000

struct acl {
	struct posix_acl_xattr_header header;
	struct posix_acl_xattr_entry entries[5];
};

static struct posix_acl_xattr_entry acl_entry(uint16_t tag, uint16_t permissions, uint32_t id)
{
	return (struct posix_acl_xattr_entry){ htole16(tag), htole16(permissions), htole32(id) };
}

/* The owner may read but not write, which mode bits alone cannot say of a folder. */
static int open_to_reader(const char *path, uint64_t uid)
{
	const uint16_t read = ACL_READ | ACL_EXECUTE;
	const uint32_t nobody = (uint32_t)ACL_UNDEFINED_ID;
	const struct acl acl = {
		{ htole32(POSIX_ACL_XATTR_VERSION) },
		{ acl_entry(ACL_USER_OBJ, read | ACL_WRITE, nobody),
		  acl_entry(ACL_USER, read, (uint32_t)uid), acl_entry(ACL_GROUP_OBJ, 0, nobody),
		  acl_entry(ACL_MASK, read, nobody), acl_entry(ACL_OTHER, 0, nobody) },
	};

	return setxattr(path, "system.posix_acl_access", &acl, sizeof(acl), 0);
}

static int fail_to_create(const char *path, struct mm_error *error)
{
	return mm_fail(error, "cannot create %s: %m%s", path,
		       errno == EACCES ? "; set store-user in " MM_SITE_PATH
					 " to the folder's owner" :
					 "");
}

int mm_store_make_path(char *path, mode_t mode, struct mm_error *error)
{
	if (mkdir(path, mode) == 0 || errno == EEXIST)
		return 0;
	for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
		*slash = '\0';
		if (mkdir(path, 0755) < 0 && errno != EEXIST)
			return fail_to_create(path, error);
		*slash = '/';
	}
	if (mkdir(path, mode) < 0 && errno != EEXIST)
		return fail_to_create(path, error);
	return 0;
}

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
	return 0;
}

static void name_user_folder(const struct mm_store *store, struct mm_job_key key,
			     char folder[PATH_MAX])
{
	mm_format(folder, PATH_MAX, "%s/%s/", store->path, key.cluster ? key.cluster : "*");
	if (key.uid == MM_UNKNOWN)
		mm_append(folder, PATH_MAX, "*");
	else
		mm_append(folder, PATH_MAX, "%" PRIu64, key.uid);
}

void mm_store_name_folder(const struct mm_store *store, struct mm_job_key key,
			  char folder[PATH_MAX])
{
	name_user_folder(store, key, folder);
	mm_append(folder, PATH_MAX, "/%" PRIu64 "/%" PRIu64, key.job_id / JOBS_PER_BUCKET,
		  key.job_id);
}

int mm_store_make_folder(const struct mm_store *store, struct mm_job_key key, char folder[PATH_MAX],
			 struct mm_error *error)
{
	if (!*key.cluster || *key.cluster == '.' || strchr(key.cluster, '/'))
		return mm_fail(error, "cannot name a folder after cluster '%s'", key.cluster);
	name_user_folder(store, key, folder);
	if (mm_store_make_path(folder, 0700, error) < 0)
		return -1;
	mm_store_name_folder(store, key, folder);
	return mm_store_make_path(folder, 0755, error);
}

int mm_store_open_folder(const struct mm_store *store, struct mm_job_key key,
			 struct mm_error *error)
{
	char folder[PATH_MAX];
	struct stat status;

	name_user_folder(store, key, folder);
	if (stat(folder, &status) < 0)
		return mm_fail(error, "cannot stat %s: %m", folder);
	if (store->open_to_all != ((status.st_mode & S_IRWXO) != 0)) {
		status.st_mode = store->open_to_all ? 0755 : 0700;
		if (chmod(folder, status.st_mode) < 0)
			return mm_fail(error, "cannot set the mode of %s: %m", folder);
	}
	/* An ACL's mask shows as the group bits. Leave one alone: the site may have added to it. */
	if ((status.st_mode & S_IRWXG) || open_to_reader(folder, key.uid) == 0)
		return 0;
	return mm_fail(error,
		       "the record stays closed to you, since %s takes no POSIX ACL (%m); "
		       "store-readers=everyone in " MM_SITE_PATH " would open it",
		       folder);
}
