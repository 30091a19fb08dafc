/* The history that `auto` sizes jobs from: its entries, its bounds and its files. */
#include "folder.h"
#include "records.h"

#include "sizing/history.h"
#include "sizing/size.h"
#include "store/prune.h"
#include "store/records.h"

#include <fcntl.h>
#include <glob.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define FOLDER "store/c/1000/history"

static struct mm_submission submission;
static struct mm_history history;
static const struct mm_store store = { .path = "store",
				       .open_to_all = true,
				       .max_size_bytes = MM_UNLIMITED,
				       .has_size = true,
				       .max_age_seconds = 1 };

static int enter_empty_folder(void **state __attribute__((unused)))
{
	submission = (struct mm_submission){ .script = "/job.sh",
					     .tasks_per_node = 1,
					     .retry = MM_NO_RETRY_FACTS };
	history.count = 0;
	return make_folder();
}

static struct mm_node_record run(uint64_t job_id, uint64_t peak_bytes)
{
	struct mm_node_record record = as_lead(node_record("n1", 1000 + job_id, peak_bytes), 1, 0);

	record.job.job_id = job_id;
	record.submission = &submission;
	return record;
}

static struct mm_node_record member(uint64_t array_job_id, uint64_t task, uint64_t peak_bytes)
{
	struct mm_node_record record = run(array_job_id + task, peak_bytes);

	record.job.array_job_id = array_job_id;
	record.job.array_task_id = task;
	return record;
}

static void add(struct mm_node_record record)
{
	const struct mm_job_record job = mm_job_record_of(&record);

	mm_history_add(&store, &job, MM_LOG_ONLY);
}

static size_t read_back(void)
{
	mm_history_read(&store, "c", 1000, mm_history_key("", &submission), &history);
	return history.count;
}

static struct mm_run entry_of(struct mm_node_record *nodes, size_t count)
{
	struct mm_job_record job = { .facts = nodes->job, .nodes = nodes, .node_count = count };
	struct mm_run entry;

	mm_job_total(&job);
	assert_true(mm_run_of(&job, &entry));
	return entry;
}

static struct mm_auto_size size_members(struct mm_node_record record)
{
	const struct mm_run own = entry_of(&record, 1);

	read_back();
	return mm_auto_size_members(&history, &own);
}

static const char *only_file(void)
{
	static char path[PATH_MAX];
	glob_t found;

	assert_int_equal(glob(FOLDER "/[0-9]*", 0, NULL, &found), 0);
	assert_int_equal(found.gl_pathc, 1);
	MM_COPY(path, found.gl_pathv[0]);
	globfree(&found);
	return path;
}

FOLDER_TEST(a_cpu_holds_what_the_fullest_cpu_of_any_node_or_step_needs)
{
	struct mm_node_record nodes[] = { run(1, MIB(1200)), node_record("n2", 1001, MIB(500)) };
	struct mm_step_record step = { "0", .request_bytes = MIB(2048), .peak_bytes = MIB(1100) };
	struct mm_run entry;

	nodes[0].request_per_cpu_bytes = nodes[1].request_bytes = MM_GIB;
	entry = entry_of(nodes, 2);
	assert_int_equal(entry.peak_bytes, MIB(500));
	assert_int_equal(entry.typed_bytes, MM_GIB);
	assert_int_equal(entry.least_units, 1);
	assert_int_equal(entry.most_units, 4);
	nodes[0].steps = &step;
	nodes[0].step_count = 1;
	assert_int_equal(entry_of(nodes, 2).peak_bytes, MIB(550));
	step.own_request = true;
	assert_int_equal(entry_of(nodes, 2).peak_bytes, MIB(500));
}

FOLDER_TEST(the_node_with_fewest_cpus_gets_the_least_headroom_too)
{
	struct mm_node_record nodes[] = { run(1, MIB(100)), node_record("n2", 1001, MIB(50)) };
	struct mm_run entry;

	nodes[0].request_per_cpu_bytes = nodes[1].request_bytes = MIB(256);
	entry = entry_of(nodes, 2);
	mm_history_insert(&history, &entry);
	assert_in_range(mm_auto_size(&history, &entry).bytes, MIB(50 + 32), MIB(128));
}

