/* Tests the store by using it as a job's monitor would, and as the mail program would. */
#include "base/text.h"
#include "doctor/checks.h"
#include "host/subprocess.h"
#include "store/prune.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <linux/posix_acl_xattr.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <sys/xattr.h>
#include <unistd.h>

/* About as long as a job's end waits for it. */
#define LIMIT_SECONDS 5
#define LOW_BYTES (256 * MM_MIB)
#define ZFS_MAGIC 0x2fc12fc1

#define EMPTY_MAIL "mail-with-summary sends empty mail, since "

struct probe {
	bool lacks_user;
	char folder[PATH_MAX]; /* the store, or the nearest above it that exists */
	int errnum; /* from stat or the test write */
	bool lacks_acls;
	bool blocks_users; /* users cannot traverse it to reach their own folders */
	bool is_local;
	uint64_t free_bytes;
	uint64_t saved_bytes; /* the store-size that some node has saved there, or 0 */
	struct stat status; /* of the store; zeros until it exists */
};

static bool is_local(const struct statfs *system)
{
	static const uint32_t kinds[] = { EXT4_SUPER_MAGIC,	 XFS_SUPER_MAGIC,
					  BTRFS_SUPER_MAGIC,	 F2FS_SUPER_MAGIC,
					  OVERLAYFS_SUPER_MAGIC, TMPFS_MAGIC,
					  RAMFS_MAGIC,		 ZFS_MAGIC };

	for (size_t i = 0; i < MM_COUNT(kinds); i++)
		if ((uint32_t)system->f_type == kinds[i])
			return true;
	return false;
}

static int stat_folder(struct probe *probe)
{
	struct statfs system;
	struct stat status;

	while (stat(probe->folder, &status) < 0) {
		char *slash = strrchr(probe->folder, '/');

		/* A dangling symlink is an error: mkdir would fail there. */
		if (errno != ENOENT || !slash || lstat(probe->folder, &status) == 0)
			return errno;
		slash[slash == probe->folder] = '\0';
	}
	if (!S_ISDIR(status.st_mode))
		return ENOTDIR;
	if (statfs(probe->folder, &system) < 0)
		return errno;
	/* Group bits may be an ACL's mask, or a group that all users are in. */
	probe->blocks_users = !(status.st_mode & (S_IXGRP | S_IXOTH));
	probe->is_local = is_local(&system);
	probe->free_bytes = system.f_blocks ?
				    (uint64_t)system.f_bavail * (uint64_t)system.f_frsize :
				    MM_UNKNOWN;
	return 0;
}

/* Use O_TMPFILE, so that nothing is left if we are killed. NFS needs a named file briefly. */
static int open_scratch(const char *folder)
{
	char path[PATH_MAX];
	int fd = open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600);

	if (fd >= 0 || errno != EOPNOTSUPP)
		return fd;
	MM_FORMAT(path, "%s/.doctor-XXXXXX", folder);
	fd = mkostemp(path, O_CLOEXEC);
	if (fd >= 0)
		unlink(path);
	return fd;
}

static int try_writing(struct probe *probe)
{
	static const char block[4096];
	const struct posix_acl_xattr_header no_entries = { htole32(POSIX_ACL_XATTR_VERSION) };
	int fd = open_scratch(probe->folder);
	int errnum = 0;

	if (fd < 0)
		return errno;
	errno = ENOSPC;
	if (write(fd, block, sizeof(block)) != sizeof(block) || fsync(fd) < 0)
		errnum = errno;
	else if (fsetxattr(fd, "system.posix_acl_access", &no_entries, sizeof(no_entries), 0) < 0)
		probe->lacks_acls = errno == EOPNOTSUPP;
	close(fd);
	return errnum;
}

