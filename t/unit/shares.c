#include "unit.h"

#include "base/text.h"
#include "measure/per-command.h"

static struct mm_process_info processes[64];
static struct mm_process_group groups[64];
static size_t count;
static size_t group_count;

static struct mm_process_info *start(const char *name, uint64_t private_bytes)
{
	struct mm_process_info *process = &processes[count++];

	*process = (struct mm_process_info){
		.pid = count, .image = count, .age_ms = 5000, .private_bytes = private_bytes
	};
	MM_COPY(process->name.text, name);
	return process;
}

static void fork_from(const struct mm_process_info *parent, uint64_t own_bytes)
{
	struct mm_process_info *child = start("renamed", parent->private_bytes + own_bytes);

	child->parent_pid = parent->pid;
	child->image = parent->image;
	child->is_forked = true;
}

static struct mm_per_command divided(struct mm_parts job)
{
	struct mm_per_command per_command = { .need_bytes = job.private_bytes + job.shared_bytes +
							    job.kernel_bytes };

	group_count = mm_processes_group(processes, count, groups);
	mm_per_command_divide(groups, group_count, job, job.private_bytes, &per_command);
	count = 0;
	return per_command;
}

static void assert_share(const struct mm_per_command *per_command, const char *name, uint64_t mib,
			 uint64_t process_count)
{
	const struct mm_command_memory *memory = mm_per_command_find(per_command, name);

	assert_int_equal(memory ? memory->bytes : 0, MIB(mib));
	assert_int_equal(memory ? memory->process_count : 0, process_count);
}

TEST(forked_workers_are_one_command_and_their_shared_pages_count_once)
{
	const struct mm_process_info *parent = start("python3 align.py", MIB(200));
	struct mm_per_command per_command;

	for (int i = 0; i < 4; i++)
		fork_from(parent, MIB(10));
	start("cc1", MIB(30));
	start("cc1", MIB(40));
	per_command = divided((struct mm_parts){ .private_bytes = MIB(310) });
	assert_int_equal(per_command.count, 2);
	assert_share(&per_command, "python3 align.py", 240, 5);
	assert_share(&per_command, "cc1", 70, 2);
	assert_int_equal(mm_groups_doubt_bytes(groups, group_count, MIB(310)), 0);
}

TEST(workers_that_python_spawns_join_their_parent)
{
	uint64_t parent = start("python3 align.py", MIB(20))->pid;
	struct mm_process_info *worker = start("python3", MIB(50));
	struct mm_per_command per_command;

	worker->parent_pid = parent;
	worker->name.lacks_script = true;
	start("samtools", MIB(5))->parent_pid = parent;
	per_command = divided((struct mm_parts){ .private_bytes = MIB(75) });
	assert_share(&per_command, "python3 align.py", 70, 2);
	assert_share(&per_command, "samtools", 5, 1);
}

static void assert_workers(const struct mm_per_command *per_command, uint64_t worker_count,
			   uint64_t together_mib)
{
	assert_int_equal(per_command->list->worker_count, worker_count);
	assert_int_equal(per_command->list->workers_bytes, MIB(together_mib));
}

static struct mm_process_info *spawn_from(const struct mm_process_info *parent, uint64_t bytes)
{
	struct mm_process_info *child = start("python3", bytes);

	child->parent_pid = parent->pid;
	child->name.lacks_script = true;
	return child;
}

TEST(workers_add_what_they_allocate_or_copy_and_their_page_tables)
{
	struct mm_process_info *parent = start("R fit.R", MIB(400));
	struct mm_per_command per_command;

	parent->shared_bytes = MIB(50);
	for (int i = 0; i < 4; i++) {
		fork_from(parent, MIB(10));
		processes[count - 1].table_bytes = MIB(1);
	}
	/* Each has also copied 30 MiB, which only the job's total shows. */
	per_command = divided((struct mm_parts){
		.private_bytes = MIB(560), .shared_bytes = MIB(50), .kernel_bytes = MIB(4) });
	assert_share(&per_command, "R fit.R", 614, 5);
	assert_workers(&per_command, 4, 164);
}

TEST(a_resource_tracker_and_a_fork_server_are_no_workers)
{
	const struct mm_process_info *parent = start("python3 fit.py", MIB(20));
	const struct mm_process_info *server = spawn_from(parent, MIB(90));
	struct mm_per_command per_command;

	spawn_from(parent, MIB(6));
	fork_from(server, MIB(30));
	fork_from(server, MIB(50));
	per_command = divided((struct mm_parts){ .private_bytes = MIB(196) });
	assert_workers(&per_command, 2, 80);
}

