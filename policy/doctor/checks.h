/* doctor's checks. Each prints its verdicts, and changes nothing. docs/doctor.md lists them. */
#ifndef MM_DOCTOR_CHECKS_H
#define MM_DOCTOR_CHECKS_H

#include "doctor/context.h"

/* kernel.c */
void mm_check_cgroup_v2(struct mm_exam *exam);
void mm_check_peak(struct mm_exam *exam);
void mm_check_pressure(struct mm_exam *exam);
void mm_check_kernel_log(struct mm_exam *exam);

/* install.c */
void mm_check_plugstack(struct mm_exam *exam);
void mm_check_plugin(struct mm_exam *exam);
void mm_check_monitor(struct mm_exam *exam);

/* settings.c */
void mm_check_settings(struct mm_exam *exam);

/* slurm.c */
void mm_check_host(struct mm_exam *exam);
void mm_check_slurm_conf(struct mm_exam *exam);
void mm_check_job_cgroups(struct mm_exam *exam);
void mm_check_contain(struct mm_exam *exam);
void mm_check_over_memory_kill(struct mm_exam *exam);
void mm_check_vsize_factor(struct mm_exam *exam);

/* Whether Slurm has no cgroup plugin on, so that we make jobs' cgroups ourselves. */
bool mm_exam_makes_cgroups(const struct mm_exam *exam);

/* limits.c */
void mm_check_slurm_limits(struct mm_exam *exam);
void mm_check_task_cgroups(struct mm_exam *exam);
void mm_check_swap(struct mm_exam *exam);

/* store.c */
void mm_check_store(struct mm_exam *exam);

/* comments.c */
void mm_check_comments(struct mm_exam *exam);

#endif
