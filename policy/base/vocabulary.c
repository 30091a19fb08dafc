#include "base/vocabulary.h"

#include "base/text.h"
#include "base/units.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#define MAX_WORD_LENGTH 24

/* Insertions, deletions, changes and swaps of neighbours that turn one word into the other. */
static size_t edit_distance(const char *typed, size_t rows, const char *word, size_t columns)
{
	size_t cost[MAX_WORD_LENGTH + 1][MAX_WORD_LENGTH + 1] = { { 0 } };

	for (size_t i = 0; i <= rows; i++)
		cost[i][0] = i;
	for (size_t j = 0; j <= columns; j++)
		cost[0][j] = j;
	for (size_t i = 1; i <= rows; i++) {
		int letter = tolower((unsigned char)typed[i - 1]);

		for (size_t j = 1; j <= columns; j++) {
			cost[i][j] = mm_min(mm_min(cost[i - 1][j], cost[i][j - 1]) + 1,
					    cost[i - 1][j - 1] + (letter != tolower(word[j - 1])));
			if (i > 1 && j > 1 && letter == tolower(word[j - 2]) &&
			    tolower((unsigned char)typed[i - 2]) == tolower(word[j - 1]))
				cost[i][j] = mm_min(cost[i][j], cost[i - 2][j - 2] + 1);
		}
	}
	return cost[rows][columns];
}

/* SIZE_MAX unless the typed word is a near miss. */
static size_t miss_distance(const char *typed, const char *word)
{
	size_t typed_length = strlen(typed);
	size_t length = strlen(word);
	size_t common = mm_min(typed_length, length);
	size_t distance;

	if (typed_length > MAX_WORD_LENGTH || length > MAX_WORD_LENGTH || common < 2)
		return SIZE_MAX;
	distance = edit_distance(typed, typed_length, word, length);
	if (strncasecmp(typed, word, common) == 0 || distance <= (length > 4 ? 2 : 1))
		return distance;
	return SIZE_MAX;
}

struct mm_word_list mm_vocabulary_list(const struct mm_vocabulary *vocabulary)
{
	struct mm_word_list list = { "" };

	for (size_t i = 0; i < vocabulary->count; i++) {
		const char *separator = i + 1 == vocabulary->count ? " or " : ", ";
		MM_APPEND(list.text, "%s%s", i ? separator : "", vocabulary->words[i]);
	}
	return list;
}

static bool is_same_word(const char *typed, const char *word)
{
	for (; *word; typed++, word++)
		if ((*typed == '_' ? '-' : tolower((unsigned char)*typed)) != tolower(*word))
			return false;
	return !*typed;
}

int mm_vocabulary_find(const struct mm_vocabulary *vocabulary, const char *word,
		       struct mm_error *error)
{
	char suggestion[64] = "";
	size_t least = SIZE_MAX;

	for (size_t i = 0; i < vocabulary->count; i++) {
		size_t distance = miss_distance(word, vocabulary->words[i]);

		if (is_same_word(word, vocabulary->words[i]))
			return (int)i;
		if (distance < least)
			MM_FORMAT(suggestion, " (did you mean '%s'?)", vocabulary->words[i]);
		least = mm_min(least, distance);
	}
	return mm_fail(error, "unknown %s '%.64s'%s; use %s", vocabulary->noun, word, suggestion,
		       mm_vocabulary_list(vocabulary).text);
}
