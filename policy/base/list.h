/* An array that grows: a pointer and a count, both starting at zero. Free the pointer. */
#ifndef MM_BASE_LIST_H
#define MM_BASE_LIST_H

#include <stdlib.h>
#include <string.h>

static inline void *mm_push(void *list_address, size_t *count, size_t size)
{
	char *list;

	memcpy(&list, list_address, sizeof(list));
	/* The capacity is the next power of two, so it need not be stored. */
	if ((*count & (*count - 1)) == 0) {
		list = reallocarray(list, *count ? 2 * *count : 1, size);
		if (!list)
			return NULL;
		memcpy(list_address, &list, sizeof(list));
	}
	return memset(list + (*count)++ * size, 0, size);
}

/* Add a zeroed element and return it; or NULL, with the array unchanged. */
#define MM_PUSH(list, count) ((__typeof__(list))mm_push(&(list), &(count), sizeof(*(list))))

#endif