FOLDER_TEST(only_runs_with_the_same_tasks_and_cpus_lower_a_job)
{
	struct mm_node_record record = run(1, MIB(100));
	const struct mm_run past = entry_of(&record, 1);
	struct mm_run others[] = { past, past, past };

	others[0].cpus_per_node++;
	others[1].tasks_per_node++;
	others[2].form = MM_PER_CPU;
	mm_history_insert(&history, &past);
	assert_int_equal(mm_auto_size(&history, &past).obstacle, MM_OBSTACLE_NONE);
	for (size_t i = 0; i < MM_COUNT(others); i++) {
		assert_int_equal(mm_auto_size(&history, &others[i]).bytes, MM_UNKNOWN);
		assert_int_equal(mm_auto_size(&history, &others[i]).obstacle,
				 MM_OBSTACLE_NO_HISTORY);
	}
}

FOLDER_TEST(only_hard_floors_are_kept)
{
	struct mm_node_record record = run(1, MIB(100));

	record.ran_out = record.failed = true;
	assert_int_equal(entry_of(&record, 1).kind, MM_RUN_KILLED);
	assert_int_equal(entry_of(&record, 1).floor_bytes, 0);
	record.ran_out = false;
	submission.retry.typed_bytes = MIB(3000);
	submission.retry.failed_below_typed = true;
	record.floor_bytes = MIB(300);
	assert_int_equal(entry_of(&record, 1).floor_bytes, MIB(300));
	record.failed = false;
	assert_int_equal(entry_of(&record, 1).floor_bytes, MIB(3000));
	record.files_bytes = MM_GIB;
	assert_true(entry_of(&record, 1).floor_bytes > record.request_bytes);
}

FOLDER_TEST(an_older_record_has_the_shape_that_it_ran_in)
{
	struct mm_node_record record = run(1, MIB(100));

	record.cpus = 8;
	record.concurrent_tasks = 2;
	submission.cpus_per_task = 3;
	assert_int_equal(entry_of(&record, 1).cpus_per_node, 3);
	submission.least_cpus_per_node = 5;
	assert_int_equal(entry_of(&record, 1).cpus_per_node, 5);
	submission.tasks_per_node = submission.cpus_per_task = 0;
	assert_int_equal(entry_of(&record, 1).cpus_per_node, 8);
	assert_int_equal(entry_of(&record, 1).tasks_per_node, 2);
}

FOLDER_TEST(a_later_attempt_replaces_an_earlier_one_in_either_order)
{
	struct mm_node_record killed = run(1, MIB(4096));
	struct mm_node_record retried = as_lead(run(2, MIB(5000)), 1, 1);

	killed.ran_out = killed.failed = true;
	retried.job.job_id = 1;
	add(killed);
	assert_int_equal(read_back(), 1);
	assert_int_equal(history.entries->kind, MM_RUN_KILLED);
	add(retried);
	add(killed);
	assert_int_equal(read_back(), 1);
	assert_int_equal(history.entries->peak_bytes, MIB(5000));
}

FOLDER_TEST(members_are_sized_from_their_own_array_and_counted_without_a_figure)
{
	struct mm_node_record per_gpu = member(100, 1, MIB(1000));
	struct mm_auto_size sizing;
	struct mm_job_record job;

	assert_int_equal(size_members(member(100, 1, MIB(1000))).run_count, 0);
	for (uint64_t task = 1; task <= 3; task++) {
		add(member(100, task, MIB(1000)));
		add(member(200, task, MIB(3900)));
	}
	add(run(300, MIB(3000)));
	sizing = size_members(member(100, 1, MIB(1000)));
	assert_in_range(sizing.bytes, MIB(1030), MIB(1400));
	assert_in_range(sizing.bytes / MM_FULL_SHARE * sizing.warn_share, MIB(1000), sizing.bytes);
	assert_int_equal(sizing.run_count, 3);
	sizing = size_members(member(200, 1, MIB(3900)));
	assert_int_equal(sizing.bytes, MM_UNKNOWN);
	assert_int_equal(sizing.run_count, 3);
	per_gpu.request_per_gpu_bytes = per_gpu.request_bytes;
	job = mm_job_record_of(&per_gpu);
	assert_false(mm_run_of(&job, history.entries));
}

