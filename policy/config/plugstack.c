#include "config/plugstack.h"

int mm_plugstack_read_site(struct mm_site *site, struct mm_error *error)
{
	return mm_site_read(MM_SITE_PATH, (struct mm_arguments){ 0 }, site, error);
}
