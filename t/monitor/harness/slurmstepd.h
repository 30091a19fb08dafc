/* Slurm's part: a job, its steps' cgroups and limits, and what the plugin tells the monitor. */
#ifndef MM_TEST_SLURMSTEPD_H
#define MM_TEST_SLURMSTEPD_H

#include "cgroups.h"

#include "ipc/protocol.h"

#define MAX_TASKS 16

struct job_options {
	uint64_t request_bytes; /* --mem */
	bool is_per_cpu; /* that is --mem-per-cpu, for one CPU */
	const char *spec; /* --mem-model */
	bool by_default; /* the spec is the site's */
	const char *output; /* --mem-model-output, relative to the test's folder */
	const char *error_file; /* --error, likewise; "out" unless set */
	enum mm_report_level report;
	size_t nodes; /* 1 unless set */
	const char *site; /* the text of mem-model.conf */
	uint64_t allowed_percent; /* AllowedRAMSpace; 100 unless set */
	bool has_gpus;
	const char *retry_state; /* from the filter, or on other nodes from the script */
	uint64_t time_limit_seconds;
	bool unconstrained; /* ConstrainRAMSpace=no */
};

struct step_options {
	const char *name; /* "0" unless set */
	const char *folder; /* its name in the cgroup tree, if that differs */
	size_t node; /* its index: 0 is n1 */
	size_t nodes; /* how many the step spans; the job's unless set */
	size_t tasks; /* on this node; 1 unless set */
	uint64_t request_bytes; /* the job's unless set */
	uint64_t memory; /* enum mm_step_memory */
	const char *spec;
	const char *output;
	enum mm_role role; /* a batch script's is always MM_ROLE_FINAL */
	bool cannot_borrow; /* the plugin could not wait for the answer */
	bool unwatched; /* the plugin does not contact the monitor */
	enum mm_message_type answer; /* that the monitor must give; STARTED unless set */
};

/* One step on one node. */
struct step {
	struct step_options options;
	struct cgroup *job; /* the job's cgroup on its node */
	struct cgroup *cgroup;
	struct cgroup *tasks[MAX_TASKS];
	char printed[32768]; /* what the monitor has had it print */
	char refusal[512]; /* the reason, if it was not started */
	char retry_state[512]; /* that a script is to pass to its steps */
	bool is_first_victim; /* the plugin was told to raise its oom_score_adj */
	bool is_running;
	int fd;
	uint64_t last_answer; /* a message type */
	uint64_t answered_ms;
};

/* Allocate the job, with no step yet. */
#define allocate_job(...) allocate_job_with((struct job_options){ __VA_ARGS__ })
void allocate_job_with(struct job_options options);

/* Allocate it and start its batch script, which is returned. */
#define start_job(...) (allocate_job(__VA_ARGS__), start_step(.name = "batch"))

/* Slurm writes its limits, and then the plugin waits for the monitor's. */
#define start_step(...) start_step_with((struct step_options){ __VA_ARGS__ })
struct step *start_step_with(struct step_options options);

/* As the plugin does before Slurm writes its limits, in a job that may borrow. */
struct step *announce_launch(void);

/* That step goes on to its start. */
void finish_launch(struct step *step);

/* As the plugin does if mem_model_ssh.so is loaded too. */
void watch_from_extern_step(size_t node);

/* Later steps bring this --mem-model for the job, in place of the site's default. */
void give_job_option(const char *spec);

/* Later steps bring this retry state, as from their script. */
void give_retry_state(const char *text);

/* Slurm lowers the job's memory, and that step's plugin notices. */
void resize_job(const struct step *step, uint64_t request_bytes);

/* Its tasks exit. Moves the clock until the monitor lets it go, and returns how long that was. */
uint64_t end_step(struct step *step, int wait_status);

/* The same, without waiting. */
void begin_to_end_step(const struct step *step, int wait_status);

/* Its slurmstepd dies without a word. */
void kill_slurmstepd(struct step *step);

/* End the steps that still run, the latest first, and then the job. Monitors may run on. */
void end_job(void);

/* Move the clock until no monitor or child of one is left. */
void wait_for_monitors(void);

/* As the plugin does once it has lost the monitor: start another, and tell it all again. */
void restart_monitor(size_t node);

/* The next of the job's steps, or with NULL the first. */
struct step *next_step(const struct step *step);

void steps_receive(void);
void steps_forget(void);

#endif
