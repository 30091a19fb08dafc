/* A job's owner may read what we keep of it but must not own it, which needs an ACL. */
#ifndef MM_STORE_READER_ACL_H
#define MM_STORE_READER_ACL_H

#include <stdbool.h>
#include <stdint.h>

/* Let that user, and no other but its owner, read the file or folder. Sets errno on failure. */
int mm_reader_acl_set(int fd, uint64_t uid, bool is_folder);

#endif
