#include "cli/remembered.h"

#include "core/text.h"
#include "store/history.h"

/* The history knows only these filters. */
static bool can_answer(const struct mm_selection *selection, const struct mm_script *script)
{
	return (script != NULL) != (selection->label != NULL) && (script || !selection->name) &&
	       !selection->account && !selection->partition && selection->states == 0 &&
	       selection->since == 0 && selection->until == MM_UNLIMITED &&
	       selection->id_count == 0 && !mm_clusters_are_several(&selection->clusters);
}

void mm_gather_remembered(const struct mm_selection *selection, const struct mm_script *script,
			  struct mm_gathering *gathering)
{
	struct mm_submission submission = { .script = "" };
	struct mm_history history;
	size_t cursor = 0;
	const char *cluster = mm_clusters_next(&selection->clusters, &cursor);

	if (!cluster || !can_answer(selection, script))
		return;
	if (script) {
		MM_COPY(gathering->name, selection->name ? selection->name : script->job_name);
		MM_COPY(submission.directory, script->path);
		MM_COPY(submission.script, script->is_directory ? "" : script->path);
	} else {
		MM_COPY(gathering->name, selection->label);
		MM_COPY(submission.label, selection->label);
	}
	mm_history_read(&selection->site.store, cluster, selection->uid,
			mm_history_key(gathering->name, &submission), &history);
	for (size_t i = 0; i < history.count; i++)
		gathering->has_ended |=
			mm_runs_add_run(&gathering->runs, &history.entries[i]) != NULL;
	mm_runs_sort_unique(&gathering->runs);
}
