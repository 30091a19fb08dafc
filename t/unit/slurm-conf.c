#include "unit.h"

#include "base/text.h"
#include "config/plugstack.h"

#include <errno.h>
#include <ftw.h>
#include <sys/stat.h>
#include <unistd.h>

static struct mm_slurm_conf conf;
static struct mm_plugstack stack;
static struct mm_site site;
static struct mm_error error;
static char folder[32];

static int enter_folder(void **state __attribute__((unused)))
{
	MM_COPY(folder, "/tmp/mem-model-conf-XXXXXX");
	if (!mkdtemp(folder) || chdir(folder) < 0 || mkdir("etc", 0700) < 0)
		return -1;
	write_text("etc/slurm.conf", "");
	return mkdir("etc/d", 0700);
}

static int remove_entry(const char *path, const struct stat *status __attribute__((unused)),
			int kind __attribute__((unused)), struct FTW *walk __attribute__((unused)))
{
	return remove(path);
}

static int leave_folder(void **state __attribute__((unused)))
{
	return chdir("/") | nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

static int read_conf(const char *text)
{
	write_text("etc/slurm.conf", text);
	return mm_slurm_conf_read("etc/slurm.conf", &conf, &error);
}

static int read_stack(const char *text)
{
	assert_int_equal(read_conf(""), 0);
	write_text("etc/plugstack.conf", text);
	return mm_plugstack_read(&conf, &stack, &error);
}

#define CONF_TEST(name) TEST_WITH(name, enter_folder, leave_folder)

CONF_TEST(every_spelling_gives_the_same_value)
{
	static const char *const texts[] = {
		"PrologFlags=Alloc,Contain\n",
		"\r\n  prologFLAGS \t= Alloc,Contain \r\n#PrologFlags=X11\r\n",
		"PrologFlags=X11\nMpiDefault=none PrologFlags=\"Alloc,Contain\" KillWait=3",
		"PrologFlags=Alloc,\\ # why\nContain# no more\n",
		"PrologFlags=Alloc,\\\r\nContain\\",
		"MailProg=a\\#b PrologFlags=Alloc,Contain\nMailProg=\"x PrologFlags=X11\"\n",
		"=\n\"\nwords\nA=\"\nPrologFlags=Alloc,Contain\nB=",
	};

	for (size_t i = 0; i < MM_COUNT(texts); i++) {
		assert_int_equal(read_conf(texts[i]), 0);
		assert_string_equal(conf.values[MM_CONF_PROLOG_FLAGS], "Alloc,Contain");
		assert_true(mm_slurm_conf_lists(&conf, MM_CONF_PROLOG_FLAGS, "contain"));
		assert_false(mm_slurm_conf_lists(&conf, MM_CONF_PROLOG_FLAGS, "Cont"));
	}
}

CONF_TEST(an_include_is_beside_the_first_file_and_may_name_the_cluster)
{
	write_text("etc/d/big.conf", "VSizeFactor=1\nTaskPlugin=early\nINCLUDE  last.conf\r\n");
	write_text("etc/last.conf", "VSizeFactor=2");
	assert_int_equal(read_conf("ClusterName=Big\ninclude d/%c.conf\nTaskPlugin=late\n"), 0);
	assert_string_equal(conf.values[MM_CONF_VSIZE_FACTOR], "2");
	assert_string_equal(conf.values[MM_CONF_TASK_PLUGIN], "late");
}

CONF_TEST(a_missing_include_or_a_loop_is_named_and_the_rest_is_read)
{
	assert_int_equal(read_conf("Include gone\nVSizeFactor=3\n"), -1);
	assert_int_equal(errno, ENOENT);
	assert_contains(error.text, "cannot read etc/gone");
	assert_string_equal(conf.values[MM_CONF_VSIZE_FACTOR], "3");
	assert_int_equal(read_conf("Include slurm.conf\nInclude slurm.conf\nInclude slurm.conf\n"),
			 -1);
	assert_contains(error.text, "etc/slurm.conf includes itself");
	assert_int_equal(read_stack("include *.conf\ninclude *.conf\n"), -1);
	assert_int_equal(errno, ELOOP);
	assert_contains(error.text, "etc/plugstack.conf includes itself");
}

CONF_TEST(nodes_of_one_host_are_not_several)
{
	read_conf("NodeName=DEFAULT CPUs=2\nNodeName=n[1-2] NodeHostname=a\nNodeName=a\n");
	assert_false(conf.has_several_hosts);
	read_conf("NodeName=a\nnodename=b\n");
	assert_true(conf.has_several_hosts);
	read_conf("NodeName=n[1-2]\n");
	assert_true(conf.has_several_hosts);
}

CONF_TEST(the_line_is_found_through_globs_past_comments_pipes_and_folders)
{
	assert_int_equal(mkfifo("etc/d/a.conf", 0600) | mkdir("etc/d/b.conf", 0700), 0);
	write_text("etc/d/c.conf", "include inner\n");
	write_text("etc/d/inner",
		   "\n\toptional\t/lib/mem_model.so  store=/a\tfloor=1G # store=/b\n");
	assert_int_equal(read_stack("#required mem_model.so\nrequired other.so store=/c\n"
				    "include none/*\ninclude d/*.conf\nrequired\n"),
			 0);
	assert_string_equal(stack.first.file, "etc/d/inner");
	assert_int_equal(stack.first.line, 2);
	assert_int_equal(stack.second.line, 0);
	assert_false(stack.is_required);
	assert_int_equal(mm_plugstack_read_site("etc/slurm.conf", &conf, &site, &error), 0);
	assert_string_equal(site.store.path, "/a");
	assert_int_equal(site.rules.floor_bytes, MM_GIB);
}

CONF_TEST(as_in_slurm_case_and_carriage_returns_count_in_plugstack_conf)
{
	assert_int_equal(read_stack("Required mem_model.so\n"), 0);
	assert_int_equal(stack.first.line, 0);
	assert_int_equal(stack.ignored.line, 1);
	assert_int_equal(read_stack("required mem_model.so\r\nrequired mem_model.so"), 0);
	assert_string_equal(stack.plugin, "mem_model.so\r");
	assert_int_equal(stack.second.line, 2);
}

CONF_TEST(slurm_conf_may_set_plugstackconfig_and_plugindir)
{
	char text[PATH_MAX];
	char path[PATH_MAX];

	write_text("stack", "required mem_model.so store=/elsewhere\r\n");
	write_text("etc/d/mem_model.so", "");
	MM_FORMAT(text, "PlugStackConfig=%s/stack\nPluginDir=etc:etc/d\n", folder);
	assert_int_equal(read_conf(text), 0);
	assert_int_equal(mm_plugstack_read_site("etc/slurm.conf", &conf, &site, &error), 0);
	assert_string_equal(site.store.path, "/elsewhere");
	assert_true(mm_plugstack_folders(&conf, text));
	assert_true(mm_plugstack_search(text, "mem_model.so", path));
	assert_string_equal(path, "etc/d/mem_model.so");
}

CONF_TEST(a_missing_slurm_conf_is_fine_but_an_unreadable_include_fails)
{
	assert_int_equal(mm_plugstack_read_site("etc/slurm.conf", &conf, &site, &error), 0);
	read_conf("Include gone\n");
	assert_int_equal(mm_plugstack_read_site("etc/slurm.conf", &conf, &site, &error), -1);
	assert_true(site.is_broken);
	write_text("etc/plugstack.conf", "required mem_model.so\n");
	assert_int_equal(mm_plugstack_read_site("etc/slurm.conf", &conf, &site, &error), 0);
	unlink("etc/slurm.conf");
	assert_int_equal(mm_plugstack_read_site("etc/slurm.conf", &conf, &site, &error), 0);
}
