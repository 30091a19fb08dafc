/* The store on a real file system: what is deleted, and what never is. */
#include "folder.h"
#include "records.h"

#include "store/locks.h"
#include "store/pending.h"
#include "store/prune.h"
#include "store/records.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define DAY 86400L
#define RECORD "/n1.1000.0.json"

static struct mm_store store;

static int enter_empty_folder(void **state __attribute__((unused)))
{
	store = (struct mm_store){ .path = "store",
				   .open_to_all = true,
				   .max_size_bytes = 1,
				   .has_size = true,
				   .max_age_seconds = MM_UNLIMITED };
	return make_folder();
}

static void shell(const char *command)
{
	assert_int_equal(system(command), 0); // NOLINT(cert-env33-c): fixed commands
}

static bool exists(const char *path)
{
	struct stat status;

	return lstat(path, &status) == 0;
}

static void age(const char *path, long seconds)
{
	const struct timespec when = { .tv_sec = time(NULL) - seconds };

	assert_int_equal(
		utimensat(AT_FDCWD, path, (struct timespec[]){ when, when }, AT_SYMLINK_NOFOLLOW),
		0);
}

static struct mm_node_record save(uint64_t job_id)
{
	struct mm_node_record record = node_record("n1", 1000, MIB(100));
	struct mm_error error;

	record.job.job_id = job_id;
	assert_true(mm_store_save(&store, &record, &error) >= 0);
	return record;
}

/* Saves a newer job first, since pruning always keeps the newest. */
static struct mm_pruning prune(void)
{
	struct mm_pruning pruning;
	struct mm_error error;

	save(99999);
	age("store/c/1000/9/99999", -60);
	assert_int_equal(mm_store_prune(&store, &pruning, &error), 0);
	return pruning;
}

FOLDER_TEST(pruning_deletes_our_records_temp_files_links_and_folders)
{
	struct mm_node_record record = save(1);
	struct mm_error error;

	record.job.array_job_id = 2;
	record.job.array_task_id = 7;
	assert_true(mm_store_save(&store, &record, &error) >= 0);
	mm_lock_take(&store, &record, "signal-job", 1);
	mm_lock_take(&store, &record, "stop", 1);
	shell("ln -s yes store/c/1000/0/1/published-in-part");
	shell("echo half >store/c/1000/0/1" RECORD ".new");
	assert_int_equal(prune().deleted_jobs, 2);
	assert_false(exists("store/c/1000/0"));
	assert_true(exists("store/c/1000/9/99999" RECORD));
}

FOLDER_TEST(pruning_notes_how_far_back_the_store_is_whole)
{
	save(1);
	save(2);
	age("store/c/1000/0/1", 9 * DAY);
	age("store/c/1000/0/2", 4 * DAY);
	assert_int_equal(mm_retention_pruned_time(&store), 0);
	prune();
	save(3);
	age("store/c/1000/0/3", 20 * DAY);
	assert_int_equal(prune().deleted_jobs, 1);
	assert_in_range(time(NULL) - (time_t)mm_retention_pruned_time(&store), 4 * DAY, 5 * DAY);
}

FOLDER_TEST(files_of_others_are_neither_deleted_nor_counted)
{
	save(1);
	shell("mkdir -p store/sim/42/0/1 store/sim/42/0/2 && cd store/sim/42/0/1 &&"
	      "head -c 900000 /dev/zero | tee checkpoint.h5 >run.1.2.json &&"
	      "echo text | tee run.3.4.json.new member.1 >seat.kills.0 &&"
	      "ln -s checkpoint.h5 member.2 && ln -s a seat.plan.1 &&"
	      "cp ../../../../c/1000/0/1" RECORD " . && cp -P * ../../../../c/1000/0/1 &&"
	      "cd ../../../.. && find sim c/1000/0 ! -path c/1000/0/1" RECORD " | sort >../before");
	assert_int_equal(prune().deleted_jobs, 1);
	shell("cd store && find sim c/1000/0 | sort | cmp - ../before");
	save(3);
	shell("head -c 9000000 /dev/zero >store/sim/42/0/1/huge.1.2.json");
	store.max_size_bytes = MIB(4);
	assert_int_equal(prune().deleted_jobs, 0);
}

