#include "report/ticks.h"

#include "core/text.h"
#include "core/units.h"

struct unit {
	const char *name;
	uint64_t size;
	double steps[22]; /* ends with 0 */
};

#define SIZE_STEPS 1, 2, 3, 4, 5, 10, 15, 20, 25, 30, 40, 50, 75, 100, 150, 200, 250, 300, 400

static const struct scale {
	size_t count;
	struct unit units[4];
} sizes = { 3,
	    { { "MiB", MM_MIB, { SIZE_STEPS } },
	      { "GiB", MM_GIB, { 0.5, SIZE_STEPS } },
	      { "TiB", MM_TIB, { 0.5, SIZE_STEPS } } } },
  times = { 4,
	    { { "s", 1000, { 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30 } },
	      { "min", 60000, { 1, 2, 5, 10, 15, 30 } },
	      { "h", 3600000, { 1, 2, 3, 6, 12 } },
	      { "d", 86400000, { 1, 2, 5, 10, 20, 50, 100, 200 } } } };

static uint64_t step_of(const struct unit *unit, size_t index)
{
	return (uint64_t)(unit->steps[index] * (double)unit->size + 0.5);
}

static uint64_t find_step(const struct scale *scale, uint64_t value, uint64_t count)
{
	uint64_t least = mm_divide_up(value, count);
	uint64_t step = 0;

	for (const struct unit *unit = scale->units; unit < scale->units + scale->count; unit++)
		for (size_t i = 0; unit->steps[i] > 0; i++)
			if ((step = step_of(unit, i)) >= least)
				return step;
	return mm_divide_up(least, step) * step;
}

static struct mm_size_text label(const struct scale *scale, uint64_t value, uint64_t step)
{
	const struct unit *unit = scale->units + scale->count - 1;
	struct mm_size_text result = { "0" };

	while (unit > scale->units && step < step_of(unit, 0))
		unit--;
	if (value > 0)
		MM_FORMAT(result.text, "%g %s", (double)value / (double)unit->size, unit->name);
	return result;
}

uint64_t mm_tick_step_bytes(uint64_t bytes, uint64_t count)
{
	return find_step(&sizes, bytes, count);
}

uint64_t mm_tick_step_ms(uint64_t time_ms, uint64_t count)
{
	return find_step(&times, time_ms, count);
}

struct mm_size_text mm_tick_label_bytes(uint64_t bytes, uint64_t step_bytes)
{
	return label(&sizes, bytes, step_bytes);
}

struct mm_size_text mm_tick_label_ms(uint64_t time_ms, uint64_t step_ms)
{
	return label(&times, time_ms, step_ms);
}
