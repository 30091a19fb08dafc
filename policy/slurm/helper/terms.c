/* What stands in the way of lowering a job, which may not have been submitted yet. */
#include "slurm/helper/limits.h"

#include "base/text.h"
#include "base/units.h"

#include <inttypes.h>
#include <string.h>

struct search {
	const assoc_mgr_info_msg_t *info;
	bool bills_memory;
	uint64_t least_mib;
};

static uint64_t minimum_of(const struct search *search, const slurmdb_qos_rec_t *qos,
			   const char *tres)
{
	for (uint32_t i = 0; qos->min_tres_pj_ctld && i < search->info->tres_cnt; i++)
		if (strcmp(search->info->tres_names[i], tres) == 0 &&
		    qos->min_tres_pj_ctld[i] < NO_VAL64)
			return qos->min_tres_pj_ctld[i];
	return 0;
}

/* `list` has names or, as in an association, ids. */
static void add_qos(struct search *search, const char *list)
{
	void *iterator = list && search->info->qos_list ?
				 slurm_list_iterator_create(search->info->qos_list) :
				 NULL;
	char id[16];

	for (const slurmdb_qos_rec_t *qos; iterator && (qos = slurm_list_next(iterator));) {
		MM_FORMAT(id, "%" PRIu32, qos->id);
		if (!mm_helper_is_listed(qos->name, list) && !mm_helper_is_listed(id, list))
			continue;
		search->least_mib = mm_max(search->least_mib, minimum_of(search, qos, "mem"));
		if (search->bills_memory && minimum_of(search, qos, "billing") > 0)
			search->least_mib = MM_UNLIMITED;
	}
	if (iterator)
		slurm_list_iterator_destroy(iterator);
}

static const char *first_of(void *list)
{
	void *iterator = slurm_list_iterator_create(list);
	const char *first = slurm_list_next(iterator);

	slurm_list_iterator_destroy(iterator);
	return first;
}

/* As slurmctld chooses, for each association that the job may get. */
static void add_default_qos(struct search *search, const char *account)
{
	void *iterator = search->info->assoc_list ?
				 slurm_list_iterator_create(search->info->assoc_list) :
				 NULL;
	bool has_any = false;
	char id[16];

	for (const slurmdb_assoc_rec_t *own; iterator && (own = slurm_list_next(iterator));) {
		if (!own->user || (*account && !mm_helper_is_listed(own->acct, account)))
			continue;
		has_any = true;
		MM_FORMAT(id, "%" PRIu32, own->def_qos_id);
		if (own->def_qos_id != 0 && own->def_qos_id < NO_VAL)
			add_qos(search, id);
		else if (own->qos_list && slurm_list_count(own->qos_list) == 1)
			add_qos(search, first_of(own->qos_list));
		else
			add_qos(search, "normal");
	}
	if (iterator)
		slurm_list_iterator_destroy(iterator);
	if (!has_any)
		add_qos(search, "normal");
}

static bool is_chosen(const partition_info_t *partition, const char *names)
{
	return *names ? mm_helper_is_listed(partition->name, names) :
			(partition->flags & PART_FLAG_DEFAULT) != 0;
}

/* Of several partitions or QOS, the highest minimum counts, so that the job may start in any. */
bool mm_helper_print_terms(uint32_t uid, const char *names, const char *qos, const char *account)
{
	const char *user = *qos ? NULL : mm_helper_name_of(uid);
	struct search search = { .info = *qos || user ? mm_helper_load_accounting(user) : NULL };
	const slurmdb_federation_rec_t *federation;
	partition_info_msg_t *partitions;
	void *reply = NULL;

	if (!search.info || slurm_load_federation(&reply) != SLURM_SUCCESS ||
	    slurm_load_partitions(0, &partitions, SHOW_ALL | SHOW_LOCAL) != SLURM_SUCCESS)
		return mm_helper_fail();
	for (const partition_info_t *partition = partitions->partition_array;
	     partition < partitions->partition_array + partitions->record_count; partition++) {
		if (!is_chosen(partition, names))
			continue;
		search.bills_memory = partition->billing_weights_str &&
				      strcasestr(partition->billing_weights_str, "mem");
		add_qos(&search, partition->qos_char);
		if (*qos)
			add_qos(&search, qos);
		else
			add_default_qos(&search, account);
	}
	federation = reply;
	printf("%" PRIu64 " %d", search.least_mib,
	       federation && federation->cluster_list &&
		       slurm_list_count(federation->cluster_list) > 1);
	return true;
}
