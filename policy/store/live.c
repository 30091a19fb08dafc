#include "store/live.h"

#include "base/text.h"
#include "clock.h"
#include "store/folders.h"

#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/fsuid.h>
#include <sys/stat.h>
#include <unistd.h>

#define STALE_MS 60000
#define READ_ATTEMPTS 20

static const struct mm_store folder = { .path = MM_LIVE_DIR };

static void name_layout(char layout[32])
{
	mm_format(layout, 32, "%s %zu", PACKAGE_VERSION, sizeof(struct mm_live));
}

static int open_folder_of(uint64_t uid)
{
	int fd = mm_store_open_top(&folder, MM_TO_WRITE, MM_LOG_ONLY);
	char name[24];

	if (fd >= 0)
		fchmod(fd, 0711);
	MM_FORMAT(name, "%" PRIu64, uid);
	fd = mm_store_descend(fd, name, MM_TO_WRITE, 0700);
	if (fd >= 0)
		mm_store_set_reader(fd, uid, true);
	return fd;
}

int mm_live_create(const char *name, uint64_t uid)
{
	int folder_fd = open_folder_of(uid);
	int fd;

	if (folder_fd < 0)
		return -1;
	/* An earlier monitor's file may have another size. */
	unlinkat(folder_fd, name, 0);
	fd = openat(folder_fd, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (fd < 0)
		mm_fail(MM_LOG_ONLY, "cannot create the live file in " MM_LIVE_DIR ": %m");
	close(folder_fd);
	/* Without the ACL, root still has the metrics, and the owner has the last save. */
	if (fd >= 0 && mm_store_set_reader(fd, uid, false) < 0)
		mm_fail(MM_LOG_ONLY, "cannot let the job's owner read the live file: %m");
	return fd;
}

static void drop_lists(struct mm_node_record *record)
{
	record->steps = NULL;
	record->tasks = NULL;
	record->findings = NULL;
	record->commands = NULL;
	record->traces = NULL;
	record->profiles = NULL;
	record->node_list = record->source = NULL;
	record->submission = NULL;
	record->step_count = record->task_count = record->finding_count = record->trace_count = 0;
}

void mm_live_write(int fd, struct mm_live *live)
{
	live->written_ms = live->written_again_ms = mm_now_ms();
	name_layout(live->layout);
	drop_lists(&live->record);
	(void)!pwrite(fd, live, sizeof(*live), 0);
}

static bool is_usable(const struct mm_live *live)
{
	char layout[sizeof(live->layout)];
	bool is_valid = live->record.command_count <= MM_MAX_COMMANDS &&
			live->trace.timeline.count <= MM_TIMELINE_POINTS &&
			live->profiles.count <= MM_CURRENT_PROFILES;

	name_layout(layout);
	for (size_t i = 0; is_valid && i < live->record.command_count; i++)
		is_valid = live->commands[i].span_count - 1 < MM_MAX_SPANS;
	return is_valid && strncmp(layout, live->layout, sizeof(layout)) == 0 &&
	       mm_now_ms() < live->written_ms + STALE_MS;
}

static bool read_file(int folder_fd, const char *name, struct mm_live *live)
{
	int fd = openat(folder_fd, name, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
	bool is_whole = false;

	if (fd < 0)
		return false;
	for (int i = 0; !is_whole && i < READ_ATTEMPTS; i++) {
		if (pread(fd, live, sizeof(*live), 0) != sizeof(*live))
			break;
		is_whole = live->written_ms == live->written_again_ms;
		if (!is_whole)
			poll(NULL, 0, 5);
	}
	close(fd);
	return is_whole && is_usable(live);
}

static int add_record(struct mm_attempts *records, const struct mm_live *live)
{
	struct mm_node_record record = live->record;

	drop_lists(&record);
	record.is_live = true;
	record.commands = malloc(sizeof(live->commands));
	record.traces = malloc(sizeof(live->trace));
	if (live->profiles.count > 0)
		record.profiles = calloc(1, sizeof(*record.profiles));
	if (!record.commands || !record.traces || (live->profiles.count > 0 && !record.profiles)) {
		mm_node_record_release(&record);
		return -1;
	}
	memcpy(record.commands, live->commands, sizeof(live->commands));
	record.traces[record.trace_count++] = live->trace;
	if (record.profiles)
		record.profiles->current = live->profiles;
	return mm_attempts_add(records, &record);
}

static int load_user(uint64_t uid, struct mm_attempts *records)
{
	const struct dirent *entry;
	struct mm_live live;
	char path[64];
	int result = 0;
	DIR *files;

	MM_FORMAT(path, MM_LIVE_DIR "/%" PRIu64, uid);
	files = opendir(path);
	while (files && result == 0 && (entry = readdir(files)))
		if (*entry->d_name != '.' && read_file(dirfd(files), entry->d_name, &live))
			result = add_record(records, &live);
	if (files)
		closedir(files);
	return result;
}

int mm_live_load(struct mm_attempts *records)
{
	/* Root may be reading the store as store-user. */
	int store_uid = setfsuid(geteuid());
	DIR *users = opendir(MM_LIVE_DIR);
	int result = users ? 0 : load_user(getuid(), records);
	const struct dirent *entry;
	uint64_t uid;

	while (users && result == 0 && (entry = readdir(users)))
		if (mm_parse_number(entry->d_name, &uid))
			result = load_user(uid, records);
	if (users)
		closedir(users);
	setfsuid((uid_t)store_uid);
	return result;
}
