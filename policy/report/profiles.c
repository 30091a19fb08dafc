#include "report/profiles.h"

#include "base/text.h"
#include "record/profiles.h"
#include "report/phrases.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define MAX_NAMED 4
#define NOT_PROFILED "not profiled (a static program, a container, or LD_PRELOAD was cleared)"

/* A library's total, or one function of the user's. */
struct part {
	struct mm_allocation total;
	uint64_t purpose_bytes; /* of total.purpose */
};

static bool names_function(const struct mm_allocation *allocation)
{
	return *allocation->function && !allocation->is_internal;
}

static size_t add_up(const struct mm_profile *profile, struct part *parts)
{
	size_t count = 0;

	for (const struct mm_allocation *each = profile->allocations;
	     each < profile->allocations + profile->count; each++) {
		struct part *part = parts;

		while (part < parts + count &&
		       (names_function(each) || names_function(&part->total) ||
			strcmp(part->total.library, each->library) != 0))
			part++;
		if (part == parts + count)
			parts[count++] = (struct part){ *each, 0 };
		else
			mm_allocation_add(&part->total, each);
		if (!*part->total.purpose)
			MM_COPY(part->total.purpose, each->purpose);
		if (*each->purpose && strcmp(part->total.purpose, each->purpose) == 0)
			part->purpose_bytes += each->bytes;
	}
	return count;
}

/* What is still growing matters even while it is small. */
static uint64_t importance_of(const struct mm_allocation *total)
{
	return total->bytes * (total->bytes_per_hour > 0 ? 5 : 1);
}

static void append_part(struct mm_profile_line *line, const struct part *part)
{
	const struct mm_allocation *total = &part->total;

	MM_APPEND(line->text, " %s", total->library);
	if (names_function(total))
		MM_APPEND(line->text, " (%s)", total->function);
	MM_APPEND(line->text, " %s", mm_size_human(total->bytes).text);
	if (total->bytes_per_hour > 0)
		MM_APPEND(line->text, total->is_filling ? " and filling a buffer" : " and growing");
	if (part->purpose_bytes > total->bytes / 2)
		MM_APPEND(line->text, " (%s%s)",
			  part->purpose_bytes < total->bytes / 10 * 9 ? "mostly " : "",
			  total->purpose);
	MM_APPEND(line->text, ",");
}

static int largest_first(const void *left, const void *right)
{
	return mm_compare(((const struct part *)right)->total.bytes,
			  ((const struct part *)left)->total.bytes);
}

static void append_parts(struct mm_profile_line *line, const struct mm_profile *profile)
{
	struct part parts[MM_MAX_ALLOCATIONS];
	size_t count = add_up(profile, parts);
	uint64_t other_bytes = mm_sub_sat(profile->bytes, profile->unexplained_bytes);
	uint64_t least_bytes = profile->bytes / 20;

	qsort(parts, count, sizeof(*parts), largest_first);
	for (const struct part *part = parts; part < parts + count; part++) {
		size_t ahead = 0;

		for (size_t i = 0; i < count; i++)
			ahead += importance_of(&parts[i].total) > importance_of(&part->total);
		if (ahead >= MAX_NAMED || importance_of(&part->total) < least_bytes)
			continue;
		append_part(line, part);
		other_bytes = mm_sub_sat(other_bytes, part->total.bytes);
	}
	if (other_bytes >= least_bytes)
		MM_APPEND(line->text, " others %s,", mm_size_human(other_bytes).text);
	MM_APPEND(line->text, " unexplained %s", mm_size_human(profile->unexplained_bytes).text);
}

static uint64_t count_processes(const struct mm_node_record *node, const char *command)
{
	size_t at = mm_commands_index_of(node->commands, node->command_count, command);

	return at < node->command_count ? node->commands[at].process_count : 1;
}

static struct mm_profile_line line_of(const struct mm_job_record *job,
				      struct mm_placed_profile placed)
{
	const struct mm_profile *profile = placed.profile;
	struct mm_profile_line line = { "" };
	uint64_t process_count;

