#include "report/cautions.h"

#include "core/text.h"
#include "record/missing.h"

#include <inttypes.h>

#define MAX_NAMED_NODES 8

struct mm_phrase mm_phrase_out_of_memory(uint64_t kills, bool outgrew)
{
	struct mm_phrase line;

	if (!outgrew)
		MM_FORMAT(line.text,
			  "out of memory: the node ran out and killed %" PRIu64 " %s, though the "
			  "job was within its request",
			  kills, kills == 1 ? "process" : "processes");
	else if (kills == 0)
		MM_COPY(line.text,
			"out of memory: an allocation failed, so it needed more than this peak");
	else
		MM_FORMAT(line.text,
			  "out of memory: %" PRIu64 " %s killed, so it needed more than this peak",
			  kills, kills == 1 ? "process was" : "processes were");
	return line;
}

struct node_names {
	struct mm_phrase list;
	size_t count;
};

static void add_name(const char *name, void *data)
{
	struct node_names *names = data;

	if (names->count++ < MAX_NAMED_NODES)
		MM_APPEND(names->list.text, "%s%.25s", names->count > 1 ? ", " : "", name);
}

struct mm_phrase mm_phrase_missing_nodes(const struct mm_job_record *job)
{
	struct node_names names = { 0 };
	struct mm_phrase line = { "" };

	if (job->end_time == MM_UNKNOWN || !mm_each_missing_node(job, add_name, &names) ||
	    names.count == 0)
		return line;
	MM_FORMAT(line.text, "no report from %s", names.list.text);
	if (names.count > MAX_NAMED_NODES)
		MM_APPEND(line.text, " and %zu more", names.count - MAX_NAMED_NODES);
	return line;
}

struct mm_phrase mm_phrase_peak_range(const struct mm_peak *peak)
{
	struct mm_phrase line = { "" };

	if (!mm_peak_in_doubt(peak))
		return line;
	MM_FORMAT(line.text,
		  "the true peak is between %s and %s: ", mm_size_human(peak->range_bytes[0]).text,
		  mm_size_human(peak->range_bytes[1]).text);
	if (peak->lazy_bytes > mm_peak_tolerance_bytes(peak->bytes))
		MM_APPEND(line.text, "%s was freed with MADV_FREE, and may have been reused",
			  mm_size_human(peak->lazy_bytes).text);
	else
		MM_APPEND(line.text, "a brief spike may have been missed");
	return line;
}

struct mm_phrase mm_phrase_huge_pages(const struct mm_node_record *node)
{
	uint64_t bytes = mm_known_or(node->hugetlb_bytes, 0);
	struct mm_phrase line = { "" };

	if (bytes > 0 && node->hugetlb_counted)
		MM_FORMAT(line.text, "huge pages (hugetlbfs): %s, counted as private memory",
			  mm_size_human(bytes).text);
	else if (bytes > 0)
		MM_FORMAT(line.text,
			  "huge pages (hugetlbfs): up to %s more, which this node does not count "
			  "against --mem",
			  mm_size_human(bytes).text);
	return line;
}

void mm_report_caution(struct mm_phrase caution, FILE *out)
{
	if (*caution.text)
		mm_line(out, "  %s", caution.text);
}
