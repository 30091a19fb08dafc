#include "ipc/protocol.h"

#include "base/text.h"
#include "base/units.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/socket.h>

struct field {
	const char *key;
	size_t offset;
	bool is_text;
};

/* clang-format off */
#define NUMBER(member) { #member, offsetof(struct mm_message, member), false },
#define TEXT(member) { #member, offsetof(struct mm_message, member), true },

static const struct field fields[] = {
	MM_MESSAGE_FIELDS(NUMBER, TEXT)
	NUMBER(totals.read_bytes)
	NUMBER(totals.written_bytes)
	NUMBER(totals.fetched_bytes)
	NUMBER(totals.dirtied_bytes)
	NUMBER(totals.discarded_bytes)
	NUMBER(totals.largest_resident_bytes)
};
/* clang-format on */

static void *member_of(struct mm_message *message, const struct field *field)
{
	return (char *)message + field->offset;
}

ssize_t mm_message_encode(const struct mm_message *message, char *packet, size_t size)
{
	struct mm_message stamped = *message;
	size_t used = 0;

	stamped.version = MM_PROTOCOL_VERSION;
	for (const struct field *field = fields; field < fields + MM_COUNT(fields); field++) {
		const char **text = member_of(&stamped, field);
		const uint64_t *number = member_of(&stamped, field);
		bool fits;

		if (field->is_text ? !*text : *number == 0)
			continue;
		if (field->is_text)
			fits = mm_format(packet + used, size - used, "%s=%s", field->key, *text);
		else
			fits = mm_format(packet + used, size - used, "%s=%" PRIu64, field->key,
					 *number);
		if (!fits)
			return -1;
		used += strlen(packet + used) + 1;
	}
	return (ssize_t)used;
}

static bool decode_field(const char *pair, struct mm_message *message)
{
	for (const struct field *field = fields; field < fields + MM_COUNT(fields); field++) {
		size_t length = strlen(field->key);

		if (strncmp(pair, field->key, length) != 0 || pair[length] != '=')
			continue;
		if (!field->is_text)
			return mm_parse_number(pair + length + 1, member_of(message, field));
		*(const char **)member_of(message, field) = pair + length + 1;
		break;
	}
	return true;
}

int mm_message_decode(const char *packet, size_t length, struct mm_message *message)
{
	*message = (struct mm_message){ 0 };
	for (const struct field *field = fields; field < fields + MM_COUNT(fields); field++)
		if (field->is_text)
			*(const char **)member_of(message, field) = "";
	if (length == 0 || packet[length - 1] != '\0')
		return -1;
	for (const char *pair = packet; pair < packet + length; pair += strlen(pair) + 1)
		if (!decode_field(pair, message))
			return -1;
	return message->version == MM_PROTOCOL_VERSION ? 0 : -1;
}

int mm_message_send(int fd, const struct mm_message *message)
{
	char packet[MM_PACKET_SIZE];
	ssize_t length = mm_message_encode(message, packet, sizeof(packet));
	ssize_t sent;

	if (length < 0) {
		errno = EMSGSIZE;
		return -1;
	}
	do
		sent = send(fd, packet, (size_t)length, MSG_NOSIGNAL);
	while (sent < 0 && errno == EINTR);
	return sent == length ? 0 : -1;
}

int mm_message_receive(int fd, char packet[MM_PACKET_SIZE], struct mm_message *message)
{
	ssize_t length = recv(fd, packet, MM_PACKET_SIZE, MSG_DONTWAIT);

	if (length < 0)
		return errno == EAGAIN || errno == EINTR ? 0 : -1;
	return mm_message_decode(packet, (size_t)length, message) == 0 ? 1 : -1;
}
