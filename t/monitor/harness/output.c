#include "output.h"

#define LONGEST_LINE 100

char output[32768];

size_t count_of(const char *part)
{
	size_t count = 0;

	for (const char *at = output; (at = strstr(at, part)); at++)
		count++;
	return count;
}

void collect_output(void)
{
	end_job();
	wait_for_monitors();
	*output = '\0';
	for (const struct step *step = next_step(NULL); step; step = next_step(step))
		MM_APPEND(output, "%s", step->printed);
}

void assert_short_output(size_t most_lines, const char *advice)
{
	collect_output();
	if (count_of("\n") > most_lines || count_of("next time: ") + count_of("  try ") != 1)
		fail_msg("too many lines, or not one piece of advice:\n%s", output);
	for (const char *line = output; *line; line = strchr(line, '\n') + 1)
		assert_in_range(strcspn(line, "\n"), 1, LONGEST_LINE);
	assert_contains(output, advice);
	assert_int_equal(count_of("slurm_script") + count_of("memory.") + count_of("pid "), 0);
}

void leak_until_killed(struct cgroup *task, uint64_t near_limit_bytes)
{
	grow(task, near_limit_bytes, near_limit_bytes / 20);
	advance(100);
	oom_kill(task);
	advance(SECONDS(2));
}

void kill_at_once(struct cgroup *task, struct kill_options options)
{
	advance(SECONDS(2));
	oom_kill_with(task, options);
	advance(SECONDS(2));
}
