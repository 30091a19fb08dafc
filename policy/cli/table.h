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
	bool is_rare; /* people see it only if a row has something other than 0 there */
};

struct mm_table {
	const struct mm_column *columns;
	size_t column_count;
	size_t cells; /* so far */
	struct libscols_table *scols; /* NULL for CSV */
	struct libscols_line *line;
	bool failed;
};

struct mm_table mm_table_start(const struct mm_column *columns, size_t count, bool as_csv);

/* Each fills the next cell. MM_UNKNOWN leaves it empty. CSV gets bytes and seconds, unrounded. */
void mm_table_text(struct mm_table *table, const char *text);
void mm_table_number(struct mm_table *table, uint64_t number);
void mm_table_decimal(struct mm_table *table, double number, int digits);
void mm_table_bytes(struct mm_table *table, uint64_t bytes);
void mm_table_seconds(struct mm_table *table, uint64_t seconds);
void mm_table_time(struct mm_table *table, uint64_t time);

/* Returns an exit status. */
int mm_table_finish(struct mm_table *table);

/* The user's name, or else the number. It lasts until the next call. */
const char *mm_user_name(uint64_t uid);

#endif
