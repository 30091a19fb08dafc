/*
 * profile [-i MS] [-k MIB] FILE COMMAND...: profile a command without cgroups or a monitor, and
 * write its summary line and its JSON to FILE. Exits as the command does.
 *
 * It looks every MS, and whenever the command stops itself. With -k, it kills the command once that
 * has so much resident, as the kernel would, and does not look at it in between.
 */
#include "base/list.h"
#include "base/text.h"
#include "clock.h"
#include "host/proc-file.h"
#include "host/processes.h"
#include "profiler/processes.h"
#include "profiler/tables.h"
#include "record/profiles.h"
#include "report/profiles.h"

#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define LATE_MS 10000

static struct mm_profiles profiles;
static uint64_t began_ms;
static bool had_table;

static struct mm_processes find_family(uint64_t pid)
{
	struct mm_processes found = { 0 };
	char name[64];

	MM_PUSH(found.list, found.count)->pid = pid;
	for (size_t i = 0; i < found.count; i++) {
		struct mm_proc_file children;

		mm_process_read_sizes(&found.list[i]);
		MM_COPY(found.list[i].name.text, found.list[i].comm);
		MM_FORMAT(name, "task/%" PRIu64 "/children", found.list[i].pid);
		children = mm_proc_open(found.list[i].pid, name, ' ');
		while (mm_proc_next(&children)) {
			const struct mm_process_info child = { strtoull(children.item, NULL, 10),
							       .is_forked = true,
							       .parent_pid = found.list[i].pid };

			*MM_PUSH(found.list, found.count) = child;
		}
		mm_proc_close(&children);
	}
	return found;
}

static void look(pid_t pid)
{
	static struct mm_profile found[MM_MAX_PROFILES];
	struct mm_profiler_request request = { .elapsed_ms = mm_now_ms() - began_ms };
	struct mm_processes family = find_family((uint64_t)pid);
	size_t count;

	request.need_bytes = family.list->private_bytes;
	mm_tables_review(0);
	count = mm_profile_running(family.list, family.count, &request, found);
	for (size_t i = 0; i < count; i++)
		mm_profiles_keep(&profiles, &found[i]);
	free(family.list);
}

static void kill_if_above(pid_t pid, uint64_t limit_bytes, int listener)
{
	struct mm_process_info process = { .pid = (uint64_t)pid };
	struct mm_profiler_request request = { .rank = MM_UNKNOWN };
	struct mm_profile profile;
	siginfo_t info;

	if (!mm_process_read_sizes(&process) || process.private_bytes < limit_bytes)
		return;
	kill(pid, SIGSTOP);
	waitid(P_PID, (id_t)pid, &info, WSTOPPED | WEXITED | WNOWAIT);
	mm_process_read_sizes(&process);
	kill(pid, SIGKILL);
	waitid(P_PID, (id_t)pid, &info, WEXITED | WNOWAIT);
	request.elapsed_ms = mm_now_ms() - began_ms;
	request.need_bytes = process.private_bytes;
	request.victim = (struct mm_process){ process.pid, "", process.resident_bytes };
	MM_COPY(request.victim.name, process.comm);
	mm_tables_accept(listener);
	mm_tables_review(UINT32_MAX);
	/* As if the monitor were late, so that only a large process's table is left. */
	for (struct mm_held_table *table = mm_held_tables; table; table = table->next)
		table->ended_ms -= table->ended_ms ? LATE_MS : 0;
	mm_tables_review(LATE_MS);
	if (mm_profile_victim(&request, &profile))
		mm_profiles_keep(&profiles, &profile);
}

static int write_results(const char *path)
{
	struct mm_node_record node = { .name = "here", .profiles = &profiles };
	const struct mm_job_record job = { .nodes = &node, .node_count = 1 };
	struct json_object *document = json_object_new_object();
	FILE *out = fopen(path, "we");
	char *line = NULL;
	size_t length;
	FILE *summary = open_memstream(&line, &length);

	if (!out || !summary)
		return -1;
	mm_report_main_profile(&job, NULL, summary);
	fclose(summary);
	mm_json_add_text(document, "summary", mm_trim(line));
	mm_allocations_write(mm_job_main_profile(&job, NULL).profile, document);
	json_object_object_add(document, "had_table", json_object_new_boolean(had_table));
	mm_profiles_write(&node, document);
	mm_json_finish(document, out);
	free(line);
	return fclose(out);
}

static _Noreturn void execute(const char *folder, char **command)
{
	char *own = realpath("/proc/self/exe", NULL);
	char library[PATH_MAX];

	MM_FORMAT(library, "%.*s../../libmem-model-heap.so", (int)(basename(own) - own), own);
	mm_preload(&mm_own_environment, library, folder);
	execvp(command[0], command);
	perror(command[0]);
	_exit(127);
}

int main(int argc, char **argv)
{
	uint64_t interval_ms = 1000;
	uint64_t limit_mib = 0;
	char folder[32];
	int listener;
	int status = 0;
	pid_t pid;

	for (int option; (option = getopt(argc, argv, "+i:k:")) != -1;)
		if (option == '?' ||
		    !mm_parse_number(optarg, option == 'i' ? &interval_ms : &limit_mib))
			return 2;
	MM_FORMAT(folder, "test.%d", getpid());
	listener = mm_profiler_listen(folder);
	if (argc - optind < 2 || listener < 0)
		return 2;
	began_ms = mm_now_ms();
	pid = fork();
	if (pid == 0)
		execute(folder, argv + optind + 1);
	struct pollfd slots[] = { { listener, POLLIN, 0 },
				  { (int)syscall(SYS_pidfd_open, pid, 0), POLLIN, 0 } };

	for (uint64_t due_ms = began_ms + interval_ms;;) {
		bool has_changed;

		poll(slots, MM_COUNT(slots), limit_mib ? 1 : 20);
		has_changed = waitpid(pid, &status, WNOHANG | WUNTRACED) == pid;
		mm_tables_accept(listener);
		had_table |= mm_held_tables && mm_held_tables->fd >= 0;
		if (has_changed && !WIFSTOPPED(status))
			break;
		if (!limit_mib)
			mm_tables_review(0);
		if (has_changed || mm_now_ms() >= due_ms) {
			look(pid);
			due_ms = mm_now_ms() + interval_ms;
		}
		if (has_changed)
			kill(pid, SIGCONT);
		if (limit_mib)
			kill_if_above(pid, limit_mib * MM_MIB, listener);
	}
	if (write_results(argv[optind]) < 0)
		return 2;
	return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}
