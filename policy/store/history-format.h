/* A history file has one line of numbers for each entry. docs/records.md lists them. */
#ifndef MM_STORE_HISTORY_FORMAT_H
#define MM_STORE_HISTORY_FORMAT_H

#include "record/history-list.h"

#include <stdio.h>

/* Add the file's entries. It skips damaged lines, and stops early in a file that is too long. */
void mm_history_parse(FILE *in, struct mm_history *history);

void mm_history_print(const struct mm_history *history, FILE *out);

#endif