FOLDER_TEST(nothing_is_deleted_through_a_link_at_any_level)
{
	static const char *const levels[] = { "store/d", "store/d/1000", "store/d/1000/0",
					      "store/d/1000/0/1", ("store/d/1000/0/1" RECORD) };
	struct mm_node_record record = node_record("n1", 1000, 1);
	struct mm_error error;
	char target[64];

	MM_COPY(record.job.cluster, "d");
	record.job.job_id = 1;
	MM_FORMAT(target, "%s/archive", top);
	for (size_t i = 0; i < MM_COUNT(levels); i++) {
		assert_true(mm_store_save(&store, &record, &error) >= 0);
		assert_int_equal(rename(levels[i], target) | symlink(target, levels[i]), 0);
		assert_int_equal(prune().deleted_jobs, 0);
		assert_int_equal(access("store/d/1000/0/1" RECORD, R_OK), 0);
		shell("rm -r store archive");
	}
}

FOLDER_TEST(a_store_that_is_a_link_is_pruned_and_our_own_link_in_it_is_written_through)
{
	shell("mkdir -p real elsewhere && ln -s real store && ln -s ../elsewhere real/d");
	save(1);
	assert_int_equal(prune().deleted_jobs, 1);
	shell("rm -r real/c && mv real/d real/c");
	save(2);
	assert_true(exists("elsewhere/1000/0/2" RECORD));
}

FOLDER_TEST(only_our_own_pending_links_and_locks_are_removed)
{
	struct mm_node_record record = save(1);

	mm_lock_take(&store, &record, "kills", 1);
	shell("mkdir store/.owed && touch store/.owed/1.1000.c store/c/1000/0/1/seat.plan.1");
	mm_pending_remove(&store, mm_job_key_of(&record.job));
	mm_locks_clear(&store, &record);
	assert_true(exists("store/.owed/1.1000.c") && exists("store/c/1000/0/1/seat.plan.1"));
	assert_false(exists("store/c/1000/0/1/seat.kills.0"));
}

FOLDER_TEST(the_prune_schedule_is_not_written_through_a_link)
{
	shell("mkdir store && ln -s ../victim store/.sweep");
	assert_false(mm_prune_claim(&store));
	assert_false(exists("victim"));
}

FOLDER_TEST(a_node_with_no_size_keeps_to_the_larger_of_the_stores_and_the_default)
{
	save(1);
	store.max_size_bytes = 50 * MM_GIB;
	mm_retention_save_size(&store);
	store.has_size = false;
	store.max_size_bytes = 1;
	assert_int_equal(prune().deleted_jobs, 0);
	store.has_size = true;
	mm_retention_save_size(&store);
	store.has_size = false;
	store.max_size_bytes = MM_GIB;
	assert_int_equal(prune().max_size_bytes, MM_GIB);
}

FOLDER_TEST(the_default_size_holds_at_once_in_a_new_store)
{
	store.has_size = false;
	save(1);
	assert_int_equal(prune().deleted_jobs, 1);
}

FOLDER_TEST(a_pending_job_is_kept_until_its_token_is_settled)
{
	const struct mm_node_record record = save(1);
	struct mm_error error;

	assert_int_equal(mm_pending_add(&store, mm_job_key_of(&record.job), &error), 0);
	assert_int_equal(prune().deleted_jobs, 0);
	mm_pending_remove(&store, mm_job_key_of(&record.job));
	assert_int_equal(prune().deleted_jobs, 1);
}

FOLDER_TEST(a_record_that_cannot_be_read_is_named_in_the_error)
{
	static const char *const paths[] = { "missing.json", "folder.json", "cut.json" };
	struct mm_node_record record;
	struct mm_error error;

	shell("mkdir folder.json && echo '{' >cut.json");
	for (size_t i = 0; i < MM_COUNT(paths); i++) {
		assert_int_equal(
			mm_store_read_record(AT_FDCWD, paths[i], MM_TOTALS, &record, &error), -1);
		assert_contains(error.text, paths[i]);
	}
}

FOLDER_TEST(a_late_write_to_an_old_temp_file_does_not_reach_the_record)
{
	struct mm_node_record record;
	struct mm_error error;
	int fd;

	save(1);
	fd = creat("store/c/1000/0/1" RECORD ".new", 0644);
	save(1);
	assert_int_equal(write(fd, "late", 4), 4);
	close(fd);
	assert_int_equal(mm_store_read_record(AT_FDCWD, "store/c/1000/0/1" RECORD, MM_TOTALS,
					      &record, &error),
			 0);
	mm_node_record_release(&record);
}
