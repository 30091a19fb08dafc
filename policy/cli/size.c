#include "base/log.h"
#include "base/path.h"
#include "base/text.h"
#include "cli/clusters.h"
#include "cli/complain.h"
#include "cli/verbs.h"
#include "config/plugstack.h"
#include "config/slurm-install.h"
#include "host/subprocess.h"
#include "report/phrases.h"
#include "sizing/history.h"
#include "sizing/submission.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define TIME_LIMIT_MS 1000

static const char help[] =
	"usage: " MM_SIZE_USAGE "\n\n"
	"Works out the request that --mem-model=auto gives a new job, from your history. This\n"
	"is for mem_model_filter.lua; to see the figure yourself, use mem-model advise.\n"
	"It prints the retry state and, if the request should change, an option and a\n"
	"message. It gives up if the store takes over a second.\n\n"
	"  --placement=TEXT  an option that chooses the job's nodes or limits, such as qos=long;\n"
	"                    give each\n\n"
	"These are as for sbatch: --mem-model, --mem, --mem-per-cpu, --mem-per-gpu, --job-name,\n"
	"--chdir, --partition, --nodes, --ntasks, --ntasks-per-node, --cpus-per-task, --requeue,\n"
	"--no-requeue, --exclusive and --deadline.\n";

struct request {
	struct mm_new_job job;
	const char *spec;
	const char *job_name;
	const char *directory;
	const char *script; /* NULL for none */
	uint64_t placement_hash;
};

/* All that comes from files, any of which may hang. */
struct reply {
	struct mm_history history;
	struct mm_site site;
	struct mm_slurm_conf conf;
	enum mm_log_level log_level; /* off if the site's settings could not be read */
	struct mm_error error; /* empty on success */
};

/* As the job's record will have it. */
static uint64_t key_of(const struct request *request)
{
	struct mm_submission submission = { .script = "" };
	struct mm_job_facts facts;
	char directory[PATH_MAX] = "";

	(void)!getcwd(directory, sizeof(directory));
	mm_path_resolve(directory, request->directory, submission.directory);
	if (request->script)
		mm_path_resolve(directory, request->script, submission.script);
	MM_COPY(submission.label, request->job.spec.history);
	mm_job_facts_set_names(&facts, request->job_name, "");
	return mm_history_key(facts.job_name, &submission);
}

/* A history from another cluster would be for other nodes, so the cluster must be known. */
static void read_history(const struct request *request, const struct mm_store *store,
			 const struct mm_slurm_conf *conf, struct mm_history *history)
{
	struct mm_clusters clusters = { 0 };
	const char *cluster = NULL;
	size_t cursor = 0;

	if (mm_clusters_choose(&clusters, store, conf, false) == EXIT_SUCCESS &&
	    !mm_clusters_are_several(&clusters))
		cluster = mm_clusters_next(&clusters, &cursor);
	if (cluster)
		mm_history_read(store, cluster, getuid(), key_of(request), history);
	mm_clusters_release(&clusters);
}

static int read_files(const struct request *request, struct reply *reply)
{
	const char *given = getenv("SLURM_CONF");
	struct mm_site *site = &reply->site;
	struct mm_slurm_install slurm;

	/* sbatch sets this, which saves a search through /proc. */
	if (!given || !MM_COPY(slurm.conf, given))
		mm_slurm_install_find(&slurm);
	if (mm_plugstack_read_site(slurm.conf, &reply->conf, site, &reply->error) < 0)
		return -1;
	reply->log_level = site->log_level;
	mm_log_set_level(site->log_level);
	if (mm_rules_check(&site->rules, &request->job.spec, &reply->error) < 0 ||
	    mm_store_enter(&site->store, &reply->error) < 0)
		return -1;
	site->arguments = (struct mm_arguments){ 0 };
	read_history(request, &site->store, &reply->conf, &reply->history);
	return 0;
}

