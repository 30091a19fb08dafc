/*
 * Telling findings to the user, through a step's stderr. A step's first two nodes always speak.
 * The others share a few seats, so that a wide job prints about as much as a narrow one.
 */
#ifndef MM_MONITOR_ACT_NOTIFY_H
#define MM_MONITOR_ACT_NOTIFY_H

#include "record/node.h"

struct mm_job;

enum mm_topic { MM_TOPIC_KILLS, MM_TOPIC_WARNINGS, MM_TOPICS };

/* Start from zeros. The arrays follow the record's findings. */
struct mm_voice {
	bool pending[MM_MAX_FINDINGS];
	size_t printed_details[MM_MAX_FINDINGS];
	enum mm_standing {
		MM_UNSEATED,
		MM_ASKING,
		MM_SEATED,
		MM_ONE_LINE, /* no seats to be had, and too many nodes for all to say everything */
		MM_SILENT,
	} standing[MM_TOPICS];
};

/* Say what is owed, or ask for the seat to say it from. */
void mm_voice_speak(struct mm_job *job);

/* For a monitor that takes over: its forerunner's questions will get no answer. */
void mm_voice_resume(struct mm_voice *voice);

#endif
