#include "unit.h"

#include "base/text.h"
#include "measure/command-name.h"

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
		{ "python3", "python3|/dev/fd/63", "python3" },
		{ "java", "java|--module=app/org.Main|SECRET", "java" },
		{ "node", "node|--run=build|--|SECRET", "node" },
		{ "node", "node|--unknown|SECRET.js|app.js", "node" },
		{ "python", "venv/bin/python|x.py|SECRET", "python x.py" },
		{ "perl", "perl|--|-w|SECRET", "perl -w" },
		{ "bash", "bash|-eoc|pipefail|SECRET", "bash" },
		{ "R", "R|--encoding|utf8|--slave|--file=x.R", "R x.R" },
		{ "sh", "sh|-s|SECRET", "sh" },
		{ "bash", "bash|+x|+o|vi|run|SECRET", "bash run" },
		{ "slurm_script", "bash|--login|/spool/slurm_script|--file=SECRET", "bash job.sh" },
		{ "slurm_script", "bash|--unknown|/spool/slurm_script|SECRET.sh", "bash job.sh" },
		{ "bash", "bash|--unknown|run|SECRET.sh", "bash" },
		{ "node", "node|--no-warnings|/usr/bin/tool|SECRET.js", "node tool" },
		{ "node", "node|--require|./tracing.js|app.js", "node app.js" },
		{ "php", "php|--unknown|tool|-f|SECRET", "php" },
		{ "php", "php|--|SECRET", "php" },
		{ "java", "java|--enable-preview|Main|--file=SECRET", "java Main" },
		{ "java", "java|--class-path|a.jar:b.jar|org.Main", "java org.Main" },
		{ "java", "java|@options|-jar|SECRET.jar", "java" },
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
		{ "julia", "julia|--compile|tool|SECRET.jl", "julia" },
		{ "MainThread", "node|--eval|SECRET.js", "node" },
		{ "MainThread", "node|--max-old-space-size=4096|app.js", "node app.js" },
	};

	for (size_t i = 0; i < MM_COUNT(cases); i++)
		assert_string_equal(name_of(cases[i][0], cases[i][1], "/usr/bin/x"), cases[i][2]);
}

TEST(a_compiled_program_that_is_named_like_an_interpreter_keeps_its_arguments_secret)
{
	static const char *const cases[][3] = {
		{ "node", "build/node|SECRET", "/home/alice/build/node" },
		{ "node", "./node|SECRET", "/home/alice/node" },
		{ "julia", "/home/alice/julia|SECRET", "/home/alice/julia" },
		{ "ruby", "ruby|SECRET", "/usr/local/bin/ruby" },
		{ "python3", "/opt/lab/python3|-m|SECRET", "/opt/lab/python3" },
		{ "perl", "perl|-w|https://host/bin/SECRET", "/home/alice/bin/perl" },
		{ "R", "R|--file=SECRET", "/home/alice/bin/R" },
		{ "php", "php|-f|SECRET", "/home/alice/bin/solver" },
		{ "java", "java|SECRET", "" },
	};

	for (size_t i = 0; i < MM_COUNT(cases); i++)
		assert_string_equal(name_of(cases[i][0], cases[i][1], cases[i][2]), cases[i][0]);
}

TEST(an_interpreter_outside_the_system_still_has_its_script)
{
	static const char *const cases[][4] = {
		{ "python", "python|-m|tool|SECRET", "/env/bin/python3.12", "python -m tool" },
		{ "perl", "perl|x.pl|SECRET", "/env/bin/perl", "perl x.pl" },
		{ "align", "/env/bin/perl|./align|SECRET", "/env/bin/perl", "perl align" },
		{ "node", "node|/env/bin/tool|SECRET", "/env/bin/node", "node tool" },
		{ "java", "java|-cp|a.jar|org.Main|SECRET", "/jdk/bin/java", "java org.Main" },
		{ "bash", "bash|/spool/slurm_script|SECRET", "/env/bin/bash", "bash job.sh" },
	};

	for (size_t i = 0; i < MM_COUNT(cases); i++)
		assert_string_equal(name_of(cases[i][0], cases[i][1], cases[i][2]), cases[i][3]);
}

TEST(a_title_loses_its_arguments_but_a_file_name_keeps_its_spaces)
{
	assert_string_equal(name_of("db: pw=SECRET", "db: pw=SECRET", "/usr/bin/db"), "db");
	assert_string_equal(name_of("w:user=al:pw=SE", "w:user=al:pw=SECRET", "/bin/w"), "w");
	assert_string_equal(name_of("a-program-with-", "x", "/bin/a-program-with-a-long-name"),
			    "a-program-with-a-long-name");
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
