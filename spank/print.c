#include "print.h"

#include "clock.h"
#include "core/text.h"
#include "core/units.h"

#include <poll.h>
#include <slurm/spank.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

/* Slurm waits 5 s for each line that stderr does not take. We wait this long in any period. */
#define WAIT_LIMIT_MS 3000
#define PERIOD_MS 600000

static _Atomic uint64_t period_end_ms;
static _Atomic uint64_t waited_ms;

static bool wait_for_room(void)
{
	struct pollfd slot = { .fd = STDERR_FILENO, .events = POLLOUT };
	uint64_t began_ms = mm_now_ms();
	bool has_room;

	if (began_ms > period_end_ms) {
		period_end_ms = began_ms + PERIOD_MS;
		waited_ms = 0;
	}
	has_room = poll(&slot, 1, (int)mm_sub_sat(WAIT_LIMIT_MS, waited_ms)) > 0;
	waited_ms += mm_now_ms() - began_ms;
	return has_room;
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
