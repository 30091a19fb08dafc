#include "print.h"

#include "base/text.h"
#include "base/units.h"
#include "clock.h"

#include <poll.h>
#include <slurm/spank.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

/* Slurm waits 5 s for each line that stderr does not take. We wait this long in any period. */
#define WAIT_LIMIT_MS 3000
#define PERIOD_MS 600000
#define WRITE_BYTES (2 * MM_MIB)
#define MEMORY_INTERVAL_MS 10

struct budget {
	_Atomic uint64_t period_end_ms;
	_Atomic uint64_t waited_ms;
};

static uint64_t time_left_ms(struct budget *budget, uint64_t now_ms)
{
	if (now_ms > budget->period_end_ms) {
		budget->period_end_ms = now_ms + PERIOD_MS;
		budget->waited_ms = 0;
	}
	return mm_sub_sat(WAIT_LIMIT_MS, budget->waited_ms);
}

static bool wait_for_room(void)
{
	static struct budget budget;
	struct pollfd slot = { .fd = STDERR_FILENO, .events = POLLOUT };
	uint64_t began_ms = mm_now_ms();
	bool has_room = poll(&slot, 1, (int)time_left_ms(&budget, began_ms)) > 0;

	budget.waited_ms += mm_now_ms() - began_ms;
	return has_room;
}

void mm_print_await_memory(struct mm_free_memory *job)
{
	static struct budget budget;
	uint64_t began_ms = mm_now_ms();
	uint64_t deadline_ms = began_ms + time_left_ms(&budget, began_ms);

	while (job && mm_free_memory_bytes(job) < WRITE_BYTES && mm_now_ms() < deadline_ms)
		poll(NULL, 0, MEMORY_INTERVAL_MS);
	budget.waited_ms += mm_now_ms() - began_ms;
}

void mm_print_to_user(const char *lines)
{
	while (*lines) {
		size_t length = strcspn(lines, "\n");
		char line[1024];

		MM_FORMAT(line, "%.*s", (int)length, lines);
		mm_scrub(line);
		if (wait_for_room())
			slurm_spank_log("mem-model: %s", line);
		lines += length + (lines[length] == '\n');
	}
}

/* Not slurm_error, which a step also prints to its user. */
void mm_print_to_admin(enum mm_log_level level, const char *line)
{
	mm_log(level, "%s", line);
	slurm_info("mem-model: %s", line);
}
