#include "host/owner.h"

#include "core/text.h"
#include "host/subprocess.h"

#include <grp.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

int mm_drop_privileges(uint64_t uid, uint64_t gid, const char *groups)
{
	char list[MM_GROUPS_SIZE];
	char *rest = list;
	gid_t ids[MM_GROUPS_SIZE / 2];
	size_t count = 0;
	uint64_t group;

	/* Already that user, as under an unprivileged `mem-model run`. */
	if (uid != 0 && geteuid() == uid)
		return 0;
	MM_COPY(list, groups);
	while (rest)
		if (mm_parse_number(strsep(&rest, ","), &group))
			ids[count++] = (gid_t)group;
	if (setgroups(count, ids) < 0 || setresgid((gid_t)gid, (gid_t)gid, (gid_t)gid) < 0 ||
	    setresuid((uid_t)uid, (uid_t)uid, (uid_t)uid) < 0)
		return -1;
	mm_subprocess_rearm_pdeathsig();
	return prctl(PR_SET_DUMPABLE, 0);
}