static int probe_store(const void *argument)
{
	const struct mm_doctor_context *context = argument;
	const struct mm_store *store = &context->site.store;
	const char *cluster = context->slurm.values[MM_CONF_CLUSTER_NAME];
	struct probe probe = { .errnum = 0 };
	char inner[PATH_MAX];

	/* If this child is stuck for good, it must not hold a pipe from doctor open. */
	dup2(STDOUT_FILENO, STDERR_FILENO);
	probe.lacks_user =
		(*store->user && !getpwnam(store->user)) || mm_store_enter(store, MM_LOG_ONLY) < 0;
	MM_COPY(probe.folder, store->path);
	probe.errnum = stat_folder(&probe);
	if (!probe.errnum && stat(store->path, &probe.status) == 0)
		probe.saved_bytes = mm_retention_saved_bytes(store);
	if (probe.errnum || probe.lacks_user || !context->is_root)
		return mm_subprocess_reply(&probe, sizeof(probe));
	probe.errnum = try_writing(&probe);
	/* A chown without -R leaves the cluster's folder with its old owner. */
	MM_FORMAT(inner, "%s/%s", store->path, cluster);
	if (!probe.errnum && *cluster && access(inner, F_OK) == 0) {
		MM_COPY(probe.folder, inner);
		probe.errnum = try_writing(&probe);
	}
	return mm_subprocess_reply(&probe, sizeof(probe));
}

static void report_failure(struct mm_doctor_context *context, const struct probe *probe)
{
	const struct mm_store *store = &context->site.store;
	bool is_denied = probe->errnum == EACCES || probe->errnum == EPERM;

	if (is_denied && !context->is_root) {
		mm_doctor_report(context, MM_NOTE,
				 "not checked: you cannot access %s, or your records in it",
				 store->path);
		mm_doctor_fix("run this as root; every user needs execute permission on the "
			      "folders above");
		return;
	}
	mm_doctor_report(context, mm_doctor_node_verdict(context), "%s cannot write in %s: %s",
			 *store->user ? store->user : "root", probe->folder,
			 strerror(probe->errnum));
	if (is_denied && *store->user)
		mm_doctor_fix("mkdir -p %s && chown -R %s %s", store->path, store->user,
			      store->path);
	else if (is_denied)
		mm_doctor_fix(
			"if root is squashed there, give %s to a system account, and name that "
			"as store-user",
			store->path);
	else if (probe->errnum == ENOSPC || probe->errnum == EDQUOT)
		mm_doctor_fix("make room, or lower store-size and run mem-model collect");
	else
		mm_doctor_fix("make that a writable folder, or set store to one in mem-model.conf");
}

static void report_other_writers(struct mm_doctor_context *context, const struct stat *status)
{
	const struct mm_store *store = &context->site.store;
	const struct passwd *account = *store->user ? getpwnam(store->user) : NULL;
	struct mm_phrase who;

	/* Group bits may be an ACL's mask. */
	if (status->st_mode & (S_IWOTH | S_IWGRP))
		MM_COPY(who.text, status->st_mode & S_IWOTH ? "every user" : "its group or an ACL");
	else if (status->st_uid != 0 && !(account && status->st_uid == account->pw_uid))
		MM_FORMAT(who.text, "its owner, uid %u", (unsigned)status->st_uid);
	else
		return;
	mm_doctor_report(context, MM_NOTE,
			 "others can write to %s (%s), and so forge or delete records", store->path,
			 who.text);
	mm_doctor_fix("set store to a folder that holds nothing else, is %s's, and has mode 755",
		      *store->user ? store->user : "root");
}

static void report_other_size(struct mm_doctor_context *context, uint64_t saved_bytes)
{
	const struct mm_store *store = &context->site.store;

	if (saved_bytes == 0 || saved_bytes == store->max_size_bytes)
		return;
	mm_doctor_report(
		context, MM_NOTE, "it was last used with store-size = %s, and this host has %s",
		saved_bytes == MM_UNLIMITED ? "unlimited" : mm_size_option(saved_bytes).text,
		store->has_size ? "another" : "none");
	mm_doctor_fix("give every node the same store-size, and run mem-model collect");
}

