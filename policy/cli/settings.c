#include "cli/settings.h"

#include "cli/complain.h"
#include "config/plugstack.h"

#include <stdlib.h>

static void print_error(const char *text, void *data)
{
	(void)data;
	mm_complain(0, "%s", text);
}

int mm_read_settings(struct mm_slurm_install *slurm, struct mm_site *site)
{
	struct mm_error error;

	mm_slurm_install_find(slurm);
	if (mm_plugstack_read_site(slurm->conf, site, &error) == 0)
		return EXIT_SUCCESS;
	if (mm_site_each_error(MM_SITE_PATH, site->arguments, print_error, NULL) == 0)
		mm_complain(0, "%s", error.text);
	return EXIT_FAILURE;
}
