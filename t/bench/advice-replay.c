/* advice-replay: the kill rate and the waste of four rules, on seeded synthetic histories. */
#include "../unit/replay.h"

#include <stdio.h>

int main(void)
{
	static const char *const names[] = { "steady", "heavy-tailed", "drifting" };

	puts("| Synthetic history | `auto` | `advise` | Last peak × 1.2 | 90th percentile × 1.15 "
	     "|\n|---|---|---|---|---|");
	for (enum kind_of_history kind = 0; kind < KINDS_OF_HISTORY; kind++) {
		printf("| %s |", names[kind]);
		for (enum rule rule = 0; rule < RULES; rule++) {
			struct cost cost = replay(kind, rule, 1000);

			printf(" %.2f%% killed, %.1f%% waste |", cost.kill_percent,
			       cost.waste_percent);
		}
		putchar('\n');
	}
	return 0;
}