static void report_drawbacks(struct mm_doctor_context *context, const struct probe *probe)
{
	const struct mm_store *store = &context->site.store;

	if (probe->lacks_acls && !store->open_to_all) {
		mm_doctor_report(
			context, MM_NOTE,
			"it does not support POSIX ACLs, so users cannot read their records");
		mm_doctor_fix("mount it with ACLs, or set 'store-readers = everyone'");
	}
	if (probe->blocks_users) {
		mm_doctor_report(context, MM_NOTE,
				 "its mode stops users from reading their records");
		mm_doctor_fix("chmod a+rx %s, and the folders above it", store->path);
	}
	if (probe->free_bytes < mm_min(LOW_BYTES, store->max_size_bytes)) {
		mm_doctor_report(context, MM_NOTE, "only %s is free",
				 mm_size_human(probe->free_bytes).text);
		mm_doctor_fix("make room, or lower store-size and run mem-model collect");
	}
	if (probe->is_local && context->slurm.has_several_hosts) {
		mm_doctor_report(
			context, MM_NOTE,
			"it is on this host's own disk, so unless it is exported, a report "
			"covers one node of a job");
		mm_doctor_fix("set store in mem-model.conf to a folder that all nodes share");
	}
}

void mm_check_store(struct mm_doctor_context *context)
{
	const struct mm_store *store = &context->site.store;
	struct probe probe;

	if (context->site_result.number == EACCES)
		return;
	if (mm_subprocess_call(LIMIT_SECONDS * 1000, probe_store, context, &probe, sizeof(probe)) <
	    0) {
		mm_doctor_report(context, mm_doctor_node_verdict(context),
				 "%s gave no answer in %d s", store->path, LIMIT_SECONDS);
		mm_doctor_fix("repair its file system; until then jobs end late, and may lose "
			      "their records");
		return;
	}
	if (probe.lacks_user) {
		mm_doctor_report(context, mm_doctor_node_verdict(context), "there is no user '%s'",
				 store->user);
		mm_doctor_fix("correct store-user, or add that account");
		return;
	}
	context->has_local_store = probe.is_local;
	if (probe.errnum) {
		report_failure(context, &probe);
		return;
	}
	if (context->is_root) {
		mm_doctor_report(context, MM_OK, "%s can %s %s",
				 *store->user ? store->user : "root",
				 strlen(probe.folder) < strlen(store->path) ? "create" : "write in",
				 store->path);
	} else {
		mm_doctor_report(context, MM_NOTE, "not checked: whether jobs can write in %s",
				 store->path);
		mm_doctor_fix("run this as root");
	}
	report_other_writers(context, &probe.status);
	report_other_size(context, probe.saved_bytes);
	report_drawbacks(context, &probe);
}

static bool check_place(struct mm_doctor_context *context)
{
	if (!context->has_local_store ||
	    !(context->slurm.has_several_hosts || context->slurm.has_separate_controller))
		return true;
	mm_doctor_report(context, MM_NOTE,
			 EMPTY_MAIL "it runs on the controller, and each host has its own %s "
				    "unless that is exported",
			 context->site.store.path);
	mm_doctor_fix("set store in mem-model.conf to a folder that the controller and all nodes "
		      "share");
	return false;
}

static bool check_reader(struct mm_doctor_context *context)
{
	const struct mm_store *store = &context->site.store;
	const char *user = context->slurm.values[MM_CONF_SLURM_USER];

	if (!*user || strcmp(user, "root") == 0 || strcmp(user, "0") == 0 || store->open_to_all ||
	    strcmp(user, store->user) == 0)
		return true;
	mm_doctor_report(context, MM_NOTE, EMPTY_MAIL "it runs as %s, who cannot read the records",
			 user);
	mm_doctor_fix("set 'store-user = %s' in mem-model.conf and run chown -R %s %s, or set "
		      "'store-readers = everyone'",
		      user, user, store->path);
	return false;
}

/* Whether mail-with-summary, which slurmctld runs as SlurmUser, can read the records. */
void mm_check_mail(struct mm_doctor_context *context)
{
	bool is_shared;

	if (!mm_slurm_conf_mentions(&context->slurm, MM_CONF_MAIL_PROG, "mail-with-summary") ||
	    context->site_result.number == EACCES)
		return;
	is_shared = check_place(context);
	if (check_reader(context) && is_shared)
		mm_doctor_report(context, MM_OK, "the settings let mail-with-summary read records");
}
