#include "record/node.h"

#include "base/text.h"
#include "record/loan.h"

#include <stdlib.h>
#include <string.h>

const struct mm_submission mm_no_submission = { .retry = MM_NO_RETRY_FACTS };

struct mm_node_record mm_node_record_blank(void)
{
	return (struct mm_node_record){
		.job = { .slurm_start_time = MM_UNKNOWN,
			 .node_count = MM_UNKNOWN,
			 .scheduled_time = MM_UNKNOWN,
			 .restart_count = MM_UNKNOWN,
			 .array_job_id = MM_UNKNOWN,
			 .array_task_id = MM_UNKNOWN,
			 .het_job_id = MM_UNKNOWN },
		.end_time = MM_UNKNOWN,
		.request_bytes = MM_UNKNOWN,
		.request_per_cpu_bytes = MM_UNKNOWN,
		.request_per_gpu_bytes = MM_UNKNOWN,
		.peak_elapsed_ms = MM_UNKNOWN,
		.current = MM_NO_CURRENT,
		.cpus = MM_UNKNOWN,
		.concurrent_tasks = MM_UNKNOWN,
		.reused_file_bytes = MM_UNKNOWN,
		.unexplained_read_bytes = MM_UNKNOWN,
		.floor_bytes = MM_UNKNOWN,
		.ending = MM_NO_ENDING,
		.files_bytes = MM_UNKNOWN,
		.hugetlb_bytes = MM_UNKNOWN,
		.least_request_bytes = MM_UNKNOWN,
		.sums = { MM_UNKNOWN, MM_UNKNOWN, MM_UNKNOWN },
		.limits = { MM_UNLIMITED, MM_UNLIMITED },
	};
}

int mm_node_record_reserve(struct mm_node_record *record)
{
	void *list = reallocarray(record->steps, MM_MAX_STEPS, sizeof(*record->steps));

	if (!list)
		return -1;
	record->steps = list;
	list = reallocarray(record->tasks, MM_MAX_TASKS, sizeof(*record->tasks));
	if (!list)
		return -1;
	record->tasks = list;
	list = reallocarray(record->findings, MM_MAX_FINDINGS, sizeof(*record->findings));
	if (!list)
		return -1;
	record->findings = list;
	list = reallocarray(record->traces, MM_MAX_TRACES, sizeof(*record->traces));
	if (!list)
		return -1;
	record->traces = list;
	list = reallocarray(record->commands, MM_MAX_COMMANDS, sizeof(*record->commands));
	if (!list)
		return -1;
	record->commands = list;
	return 0;
}

void mm_node_record_release(struct mm_node_record *record)
{
	free(record->steps);
	free(record->tasks);
	free(record->findings);
	free(record->commands);
	free(record->traces);
	free(record->profiles);
	free(record->node_list);
	free(record->submission);
	free(record->source);
}

bool mm_node_record_is_lead(const struct mm_node_record *record)
{
	return record->job.scheduled_time != MM_UNKNOWN;
}

bool mm_node_record_is_whole_job(const struct mm_node_record *record)
{
	return record->job.node_count == 1 && record->from_start;
}

void mm_job_facts_set_names(struct mm_job_facts *facts, const char *job_name, const char *account)
{
	MM_FORMAT(facts->job_name, "%.*s", (int)strcspn(job_name, "\n"), job_name);
	MM_COPY(facts->account, account);
	mm_scrub(facts->job_name);
	mm_scrub(facts->account);
}

bool mm_node_record_outgrew(const struct mm_node_record *record)
{
	return record->ran_out && (record->oom_kills == 0 ||
				   record->oom_kills > mm_known_or(record->node_oom_kills, 0));
}

bool mm_node_record_lists_kill(const struct mm_node_record *node, const char *step)
{
	for (size_t i = 0; i < node->finding_count; i++)
		if (mm_finding_is(&node->findings[i], MM_OOM) &&
		    (!*step || strcmp(node->findings[i].step, step) == 0))
			return true;
	return false;
}

