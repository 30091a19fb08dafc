#include "store/folders.h"

#include "base/text.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <time.h>
#include <unistd.h>

#define FOLDER_FLAGS (O_RDONLY | O_DIRECTORY | O_CLOEXEC)

static int fail_to_create(const char *path, struct mm_error *error)
{
	if (errno == ELOOP)
		return mm_fail(error,
			       "cannot create %s: the path has a symlink that root does not own",
			       path);
	return mm_fail(error, "cannot create %s: %m%s", path,
		       errno == EACCES ? "; set store-user in " MM_SITE_PATH
					 " to the folder's owner" :
					 "");
}

int mm_store_open_top(const struct mm_store *store, enum mm_access access, struct mm_error *error)
{
	char path[sizeof(store->path) + 1];
	int fd = open(store->path, FOLDER_FLAGS);

	if (fd < 0 && errno == ENOENT && access == MM_TO_WRITE) {
		MM_FORMAT(path, "%s/", store->path);
		for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
			*slash = '\0';
			if (mkdir(path, 0755) < 0 && errno != EEXIST)
				return fail_to_create(path, error);
		}
		fd = open(store->path, FOLDER_FLAGS);
	}
	return fd < 0 ? fail_to_create(store->path, error) : fd;
}

/* Use a descriptor of the symlink itself, so that it cannot be swapped after the check. */
static int follow_own_link(int parent_fd, const char *name)
{
	int link_fd = openat(parent_fd, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	char target[PATH_MAX] = "";
	struct stat status;
	bool is_link;

	if (link_fd < 0)
		return -1;
	is_link = fstat(link_fd, &status) == 0 &&
		  readlinkat(link_fd, "", target, sizeof(target) - 1) > 0;
	close(link_fd);
	errno = is_link ? ELOOP : ENOTDIR;
	return is_link && mm_store_is_account(status.st_uid) ?
		       openat(parent_fd, target, FOLDER_FLAGS) :
		       -1;
}

int mm_store_descend(int parent_fd, const char *name, enum mm_access access, mode_t mode)
{
	int errnum;
	int fd;

	if (parent_fd < 0)
		return -1;
	fd = openat(parent_fd, name, FOLDER_FLAGS | O_NOFOLLOW);
	if (fd < 0 && access == MM_TO_WRITE) {
		if (errno == ENOTDIR || errno == ELOOP)
			fd = follow_own_link(parent_fd, name);
		else if (errno == ENOENT &&
			 (mkdirat(parent_fd, name, mode) == 0 || errno == EEXIST))
			fd = openat(parent_fd, name, FOLDER_FLAGS | O_NOFOLLOW);
	}
	errnum = errno;
	close(parent_fd);
	errno = errnum;
	return fd;
}

uint64_t mm_store_time(const struct mm_store *store)
{
	int fd = open(store->path, FOLDER_FLAGS);
	struct stat status;
	bool is_known = fd >= 0 && futimens(fd, NULL) == 0 && fstat(fd, &status) == 0;

	if (fd >= 0)
		close(fd);
	return (uint64_t)(is_known ? status.st_mtime : time(NULL));
}

bool mm_store_is_absent(int errnum)
{
	return errnum == ENOENT || errnum == ESTALE || errnum == ENOTDIR || errnum == EACCES;
}

DIR *mm_store_list(int fd)
{
	DIR *folder = fd < 0 ? NULL : fdopendir(fd);

	if (!folder && fd >= 0)
		close(fd);
	return folder;
}

int mm_store_open(const struct mm_store *store, struct mm_job_key key, enum mm_store_level level,
		  enum mm_access access, struct mm_error *error)
{
	const uint64_t numbers[] = { key.uid, mm_store_bucket_of(key.job_id), key.job_id };
	char name[PATH_MAX];
	int fd;

	if (!*key.cluster || *key.cluster == '.' || strchr(key.cluster, '/'))
		return mm_fail(error, "cannot name a folder after cluster '%s'", key.cluster);
	fd = mm_store_open_top(store, access, error);
	if (fd < 0)
		return -1;
	fd = mm_store_descend(fd, key.cluster, access, 0755);
	for (enum mm_store_level at = MM_USER_FOLDER; fd >= 0 && at <= level; at++) {
		MM_FORMAT(name, "%" PRIu64, numbers[at]);
		fd = mm_store_descend(fd, name, access, at == MM_USER_FOLDER ? 0700 : 0755);
	}
	if (fd >= 0)
		return fd;
	mm_store_name_folder(store, key, name);
	return fail_to_create(name, error);
}

int mm_store_open_job(const struct mm_store *store, struct mm_job_key key, enum mm_access access,
		      struct mm_error *error)
{
	return mm_store_open(store, key, MM_JOB_FOLDER, access, error);
}

struct acl {
	struct posix_acl_xattr_header header;
	struct posix_acl_xattr_entry entries[5];
};

static struct posix_acl_xattr_entry acl_entry(uint16_t tag, uint16_t permissions, uint32_t id)
{
	return (struct posix_acl_xattr_entry){ htole16(tag), htole16(permissions), htole32(id) };
}

/* A job's owner may read what we keep of it but must not own it, which needs an ACL. */
int mm_store_set_reader(int fd, uint64_t uid, bool is_folder)
{
	const uint16_t read = ACL_READ | (is_folder ? ACL_EXECUTE : 0);
	const uint32_t nobody = (uint32_t)ACL_UNDEFINED_ID;
	const struct acl acl = {
		{ htole32(POSIX_ACL_XATTR_VERSION) },
		{ acl_entry(ACL_USER_OBJ, read | ACL_WRITE, nobody),
		  acl_entry(ACL_USER, read, (uint32_t)uid), acl_entry(ACL_GROUP_OBJ, 0, nobody),
		  acl_entry(ACL_MASK, read, nobody), acl_entry(ACL_OTHER, 0, nobody) },
	};

	return fsetxattr(fd, "system.posix_acl_access", &acl, sizeof(acl), 0);
}

static int set_readers(const struct mm_store *store, int fd, uint64_t uid, uid_t writer,
		       struct mm_error *error)
{
	struct stat status;

	if (fstat(fd, &status) < 0)
		return mm_fail(error, "cannot stat your folder in %s: %m", store->path);
	if (status.st_uid != writer && !mm_store_is_account(status.st_uid))
		return mm_fail(error,
			       "your folder in %s belongs to uid %u, so its mode was left as it is",
			       store->path, (unsigned)status.st_uid);
	if (store->open_to_all != ((status.st_mode & S_IRWXO) != 0)) {
		status.st_mode = store->open_to_all ? 0755 : 0700;
		if (fchmod(fd, status.st_mode) < 0)
			return mm_fail(error, "cannot set the mode of your folder in %s: %m",
				       store->path);
	}
	/* Group bits mean that an ACL exists. Keep it: the site may have added entries. */
	if ((status.st_mode & S_IRWXG) || mm_store_set_reader(fd, uid, true) == 0)
		return 0;
	return mm_fail(error,
		       "you cannot read the record, since %s does not support POSIX ACLs (%m); "
		       "store-readers=everyone in " MM_SITE_PATH " would allow it",
		       store->path);
}

int mm_store_grant_read(const struct mm_store *store, struct mm_job_key key, uid_t writer,
			struct mm_error *error)
{
	int fd = mm_store_open(store, key, MM_USER_FOLDER, MM_TO_WRITE, error);
	int result;

	if (fd < 0)
		return -1;
	result = set_readers(store, fd, key.uid, writer, error);
	close(fd);
	return result;
}
