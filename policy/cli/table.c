#include "cli/table.h"

#include "cli/verbs.h"
#include "core/size.h"
#include "core/text.h"
#include "core/units.h"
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

void mm_sheet_text(struct mm_sheet *sheet, const char *text)
{
	size_t column = sheet->cells++ % sheet->column_count;
	char clean[512];

	MM_COPY(clean, text);
	mm_scrub(clean);
	if (sheet->table) {
		if (column == 0)
			sheet->line = scols_table_new_line(sheet->table, NULL);
		sheet->failed |=
			!sheet->line || scols_line_set_data(sheet->line, column, clean) != 0;
		return;
	}
	if (sheet->columns[column].is_number || !*clean)
		fputs(clean, stdout);
	else
		put_csv_text(clean);
	putchar(column + 1 == sheet->column_count ? '\n' : ',');
}

struct mm_sheet mm_sheet_start(const struct mm_column *columns, size_t count, bool as_csv)
{
	struct mm_sheet sheet = { .columns = columns,
				  .column_count = count,
				  .table = as_csv ? NULL : scols_new_table() };

	sheet.failed = !as_csv && !sheet.table;
	for (size_t i = 0; !sheet.failed && i < count; i++) {
		if (as_csv)
			printf("%s%c", columns[i].csv_name, i + 1 == count ? '\n' : ',');
		else
			sheet.failed =
				!scols_table_new_column(sheet.table, columns[i].heading, 0,
							columns[i].is_number ? SCOLS_FL_RIGHT : 0);
	}
	return sheet;
}

void mm_sheet_number(struct mm_sheet *sheet, uint64_t number)
{
	char text[24] = "";

	if (number != MM_UNKNOWN)
		MM_FORMAT(text, "%" PRIu64, number);
	mm_sheet_text(sheet, text);
}

void mm_sheet_decimal(struct mm_sheet *sheet, double number, int digits)
{
	char text[48];

	MM_FORMAT(text, "%.*f", sheet->table ? digits : 6, number);
	mm_sheet_text(sheet, text);
}

void mm_sheet_bytes(struct mm_sheet *sheet, uint64_t bytes)
{
	if (sheet->table && bytes != MM_UNKNOWN)
		mm_sheet_text(sheet, mm_size_human(bytes).text);
	else
		mm_sheet_number(sheet, bytes);
}

void mm_sheet_seconds(struct mm_sheet *sheet, uint64_t seconds)
{
	if (sheet->table && seconds != MM_UNKNOWN)
		mm_sheet_text(sheet, mm_say_duration(seconds * 1000).text);
	else
		mm_sheet_number(sheet, seconds);
}

void mm_sheet_time(struct mm_sheet *sheet, uint64_t time)
{
	char text[32] = "";
	struct tm local;

	if (localtime_r(&(time_t){ (time_t)time }, &local))
		strftime(text, sizeof(text), sheet->table ? "%F %R" : "%FT%T%z", &local);
	mm_sheet_text(sheet, text);
}

int mm_sheet_finish(struct mm_sheet *sheet)
{
	if (sheet->table) {
		/* As for a pipe: on a narrow terminal it would cut cells short. */
		scols_table_set_termforce(sheet->table, SCOLS_TERMFORCE_NEVER);
		sheet->failed |= sheet->cells > 0 && scols_print_table(sheet->table) != 0;
		scols_unref_table(sheet->table);
	}
	return sheet->failed ? mm_complain(EXIT_FAILURE, "cannot print the table") : EXIT_SUCCESS;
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
