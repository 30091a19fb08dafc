/* What the kernel can limit and measure. */
#include "cgroup/tree.h"
#include "doctor/checks.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#define KERNEL_LOG "/dev/kmsg"
#define KERNEL_LOG_DEVICE makedev(1, 11)

void mm_check_cgroup_v2(struct mm_doctor_context *context)
{
	if (!context->kernel.is_v2) {
		mm_doctor_report(context, mm_doctor_node_verdict(context),
				 MM_CGROUP_MOUNT
				 " is not cgroup v2, so nothing can be measured here");
		mm_doctor_fix("boot with systemd.unified_cgroup_hierarchy=1");
	} else if (!context->kernel.has_memory) {
		mm_doctor_report(context, mm_doctor_node_verdict(context),
				 "v2 has no memory controller, so nothing can be measured here");
		mm_doctor_fix(
			"boot without cgroup_disable=memory, and unmount any v1 memory hierarchy");
	} else if (!context->kernel.has_memory_cgroup) {
		mm_doctor_report(context, MM_NOTE,
				 "v2, but no cgroup uses the memory controller yet, so what it can "
				 "measure was not checked");
		mm_doctor_fix("run this again while a job runs");
	} else {
		mm_doctor_report(context, MM_OK, "v2, with the memory controller");
	}
}

void mm_check_peak(struct mm_doctor_context *context)
{
	if (!context->kernel.has_memory_cgroup)
		return;
	if (!context->kernel.has_peak) {
		mm_doctor_report(context, mm_doctor_node_verdict(context),
				 "the kernel has no memory.peak, so nothing can be measured here");
		mm_doctor_fix("use Linux 5.19 or later");
	} else if (!context->kernel.can_reset_peak) {
		mm_doctor_report(
			context, MM_NOTE,
			"the kernel cannot reset memory.peak, so a brief spike can hide under "
			"an older peak of page cache");
		mm_doctor_fix("use Linux 6.12 or later");
	} else {
		mm_doctor_report(context, MM_OK, "the kernel has memory.peak, and can reset it");
	}
}

void mm_check_pressure(struct mm_doctor_context *context)
{
	if (!context->kernel.has_memory_cgroup)
		return;
	if (context->kernel.has_pressure) {
		mm_doctor_report(context, MM_OK, "the kernel reports stall times (PSI)");
		return;
	}
	mm_doctor_report(context, MM_NOTE,
			 "PSI is off, so time lost to a starved page cache is unknown");
	mm_doctor_fix("boot with psi=1");
}

void mm_check_kernel_log(struct mm_doctor_context *context)
{
	struct stat status;
	bool exists = stat(KERNEL_LOG, &status) == 0 && S_ISCHR(status.st_mode) &&
		      status.st_rdev == KERNEL_LOG_DEVICE;
	int fd = exists ? open(KERNEL_LOG, O_RDONLY | O_NONBLOCK | O_CLOEXEC) : -1;

	if (fd >= 0) {
		close(fd);
		mm_doctor_report(context, MM_OK, KERNEL_LOG " can name what was killed");
	} else if (exists && !context->is_root) {
		mm_doctor_report(context, MM_NOTE,
				 "not checked: " KERNEL_LOG " is not readable by you");
		mm_doctor_fix("run this as root");
	} else {
		mm_doctor_report(context, MM_NOTE,
				 KERNEL_LOG
				 " cannot be read, so kills are counted but the process is "
				 "not named");
		mm_doctor_fix("give slurmd's container that device, and CAP_SYSLOG");
	}
}
