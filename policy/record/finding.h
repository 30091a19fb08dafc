/* Something that went wrong with a job's memory, in figures and in words. */
#ifndef MM_RECORD_FINDING_H
#define MM_RECORD_FINDING_H

#include "core/kmsg.h"

#define MM_NAME_SIZE 128
#define MM_WORD_SIZE 16

#define MM_OOM "oom"
#define MM_NEAR_LIMIT "near-limit"
#define MM_GROWTH "growth"
#define MM_IMBALANCE "imbalance"
#define MM_CACHE_STARVED "cache-starved"
#define MM_LEFTOVER_SHM "leftover-shm"

/* A number that does not apply is MM_UNKNOWN. */
struct mm_finding {
	char kind[MM_WORD_SIZE];
	char node[MM_NAME_SIZE];
	char step[MM_WORD_SIZE];
	uint64_t rank;
	uint64_t bytes;
	uint64_t elapsed_ms; /* since the job began on the node */
	uint64_t private_bytes; /* these three split `bytes` */
	uint64_t shared_bytes;
	uint64_t kernel_bytes;
	uint64_t bytes_per_hour;
	char limit[MM_WORD_SIZE];
	uint64_t limit_bytes;
	uint64_t pid;
	char process[MM_PROCESS_NAME_SIZE];
	bool printed; /* the job's output has it already */
	char text[512]; /* one short line: all that a job's output shows by default */
	char details[2048]; /* lines, each with its newline */
};

struct mm_finding mm_finding_blank(const char *kind, const char *node);

bool mm_finding_is(const struct mm_finding *finding, const char *kind);

/* Add one scrubbed line to the details, if there is room for it. */
void mm_finding_add(struct mm_finding *finding, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

#endif