/* This may hang beyond the reach of SIGKILL, so it must hold no pipe that someone waits on. */
static int work(const void *request)
{
	struct reply reply = { 0 };

	if (!freopen("/dev/null", "r", stdin) || !freopen("/dev/null", "w", stderr))
		return EXIT_FAILURE;
	if (read_files(request, &reply) == 0)
		*reply.error.text = '\0';
	return mm_subprocess_reply(&reply, sizeof(reply));
}

static void print_size(const struct mm_new_size *size)
{
	const struct mm_retry_state *retry_state = &size->retry_state;
	struct mm_option_text option = mm_advice_option(size->form, retry_state->size_bytes);
	/* The run that lets a request rise may have completed while short of cache. */
	size_t run_count = mm_max(size->run_count, 1);

	puts(mm_retry_state_format(retry_state).text);
	if (retry_state->size_bytes == retry_state->typed_bytes)
		return;
	puts(option.text);
	printf("mem-model: submitting with %s instead of %s%s, going by %zu completed run%s%s\n",
	       option.text, retry_state->is_default ? "the default of " : "",
	       mm_size_option(retry_state->typed_bytes).text, run_count, run_count == 1 ? "" : "s",
	       size->may_borrow ?
		       "; it may borrow more, or be stopped and rerun (lower=no opts out)" :
		       "");
}

/* The job has no id yet. */
static void log_size(const struct request *request, const struct mm_new_size *size)
{
	const struct mm_retry_state *retry_state = &size->retry_state;
	char text[256];

	if (retry_state->size_bytes == retry_state->typed_bytes)
		MM_FORMAT(text, "keeps its request, since %s", size->reason);
	else
		MM_FORMAT(text, "goes from %s to %s",
			  mm_advice_option(size->form, retry_state->typed_bytes).text,
			  mm_size_option(retry_state->size_bytes).text);
	if (size->run_count > 0)
		MM_APPEND(text, " (completed runs: %zu, of which a usual one needs %s)",
			  size->run_count, mm_size_human(size->basis_bytes).text);
	mm_log(MM_LOG_INFO, "new job '%.64s' of uid %u %s", request->job_name, getuid(), text);
}

static int set_memory(struct mm_new_job *job, enum mm_form form, const char *text)
{
	struct mm_error error;
	struct mm_size size;

	if (mm_size_parse(text, &size, &error) < 0 || size.kind != MM_SIZE_BYTES ||
	    size.amount > MM_MAX_UNIT_BYTES)
		return mm_complain(MM_EXIT_USAGE,
				   "'%.64s' is not a memory request; give a size such as 4G", text);
	job->forms |= 1U << form;
	job->typed_bytes = mm_divide_up(size.amount, MM_MIB) * MM_MIB;
	return EXIT_SUCCESS;
}

static int set_count(uint64_t *count, const char *text)
{
	if (!mm_parse_number(text, count) || *count > UINT32_MAX)
		return mm_complain(MM_EXIT_USAGE, "'%.64s' is not a count; give a whole number",
				   text);
	return EXIT_SUCCESS;
}

static void add_placement(struct request *request, const char *text)
{
	const char *value = text + strcspn(text, "=");
	struct mm_new_job *job = &request->job;

	request->placement_hash = mm_hash_add(request->placement_hash, text);
	if (mm_skip_prefix(text, "qos="))
		job->place.qos = value + 1;
	else if (mm_skip_prefix(text, "account="))
		job->place.account = value + 1;
	else if (mm_skip_prefix(text, "reservation="))
		job->has_deadline = true;
}

