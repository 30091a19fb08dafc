/* A packet that is accepted survives being written and read again. */
#include "fuzz.h"

#include "ipc/protocol.h"

static void try_text(char *text, size_t length)
{
	static char packet[MM_PACKET_SIZE];
	struct mm_message first;
	struct mm_message second;
	ssize_t encoded;

	if (mm_message_decode(text, length, &first) < 0)
		return;
	encoded = mm_message_encode(&first, packet, sizeof(packet));
	assert(encoded > 0 && mm_message_decode(packet, (size_t)encoded, &second) == 0);
	assert(first.type == second.type && first.pid == second.pid);
	assert(strcmp(first.job_spec, second.job_spec) == 0 &&
	       strcmp(first.text, second.text) == 0);
}
