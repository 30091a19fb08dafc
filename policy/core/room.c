#include "core/room.h"

#include "core/units.h"

#include <string.h>

#define DEFAULT_GROWTH 4

static uint64_t cap_of(const struct mm_retry_caps *caps, const char *name, size_t length)
{
	for (size_t i = 0; i < caps->count; i++)
		if (strlen(caps->partitions[i].name) == length &&
		    strncmp(caps->partitions[i].name, name, length) == 0)
			return caps->partitions[i].bytes;
	return caps->bytes > 0 ? caps->bytes : MM_UNLIMITED;
}

uint64_t mm_retry_cap_bytes(const struct mm_retry_caps *caps, const char *partitions)
{
	uint64_t bytes = MM_UNLIMITED;

	for (const char *name = partitions; name;) {
		size_t length = strcspn(name, ",");

		bytes = mm_min(bytes, cap_of(caps, name, length));
		name = name[length] ? name + length + 1 : NULL;
	}
	return bytes;
}

static struct mm_room lower(struct mm_room a, struct mm_room b)
{
	return b.bytes < a.bytes ? b : a;
}

static struct mm_room scaled(struct mm_room room, uint64_t times, uint64_t parts)
{
	if (room.bytes != MM_UNLIMITED)
		room.bytes = room.bytes / parts / MM_MIB * MM_MIB * times;
	return room;
}

struct mm_room mm_room_by_settings(struct mm_size retry_max, uint64_t cap_bytes,
				   uint64_t typed_bytes, bool is_default)
{
	struct mm_room own = { MM_UNLIMITED, MM_BY_RETRY_MAX };

	if (retry_max.kind != MM_SIZE_UNSET)
		own.bytes = mm_size_bytes(retry_max, typed_bytes);
	else if (!is_default)
		own.bytes = DEFAULT_GROWTH * typed_bytes;
	return lower(own, (struct mm_room){ cap_bytes, MM_BY_SITE });
}

struct mm_room mm_room_of(const struct mm_note *note, struct mm_size retry_max, uint64_t cap_bytes,
			  const struct mm_slurm_limits *limits, const struct mm_layout *layout)
{
	bool is_per_cpu = layout->is_per_cpu;
	uint64_t units = is_per_cpu ? layout->cpus_per_node : 1;
	struct mm_room room =
		lower(mm_room_by_settings(retry_max, cap_bytes, note->typed_bytes * units,
					  note->is_default),
		      limits->per_node);

	room = scaled(room, 1, units);
	room = lower(room,
		     scaled(limits->per_cpu, is_per_cpu ? 1 : layout->least_cpus_per_node, 1));
	room = lower(room, scaled(limits->per_job, 1, is_per_cpu ? layout->cpus : layout->nodes));
	room.bytes = mm_max(room.bytes, note->typed_bytes);
	return room;
}
