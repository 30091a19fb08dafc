/* Only a line of the kernel's own about our cgroup is a kill, and its names are plain text. */
#include "fuzz.h"

#include "measure/kmsg.h"

static void try_text(char *text, size_t length)
{
	struct mm_kmsg_reader reader = { .job_cgroup = "/j", .page_bytes = 4096 };

	(void)length;
	while (text) {
		const char *record = strsep(&text, "\n");

		if (mm_kmsg_read(&reader, record) != MM_KMSG_KILL)
			continue;
		assert(strtoul(record, NULL, 10) < 8 && strstr(record, ",task_memcg=/j"));
		assert(is_scrubbed(reader.kill.victim.name));
		for (size_t i = 0; i < MM_KMSG_LARGEST; i++)
			assert(is_scrubbed(reader.kill.largest[i].name));
	}
}
