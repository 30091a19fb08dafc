/* doctor's checks, and what they know of this host. Each prints verdicts, and changes nothing. */
#ifndef MM_DOCTOR_CHECKS_H
#define MM_DOCTOR_CHECKS_H

#include "cgroup/node.h"
#include "config/plugstack.h"
#include "config/slurm-install.h"

/* MM_BROKEN means that mem-model cannot work, or that Slurm would fail or kill healthy jobs. */
enum mm_verdict { MM_OK, MM_NOTE, MM_BROKEN, MM_VERDICT_COUNT };

/* As in plugin_version, without the micro number. */
#define MM_RELEASE(year, month) ((year) << 8 | (month))

/* The outcome of reading a file. */
struct mm_read_result {
	bool failed;
	int number; /* errno */
	struct mm_error error;
};

struct mm_doctor_context {
	bool is_root;
	bool runs_jobs;
	struct mm_cgroup_features kernel;
	uint64_t swap_bytes;
	struct mm_slurm_install install;
	unsigned slurm_release; /* 0 if unknown */
	bool has_slurm_conf; /* found, though perhaps not readable */
	struct mm_slurm_conf slurm, cgroup;
	struct mm_plugstack stack;
	struct mm_site site;
	struct mm_read_result release_result, slurm_result, cgroup_result, stack_result,
		site_result;
	bool has_local_store; /* set by mm_check_store */
	const char *topic; /* of the check under way */
	unsigned counts[MM_VERDICT_COUNT];
};

/* Zero-initialize. */
void mm_doctor_gather(struct mm_doctor_context *context, bool as_compute_node);

/* Print one scrubbed line. Follow any verdict other than MM_OK with mm_doctor_fix. */
void mm_doctor_report(struct mm_doctor_context *context, enum mm_verdict verdict,
		      const char *format, ...) __attribute__((format(printf, 3, 4)));
void mm_doctor_fix(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Broken where jobs run, and a note elsewhere. */
enum mm_verdict mm_doctor_node_verdict(const struct mm_doctor_context *context);

/* Report the read error, if there was one. For a non-root user, EACCES is only a note. */
bool mm_doctor_report_read_error(struct mm_doctor_context *context,
				 const struct mm_read_result *outcome);

/* Report the file if only its owner can read it; users' commands need it too. */
bool mm_doctor_report_unreadable(struct mm_doctor_context *context, enum mm_verdict verdict,
				 const char *path, const char *consequence);

/* kernel.c */
void mm_check_cgroup_v2(struct mm_doctor_context *context);
void mm_check_peak(struct mm_doctor_context *context);
void mm_check_pressure(struct mm_doctor_context *context);
void mm_check_kernel_log(struct mm_doctor_context *context);

/* install.c */
void mm_check_plugstack(struct mm_doctor_context *context);
void mm_check_plugin(struct mm_doctor_context *context);
void mm_check_monitor(struct mm_doctor_context *context);

/* settings.c */
void mm_check_settings(struct mm_doctor_context *context);

/* slurm.c */
void mm_check_host(struct mm_doctor_context *context);
void mm_check_slurm_conf(struct mm_doctor_context *context);
void mm_check_job_cgroups(struct mm_doctor_context *context);
void mm_check_contain(struct mm_doctor_context *context);
void mm_check_over_memory_kill(struct mm_doctor_context *context);
void mm_check_vsize_factor(struct mm_doctor_context *context);

/* Whether Slurm has no cgroup plugin on, so that we make jobs' cgroups ourselves. */
bool mm_doctor_makes_cgroups(const struct mm_doctor_context *context);

/* limits.c */
void mm_check_slurm_limits(struct mm_doctor_context *context);
void mm_check_task_cgroups(struct mm_doctor_context *context);
void mm_check_swap(struct mm_doctor_context *context);

/* auto.c */
void mm_check_retry(struct mm_doctor_context *context);
void mm_check_borrowing(struct mm_doctor_context *context);
void mm_check_filter(struct mm_doctor_context *context);

/* store.c */
void mm_check_store(struct mm_doctor_context *context);
void mm_check_mail(struct mm_doctor_context *context); /* after mm_check_store */

/* comments.c */
void mm_check_comments(struct mm_doctor_context *context);

#endif
