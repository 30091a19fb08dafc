#include "unit.h"

#include "cgroup/reader.h"
#include "cgroup/tree.h"

TEST(paths_come_from_slurmstepds_own_cgroup)
{
	struct mm_cgroup_paths cgroup_paths;
	struct mm_error error;

	assert_int_equal(
		mm_cgroup_paths("/system.slice/n1_slurmstepd.scope/sEKNKTV3WPV500/step_batch/slurm",
				&cgroup_paths, &error),
		0);
	assert_string_equal(cgroup_paths.job, "/system.slice/n1_slurmstepd.scope/sEKNKTV3WPV500");
	assert_string_equal(cgroup_paths.step,
			    "/system.slice/n1_slurmstepd.scope/sEKNKTV3WPV500/step_batch/user");
	assert_string_equal(cgroup_paths.system, "/system.slice/n1_slurmstepd.scope/system");
}

TEST(outside_a_job_cgroup_the_error_names_the_setting)
{
	struct mm_cgroup_paths cgroup_paths;
	struct mm_error error;

	assert_int_equal(mm_cgroup_paths("/system.slice/slurmd.service", &cgroup_paths, &error),
			 -1);
	assert_contains(error.text, "ProctrackType=proctrack/cgroup");
}

TEST(task_special_is_not_the_cgroup_of_one_task)
{
	assert_true(mm_cgroup_is_one_task("/s/job_1/step_0/user/task_12"));
	assert_false(mm_cgroup_is_one_task("/s/job_1/step_0/user/task_special"));
}

TEST(memory_stat_splits_into_need_and_cache)
{
	static const char stat[] = "anon 1000\nfile 5700\nkernel 90\nkernel_stack 7\nsock 3\n"
				   "shmem 400\nswapcached 5\ninactive_anon 800\nactive_anon 600\n"
				   "inactive_file 2000\nactive_file 3000\nunevictable 300\n"
				   "slab_reclaimable 60\npgsteal_kswapd 9\npgsteal 2\npgfault 10\n"
				   "thp_fault_alloc 1\n";
	struct mm_sample sample = { 0 };

	mm_stat_parse(stat, 25, 4096, &sample);
	assert_int_equal(sample.cache_bytes, 5060);
	assert_int_equal(sample.private_bytes, 1000);
	assert_int_equal(sample.shared_bytes, 400);
	assert_int_equal(sample.locked_file_bytes, 300);
	assert_int_equal(sample.kernel_bytes, 33);
	assert_int_equal(sample.swap_bytes, 20);
	assert_int_equal(sample.reclaimed_bytes, 8192);
	assert_int_equal(sample.faulted_bytes, 40960 + MIB(2));
}

TEST(pages_freed_with_madv_free_are_private_and_not_cache)
{
	static const char stat[] = "anon 2500\nfile 700\nshmem 100\nfile_mapped 300\n"
				   "inactive_anon 1100\ninactive_file 2000\nactive_file 100\n";
	struct mm_sample sample = { 0 };

	mm_stat_parse(stat, 0, 4096, &sample);
	assert_int_equal(sample.lazy_bytes, 1500);
	assert_int_equal(sample.private_bytes, 2500);
	assert_int_equal(sample.cache_bytes, 600);
	assert_int_equal(sample.mapped_bytes, 200);
}
