/* scanner CGROUP UID: as that user, keep reading the environment of each process in the cgroup. */
#include "base/units.h"
#include "host/proc-file.h"
#include "host/processes.h"
#include "host/realtime.h"
#include "host/subprocess.h"

#include <err.h>
#include <stdlib.h>

/* In both of the ways that the monitor has. Returns the length. */
static size_t read_environment(uint64_t pid)
{
	static char text[MM_MIB];
	struct mm_proc_file file = mm_proc_open(pid, "environ", '\0');

	while (mm_proc_next(&file))
		continue;
	mm_proc_close(&file);
	return mm_proc_read_text(pid, "environ", text, sizeof(text));
}

int main(int argc, char **argv)
{
	uint64_t uid = argc == 3 ? strtoull(argv[2], NULL, 10) : 0;
	struct mm_processes processes;
	size_t read_bytes = 0;

	if (!mm_realtime_is_permitted())
		errx(EXIT_FAILURE, "real-time priority is refused");
	mm_realtime_keep_permission();
	if (uid == 0 || mm_drop_privileges(uid, uid, "") < 0)
		return EXIT_FAILURE;
	do {
		processes = mm_processes_read(argv[1], MM_READ_PIDS, "");
		for (size_t i = 0; i < processes.count; i++)
			read_bytes += read_environment(processes.list[i].pid);
		free(processes.list);
	} while (processes.count > 0);
	return read_bytes > 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
