#include "unit.h"

#include "base/text.h"
#include "cgroup/file.h"

#include <unistd.h>

static char folder[32];

static int make_cgroup(void **state)
{
	MM_COPY(folder, "/tmp/free-memory.XXXXXX");
	if (!mkdtemp(folder) || chdir(folder) < 0)
		return -1;
	write_text("memory.max", "1000\n");
	write_text("memory.current", "400\n");
	write_text("memory.stat", "anon 400\n");
	*state = mm_free_memory_create(folder, "");
	return 0;
}

static int remove_cgroup(void **state)
{
	mm_free_memory_destroy(*state);
	unlink("memory.max");
	unlink("memory.current");
	unlink("memory.stat");
	return rmdir(folder);
}

#define CGROUP_TEST(name) TEST_WITH(name, make_cgroup, remove_cgroup)

CGROUP_TEST(it_follows_the_usage_and_the_limit)
{
	assert_int_equal(mm_free_memory_bytes(*state), 600);
	write_text("memory.current", "1001\n");
	assert_int_equal(mm_free_memory_bytes(*state), 0);
	write_text("memory.max", "max\n");
	assert_int_equal(mm_free_memory_bytes(*state), MM_UNLIMITED);
}

CGROUP_TEST(caches_are_free_and_shared_memory_is_not)
{
	write_text("memory.current", "1000\n");
	write_text("memory.stat",
		   "anon 400\nfile 600\nshmem 550\ninactive_file 30\nactive_file 20\n"
		   "slab_reclaimable 5\n");
	assert_int_equal(mm_free_memory_bytes(*state), 55);
}

CGROUP_TEST(a_cgroup_without_the_controller_has_no_reading)
{
	unlink("memory.max");
	assert_null(mm_free_memory_create(folder, ""));
}
