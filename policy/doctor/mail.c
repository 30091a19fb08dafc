/* Checks whether mail-with-summary, which slurmctld runs as SlurmUser, can read the records. */
#include "doctor/checks.h"

#include <errno.h>
#include <string.h>

#define EMPTY_MAIL "mail-with-summary sends empty mail, since "

static bool check_place(struct mm_doctor_context *context)
{
	if (!context->has_local_store ||
	    !(context->slurm.has_several_hosts || context->slurm.has_separate_controller))
		return true;
	mm_doctor_report(context, MM_NOTE,
			 EMPTY_MAIL "it runs on the controller, and each host has its own %s "
				    "unless that is exported",
			 context->site.store.path);
	mm_doctor_fix("set store in mem-model.conf to a folder that the controller and all nodes "
		      "share");
	return false;
}

static bool check_reader(struct mm_doctor_context *context)
{
	const struct mm_store *store = &context->site.store;
	const char *user = context->slurm.values[MM_CONF_SLURM_USER];

	if (!*user || strcmp(user, "root") == 0 || strcmp(user, "0") == 0 || store->open_to_all ||
	    strcmp(user, store->user) == 0)
		return true;
	mm_doctor_report(context, MM_NOTE, EMPTY_MAIL "it runs as %s, who cannot read the records",
			 user);
	mm_doctor_fix("set 'store-user = %s' in mem-model.conf and run chown -R %s %s, or set "
		      "'store-readers = everyone'",
		      user, user, store->path);
	return false;
}

void mm_check_mail(struct mm_doctor_context *context)
{
	bool is_shared;

	if (!mm_slurm_conf_mentions(&context->slurm, MM_CONF_MAIL_PROG, "mail-with-summary") ||
	    context->site_result.number == EACCES)
		return;
	is_shared = check_place(context);
	if (check_reader(context) && is_shared)
		mm_doctor_report(context, MM_OK, "the settings let mail-with-summary read records");
}
