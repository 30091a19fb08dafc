/* Recorded tasks, from files in the format that docs/benchmarks.md gives. */
#ifndef MM_BENCH_TRACES_H
#define MM_BENCH_TRACES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define NAME_SIZE 128

struct task {
	char workflow[NAME_SIZE];
	char name[NAME_SIZE];
	uint64_t order;
	size_t row;
	uint64_t peak_bytes;
	uint64_t typed_bytes;
	double seconds;
};

struct tasks {
	struct task *list;
	size_t count;
};

/* `paths` ends with NULL. The tasks are sorted by kind and order. Exits on any error. */
struct tasks read_traces(char *const *paths);

/* Tasks of one kind share a history. */
bool same_kind(const struct task *a, const struct task *b);
bool same_workload(const struct task *a, const struct task *b);

const char *workload_name(const struct task *task);

/* Remove the leading group from `rest`, which is sorted and not empty, and return it. */
struct tasks take_group(struct tasks *rest, bool (*same)(const struct task *, const struct task *));

#endif
