/* The value of the key `signal`. */
#ifndef MM_CORE_SIGNALS_H
#define MM_CORE_SIGNALS_H

#include "core/error.h"

#include <stdbool.h>

struct mm_signal {
	char name[8]; /* without "SIG"; empty for none */
	int number;
	bool batch_only;
};

/* Parse [B:]NAME, where NAME is USR1, SIGUSR1 or 10. Changes the text. */
int mm_signal_parse(char *text, struct mm_signal *signal, struct mm_error *error);

#endif
