#include "store/reader-acl.h"

#include <endian.h>
#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>
#include <sys/xattr.h>

struct acl {
	struct posix_acl_xattr_header header;
	struct posix_acl_xattr_entry entries[5];
};

static struct posix_acl_xattr_entry acl_entry(uint16_t tag, uint16_t permissions, uint32_t id)
{
	return (struct posix_acl_xattr_entry){ htole16(tag), htole16(permissions), htole32(id) };
}

int mm_reader_acl_set(int fd, uint64_t uid, bool is_folder)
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
