#include "report/notes.h"

#include "base/text.h"
#include "record/totals.h"
#include "report/findings.h"

#include <inttypes.h>
#include <string.h>

#define MAX_NAMED_NODES 8
#define HEALTHY_LINES 3
#define TROUBLED_LINES 6
#define FIXED_LINES 2 /* the summary's first line, and its advice */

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

/* Of one kind of finding. */
struct tally {
	const struct mm_finding *unprinted; /* the first */
	uint64_t printed;
	uint64_t printed_lines;
};

struct page {
	const struct mm_job_record *job;
	FILE *out;
	uint64_t room;
};

static struct tally tally_of(const struct mm_note_subject *subject, const char *kind)
{
	struct tally tally = { 0 };

	for (struct mm_finding_cursor at = { 0 }; mm_job_next_finding(subject->job, &at);) {
		const struct mm_finding *finding = at.finding;

		if (!mm_finding_is(finding, kind) ||
		    (subject->step && *finding->step && strcmp(finding->step, subject->step) != 0))
			continue;
		if (finding->printed) {
			tally.printed++;
			tally.printed_lines += 1 + finding->action_count;
		} else if (!tally.unprinted && (!subject->step || *finding->step)) {
			tally.unprinted = finding;
		}
	}
	return tally;
}

static uint64_t room_for_notes(const struct mm_note_subject *subject)
{
	uint64_t used = FIXED_LINES + subject->has_step_line;
	bool in_trouble = subject->ran_out;

	for (const struct mm_finding_kind *kind = mm_finding_kinds; kind->name; kind++) {
		const struct tally tally = tally_of(subject, kind->name);

		in_trouble |= kind->is_trouble && (tally.printed > 0 || tally.unprinted);
		used += tally.printed_lines;
	}
	return mm_sub_sat(in_trouble ? TROUBLED_LINES : HEALTHY_LINES, used);
}

static void add_finding(struct page *page, const struct mm_finding *finding)
{
	if (finding && page->room > 0) {
		if (page->out)
			mm_report_finding_line(page->job, finding, page->out);
		page->room--;
	}
}

static void add_caution(struct page *page, struct mm_phrase caution)
{
	if (*caution.text && page->room > 0) {
		if (page->out)
			mm_report_caution(caution, page->out);
		page->room--;
	}
}

/* That it ran out is said even if there is no room. */
static void add_kills(struct page *page, const struct mm_note_subject *subject)
{
	const struct tally kills = tally_of(subject, MM_OOM);

	if (kills.printed == 0) {
		page->room = mm_max(page->room, 1);
		add_finding(page, kills.unprinted);
	}
	if ((kills.printed == 0 && !kills.unprinted) ||
	    subject->oom_kills > mm_max(kills.printed, 1))
		add_caution(page, mm_phrase_out_of_memory(subject->oom_kills, subject->outgrew));
}

static void add_if_none_printed(struct page *page, struct tally tally)
{
	if (tally.printed == 0)
		add_finding(page, tally.unprinted);
}

/* Said even if there is no room: nothing else will free that memory. */
static void add_leftovers(struct page *page, const struct mm_finding *finding)
{
	if (finding && page->out)
		mm_report_leftovers(finding, "", page->out);
	page->room = mm_sub_sat(page->room, finding != NULL);
}

uint64_t mm_report_notes(const struct mm_note_subject *subject, FILE *out)
{
	const struct mm_job_record *job = subject->job;
	struct page page = { job, out, room_for_notes(subject) };

	if (subject->ran_out)
		add_kills(&page, subject);
	add_if_none_printed(&page, tally_of(subject, MM_CACHE_STARVED));
	add_leftovers(&page, tally_of(subject, MM_LEFTOVER_SHM).unprinted);
	if (!subject->ran_out)
		add_if_none_printed(&page, tally_of(subject, MM_NEAR_LIMIT));
	if (!subject->step)
		add_caution(&page, mm_phrase_missing_nodes(job));
	add_finding(&page, tally_of(subject, MM_GROWTH).unprinted);
	add_finding(&page, tally_of(subject, MM_IMBALANCE).unprinted);
	if (!subject->ran_out)
		add_caution(&page, mm_phrase_peak_range(subject->peak));
	if (!job->nodes[0].hugetlb_counted)
		add_caution(&page, mm_phrase_huge_pages(&job->nodes[0]));
	return page.room;
}
