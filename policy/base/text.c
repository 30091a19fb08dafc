#include "base/text.h"

#include <ctype.h>
#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

static bool is_harmless(uint32_t code)
{
	bool control = code < 0x20 || (code >= 0x7f && code <= 0x9f);
	bool breaks_or_reorders =
		(code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
	bool not_for_xml = (code >= 0xd800 && code <= 0xdfff) || code == 0xfffe || code == 0xffff;

	return !control && !breaks_or_reorders && !not_for_xml && code <= 0x10ffff;
}

/* By hand, since mbrtowc needs a locale and the plugin may not set one. Returns 0 if invalid. */
static size_t decode_utf8(const unsigned char *bytes, uint32_t *code)
{
	static const uint32_t smallest[] = { 0, 0, 0x80, 0x800, 0x10000 };
	size_t length = 0;

	while (length < 5 && (bytes[0] << length & 0x80))
		length++;
	*code = bytes[0] & (0x7fU >> length);
	if (length == 0)
		return 1;
	if (length == 1 || length > 4)
		return 0;
	for (size_t i = 1; i < length; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		*code = *code << 6 | (bytes[i] & 0x3fU);
	}
	return *code >= smallest[length] ? length : 0;
}

void mm_scrub(char *text)
{
	while (*text) {
		uint32_t code;
		size_t length = decode_utf8((unsigned char *)text, &code);

		if (length > 0 && is_harmless(code))
			text += length;
		else
			*text++ = '?';
	}
}

void mm_line(FILE *out, const char *format, ...)
{
	char line[1024];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(line, sizeof(line), format, arguments);
	va_end(arguments);
	mm_scrub(line);
	fprintf(out, "%s\n", line);
}

char *mm_trim(char *text)
{
	size_t length;

	while (isspace((unsigned char)*text))
		text++;
	length = strlen(text);
	while (length > 0 && isspace((unsigned char)text[length - 1]))
		text[--length] = '\0';
	return text;
}

const char *mm_skip_prefix(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

bool mm_format(char *buffer, size_t size, const char *format, ...)
{
	va_list arguments;
	int length;

	va_start(arguments, format);
	length = vsnprintf(buffer, size, format, arguments);
	va_end(arguments);
	return length >= 0 && (size_t)length < size;
}

void mm_append(char *buffer, size_t size, const char *format, ...)
{
	size_t used = strlen(buffer);
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(buffer + used, size - used, format, arguments);
	va_end(arguments);
}

bool mm_parse_number(const char *text, uint64_t *number)
{
	char *end;
	uint64_t value;

	if (!isdigit((unsigned char)*text))
		return false;
	errno = 0;
	value = strtoull(text, &end, 10);
	if (errno || *end)
		return false;
	*number = value;
	return true;
}
