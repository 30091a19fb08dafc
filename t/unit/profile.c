/* Heap profiles: names, growth, which are kept, and how they are stored and worded. */
#include "unit.h"

#include "base/text.h"
#include "ipc/profiler.h"
#include "profiler/libraries.h"
#include "profiler/owners.h"
#include "record/format.h"
#include "record/profiles.h"
#include "report/profiles.h"

#include <math.h>

TEST(libraries_have_the_names_that_their_users_know)
{
	static const char *const cases[][2] = {
		{ "/usr/lib/libmpi.so.40.30.4", "Open MPI" },
		{ "/opt/ompi/lib/libopen-pal.so.80", "Open MPI" },
		{ "/usr/lib/openmpi/mca_pml_ob1.so", "Open MPI" },
		{ "/opt/intel/lib/libmpi.so.12", "MPI" },
		{ "/usr/lib/ucx/libuct_ib.so.0", "UCX" },
		{ "/v/lib/python3.12/site-packages/numpy/_core/_multiarray_umath.so", "numpy" },
		{ "/usr/lib/python3/dist-packages/pandas/_libs/parsers.so", "pandas" },
		{ "/v/site-packages/pillow.libs/libjpeg-1.so.62", "pillow" },
		{ "/v/site-packages/torch/lib/libc10.so", "PyTorch" },
		{ "/usr/bin/python3.11", "Python" },
		{ "/home/a/R/x86_64-pc-linux-gnu-library/4.4/data.table/libs/data_table.so",
		  "data.table" },
		{ "/home/a/libs/libmesh.so.2", "libmesh" },
		{ "/home/a/libcells.so", "libcells" },
		{ "/home/a/a.out", "a.out" },
		{ "/home/a/my.solver", "my.solver" },
		{ "/home/a/python_tool", "python_tool" },
	};

	for (size_t i = 0; i < MM_COUNT(cases); i++)
		assert_string_equal(mm_library_of(cases[i][0]).name, cases[i][1]);
}

TEST(functions_have_the_names_of_their_source)
{
	static const char *const cases[][2] = {
		{ "_ZN4Mesh6refineEi", "Mesh::refine" },
		{ "_ZNK4Mesh4copyB5cxx11Ev", "Mesh::copy" },
		{ "_Z4growIdESt6vectorIT_SaIS1_EEm", "grow" },
		{ "_ZN12_GLOBAL__N_14leakEv.cold", "leak" },
		{ "_ZN3LoglsEi", "Log::operator<<" },
		{ "_ZZ4mainENKUlvE_clEv", "main::{lambda#1}::operator()" },
		{ "_ZnwmSt11align_val_t", "operator new" },
		{ "__mesh_MOD_build_grid", "build_grid" },
		{ "relax_", "relax" },
		{ "solve._omp_fn.0", "solve" },
		{ "_Znot", "_Znot" },
	};

	for (size_t i = 0; i < MM_COUNT(cases); i++)
		assert_string_equal(mm_function_of(cases[i][0]).text, cases[i][1]);
	assert_true(mm_function_is_generic("std::vector::_M_realloc_insert"));
	assert_true(mm_function_is_generic("xmalloc"));
	assert_false(mm_function_is_generic("grow_by_realloc"));
}

/* A point a second, with the noise of sampling. Returns the last rate, in MiB/s. */
static double rate_of(double (*mib_at)(double), int seconds, int stalled_from, uint64_t seed)
{
	const struct mm_allocation name = { .library = "a" };
	struct mm_owners owners = { 0 };
	struct mm_profile profile;

	for (int second = 1; second <= seconds; second++) {
		double mib = mib_at(second);
		double noise = ((double)random_below(&seed, 2001) / 1000 - 1) * sqrt(mib / 4 * 3);
		const struct mm_residency size = { .small_bytes = MIB(mib + noise) };

		profile = (struct mm_profile){ .bytes = MIB(2 * mib), .elapsed_ms = 1000 * second };
		mm_owners_update(&owners,
				 &(struct mm_heap_reading){ &name, &size, 1, true,
							    second >= stalled_from, 0 },
				 &profile);
	}
	mm_owners_release(&owners);
	return (double)profile.allocations->bytes_per_hour / 3600 / MM_MIB;
}

static double leaking(double second)
{
	return 10 + 5 * second;
}

static double leaking_late(double second)
{
	return 100 + 5 * fmax(second - 900, 0);
}

static double filled_early(double second)
{
	return 10 * fmin(second, 40);
}

