#include "unit.h"

#include "core/command-name.h"
#include "core/text.h"

/* The arguments are separated by |. */
static const char *name_of(const char *comm, const char *words, const char *executable)
{
	static struct mm_command_name name;
	char arguments[512] = "";
	struct mm_command_line line = { comm, executable, arguments, strlen(words) + 1,
					"/home/alice/job.sh" };

	MM_COPY(arguments, words);
	for (char *bar = arguments; (bar = strchr(bar, '|'));)
		*bar++ = '\0';
	name = mm_command_name_of(&line);
	return name.text;
}

TEST(a_program_has_no_argument_and_an_interpreter_only_its_script)
{
	static const char *const cases[][3] = {
		{ "sort", "/usr/bin/sort|-S|1G|SECRET", "sort" },
		{ "a-program-with-", "./a-program-with-a-long-name|SECRET",
		  "a-program-with-a-long-name" },
		{ "bash", "-bash", "bash" },
		{ "python3", "python3|-u|-W|ignore|-Xdev|tools/align.py|SECRET.py",
		  "python3 align.py" },
		{ "align", "/usr/bin/python3.11|./align|SECRET", "python3.11 align" },
		{ "python", "python|-um|torch.distributed.run|SECRET",
		  "python -m torch.distributed.run" },
		{ "python3", "python3|-c|SECRET|SECRET.py", "python3" },
		{ "python3", "python3|-|SECRET.py", "python3" },
		{ "slurm_script", "/bin/bash|/var/spool/job1/slurm_script|SECRET", "bash job.sh" },
		{ "bash", "bash|-euo|pipefail|run.sh|SECRET", "bash run.sh" },
		{ "bash", "bash|-lc|SECRET.sh", "bash" },
		{ "sh", "sh|-s|SECRET", "sh" },
		{ "perl", "perl|-I|lib|-Mstrict|-w|x.pl|SECRET", "perl x.pl" },
		{ "perl", "perl|-lne|SECRET|SECRET.pl", "perl" },
		{ "R", "/usr/lib/R/bin/exec/R|--no-echo|--no-restore|--file=de.R|--args|SECRET",
		  "R de.R" },
		{ "R", "R|--no-echo|--args|SECRET.R", "R" },
		{ "java", "java|-Xmx4g|-Dkey=SECRET|-jar|/opt/gatk.jar|SECRET", "java gatk.jar" },
		{ "java", "java|-cp|a.jar:b.jar|org.lab.Main|SECRET", "java org.lab.Main" },
		{ "java", "java|--add-opens|SECRET|-jar|x.jar", "java x.jar" },
		{ "java", "java|@options|SECRET", "java" },
		{ "julia", "julia|--threads|4|--project=.|fit.jl|SECRET", "julia fit.jl" },
		{ "julia", "julia|--compile|tool|SECRET", "julia" },
		{ "MainThread", "node|--eval|SECRET.js", "node" },
		{ "MainThread", "node|--max-old-space-size=4096|app.js", "node app.js" },
	};

	for (size_t i = 0; i < MM_COUNT(cases); i++)
		assert_string_equal(name_of(cases[i][0], cases[i][1], ""), cases[i][2]);
}

TEST(a_title_loses_its_arguments_but_a_file_name_keeps_its_spaces)
{
	assert_string_equal(name_of("db: pw=SECRET", "db: pw=SECRET", "/usr/bin/db"), "db:");
	assert_string_equal(name_of("tool", "tool --url x://host/SECRET", "/bin/tool"), "tool");
	assert_string_equal(name_of("my tool", "./my tool", "/home/alice/my tool"), "my tool");
}

TEST(names_are_scrubbed_and_never_empty)
{
	assert_string_equal(name_of("python3", "python3|\033[2J\n.py", ""), "python3 ?[2J?.py");
	assert_string_equal(name_of("", "", ""), "?");
}

TEST(an_argument_that_was_cut_short_is_not_a_script)
{
	const struct mm_command_line line = { "python3", "", "python3\0ali", 11, "" };

	assert_string_equal(mm_command_name_of(&line).text, "python3");
}

RUN_TESTS(cmocka_unit_test(a_program_has_no_argument_and_an_interpreter_only_its_script),
	  cmocka_unit_test(a_title_loses_its_arguments_but_a_file_name_keeps_its_spaces),
	  cmocka_unit_test(names_are_scrubbed_and_never_empty),
	  cmocka_unit_test(an_argument_that_was_cut_short_is_not_a_script))
