#include "measure/kmsg.h"

#include "base/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define LINE_SIZE 2048
/* Priorities of 8 and up include a facility, which means that user space wrote the line. */
#define KERNEL_PRIORITIES 8
#define RSS_COLUMN 3
#define UNKILLABLE_SCORE (-1000)

/* Undo the log's \xNN escapes, so that a name in UTF-8 reads as it was typed. */
static void copy_name(char name[MM_PROCESS_NAME_SIZE], const char *text)
{
	size_t length = 0;

	for (; *text && length + 1 < MM_PROCESS_NAME_SIZE; length++) {
		if (mm_skip_prefix(text, "\\x") && isxdigit((unsigned char)text[2]) &&
		    isxdigit((unsigned char)text[3])) {
			name[length] = (char)strtol((char[]){ text[2], text[3], 0 }, NULL, 16);
			text += 4;
		} else {
			name[length] = *text++;
		}
	}
	name[length] = '\0';
	mm_scrub(name);
}

/* The columns between the pid and the name differ by kernel. */
static size_t count_columns(const char *header)
{
	size_t words = 0;

	for (const char *at = header; *at; at++)
		words += at[0] == ' ' && at[1] != ' ';
	return words > RSS_COLUMN + 2 ? words - 1 : 0;
}

static void read_row(struct mm_kmsg_reader *reader, const char *row)
{
	char *rest;
	struct mm_process process = { .pid = strtoull(row + 1, &rest, 10) };
	long long value = 0;

	if (*rest++ != ']')
		return;
	for (size_t column = 0; column < reader->table_columns; column++) {
		const char *start = rest;

		value = strtoll(start, &rest, 10);
		if (rest == start)
			return;
		if (column == RSS_COLUMN && value > 0 && value < INT64_C(1) << 40)
			process.resident_bytes = (uint64_t)value * reader->page_bytes;
	}
	if (*rest != ' ' || value == UNKILLABLE_SCORE)
		return;
	copy_name(process.name, rest + 1);
	for (size_t i = 0; i < MM_KMSG_LARGEST; i++) {
		struct mm_process displaced = reader->table[i];

		if (process.resident_bytes > displaced.resident_bytes) {
			reader->table[i] = process;
			process = displaced;
		}
	}
}

/* Cut the line at the first or last `key`, and return what followed it. */
static char *cut(char *line, const char *key, bool last)
{
	char *found = line ? strstr(line, key) : NULL;

	while (last && found && strstr(found + 1, key))
		found = strstr(found + 1, key);
	if (!found)
		return NULL;
	*found = '\0';
	return found + strlen(key);
}

static bool path_below_job(const struct mm_kmsg_reader *reader, const char *cgroup,
			   char relative[MM_KMSG_CGROUP_SIZE])
{
	const char *below = cgroup ? mm_skip_prefix(cgroup, reader->job_cgroup) : NULL;

	if (!below || (*below && *below != '/'))
		return false;
	mm_format(relative, MM_KMSG_CGROUP_SIZE, "%s", below);
	mm_scrub(relative);
	return true;
}

/*
 * A process name can imitate any key. So use the first match for keys before the name, and the last
 * match for the key that follows it.
 */
static bool read_summary(struct mm_kmsg_reader *reader, char *line)
{
	struct mm_kernel_kill kill = { 0 };
	char *task_memcg = cut(line, ",task_memcg=", false);
	char *name = cut(task_memcg, ",task=", false);
	char *pid = cut(name, ",pid=", true);

	if (!cut(pid, ",uid=", false) || !mm_parse_number(pid, &kill.victim.pid) ||
	    !path_below_job(reader, task_memcg, kill.victim_cgroup))
		return false;
	copy_name(kill.victim.name, name);
	kill.is_numa_bound = mm_skip_prefix(line, "oom-kill:constraint=CONSTRAINT_CPUSET") ||
			     mm_skip_prefix(line, "oom-kill:constraint=CONSTRAINT_MEMORY_POLICY");
	kill.limit_is_jobs =
		path_below_job(reader, cut(line, ",oom_memcg=", false), kill.limit_cgroup);
	for (size_t i = 0; i < MM_KMSG_LARGEST; i++) {
		if (reader->table[i].pid == kill.victim.pid)
			kill.victim.resident_bytes = reader->table[i].resident_bytes;
		/* Under any other limit, the table lists other jobs' processes too. */
		if (kill.limit_is_jobs)
			kill.largest[i] = reader->table[i];
	}
	reader->kill = kill;
	reader->times_killed = 0;
	return true;
}

static bool kills_victim_again(struct mm_kmsg_reader *reader, const char *line)
{
	const char *pid = mm_skip_prefix(line, "Memory cgroup out of memory: Killed process ");

	if (!pid)
		pid = mm_skip_prefix(line, "Out of memory: Killed process ");
	return pid && reader->kill.victim.pid != 0 &&
	       strtoull(pid, NULL, 10) == reader->kill.victim.pid && ++reader->times_killed == 2;
}

static void start_table(struct mm_kmsg_reader *reader, size_t columns)
{
	memset(reader->table, 0, sizeof(reader->table));
	reader->table_columns = columns;
}

/* The kernel serializes OOM reports, so a task table belongs to the next oom-kill line. */
enum mm_kmsg_event mm_kmsg_read(struct mm_kmsg_reader *reader, const char *record)
{
	const char *message = strchr(record, ';');
	char line[LINE_SIZE];
	bool ours;

	if (!message || !isdigit((unsigned char)*record) ||
	    strtoul(record, NULL, 10) >= KERNEL_PRIORITIES)
		return MM_KMSG_NOTHING;
	MM_FORMAT(line, "%.*s", (int)strcspn(message + 1, "\n"), message + 1);
	if (mm_skip_prefix(line, "[  pid  ]"))
		start_table(reader, count_columns(mm_skip_prefix(line, "[  pid  ]")));
	else if (*line == '[' && reader->table_columns > 0)
		read_row(reader, line);
	if (!mm_skip_prefix(line, "oom-kill:"))
		return kills_victim_again(reader, line) ? MM_KMSG_COUNTED_TWICE : MM_KMSG_NOTHING;
	ours = read_summary(reader, line);
	start_table(reader, 0);
	return ours ? MM_KMSG_KILL : MM_KMSG_NOTHING;
}

void mm_kmsg_note_gap(struct mm_kmsg_reader *reader)
{
	start_table(reader, 0);
}
