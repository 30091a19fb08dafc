/* cmocka, and what every unit test needs. */
#ifndef MM_TEST_UNIT_H
#define MM_TEST_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "base/units.h"

#define MIB(count) ((uint64_t)(count)*MM_MIB)

/* Weak, since the monitor's harness includes this file too. */
__attribute__((weak)) struct CMUnitTest all_tests[128];
__attribute__((weak)) size_t test_count;

/* Defining a test is enough to have it run. */
#define TEST_WITH(name, set_up, tear_down) \
	static void name(void **state); \
	__attribute__((constructor)) static void add_##name(void) \
	{ \
		assert_true(test_count < MM_COUNT(all_tests)); \
		all_tests[test_count++] = (struct CMUnitTest)cmocka_unit_test_setup_teardown( \
			name, set_up, tear_down); \
	} \
	static void name(void **state __attribute__((unused)))
#define TEST(name) TEST_WITH(name, NULL, NULL)

__attribute__((weak)) int main(void)
{
	cmocka_set_message_output(CM_OUTPUT_TAP);
	return test_count == 0 ||
	       _cmocka_run_group_tests("tests", all_tests, test_count, NULL, NULL);
}

static inline void assert_contains(const char *text, const char *part)
{
	if (!strstr(text, part))
		fail_msg("no '%s' in '%s'", part, text);
}

/* In place, so that an open descriptor sees the new text. */
static inline void write_text(const char *path, const char *text)
{
	FILE *file = fopen(path, "w");

	assert_non_null(file);
	fputs(text, file);
	fclose(file);
}

/* SplitMix64: the same numbers for a seed on every machine. */
static inline uint64_t random_below(uint64_t *seed, uint64_t bound)
{
	uint64_t mixed = *seed += UINT64_C(0x9e3779b97f4a7c15);

	mixed = (mixed ^ mixed >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
	mixed = (mixed ^ mixed >> 27) * UINT64_C(0x94d049bb133111eb);
	return bound ? (mixed ^ mixed >> 31) % bound : 0;
}

#endif
