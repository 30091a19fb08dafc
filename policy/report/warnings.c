#include "report/warnings.h"

#include "core/advice.h"
#include "core/text.h"
#include "report/remedy.h"

#include <inttypes.h>

/* Slurm's own PMIx files have no name that we can find, and are freed with the step. */
#define LEAST_NAMELESS_BYTES (16 * MM_MIB)

#define WARNING "warning: "

void mm_explain_high(const struct mm_bound *bound, struct mm_limits limits, bool lifted,
		     struct mm_level level, struct mm_finding *finding)
{
	bool is_request = limits.high_bytes == bound->request_bytes;

	mm_bound_enter(bound, level, finding);
	MM_COPY(finding->step, bound->step);
	MM_FORMAT(finding->text, "%s on %s has reached its %s of %s; ",
		  mm_phrase_who(bound->step, MM_UNKNOWN).text, finding->node,
		  is_request ? "request" : "soft limit (high)",
		  mm_size_human(limits.high_bytes).text);
	if (!lifted)
		MM_APPEND(finding->text, "above that it runs very slowly: raise %s",
			  limits.high_bytes < bound->request_bytes ? "high" : "--mem");
	else if (limits.max_bytes == MM_UNLIMITED)
		MM_APPEND(finding->text, "it may go on");
	else
		MM_APPEND(finding->text, "it may go on up to %s",
			  mm_size_human(limits.max_bytes).text);
	mm_finding_add(finding, "that is its memory.high, which %s",
		       lifted ? "was lifted to keep full speed" : "this site does not lift");
}

void mm_explain_warning(const struct mm_bound *bound, struct mm_level level,
			struct mm_finding *finding)
{
	uint64_t limit_bytes = mm_known_or(bound->bytes, bound->request_bytes);

	mm_bound_enter(bound, level, finding);
	MM_COPY(finding->step, bound->step);
	MM_FORMAT(finding->text, WARNING "%s on %s is using %s",
		  mm_phrase_who(bound->step, bound->is_only_task ? MM_UNKNOWN : finding->rank).text,
		  finding->node, mm_size_human(finding->bytes).text);
	if (limit_bytes != MM_UNKNOWN && limit_bytes > 0)
		MM_APPEND(finding->text, ", %.0f%% of its %s of %s",
			  100 * (double)finding->bytes / (double)limit_bytes,
			  bound->bytes == MM_UNLIMITED ? "request" : "limit",
			  mm_size_human(limit_bytes).text);
	mm_finding_add(finding, "%s", mm_phrase_level(level).text);
}

void mm_explain_time_left(const struct mm_growth *growth, struct mm_finding *finding)
{
	double left_bytes = (double)mm_sub_sat(finding->limit_bytes, finding->bytes);
	struct mm_phrase line;
	struct mm_phrase left;

	finding->bytes_per_hour = (uint64_t)(growth->bytes_per_second * 3600);
	MM_FORMAT(line.text, "it has grown by %s for %s",
		  mm_phrase_rate(growth->bytes_per_second).text,
		  mm_phrase_duration(growth->to.time_ms - growth->from.time_ms).text);
	if (finding->limit_bytes != MM_UNLIMITED) {
		left = mm_phrase_duration((uint64_t)(1000 * left_bytes / growth->bytes_per_second));
		MM_APPEND(line.text, ": at that rate, about %s to the limit", left.text);
		if (mm_starts_with(finding->text, WARNING))
			MM_APPEND(finding->text, "; full in about %s", left.text);
	}
	mm_finding_add(finding, "%s", line.text);
}

static struct mm_phrase name_of(const struct mm_grower *grower)
{
	return mm_phrase_who(grower->step, grower->is_only_task ? MM_UNKNOWN : grower->rank);
}

static struct mm_phrase others_of(const struct mm_grower *grower)
{
	struct mm_phrase others = { "" };

	if (grower->others > 0)
		MM_FORMAT(others.text,
			  "; %" PRIu64 " other %s on this node grew at least half as fast",
			  grower->others, grower->others == 1 ? "rank" : "ranks");
	return others;
}

void mm_explain_fastest(const struct mm_grower *grower, struct mm_finding *finding)
{
	mm_finding_add(finding, "growing fastest: %s, by %s%s", name_of(grower).text,
		       mm_phrase_rate(grower->growth.bytes_per_second).text,
		       others_of(grower).text);
}

void mm_explain_smaps(const struct mm_smaps_result *smaps, struct mm_finding *finding)
{
	const struct mm_mappings *mappings = &smaps->mappings;
	uint64_t fixed_bytes = mm_max(mappings->locked_bytes, smaps->scan.largest_pinned_bytes);
	struct mm_phrase groups = { "" };

	for (size_t i = 0; i < MM_MAPPED_GROUPS; i++)
		if (i == MM_MAPPED_HEAP || mappings->resident_bytes[i] >= MM_MIB)
			MM_APPEND(groups.text, "%s%s %s", *groups.text ? ", " : "",
				  mm_mapping_group_names[i],
				  mm_size_human(mappings->resident_bytes[i]).text);
	if (fixed_bytes >= MM_MIB)
		MM_APPEND(groups.text, "; of these, %s locked or pinned",
			  mm_size_human(fixed_bytes).text);
	mm_finding_add(finding, "largest process, %s (pid %" PRIu64 "): %s%s",
		       mm_phrase_process(smaps->scan.largest.name).text, smaps->scan.largest.pid,
		       groups.text, smaps->cut_short ? " (its first mappings only)" : "");
	if (mappings->uses_mpi)
		mm_finding_add(finding,
			       "the heap includes MPI's copies of messages not yet received");
}