static void insert(uint64_t key, uint64_t job_id)
{
	mm_history_insert(&history,
			  &(struct mm_run){ .key = key, .job_id = job_id, .end_time = job_id });
}

FOLDER_TEST(a_flood_of_new_scripts_neither_grows_a_file_nor_crowds_out_a_history)
{
	for (uint64_t id = 1; id <= 80; id++)
		insert(1, id);
	for (uint64_t id = 100; id < 1000; id++)
		insert(id, id);
	assert_int_equal(history.count, MM_MAX_ENTRIES);
	assert_int_equal(history.entries->key, 999);
	mm_history_keep_key(&history, 1);
	assert_int_equal(history.count, MM_MAX_RUNS);
	assert_int_equal(history.entries[MM_MAX_RUNS - 1].job_id, 31);
}

FOLDER_TEST(a_new_script_finds_room_in_a_file_of_long_histories)
{
	for (uint64_t id = 1; id <= 200; id++)
		insert(id % 4, id);
	insert(9, 201);
	insert(0, 202);
	mm_history_keep_key(&history, 9);
	assert_int_equal(history.count, 1);
}

FOLDER_TEST(writers_at_once_lose_nothing)
{
	for (uint64_t writer = 0; writer < 8; writer++) {
		if (fork() > 0)
			continue;
		for (uint64_t i = 0; i < 6; i++)
			add(run(10 * writer + i, MIB(100)));
		_exit(0);
	}
	while (wait(NULL) > 0)
		continue;
	assert_int_equal(read_back(), 48);
}

FOLDER_TEST(damaged_lines_are_skipped)
{
	char line[256];
	FILE *file;

	add(run(1, MIB(100)));
	add(run(2, MIB(100)));
	file = fopen(only_file(), "r+");
	assert_non_null(fgets(line, sizeof(line), file));
	rewind(file);
	fputs("?", file);
	fseek(file, 0, SEEK_END);
	fprintf(file, "\n1 2 3\n%05000d\n%.*s", 0, (int)strlen(line) - 1, line);
	fclose(file);
	assert_int_equal(read_back(), 1);
	add(run(3, MIB(100)));
	assert_int_equal(read_back(), 2);
}

FOLDER_TEST(a_link_or_a_fifo_in_the_folder_is_replaced_and_not_followed)
{
	const char *path;

	add(run(1, MIB(100)));
	path = only_file();
	assert_int_equal(rename(path, "store/other") | symlink("../../../other", path), 0);
	assert_int_equal(read_back(), 0);
	add(run(2, MIB(100)));
	assert_int_equal(read_back(), 1);
	assert_int_equal(unlink(path) | mkfifo(path, 0600), 0);
	add(run(3, MIB(100)));
	assert_int_equal(read_back(), 1);
}

FOLDER_TEST(a_writer_leaves_the_file_of_another_alone_until_that_is_abandoned)
{
	const struct timespec long_ago[2] = { 0 };
	char temp[PATH_MAX];

	add(run(1, MIB(100)));
	MM_FORMAT(temp, "%s.new", only_file());
	assert_int_equal(close(creat(temp, 0644)), 0);
	add(run(2, MIB(100)));
	assert_int_equal(read_back(), 1);
	assert_int_equal(utimensat(AT_FDCWD, temp, long_ago, 0), 0);
	add(run(3, MIB(100)));
	assert_int_equal(read_back(), 2);
}

/* These two replace libc's. */
static time_t clock_offset;
static const char *lock_to_take;

