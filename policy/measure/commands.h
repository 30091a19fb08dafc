/* What each command of a job used, and whether it sizes itself. */
#ifndef MM_MEASURE_COMMANDS_H
#define MM_MEASURE_COMMANDS_H

#include "base/units.h"
#include "measure/command-name.h"

#include <stdbool.h>
#include <stdint.h>

#define MM_MAX_COMMANDS 32
#define MM_MAX_SPANS 6

/* Entries for memory that belongs to no process. Their process_count is 0. */
#define MM_TMPFS_FILES "files in tmpfs"
#define MM_LOCKED_FILES "locked files"
#define MM_KERNEL_MEMORY "kernel and sockets"

/* How a command's memory at one moment is divided. Zeros if it has no workers. */
struct mm_worker_split {
	uint64_t shared_bytes; /* the parent's, and all else that does not depend on their number */
	uint64_t count;
	uint64_t each_bytes; /* the mean */
};

/* Times are since the job began on this node. */
struct mm_command {
	char name[MM_COMMAND_NAME_SIZE];
	uint64_t peak_bytes;
	uint64_t process_count; /* the most at once */
	uint64_t at_peak_bytes; /* these two are at the job's peak */
	uint64_t at_peak_process_count;
	uint64_t need_bytes; /* these two are now */
	uint64_t running_process_count;
	struct mm_worker_split workers; /* when it was largest with them */
	uint64_t peak_without_workers_bytes; /* the most that it had apart from their own memory */
	size_t span_count; /* at least 1 */
	uint64_t spans_ms[MM_MAX_SPANS][2]; /* when it was seen to run: from and to */
};

/* The accuracy that we promise for a command's figure. */
uint64_t mm_command_tolerance_bytes(uint64_t bytes);

/* `count` if none has that name. */
size_t mm_commands_index_of(const struct mm_command *commands, size_t count, const char *name);

/* Keep that split if the command is larger in it than in the one that it has. */
void mm_command_add_workers(struct mm_command *command, struct mm_worker_split workers);

/* The peak that it would have had with that many workers. */
uint64_t mm_command_peak_with_bytes(const struct mm_command *command, uint64_t worker_count);

/* It began to run again. If its list is full, the two closest spans become one. */
void mm_command_add_span(struct mm_command *command, uint64_t from_ms);

void mm_command_extend_span(struct mm_command *command, uint64_t to_ms);

/* The highest peak first. */
void mm_commands_sort(struct mm_command *commands, size_t count);

/* Add the commands of a later record with a lower peak, which began `delay_ms` after this one. */
void mm_commands_add_later(struct mm_command commands[MM_MAX_COMMANDS], size_t *count,
			   const struct mm_command *later, size_t later_count, uint64_t delay_ms);

uint64_t mm_command_start_ms(const struct mm_command *command);
uint64_t mm_command_end_ms(const struct mm_command *command);

/* The part of the job's peak that no command accounts for. */
uint64_t mm_commands_unseen_bytes(const struct mm_command *commands, size_t count,
				  uint64_t peak_bytes);

/* The largest at the job's peak; NULL if one that was not seen may have been larger. */
const struct mm_command *mm_commands_at_peak(const struct mm_command *commands, size_t count,
					     uint64_t peak_bytes);

/* Values of a sizer's `source`. */
#define MM_SIZED_BY_JAVA "java" /* a JVM with no fixed heap */
#define MM_SIZED_BY_LIMIT "limit" /* a process read the cgroup's limit */
#define MM_SIZED_BY_REQUEST "request" /* a script uses the request */

/* A command that was seen to take a share of whatever its job is given. Both are empty for none. */
struct mm_sizer {
	char source[16];
	char command[MM_COMMAND_NAME_SIZE];
};

/*
 * Keep the source that is hardest to work around: Java has a remedy, and a loan keeps the limit as
 * typed, but nothing helps a script that uses the request. True if it changed.
 */
bool mm_sizer_add(struct mm_sizer *sizer, const char *source, const char *command);

/* Whether it uses the request, so that no other command can change it. */
bool mm_sizer_is_final(const struct mm_sizer *sizer);

#endif