	if (!profile)
		return line;
	process_count = count_processes(placed.node, profile->command);
	if (profile->rank != MM_UNKNOWN)
		MM_FORMAT(line.text, "rank %" PRIu64, profile->rank);
	else if (process_count > 1)
		MM_FORMAT(line.text, "%s (1 of %" PRIu64 " processes)", profile->command,
			  process_count);
	else
		MM_COPY(line.text, profile->command);
	if (job->node_count > 1)
		MM_APPEND(line.text, " on %s", placed.node->name);
	MM_APPEND(line.text, ":");
	if (profile->is_profiled)
		append_parts(&line, profile);
	else
		MM_APPEND(line.text, " %s, " NOT_PROFILED, mm_size_human(profile->bytes).text);
	return line;
}

void mm_report_main_profile(const struct mm_job_record *job, const char *step, FILE *out)
{
	const struct mm_placed_profile placed = mm_job_main_profile(job, step);
	const struct mm_profiles *profiles = (placed.profile ? placed.node : job->nodes)->profiles;

	if (placed.profile)
		mm_line(out, "  %s%s", line_of(job, placed).text,
			profiles->have_gap ? " (incomplete: the profiler was interrupted)" : "");
	else if (profiles && profiles->have_gap)
		mm_line(out, "  no heap profile: the profiler was interrupted");
	else if (profiles && !step)
		mm_line(out, "  no heap profile: no process held %s for long enough",
			mm_size_human(MM_LEAST_PROFILED_BYTES).text);
}

struct mm_profile_line mm_profile_current_line(const struct mm_job_record *job)
{
	return line_of(job, mm_job_current_profile(job));
}

static void print_row(FILE *out, uint64_t bytes, uint64_t bytes_per_hour, const char *name)
{
	struct mm_phrase rate = { "" };

	if (bytes_per_hour > 0)
		MM_FORMAT(rate.text, "+%s", mm_phrase_rate((double)bytes_per_hour / 3600).text);
	mm_line(out, "  %10s %13s  %s", mm_size_human(bytes).text, rate.text, name);
}

static void print_profile(FILE *out, const struct mm_profile *profile, const char *node,
			  const char *moment)
{
	uint64_t other_bytes = mm_sub_sat(profile->bytes, profile->unexplained_bytes);
	struct mm_phrase rank = { "" };
	struct mm_phrase name;

	if (profile->rank != MM_UNKNOWN)
		MM_FORMAT(rank.text, "rank %" PRIu64 ", ", profile->rank);
	mm_line(out, "  %s%s (pid %" PRIu64 ") on %s: %s %s%s", rank.text, profile->command,
		profile->pid, node, mm_size_human(profile->bytes).text, moment,
		profile->is_profiled ? "" : ", " NOT_PROFILED);
	for (const struct mm_allocation *each = profile->allocations;
	     each < profile->allocations + profile->count; each++) {
		MM_COPY(name.text, each->library);
		if (*each->function)
			MM_APPEND(name.text, " (%s)", each->function);
		if (*each->purpose)
			MM_APPEND(name.text, ": %s", each->purpose);
		print_row(out, each->bytes, each->bytes_per_hour, name.text);
		other_bytes = mm_sub_sat(other_bytes, each->bytes);
	}
	if (other_bytes >= mm_max(MM_MIB, profile->bytes / 100))
		print_row(out, other_bytes, 0, "others");
	if (profile->is_profiled)
		print_row(out, profile->unexplained_bytes, 0, "unexplained");
}

void mm_report_profiles(const struct mm_job_record *job, const char *step, size_t most, FILE *out)
{
	size_t count = 0;

	for (const struct mm_node_record *node = job->nodes; node < job->nodes + job->node_count;
	     node++) {
		for (size_t i = 0; node->profiles && i < node->profiles->count; i++) {
			const struct mm_profile *profile = &node->profiles->list[i];
			struct mm_phrase moment;

			MM_FORMAT(moment.text, "%s, %s into the job",
				  profile->was_killed ? "when killed" : "at its largest",
				  mm_phrase_duration(profile->elapsed_ms).text);
			if ((!step || strcmp(profile->step, step) == 0) && ++count <= most)
				print_profile(out, profile, node->name, moment.text);
		}
	}
	if (count > most)
		mm_line(out, "  and %zu more processes: see mem-model report %" PRIu64,
			count - most, job->facts.job_id);
}

void mm_report_current_profiles(const struct mm_job_record *job, FILE *out)
{
	const struct mm_node_record *node = mm_job_current_profile(job).node;

	for (size_t i = 0; node && i < node->profiles->current.count; i++)
		print_profile(out, &node->profiles->current.list[i], node->name, "now");
}