void mm_explain_growth(const struct mm_grower *grower, struct mm_finding *finding)
{
	struct mm_level from = grower->growth.from;
	struct mm_level to = grower->growth.to;
	struct mm_level rise = { .private_bytes = mm_sub_sat(to.private_bytes, from.private_bytes),
				 .shared_bytes = mm_sub_sat(to.shared_bytes, from.shared_bytes),
				 .kernel_bytes = mm_sub_sat(to.kernel_bytes, from.kernel_bytes) };

	MM_COPY(finding->step, grower->step);
	finding->rank = grower->rank;
	finding->bytes = mm_level_bytes(rise);
	finding->private_bytes = rise.private_bytes;
	finding->shared_bytes = rise.shared_bytes;
	finding->kernel_bytes = rise.kernel_bytes;
	finding->elapsed_ms = from.time_ms;
	finding->bytes_per_hour = (uint64_t)(grower->growth.bytes_per_second * 3600);
	MM_FORMAT(finding->text, "growth: %s on %s grew steadily by %s: a leak, or data piling up",
		  name_of(grower).text, finding->node,
		  mm_phrase_rate(grower->growth.bytes_per_second).text);
	mm_finding_add(finding, "from %s at %s into the job to %s at %s",
		       mm_size_human(mm_level_bytes(from)).text,
		       mm_phrase_duration(from.time_ms).text,
		       mm_size_human(mm_level_bytes(to)).text, mm_phrase_duration(to.time_ms).text);
	mm_finding_add(finding, "what grew: %s%s", mm_phrase_level(rise).text,
		       others_of(grower).text);
	mm_finding_add(finding, "it had not levelled off, so more input or time would need more");
}

void mm_explain_starvation(const struct mm_starvation *starvation, const struct mm_bound *bound,
			   struct mm_level level, const struct mm_job_advice *advice,
			   struct mm_finding *finding)
{
	const struct mm_evidence evidence = {
		.peak_bytes = mm_level_bytes(level),
		.request_bytes = bound->key ? bound->bytes : bound->request_bytes,
		.starved_file_bytes = starvation->files_bytes,
	};
	struct mm_phrase waited = { "" };

	mm_bound_enter(bound, level, finding);
	MM_COPY(finding->step, bound->step);
	MM_FORMAT(finding->text,
		  "slow: %s on %s keeps re-reading about %s of files, and has room for only %s",
		  mm_phrase_who(bound->step, MM_UNKNOWN).text, finding->node,
		  mm_size_human(starvation->files_bytes).text,
		  mm_size_human(starvation->cache_bytes).text);
	if (starvation->stalled_ms != MM_UNKNOWN)
		MM_FORMAT(waited.text, ", and waited %s for it",
			  mm_phrase_duration(starvation->stalled_ms).text);
	mm_finding_add(finding, "it has read %s again in %s%s",
		       mm_size_human(starvation->reread_bytes).text,
		       mm_phrase_duration(starvation->rereading_ms).text, waited.text);
	mm_remedy_add(bound, mm_advise(&evidence).bytes, advice, finding);
}

static void name_leftovers(const struct mm_shm_list *list, struct mm_finding *finding)
{
	char names[512] = "";

	for (size_t i = 0;
	     i < mm_min(list->count, MM_SHM_NAMED) && (i == 0 || list->largest[i].bytes >= MM_MIB);
	     i++)
		MM_APPEND(names, "%s%s (%s)", i ? ", " : "", list->largest[i].name,
			  mm_size_human(list->largest[i].bytes).text);
	if (list->count > MM_SHM_NAMED && list->largest[MM_SHM_NAMED - 1].bytes >= MM_MIB)
		MM_APPEND(names, " and %" PRIu64 " more", list->count - MM_SHM_NAMED);
	/* If the files are larger than the job's charge, some belong to the user's other jobs. */
	if (list->bytes > finding->bytes + mm_peak_tolerance_bytes(finding->bytes))
		mm_finding_add(finding, "probably among: %s", names);
	else if (list->count > 0)
		mm_finding_add(finding, "probably: %s", names);
	mm_finding_add(finding, "nothing was deleted: have the job remove its files in /dev/shm or "
				"another tmpfs, and its SysV segments (ipcrm)");
}

bool mm_explain_leftovers(const struct mm_leftovers *leftovers, struct mm_finding *finding)
{
	const struct mm_shm_list *list = &leftovers->candidates;
	uint64_t named_bytes = mm_min(list->bytes, leftovers->charged_bytes);
	bool some_will_go = leftovers->processes_linger || list->has_private_mounts;

	finding->bytes = some_will_go ? named_bytes : leftovers->charged_bytes;
	if (named_bytes < MM_LEAST_LEFTOVER_BYTES && finding->bytes < LEAST_NAMELESS_BYTES)
		return false;
	finding->shared_bytes = finding->bytes;
	finding->private_bytes = 0;
	finding->kernel_bytes = 0;
	MM_FORMAT(finding->text, "left behind: %s of shared memory stays in use on %s",
		  mm_size_human(finding->bytes).text, finding->node);
	name_leftovers(list, finding);
	return true;
}
