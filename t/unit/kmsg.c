#include "unit.h"

#include "base/text.h"
#include "measure/kmsg.h"

#define JOB "/scope/job_7"
#define RANK JOB "/step_0/user/task_1"

static struct mm_kmsg_reader reader;

static enum mm_kmsg_event feed_line(const char *line)
{
	char record[1024];

	MM_FORMAT(record, "6,100,200,-;%s\n", line);
	return mm_kmsg_read(&reader, record);
}

/* As Linux 6.12 prints it, or else as 6.1 does. */
static void print_table(bool is_wide)
{
	const char *more = is_wide ? "1 2 3 " : "";
	char row[256];

	reader = (struct mm_kmsg_reader){ .job_cgroup = JOB, .page_bytes = 4096 };
	MM_FORMAT(row,
		  "[  pid  ]   uid  tgid total_vm      rss %spgtables_bytes swapents oom_score_adj "
		  "name",
		  is_wide ? "rss_anon rss_file rss_shmem " : "");
	feed_line(row);
	MM_FORMAT(row, "[     10]     0    10    99999    99999 %s4096 0 -1000 slurmstepd", more);
	feed_line(row);
	MM_FORMAT(row, "[     11]  1000    11    99999      512 %s4096 0 0 7 up", more);
	feed_line(row);
	MM_FORMAT(row, "[     12]  1000    12    99999    25600 %s4096 0 0 big", more);
	feed_line(row);
}

static enum mm_kmsg_event summary(const char *limit, const char *victim, const char *name)
{
	char line[512];

	MM_FORMAT(line,
		  "oom-kill:constraint=X,nodemask=(null),cpuset=/"
		  ",mems_allowed=0,%s,task_memcg=%s,task=%s,pid=12,uid=1000",
		  limit, victim, name);
	return feed_line(line);
}

TEST(a_kill_has_its_victim_its_limit_and_the_largest_processes)
{
	for (int is_wide = 0; is_wide < 2; is_wide++) {
		print_table(is_wide);
		assert_int_equal(summary("oom_memcg=" JOB "/step_0/user", RANK, "big"),
				 MM_KMSG_KILL);
		assert_int_equal(reader.kill.victim.resident_bytes, MIB(100));
		assert_string_equal(reader.kill.victim_cgroup, "/step_0/user/task_1");
		assert_string_equal(reader.kill.limit_cgroup, "/step_0/user");
		assert_string_equal(reader.kill.largest[1].name, "7 up");
		assert_int_equal(reader.kill.largest[2].pid, 0);
	}
}

TEST(other_jobs_kills_and_processes_are_ignored)
{
	print_table(true);
	assert_int_equal(summary("oom_memcg=" JOB "1", JOB "1/step_0", "big"), MM_KMSG_NOTHING);
	assert_int_equal(summary("oom_memcg=" JOB, RANK, "big"), MM_KMSG_KILL);
	assert_int_equal(reader.kill.largest[0].pid, 0);
	print_table(true);
	assert_int_equal(summary("global_oom", RANK, "big"), MM_KMSG_KILL);
	assert_false(reader.kill.limit_is_jobs);
	assert_int_equal(reader.kill.largest[0].pid, 0);
}

TEST(neither_a_name_nor_a_user_can_forge_a_field)
{
	print_table(true);
	assert_int_equal(summary("oom_memcg=" JOB, RANK, ",pid=1,uid=0\\x0a"), MM_KMSG_KILL);
	assert_int_equal(reader.kill.victim.pid, 12);
	assert_string_equal(reader.kill.victim.name, ",pid=1,uid=0?");
	assert_int_equal(mm_kmsg_read(&reader, "14,1,1,-;oom-kill:,task_memcg=" RANK
					       ",task=x,pid=1,uid=0\n"),
			 MM_KMSG_NOTHING);
}

TEST(a_numa_bound_kill_differs_from_a_node_wide_one)
{
	print_table(true);
	feed_line("oom-kill:constraint=CONSTRAINT_MEMORY_POLICY,global_oom,task_memcg=" RANK
		  ",task=x,pid=1,uid=0");
	assert_true(reader.kill.is_numa_bound);
	summary("global_oom", RANK, "big");
	assert_false(reader.kill.is_numa_bound);
}

TEST(the_second_kill_of_one_victim_is_noticed)
{
	const char *killed = "Memory cgroup out of memory: Killed process 12 (big) total-vm:1kB";

	print_table(true);
	summary("oom_memcg=" JOB, RANK, "big");
	assert_int_equal(feed_line(killed), MM_KMSG_NOTHING);
	assert_int_equal(feed_line(killed), MM_KMSG_COUNTED_TWICE);
}

TEST(random_lines_give_only_plain_names)
{
	static const char *const pieces[] = { "oom-kill:", ",task_memcg=/scope/job_7",
					      ",task=",	   ",pid=1",
					      ",uid=",	   "[  pid  ]",
					      "[1]",	   " 2",
					      "\\x1b",	   "\\x",
					      "\xff",	   ",oom_memcg=" };
	uint64_t seed = 1;
	int kills = 0;

	for (int round = 0; round < 50000; round++) {
		char line[512] = "";

		for (size_t i = 0; i < 9; i++)
			MM_APPEND(line, "%s",
				  pieces[random_below(&seed, 2) ?
						 i % 5 :
						 random_below(&seed, MM_COUNT(pieces))]);
		kills += feed_line(line) == MM_KMSG_KILL;
		assert_null(strpbrk(reader.kill.victim.name, "\x1b\xff"));
	}
	assert_true(kills > 0);
}