void mm_node_record_raise_floor(struct mm_node_record *record, uint64_t bytes, const char *cause)
{
	bytes = mm_min(bytes, mm_known_or(mm_node_allowed_bytes(record), 0));
	if (bytes > mm_known_or(record->floor_bytes, 0)) {
		record->floor_bytes = bytes;
		MM_COPY(record->floor_cause, cause);
	}
}

size_t mm_ranks_keep_largest(struct mm_rank_need *ranks, size_t count, const char *step,
			     uint64_t rank, uint64_t need_bytes)
{
	size_t at = count;

	while (at > 0 && need_bytes > ranks[at - 1].need_bytes)
		at--;
	if (at < count) {
		memmove(ranks + at + 1, ranks + at, (count - at - 1) * sizeof(*ranks));
		ranks[at] = (struct mm_rank_need){ "", rank, need_bytes };
		MM_COPY(ranks[at].step, step);
	}
	return at;
}

/* Append an item; if the list is full, drop the one with the lowest peak. Keeps the order. */
static bool append_or_replace(char *items, size_t *count, size_t capacity, size_t item_size,
			      size_t peak_offset, const void *item)
{
	bool full = *count == capacity;

	if (full) {
		size_t lowest = capacity;
		uint64_t lowest_bytes;

		memcpy(&lowest_bytes, (const char *)item + peak_offset, sizeof(lowest_bytes));
		lowest_bytes = mm_known_or(lowest_bytes, 0);
		for (size_t i = 0; i < capacity; i++) {
			uint64_t bytes;

			memcpy(&bytes, items + i * item_size + peak_offset, sizeof(bytes));
			if (mm_known_or(bytes, 0) < lowest_bytes) {
				lowest_bytes = mm_known_or(bytes, 0);
				lowest = i;
			}
		}
		if (lowest == capacity)
			return full;
		--*count;
		memmove(items + lowest * item_size, items + (lowest + 1) * item_size,
			(*count - lowest) * item_size);
	}
	memcpy(items + *count * item_size, item, item_size);
	++*count;
	return full;
}

void mm_node_record_add_step(struct mm_node_record *record, const struct mm_step_record *step)
{
	record->omitted_steps +=
		append_or_replace((char *)record->steps, &record->step_count, MM_MAX_STEPS,
				  sizeof(*step), offsetof(struct mm_step_record, peak_bytes), step);
}

void mm_node_record_add_task(struct mm_node_record *record, const struct mm_task_record *task)
{
	record->omitted_tasks +=
		append_or_replace((char *)record->tasks, &record->task_count, MM_MAX_TASKS,
				  sizeof(*task), offsetof(struct mm_task_record, peak_bytes), task);
}

void mm_node_record_add_finding(struct mm_node_record *record, const struct mm_finding *finding)
{
	if (record->finding_count < MM_MAX_FINDINGS)
		record->findings[record->finding_count++] = *finding;
	else if (mm_finding_is(finding, MM_OOM))
		record->findings[MM_MAX_FINDINGS - 1] = *finding;
}

static uint64_t top_bytes(const struct mm_trace *trace)
{
	return mm_level_bytes(mm_timeline_top(&trace->timeline));
}

void mm_node_record_add_trace(struct mm_node_record *record, const struct mm_trace *trace)
{
	struct mm_trace *lowest = &record->traces[1];

	if (record->trace_count < MM_MAX_TRACES) {
		record->traces[record->trace_count++] = *trace;
		return;
	}
	for (size_t i = 2; i < MM_MAX_TRACES; i++)
		if (top_bytes(&record->traces[i]) < top_bytes(lowest))
			lowest = &record->traces[i];
	if (top_bytes(trace) > top_bytes(lowest))
		*lowest = *trace;
}

enum mm_take_back mm_take_back_of(const char *word)
{
	for (enum mm_take_back reason = 0; reason < MM_TAKE_BACKS; reason++)
		if (strcmp(word, mm_take_back_words[reason]) == 0)
			return reason;
	return MM_TAKEN_FOR_NODE;
}