static double sawtooth(double second)
{
	return 50 + 40 * fmod(second, 7);
}

static double jumping(double second)
{
	return second < 95 ? 100 : 900;
}

TEST(only_an_owner_that_still_rises_is_growing)
{
	for (uint64_t seed = 0; seed < 20; seed++) {
		assert_float_equal(rate_of(leaking, 100, INT_MAX, seed), 5, 0.5);
		assert_true(rate_of(leaking_late, 1000, INT_MAX, seed) > 3);
		assert_true(rate_of(filled_early, 100, INT_MAX, seed) == 0);
		assert_true(rate_of(sawtooth, 104, INT_MAX, seed) == 0);
		assert_true(rate_of(jumping, 100, INT_MAX, seed) == 0);
	}
}

TEST(an_owner_that_the_limit_has_stalled_is_still_growing_for_a_while)
{
	assert_float_equal(rate_of(filled_early, 100, 41, 1), 10, 1.5);
	assert_true(rate_of(filled_early, 400, 41, 1) == 0);
}

/* Whether it is called filling after any second of a rise of 10 MiB/s. */
static bool is_ever_filling(uint64_t freed_mib, uint64_t first_capacity_mib)
{
	const struct mm_allocation name = { .library = "a" };
	struct mm_owners owners = { 0 };
	uint64_t capacity_mib = first_capacity_mib;
	bool was_filling = false;
	const struct mm_residency freed = { .large_bytes = MIB(freed_mib) };

	mm_owners_update(&owners, &(struct mm_heap_reading){ &name, &freed, 1, true, false, 0 },
			 &(struct mm_profile){ .elapsed_ms = 1 });
	for (uint64_t second = 1; second < 100; second++) {
		struct mm_profile profile = { .bytes = MIB(10 * second),
					      .elapsed_ms = 1000 * second };
		struct mm_residency size = { .resident_bytes = profile.bytes };

		while (capacity_mib < 10 * second)
			capacity_mib *= 2;
		size.large_bytes = MIB(capacity_mib);
		mm_owners_update(&owners,
				 &(struct mm_heap_reading){ &name, &size, 1, true, false, 0 },
				 &profile);
		was_filling |= profile.allocations->is_filling;
	}
	mm_owners_release(&owners);
	return was_filling;
}

TEST(a_buffer_is_filling_and_an_array_that_doubles_is_growing)
{
	assert_true(is_ever_filling(0, 1000));
	assert_false(is_ever_filling(0, 1));
	assert_false(is_ever_filling(5000, 1));
}

TEST(what_a_process_touches_during_a_probe_is_not_unexplained_afterwards)
{
	const struct mm_allocation name = { .library = "a" };
	const struct mm_residency size = { .large_bytes = MIB(150), .resident_bytes = MIB(20) };
	struct mm_heap_reading reading = { &name, &size, 1, true, .gained_bytes = MIB(30) };
	struct mm_profile profile = { .bytes = MIB(52), .elapsed_ms = 100 };
	struct mm_owners owners = { 0 };

	mm_owners_update(&owners, &reading, &profile);
	reading.has_probed = false;
	profile = (struct mm_profile){ .bytes = MIB(100), .elapsed_ms = 200 };
	mm_owners_update(&owners, &reading, &profile);
	assert_int_equal(profile.allocations->bytes, MIB(98));
	mm_owners_release(&owners);
}

static struct mm_profiles profiles;

static void keep(uint64_t pid, uint64_t mib, bool is_at_peak, bool was_killed)
{
	mm_profiles_keep(&profiles,
			 &(struct mm_profile){ pid, .bytes = MIB(mib), .is_at_peak = is_at_peak,
					       .was_killed = was_killed });
}

TEST(a_process_is_kept_at_its_largest_or_at_its_kill)
{
	profiles.count = 0;
	for (uint64_t mib = 1000; mib > 500; mib--)
		keep(1, mib, false, false);
	assert_in_range(profiles.list->bytes, MIB(990), MIB(1000));
	keep(2, 100, true, false);
	assert_int_equal(profiles.list->pid, 2);
	keep(1, 50, false, true);
	for (uint64_t pid = 1; pid < 100; pid++)
		keep(pid, 2000 + pid, true, false);
	assert_int_equal(profiles.count, MM_MAX_PROFILES);
	assert_int_equal(profiles.list[0].bytes, MIB(50));
	assert_int_equal(profiles.list[1].pid, 99);
}

