/* doctor's checks. Each prints its verdicts, and changes nothing. cli/doctor.c lists them. */
#ifndef MM_DOCTOR_CHECKS_H
#define MM_DOCTOR_CHECKS_H

#include "doctor/context.h"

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
void mm_check_filter(struct mm_doctor_context *context);

/* store.c */
void mm_check_store(struct mm_doctor_context *context);

/* mail.c; after mm_check_store */
void mm_check_mail(struct mm_doctor_context *context);

/* comments.c */
void mm_check_comments(struct mm_doctor_context *context);

#endif
