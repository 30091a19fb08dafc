/* Rows of cells, printed as a table for people or as CSV for a spreadsheet. */
#ifndef MM_CLI_TABLE_H
#define MM_CLI_TABLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct mm_column {
	const char *heading;
	const char *csv_name;
	bool is_number;
};

struct mm_sheet {
	const struct mm_column *columns;
	size_t column_count;
	size_t cells; /* so far */
	struct libscols_table *table; /* NULL for CSV */
	struct libscols_line *line;
	bool failed;
};

struct mm_sheet mm_sheet_start(const struct mm_column *columns, size_t count, bool as_csv);

/* Each fills the next cell. MM_UNKNOWN leaves it empty. CSV gets bytes and seconds, unrounded. */
void mm_sheet_text(struct mm_sheet *sheet, const char *text);
void mm_sheet_number(struct mm_sheet *sheet, uint64_t number);
void mm_sheet_decimal(struct mm_sheet *sheet, double number, int digits);
void mm_sheet_bytes(struct mm_sheet *sheet, uint64_t bytes);
void mm_sheet_seconds(struct mm_sheet *sheet, uint64_t seconds);
void mm_sheet_time(struct mm_sheet *sheet, uint64_t time);

/* Returns an exit status. */
int mm_sheet_finish(struct mm_sheet *sheet);

/* The user's name, or else the number. It lasts until the next call. */
const char *mm_user_name(uint64_t uid);

#endif
