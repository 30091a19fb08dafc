#include "host/kernel-log.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#define RECORD_SIZE 8192
/* Per call, so that a flood of kernel messages cannot stall the caller. */
#define MAX_RECORDS 20000

void mm_kernel_log_open(struct mm_kernel_log *log, const char *job_cgroup)
{
	log->reader = (struct mm_kmsg_reader){ .job_cgroup = job_cgroup,
					       .page_bytes = (uint64_t)sysconf(_SC_PAGESIZE) };
	log->fd = open("/dev/kmsg", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	if (log->fd >= 0)
		lseek(log->fd, 0, SEEK_END);
}

enum mm_kmsg_event mm_kernel_log_next(struct mm_kernel_log *log)
{
	char record[RECORD_SIZE];
	enum mm_kmsg_event event = MM_KMSG_NOTHING;

	for (int i = 0; log->fd >= 0 && event == MM_KMSG_NOTHING && i < MAX_RECORDS; i++) {
		ssize_t length = read(log->fd, record, sizeof(record) - 1);

		if (length < 0 && errno == EPIPE) {
			mm_kmsg_note_gap(&log->reader);
			continue;
		}
		if (length <= 0)
			break;
		record[length] = '\0';
		event = mm_kmsg_read(&log->reader, record);
	}
	return event;
}