time_t time(time_t *copy __attribute__((unused)))
{
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	return now.tv_sec + clock_offset;
}

int ferror(FILE *stream)
{
	if (lock_to_take)
		unlink(lock_to_take);
	lock_to_take = NULL;
	return ferror_unlocked(stream);
}

FOLDER_TEST(a_clock_that_differs_from_the_file_servers_takes_no_lock_and_prunes_no_new_job)
{
	struct mm_store daily = store;
	struct mm_node_record record = run(1, MIB(100));
	struct mm_pruning pruning;
	struct mm_error error;
	char temp[PATH_MAX];

	add(record);
	assert_true(mm_store_save(&store, &record, &error) >= 0);
	MM_FORMAT(temp, "%s.new", only_file());
	assert_int_equal(close(creat(temp, 0644)), 0);
	daily.max_age_seconds = 86400;
	clock_offset = 100000;
	add(run(2, MIB(100)));
	mm_store_prune(&daily, &pruning, &error);
	clock_offset = 0;
	assert_int_equal(access(temp, F_OK), 0);
	assert_int_equal(pruning.kept_jobs, 1);
}

FOLDER_TEST(a_writer_whose_lock_was_taken_for_abandoned_starts_again)
{
	static char temp[PATH_MAX];

	add(run(1, MIB(100)));
	MM_FORMAT(temp, "%s.new", only_file());
	lock_to_take = temp;
	add(run(2, MIB(100)));
	assert_null(lock_to_take);
	assert_int_equal(read_back(), 2);
}

/* Adds runs that take 70% of their request. */
static void add_self_sizing(uint64_t array_job_id, size_t count, uint64_t request_bytes)
{
	static uint64_t task;

	submission.retry.typed_bytes = MIB(4096);
	while (count-- > 0) {
		struct mm_node_record record = run(++task, request_bytes / 10 * 7);

		record.job.array_job_id = array_job_id;
		record.request_bytes = request_bytes;
		add(record);
	}
}

static uint64_t next_submission_bytes(void)
{
	read_back();
	return mm_known_or(mm_auto_size(&history, history.entries).bytes, MIB(4096));
}

FOLDER_TEST(a_program_that_sizes_itself_stays_settled_through_arrays_that_fill_the_history)
{
	add_self_sizing(100, 60, MIB(4096));
	assert_true(next_submission_bytes() < MIB(3500));
	add_self_sizing(200, 60, next_submission_bytes());
	for (uint64_t array = 300; array < 600; array += 100) {
		assert_int_equal(next_submission_bytes(), MIB(4096));
		add_self_sizing(array, 60, MIB(4096));
	}
	assert_int_equal(read_back(), MM_MAX_RUNS + 10);
}

FOLDER_TEST(and_its_members_get_their_request_back_if_the_filter_lowered_them)
{
	add_self_sizing(MM_UNKNOWN, 1, MIB(4096));
	add_self_sizing(100, 3, next_submission_bytes());
	assert_int_equal(size_members(member(100, 1, MIB(1000))).bytes, MM_UNKNOWN);
	assert_int_equal(size_members(member(100, 1, MIB(1000))).run_count, 3);
}

FOLDER_TEST(it_outlasts_pruning)
{
	const struct timespec long_ago[2] = { 0 };
	struct mm_node_record record = run(1, MIB(100));
	struct mm_pruning pruning;
	struct mm_error error;

	assert_int_equal(mm_store_save(&store, &record, &error), 0);
	add(record);
	assert_int_equal(utimensat(AT_FDCWD, "store/c/1000/0/1", long_ago, 0) |
				 utimensat(AT_FDCWD, FOLDER, long_ago, 0) |
				 utimensat(AT_FDCWD, only_file(), long_ago, 0),
			 0);
	assert_int_equal(mm_store_prune(&store, &pruning, &error), 0);
	assert_int_equal(pruning.deleted_jobs, 1);
	assert_int_equal(read_back(), 1);
}
