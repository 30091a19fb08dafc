/* A list that is accepted has as many nodes as its ranges say, and each is a plain name. */
#include "fuzz.h"

#include "base/notation.h"

#include <setjmp.h>

/* Longer lists would only slow the search. */
#define MOST_NODES 300

static jmp_buf too_long;
static size_t visited;
static bool has_odd_name;

static void visit(const char *name, void *data)
{
	(void)data;
	has_odd_name |= !*name || strpbrk(name, "[],");
	if (++visited > MOST_NODES)
		longjmp(too_long, 1);
}

/* The list is known to be valid. */
static size_t count_nodes(char *at)
{
	size_t total = 0;
	size_t product = 1;

	for (; *at; at++) {
		size_t numbers = 0;

		if (*at == ',') {
			total += product;
			product = 1;
		}
		if (*at != '[')
			continue;
		while (*at != ']') {
			size_t digits = strspn(++at, "0123456789");
			unsigned long long first = strtoull(at, NULL, 10);

			at += digits;
			numbers += 1 + (*at == '-' ? strtoull(at + 1, NULL, 10) - first : 0);
			if (*at == '-') {
				digits = strspn(++at, "0123456789");
				at += digits;
			}
			assert(digits > 0 && (*at == ',' || *at == ']'));
		}
		product *= numbers;
	}
	return total + product;
}

static void try_text(char *text, size_t length)
{
	(void)length;
	visited = 0;
	has_odd_name = false;
	if (setjmp(too_long) == 0 && mm_hostlist_each(text, visit, NULL))
		assert(!has_odd_name && visited == count_nodes(text));
}
