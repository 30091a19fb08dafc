#include "cli/table.h"

#include "base/text.h"
#include "base/units.h"
#include "cli/complain.h"
#include "report/phrases.h"

#include <inttypes.h>
#include <libsmartcols.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* A spreadsheet runs a cell that starts with = + - or @, unless an apostrophe comes first. */
static void put_csv_text(const char *text)
{
	const char *start = text + strspn(text, " ");

	printf("\"%s", *start && strchr("=+-@", *start) ? "'" : "");
	for (; *text; text++)
		printf(*text == '"' ? "\"%c" : "%c", *text);
	putchar('"');
}

static int flags_of(const struct mm_column *column)
{
	return (column->is_number ? SCOLS_FL_RIGHT : 0) | (column->is_rare ? SCOLS_FL_HIDDEN : 0);
}

void mm_table_text(struct mm_table *table, const char *text)
{
	size_t column = table->cells++ % table->column_count;
	char clean[512];

	MM_COPY(clean, text);
	mm_scrub(clean);
	if (table->scols) {
		if (column == 0)
			table->line = scols_table_new_line(table->scols, NULL);
		if (table->columns[column].is_rare && !table->failed && clean[strspn(clean, "0.")])
			scols_column_set_flags(scols_table_get_column(table->scols, column),
					       flags_of(&table->columns[column]) &
						       ~SCOLS_FL_HIDDEN);
		table->failed |=
			!table->line || scols_line_set_data(table->line, column, clean) != 0;
		return;
	}
	if (table->columns[column].is_number || !*clean)
		fputs(clean, stdout);
	else
		put_csv_text(clean);
	putchar(column + 1 == table->column_count ? '\n' : ',');
}

struct mm_table mm_table_start(const struct mm_column *columns, size_t count, bool as_csv)
{
	struct mm_table table = { .columns = columns,
				  .column_count = count,
				  .scols = as_csv ? NULL : scols_new_table() };

	table.failed = !as_csv && !table.scols;
	for (size_t i = 0; !table.failed && i < count; i++) {
		if (as_csv)
			printf("%s%c", columns[i].csv_name, i + 1 == count ? '\n' : ',');
		else
			table.failed = !scols_table_new_column(table.scols, columns[i].heading, 0,
							       flags_of(&columns[i]));
	}
	return table;
}

void mm_table_number(struct mm_table *table, uint64_t number)
{
	char text[24] = "";

	if (number != MM_UNKNOWN)
		MM_FORMAT(text, "%" PRIu64, number);
	mm_table_text(table, text);
}

void mm_table_decimal(struct mm_table *table, double number, int digits)
{
	char text[48];

	MM_FORMAT(text, "%.*f", table->scols ? digits : 6, number);
	mm_table_text(table, text);
}

void mm_table_bytes(struct mm_table *table, uint64_t bytes)
{
	if (table->scols && bytes != MM_UNKNOWN)
		mm_table_text(table, mm_size_human(bytes).text);
	else
		mm_table_number(table, bytes);
}

void mm_table_seconds(struct mm_table *table, uint64_t seconds)
{
	if (table->scols && seconds != MM_UNKNOWN)
		mm_table_text(table, mm_phrase_duration(seconds * 1000).text);
	else
		mm_table_number(table, seconds);
}

void mm_table_time(struct mm_table *table, uint64_t time)
{
	char text[32] = "";
	struct tm local;

	if (localtime_r(&(time_t){ (time_t)time }, &local))
		strftime(text, sizeof(text), table->scols ? "%F %R" : "%FT%T%z", &local);
	mm_table_text(table, text);
}

int mm_table_finish(struct mm_table *table)
{
	if (table->scols) {
		/* Format as for a pipe, or a narrow terminal would truncate cells. */
		scols_table_set_termforce(table->scols, SCOLS_TERMFORCE_NEVER);
		table->failed |= table->cells > 0 && scols_print_table(table->scols) != 0;
		scols_unref_table(table->scols);
	}
	return table->failed ? mm_complain(EXIT_FAILURE, "cannot print the table") : EXIT_SUCCESS;
}

const char *mm_user_name(uint64_t uid)
{
	static uint64_t last_uid = MM_UNKNOWN;
	static char name[64];

	if (uid != last_uid) {
		const struct passwd *user = getpwuid((uid_t)uid);

		last_uid = uid;
		if (!user || !MM_COPY(name, user->pw_name))
			MM_FORMAT(name, "%" PRIu64, uid);
	}
	return name;
}