TEST(whatever_the_profiler_sends_becomes_a_valid_profile)
{
	struct mm_profile profile;

	memset(&profile, 0xe9, sizeof(profile));
	mm_profile_scrub(&profile);
	assert_int_equal(profile.count, MM_MAX_ALLOCATIONS);
	assert_true(profile.was_killed);
	assert_int_equal(strspn(profile.allocations[11].function, "?"), 95);
	assert_int_equal(profile.allocations[1].bytes + profile.unexplained_bytes, 0);
}

static const struct mm_profile solver = {
	.pid = 7,
	.command = "solver",
	.step = "0",
	.bytes = 54 * MM_GIB + MIB(900),
	.unexplained_bytes = MM_GIB,
	.is_profiled = true,
	.was_killed = true,
	.count = 5,
	.allocations = { { "Open MPI", "match", "unreceived messages", true, false, 30 * MM_GIB,
			   9 },
			 { "solver", "build_mesh", "", false, false, 12 * MM_GIB, 0 },
			 { "Open MPI", "", "", true, false, 11 * MM_GIB, 0 },
			 { "solver", "log_step", "", false, false, MIB(800), 9 },
			 { "HDF5", "", "", true, false, MIB(100), 0 } }
};

static void assert_line(const struct mm_job_record *job, const char *step, const char *expected)
{
	char line[512] = "";
	FILE *out = fmemopen(line, sizeof(line), "w");

	mm_report_main_profile(job, step, out);
	fclose(out);
	assert_string_equal(mm_trim(line), expected);
}

TEST(a_stored_profile_is_worded_by_library_and_by_the_users_functions)
{
	struct mm_node_record nodes[2] = { mm_node_record_blank(), mm_node_record_blank() };
	struct mm_job_record job = { .nodes = nodes, .node_count = 2 };
	char *text = NULL;
	size_t length;
	FILE *out = open_memstream(&text, &length);

	profiles = (struct mm_profiles){ .count = 1, .list = { solver } };
	nodes[1].profiles = &profiles;
	MM_COPY(nodes[1].name, "n2");
	mm_node_record_write(&nodes[1], out);
	fclose(out);
	assert_int_equal(mm_node_record_read(text, &nodes[1], MM_LOG_ONLY), 0);
	profiles.list[0] = (struct mm_profile){ 1, "static", "1", MM_UNKNOWN, .bytes = MM_TIB };
	nodes[0].profiles = &profiles;
	MM_COPY(nodes[0].name, "n1");
	assert_line(&job, NULL,
		    "rank 0 on n2: Open MPI 41.0 GiB and growing (mostly unreceived messages), "
		    "solver (build_mesh) 12.0 GiB, solver (log_step) 800 MiB and growing, "
		    "unexplained 1.0 GiB");
	assert_line(&job, "1",
		    "static on n1: 1.0 TiB, not profiled (a static program, a container, or "
		    "LD_PRELOAD was cleared)");
	assert_line(&job, "2", "");
	mm_node_record_release(&nodes[1]);
	free(text);
}

static void assert_preloads(const char *old, const char *folder, const char *expected)
{
	mm_own_environment.set(NULL, "LD_PRELOAD", old);
	mm_preload(&mm_own_environment, "/h.so", folder);
	assert_string_equal(mm_own_environment.get(NULL, "LD_PRELOAD"), expected);
}

TEST(the_library_is_preloaded_once_and_first_or_not_at_all)
{
	setenv("ASAN_OPTIONS", "log_path='a b'", 1);
	assert_preloads("", "/run/1.2", "/h.so");
	assert_preloads("a.so /h.so:b.so", "/run/1.2", "/h.so:a.so b.so");
	assert_preloads("a.so:/h.so", "/run/1.2", "/h.so:a.so");
	assert_string_equal(getenv("ASAN_OPTIONS"), "verify_asan_link_order=0:log_path='a b'");
	assert_preloads("/a/h.so  /h.so.1", NULL, "/a/h.so  /h.so.1");
	assert_preloads("/h.so", NULL, "");
	assert_string_equal(getenv("ASAN_OPTIONS"), "log_path='a b'");
	assert_null(getenv("MEM_MODEL_HEAP_SOCKET"));
}

TEST(an_option_of_the_users_own_stays_when_the_library_is_taken_out)
{
	setenv("ASAN_OPTIONS", "verify_asan_link_order=0", 1);
	assert_preloads("a.so", "/run/1.2", "/h.so:a.so");
	assert_preloads("/h.so:a.so", NULL, "a.so");
	assert_string_equal(getenv("ASAN_OPTIONS"), "verify_asan_link_order=0");
}