TEST(a_worker_counts_however_small_it_is_beside_another)
{
	const struct mm_process_info *parent = start("python3 fit.py", MIB(8));
	struct mm_per_command per_command;

	spawn_from(parent, MIB(900));
	spawn_from(parent, MIB(20));
	fork_from(parent, MIB(1));
	per_command = divided((struct mm_parts){ .private_bytes = MIB(929) });
	assert_workers(&per_command, 3, 921);
}

TEST(a_fork_that_is_about_to_start_a_program_does_not_count)
{
	const struct mm_process_info *parent = start("python3 fit.py", MIB(60));
	struct mm_per_command per_command;

	fork_from(spawn_from(parent, MIB(20)), 0);
	fork_from(parent, 0);
	fork_from(parent, MIB(20));
	for (size_t i = 2; i < count; i++)
		processes[i].age_ms = 10;
	per_command = divided((struct mm_parts){ .private_bytes = MIB(100) });
	assert_share(&per_command, "python3 fit.py", 100, 3);
	assert_workers(&per_command, 2, 40);
}

TEST(ranks_are_no_workers)
{
	struct mm_per_command per_command;

	start("solver", MIB(100));
	start("solver", MIB(100));
	per_command = divided((struct mm_parts){ .private_bytes = MIB(200) });
	assert_workers(&per_command, 0, 0);
}

TEST(two_commands_that_fork_get_lower_bounds_and_are_in_doubt)
{
	struct mm_per_command per_command;

	fork_from(start("a", MIB(100)), 0);
	fork_from(start("b", MIB(50)), 0);
	/* 40 MiB have been copied, by either. */
	per_command = divided((struct mm_parts){ .private_bytes = MIB(190) });
	assert_share(&per_command, "a", 100, 2);
	assert_share(&per_command, "b", 50, 2);
	assert_int_equal(mm_groups_doubt_bytes(groups, group_count, MIB(190)), MIB(40));
}

TEST(memory_of_no_process_has_entries_of_its_own)
{
	struct mm_process_info *process = start("a", MIB(10));
	struct mm_per_command per_command;

	process->shared_bytes = MIB(20);
	process->table_bytes = MIB(1);
	per_command = divided((struct mm_parts){
		.private_bytes = MIB(10), .shared_bytes = MIB(100), .kernel_bytes = MIB(9) });
	assert_share(&per_command, "a", 31, 1);
	assert_share(&per_command, MM_TMPFS_FILES, 80, 0);
	assert_share(&per_command, MM_KERNEL_MEMORY, 8, 0);
}

TEST(no_command_gets_more_than_it_has_whatever_the_forks_share)
{
	uint64_t seed = 3;

	for (int round = 0; round < 2000; round++) {
		uint64_t truth_bytes[30];
		struct mm_parts job = { 0 };
		size_t commands = 1 + random_below(&seed, MM_COUNT(truth_bytes));
		struct mm_per_command per_command;

		for (size_t i = 0; i < commands; i++) {
			const char name[] = { (char)('A' + i), '\0' };
			const struct mm_process_info *parent =
				start(name, random_below(&seed, MM_GIB));

			truth_bytes[i] = parent->private_bytes;
			if (random_below(&seed, 2)) {
				fork_from(parent, 0);
				truth_bytes[i] += random_below(&seed, parent->private_bytes);
			}
			job.private_bytes += truth_bytes[i];
		}
		per_command = divided(job);
		assert_true(per_command.count > 0 || job.private_bytes < MIB(30));
		for (size_t i = 0; i < per_command.count; i++)
			assert_true(per_command.list[i].bytes <=
				    truth_bytes[*per_command.list[i].name - 'A']);
	}
}

TEST(shares_are_scaled_down_to_the_jobs_need)
{
	struct mm_per_command per_command;

	start("a", MIB(300));
	start("b", MIB(100));
	per_command = divided((struct mm_parts){ .private_bytes = MIB(200) });
	assert_share(&per_command, "a", 150, 1);
	assert_share(&per_command, "b", 50, 1);
}

TEST(one_process_is_followed_only_while_it_is_the_same_program_and_the_whole_job)
{
	const struct mm_need_sample now = { .need_bytes = MIB(202) };
	struct mm_process_info *process = start("a", MIB(100));
	struct mm_per_command per_command;

	process->mark_bytes = MIB(300);
	per_command = divided((struct mm_parts){ .private_bytes = MIB(100) });
	assert_false(mm_per_command_follow(&per_command, process, now));
	process->private_bytes = process->mark_bytes = MIB(200);
	assert_false(mm_per_command_follow(&per_command, process, now));
	process->mark_bytes = MIB(300);
	assert_true(mm_per_command_follow(&per_command, process, now));
	assert_share(&per_command, "a", 200, 1);
	MM_COPY(process->comm, "b");
	assert_false(mm_per_command_follow(&per_command, process, now));
}
