/* The memory that a test shares with its monitors and their children. Only one runs at a time. */
#ifndef MM_TEST_SHARED_H
#define MM_TEST_SHARED_H

#include <semaphore.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#define MAX_NODES 8
#define MAX_PROCESSES 64
#define MAX_CALLS 16384
#define MAX_OTHER_JOBS 1024
#define NEVER UINT64_MAX

/* When each test begins, by the monotonic clock and by the calendar. */
#define FIRST_MS 1000000
#define FIRST_TIME 1700000000

#define JOB_ID 7

/* The monitor's environment: the file that holds struct shared, and its slot in `processes`. */
#define SHARED_VARIABLE "MM_TEST_SHARED"
#define SLOT_VARIABLE "MM_TEST_SLOT"

struct process {
	pid_t pid; /* 0 in a free slot */
	size_t node;
	uint64_t wake_ms;
	bool has_worked; /* its latest turn did more than find that it must go on waiting */
	bool is_realtime;
	sem_t turn;
};

/* Something that the monitor did to the outside world. */
struct call {
	uint64_t time_ms;
	size_t node;
	char text[240];
};

/* Another record of the job's array. Its task is its id, unless it lists several. */
struct member {
	uint64_t job_id; /* 0 ends a list */
	char state[16];
	char tasks[32];
	uint64_t memory_mib;
	uint64_t restart_count;
	char comment[256];
};

/* What Slurm's commands answer. A test may change any of it. */
struct slurm {
	uint64_t node_count;
	uint64_t restart_count;
	char job_state[32];
	bool is_cron_job;
	bool is_preempted;
	bool ends_as_preempted;
	bool is_exclusive;
	bool is_per_cpu;
	bool forbids_requeue;
	bool has_deadline;
	bool drops_comments;
	bool adds_cpus; /* at an update of the memory */
	uint64_t added_cpus;
	uint64_t memory_mib;
	uint64_t largest_node_mib;
	uint64_t jobs_max_mib; /* what MemSpecLimit leaves; 0 if the node has none */
	uint64_t startable_mib; /* with more, the job pends for ever */
	uint64_t least_startable_mib; /* and so it does with less */
	uint64_t minimum_mib; /* that its QOS shows */
	char partitions[32]; /* "main" unless set; the job runs in the first */
	uint64_t small_mib; /* the limit of the partition "small" */
	bool is_on_sibling;
	uint64_t time_limit_seconds;
	uint64_t over_time_seconds;
	uint64_t completing_until_ms;
	uint64_t array_job_id;
	struct member members[8];
	char output_pattern[32];
	char user_comment[256];
	char comment[256]; /* in slurmctld */
	char stored_comment[256]; /* in slurmdbd */
	char other_comments[MAX_OTHER_JOBS][256]; /* there too, by job id */
	uint64_t end_stored_ms; /* when slurmdbd learns that the job has ended */
	char failing[64]; /* command lines that match this glob fail */
	char slow[64]; /* those that match this one take delay_ms */
	uint64_t delay_ms;
	uint64_t calls_until_outage; /* that call fails, and all others for outage_ms */
	uint64_t outage_ms;
	uint64_t down_until_ms;
};

struct shared {
	pid_t test_pid;
	char folder[32];
	uint64_t now_ms;
	struct process processes[MAX_PROCESSES];
	bool events_changed[MAX_NODES]; /* the job's memory.events */
	bool has_swap;
	bool limits_are_read_only;
	bool store_is_full;
	bool store_hangs;
	uint64_t store_delay_ms; /* for each file or folder that is opened there */
	bool proc_hangs; /* for the monitor's children */
	bool logs_reads;
	bool denies_realtime;
	bool stops_after_start; /* just as it has told a step that it may start */
	struct slurm slurm;
	size_t call_count;
	struct call calls[MAX_CALLS];
};

extern struct shared *shared;

/* Map the file as `shared`, creating it if need be. */
void shared_open(const char *path);
void shared_close(void);

/* Take a free slot, for a process that is to run at once. The caller sets its pid. */
struct process *shared_add_process(size_t node);

void shared_log(size_t node, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
