#include "core/signals.h"

#include "core/text.h"
#include "core/units.h"
#include "core/vocabulary.h"

#include <signal.h>
#include <string.h>
#include <strings.h>

/* Those that scancel knows by name and that a program can catch. */
static const char *const names[] = { "USR1", "USR2", "TERM", "INT", "HUP",
				     "QUIT", "ABRT", "ALRM", "URG", "XCPU" };
static const int numbers[MM_COUNT(names)] = { SIGUSR1, SIGUSR2, SIGTERM, SIGINT, SIGHUP,
					      SIGQUIT, SIGABRT, SIGALRM, SIGURG, SIGXCPU };
static const struct mm_vocabulary signals = { "signal", names, MM_COUNT(names) };

int mm_signal_parse(char *text, struct mm_signal *signal, struct mm_error *error)
{
	char *name = strchr(text, ':');
	uint64_t number;
	int found;

	if (strchr(text, '@'))
		return mm_fail(error,
			       "signal=%s has a time, but it is sent when need passes warn; "
			       "write signal=[B:]NAME",
			       text);
	signal->batch_only = name != NULL;
	if (name) {
		*name++ = '\0';
		if (strcasecmp(mm_trim(text), "B") != 0)
			return mm_fail(error, "signal has the prefix '%s:'; write signal=[B:]NAME",
				       text);
	}
	name = mm_trim(name ? name : text);
	if (strncasecmp(name, "SIG", 3) == 0)
		name += 3;
	found = mm_vocabulary_find(&signals, name, error);
	for (size_t i = 0; mm_parse_number(name, &number) && i < MM_COUNT(numbers); i++)
		if (number == (uint64_t)numbers[i])
			found = (int)i;
	if (found < 0)
		return -1;
	MM_COPY(signal->name, names[found]);
	signal->number = numbers[found];
	return 0;
}
