#include "core/hostlist.h"

#include "core/text.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

struct expansion {
	void (*visit)(const char *name, void *data);
	void *data;
	size_t count;
	const char *end; /* of the last name that was visited */
	char name[128];
};

// NOLINTNEXTLINE(misc-no-recursion): each level lengthens the name, which has a fixed size
static bool expand(struct expansion *all, const char *text, size_t used)
{
	size_t plain = strcspn(text, "[],");
	const char *after = text[plain] == '[' ? strchr(text + plain, ']') : NULL;
	char *at = (char *)text + plain;

	if (!mm_format(all->name + used, sizeof(all->name) - used, "%.*s", (int)plain, text))
		return false;
	used += plain;
	if (*at != '[') {
		all->end = at;
		all->visit(all->name, all->data);
		return used > 0 && *at != ']' && ++all->count <= MM_HOSTLIST_MAX_NODES;
	}
	for (char before = '['; after && *at == before && isdigit((unsigned char)at[1]);
	     before = ',') {
		int width = (int)strspn(at + 1, "0123456789");
		unsigned long long first = strtoull(at + 1, &at, 10);
		bool is_range = *at == '-' && isdigit((unsigned char)at[1]);
		unsigned long long last = is_range ? strtoull(at + 1, &at, 10) : first;

		if (last < first || last == ULLONG_MAX)
			return false;
		for (unsigned long long number = first; number <= last; number++)
			if (!mm_format(all->name + used, sizeof(all->name) - used, "%0*llu", width,
				       number) ||
			    !expand(all, after + 1, strlen(all->name)))
				return false;
		if (at == after)
			return true;
	}
	return false;
}

bool mm_hostlist_each(const char *list, void (*visit)(const char *name, void *data), void *data)
{
	struct expansion all = { .visit = visit, .data = data };

	while (expand(&all, list, 0)) {
		if (!*all.end)
			return true;
		list = all.end + 1;
	}
	return false;
}
