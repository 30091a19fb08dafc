#include "report/notes.h"

#include "report/actions.h"
#include "report/cautions.h"
#include "report/findings.h"

#include <string.h>

#define HEALTHY_LINES 3
#define TROUBLED_LINES 6
#define FIXED_LINES 2 /* the summary's first line, and its advice */

enum kind { KILL, STARVED, LEFTOVER, WARNING, GROWTH, IMBALANCE, KINDS };

static const char *const kind_names[KINDS] = {
	[KILL] = MM_OOM,	   [STARVED] = MM_CACHE_STARVED, [LEFTOVER] = MM_LEFTOVER_SHM,
	[WARNING] = MM_NEAR_LIMIT, [GROWTH] = MM_GROWTH,	 [IMBALANCE] = MM_IMBALANCE,
};

struct tally {
	const struct mm_finding *unprinted[KINDS]; /* the first of each kind */
	uint64_t printed[KINDS];
	uint64_t printed_lines;
};

struct page {
	const struct mm_job_record *job;
	FILE *out;
	uint64_t room;
};

static struct tally tally_of(const struct mm_note_subject *subject)
{
	struct tally tally = { 0 };

	for (struct mm_finding_cursor at = { 0 }; mm_job_next_finding(subject->job, &at);) {
		const struct mm_finding *finding = at.finding;
		size_t kind = 0;

		while (kind < KINDS && !mm_finding_is(finding, kind_names[kind]))
			kind++;
		if (kind == KINDS ||
		    (subject->step && *finding->step && strcmp(finding->step, subject->step) != 0))
			continue;
		if (finding->printed) {
			tally.printed[kind]++;
			tally.printed_lines += 1 + mm_count_actions(finding);
		} else if (!tally.unprinted[kind] && (!subject->step || *finding->step)) {
			tally.unprinted[kind] = finding;
		}
	}
	return tally;
}

static bool has(const struct tally *tally, enum kind kind)
{
	return tally->printed[kind] > 0 || tally->unprinted[kind];
}

static uint64_t room_for_notes(const struct mm_note_subject *subject, const struct tally *tally)
{
	bool in_trouble = subject->ran_out || has(tally, STARVED) || has(tally, LEFTOVER);

	return mm_sub_sat(in_trouble ? TROUBLED_LINES : HEALTHY_LINES,
			  FIXED_LINES + subject->has_step_line + tally->printed_lines);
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
static void add_kills(struct page *page, const struct mm_note_subject *subject,
		      const struct tally *tally)
{
	if (subject->ran_out && tally->printed[KILL] == 0) {
		page->room = mm_max(page->room, 1);
		add_finding(page, tally->unprinted[KILL]);
	}
	if (subject->ran_out &&
	    (!has(tally, KILL) || subject->oom_kills > mm_max(tally->printed[KILL], 1)))
		add_caution(page, mm_phrase_out_of_memory(subject->oom_kills, subject->outgrew));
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
	const struct tally tally = tally_of(subject);
	struct page page = { job, out, room_for_notes(subject, &tally) };

	add_kills(&page, subject, &tally);
	if (tally.printed[STARVED] == 0)
		add_finding(&page, tally.unprinted[STARVED]);
	add_leftovers(&page, tally.unprinted[LEFTOVER]);
	if (!subject->ran_out && tally.printed[WARNING] == 0)
		add_finding(&page, tally.unprinted[WARNING]);
	if (!subject->step)
		add_caution(&page, mm_phrase_missing_nodes(job));
	add_finding(&page, tally.unprinted[GROWTH]);
	add_finding(&page, tally.unprinted[IMBALANCE]);
	if (!subject->ran_out)
		add_caution(&page, mm_phrase_peak_range(subject->peak));
	if (!job->nodes[0].hugetlb_counted)
		add_caution(&page, mm_phrase_huge_pages(&job->nodes[0]));
	return page.room;
}
