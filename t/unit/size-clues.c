/* Which lines of a script use the request, and which options fix a JVM's heap. */
#include "unit.h"

#include "measure/size-clues.h"

TEST(a_line_that_passes_the_request_to_a_program_reads_it)
{
	static const char *const lines[] = {
		"sort -S $((SLURM_MEM_PER_NODE / 2))M big\n",
		"\tlimit = int(os.environ['SLURM_MEM_PER_CPU']) * cpus\r\n",
		"srun -n 2 --mem=$SLURM_MEM_PER_NODE solver --memory $SLURM_MEM_PER_NODE",
		"srun ./solver --mem=$SLURM_MEM_PER_NODE",
		"echo \"%mem=${SLURM_MEM_PER_NODE}MB\" >input.com",
		"heap=$(echo $SLURM_MEM_PER_NODE)",
		"limit=$(cat /sys/fs/cgroup/$own/memory.max)",
		"cluster = LocalCluster(n_workers=4)",
		"import duckdb",
		"srun prep && srun \"$tool\" --mem=$SLURM_MEM_PER_NODE",
		"srun \"$solver\" -m $SLURM_MEM_PER_NODE",
		"srun --export=ALL,HEAP=$SLURM_MEM_PER_NODE solver",
		"srun $prepare; tool --mem $SLURM_MEM_PER_NODE",
		"tool -n ${#files} -m $SLURM_MEM_PER_NODE # all of it",
		"echo starting >&2; tool -m $SLURM_MEM_PER_NODE",
	};

	for (size_t i = 0; i < MM_COUNT(lines); i++)
		if (!mm_line_reads_request(lines[i]))
			fail_msg("missed: %s", lines[i]);
}

TEST(one_that_logs_it_removes_it_or_gives_it_to_srun_does_not)
{
	static const char *const lines[] = {
		"",
		"#SBATCH --mem=4G",
		"  # -Xmx used to be $SLURM_MEM_PER_NODE",
		"echo \"running with $SLURM_MEM_PER_NODE MiB\"\n",
		"ulimit -m unlimited",
		"srun -n $tasks --mem=$SLURM_MEM_PER_NODE solver",
		"echo \"memory: $SLURM_MEM_PER_NODE; starting\" >&2",
		"env | grep SLURM_MEM_PER_",
		"sort -S 1G big # was $SLURM_MEM_PER_NODE",
		"conda activate duckdb-env",
		"srun --partition gpu --mem=$SLURM_MEM_PER_NODE solver",
		"unset SLURM_MEM_PER_CPU SLURM_MEM_PER_NODE",
		"srun --mem=$SLURM_MEM_PER_NODE solver",
		"srun --mem=$(( SLURM_MEM_PER_NODE / 2 )) a & srun --mem=$SLURM_MEM_PER_NODE b",
		"time srun -w n2 -n 4  --mem \"$SLURM_MEM_PER_NODE\" solver",
	};

	for (size_t i = 0; i < MM_COUNT(lines); i++)
		if (mm_line_reads_request(lines[i]))
			fail_msg("mistaken: %s", lines[i]);
}

static bool sets_heap(const char *const *words)
{
	struct mm_java_options options = { 0 };

	while (*words)
		mm_java_options_add(&options, *words++);
	return options.sets_heap;
}

#define SETS_HEAP(...) sets_heap((const char *const[]){ __VA_ARGS__, NULL })

TEST(only_an_option_before_the_program_fixes_the_heap)
{
	assert_true(SETS_HEAP("-Xmx2g", "-jar", "tool.jar"));
	assert_true(SETS_HEAP("-cp", "lib", "--add-opens", "a/b=c", "-XX:MaxHeapSize=2g", "Main"));
	assert_false(SETS_HEAP("-jar", "tool.jar", "-Xmx2g"));
	assert_false(SETS_HEAP("-Xms2g", "-XX:MaxRAMPercentage=80", "Main"));
	assert_true(mm_java_variable_sets_heap("JAVA_TOOL_OPTIONS=-ea -Xmx2g"));
	assert_false(mm_java_variable_sets_heap("JAVA_OPTS=-Xmx2g"));
}