static int take_option(struct request *request, int option, char **argv)
{
	struct mm_new_job *job = &request->job;

	switch (option) {
	case 'm':
		return set_memory(job, MM_PER_NODE, optarg);
	case 'C':
		return set_memory(job, MM_PER_CPU, optarg);
	case 'G':
		return set_memory(job, MM_PER_GPU, optarg);
	case 'N':
		return set_count(&job->nodes, optarg);
	case 'n':
		return set_count(&job->tasks, optarg);
	case 't':
		return set_count(&job->tasks_per_node, optarg);
	case 'c':
		return set_count(&job->cpus_per_task, optarg);
	case 'M':
		request->spec = optarg;
		break;
	case 'J':
		request->job_name = optarg;
		break;
	case 'D':
		request->directory = optarg;
		break;
	case 'p':
		job->place.partitions = optarg;
		break;
	case 'P':
		add_placement(request, optarg);
		break;
	case 'r':
	case 'R':
		job->requeue = option == 'r' ? MM_REQUEUE_YES : MM_REQUEUE_NO;
		break;
	case 'd':
		job->has_deadline = true;
		break;
	case 'x':
		job->is_exclusive = true;
		break;
	default:
		return mm_complain_of_option(option, argv);
	}
	return EXIT_SUCCESS;
}

static int size(struct request *request)
{
	struct mm_new_size result;
	struct reply reply;

	if (mm_spec_parse(request->spec, &request->job.spec, &reply.error) < 0)
		return mm_complain(MM_EXIT_USAGE, "%s", reply.error.text);
	if (request->job.spec.model != MM_MODEL_AUTO)
		return mm_complain(MM_EXIT_USAGE, "only auto sizes jobs; give --mem-model=auto");
	if (!request->job_name)
		request->job_name = request->script ? basename(request->script) : "wrap";
	request->job.placement = mm_max(mm_hash_fold(request->placement_hash), 1);
	if (mm_subprocess_call(TIME_LIMIT_MS, work, request, &reply, sizeof(reply)) < 0)
		return mm_complain(EXIT_FAILURE,
				   "the history could not be read, or not within %d ms; "
				   "mem-model doctor checks the store",
				   TIME_LIMIT_MS);
	mm_log_set_level(reply.log_level);
	if (*reply.error.text) {
		mm_log(MM_LOG_WARNING, "new job '%.64s' of uid %u keeps its request: %s",
		       request->job_name, getuid(), reply.error.text);
		return mm_complain(EXIT_FAILURE, "%s", reply.error.text);
	}
	mm_site_complete_spec(&reply.site, &request->job.spec);
	result = mm_size_new_job(&request->job, &reply.history, &reply.site,
				 reply.conf.is_whole ? &reply.conf : NULL);
	log_size(request, &result);
	print_size(&result);
	return EXIT_SUCCESS;
}

int mm_verb_size(int argc, char **argv)
{
	static const struct option options[] = {
		{ "mem-model", required_argument, NULL, 'M' },
		{ "mem", required_argument, NULL, 'm' },
		{ "mem-per-cpu", required_argument, NULL, 'C' },
		{ "mem-per-gpu", required_argument, NULL, 'G' },
		{ "job-name", required_argument, NULL, 'J' },
		{ "chdir", required_argument, NULL, 'D' },
		{ "partition", required_argument, NULL, 'p' },
		{ "nodes", required_argument, NULL, 'N' },
		{ "ntasks", required_argument, NULL, 'n' },
		{ "ntasks-per-node", required_argument, NULL, 't' },
		{ "cpus-per-task", required_argument, NULL, 'c' },
		{ "requeue", no_argument, NULL, 'r' },
		{ "no-requeue", no_argument, NULL, 'R' },
		{ "exclusive", no_argument, NULL, 'x' },
		{ "deadline", required_argument, NULL, 'd' },
		{ "placement", required_argument, NULL, 'P' },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	struct request request = { .job.place = { getuid(), "", "", "" },
				   .spec = "auto",
				   .directory = ".",
				   .placement_hash = MM_EMPTY_HASH };
	int option;

	while ((option = getopt_long(argc, argv, ":h", options, NULL)) != -1) {
		if (option == 'h')
			return fputs(help, stdout) < 0;
		if (take_option(&request, option, argv) != EXIT_SUCCESS)
			return MM_EXIT_USAGE;
	}
	if (optind < argc - 1)
		return mm_complain(MM_EXIT_USAGE, "size takes one script; leave out '%.64s'",
				   argv[optind + 1]);
	request.script = argv[optind];
	return size(&request);
}
