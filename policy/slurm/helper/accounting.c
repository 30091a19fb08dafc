/* The limits of a job's QOS and associations, from slurmctld's copy of them. */
#include "slurm/helper/limits.h"

#include "base/units.h"

#include <pwd.h>
#include <string.h>

#define MAX_ACCOUNT_DEPTH 32

enum kind { PER_NODE, PER_JOB, MINUTES_PER_JOB, PER_USER, PER_ACCOUNT, PER_GROUP, KINDS };

/* The first to set a kind of limit overrides the rest, so they are added in Slurm's order. */
struct tally {
	size_t memory_index; /* among the TRES */
	struct mm_headroom headrooms[KINDS];
};

static uint64_t memory_in(const struct tally *tally, const uint64_t *counts)
{
	return counts ? counts[tally->memory_index] : MM_UNLIMITED;
}

static void add(struct tally *tally, enum kind kind, const uint64_t *counts,
		enum mm_limiter limiter)
{
	if (tally->headrooms[kind].bytes == MM_UNLIMITED)
		mm_helper_lower(&tally->headrooms[kind], memory_in(tally, counts), limiter);
}

static void add_qos(struct tally *tally, const slurmdb_qos_rec_t *qos)
{
	if (!qos)
		return;
	add(tally, PER_NODE, qos->max_tres_pn_ctld, MM_BY_QOS);
	add(tally, PER_JOB, qos->max_tres_pj_ctld, MM_BY_QOS);
	add(tally, MINUTES_PER_JOB, qos->max_tres_mins_pj_ctld, MM_BY_QOS);
	add(tally, PER_USER, qos->max_tres_pu_ctld, MM_BY_QOS);
	add(tally, PER_ACCOUNT, qos->max_tres_pa_ctld, MM_BY_QOS);
	add(tally, PER_GROUP, qos->grp_tres_ctld, MM_BY_QOS);
}

static bool has_name(const void *qos, const void *name)
{
	const char *own = ((const slurmdb_qos_rec_t *)qos)->name;

	return own && strcasecmp(own, name) == 0;
}

static bool has_id(const void *association, const void *id)
{
	return ((const slurmdb_assoc_rec_t *)association)->id == *(const uint32_t *)id;
}

/* libslurm's type for a list differs between versions. */
static const void *find(void *list, bool (*matches)(const void *, const void *), const void *key)
{
	void *iterator = list && key ? slurm_list_iterator_create(list) : NULL;
	const void *item = NULL;

	while (iterator && (item = slurm_list_next(iterator)) && !matches(item, key))
		continue;
	if (iterator)
		slurm_list_iterator_destroy(iterator);
	return item;
}

/* Each account above the user has a group limit of its own. */
static void add_associations(struct tally *tally, const assoc_mgr_info_msg_t *info, uint32_t id)
{
	bool counts_groups = tally->headrooms[PER_GROUP].bytes == MM_UNLIMITED;

	for (int depth = 0; depth < MAX_ACCOUNT_DEPTH; depth++) {
		const slurmdb_assoc_rec_t *association = find(info->assoc_list, has_id, &id);

		if (!association)
			return;
		add(tally, PER_NODE, association->max_tres_pn_ctld, MM_BY_ASSOCIATION);
		add(tally, PER_JOB, association->max_tres_ctld, MM_BY_ASSOCIATION);
		add(tally, MINUTES_PER_JOB, association->max_tres_mins_ctld, MM_BY_ASSOCIATION);
		if (counts_groups)
			mm_helper_lower(&tally->headrooms[PER_GROUP],
					memory_in(tally, association->grp_tres_ctld),
					MM_BY_ASSOCIATION);
		id = association->parent_id;
	}
}

bool mm_helper_is_listed(const char *name, const char *list)
{
	size_t length = name ? strlen(name) : 0;

	for (const char *at = list; length > 0 && at && (at = strcasestr(at, name)); at++)
		if ((at == list || at[-1] == ',') && (at[length] == ',' || !at[length]))
			return true;
	return false;
}

const char *mm_helper_name_of(uint32_t uid)
{
	const struct passwd *user = getpwuid(uid);

	return user ? user->pw_name : NULL;
}

/* Asked for associations with no name, slurmctld would pack those of every user. */
const assoc_mgr_info_msg_t *mm_helper_load_accounting(const char *user)
{
	assoc_mgr_info_request_msg_t request = { .flags = ASSOC_MGR_INFO_FLAG_QOS };
	assoc_mgr_info_msg_t *info = NULL;

	if (user) {
		request.flags |= ASSOC_MGR_INFO_FLAG_ASSOC;
		request.user_list = slurm_list_create(NULL);
		slurm_list_append(request.user_list, (char *)user);
	}
	return slurm_load_assoc_mgr_info(&request, &info) == SLURM_SUCCESS ? info : NULL;
}

static void add_all(struct tally *tally, const assoc_mgr_info_msg_t *info,
		    const slurm_job_info_t *job, const partition_info_t *partition)
{
	const slurmdb_qos_rec_t *own = find(info->qos_list, has_name, job->qos);

	if (own && (own->flags & QOS_FLAG_OVER_PART_QOS))
		add_qos(tally, own);
	add_qos(tally, find(info->qos_list, has_name, partition->qos_char));
	add_qos(tally, own);
	add_associations(tally, info, job->assoc_id);
}

bool mm_helper_add_accounting_limits(const slurm_job_info_t *job, const partition_info_t *partition,
				     struct mm_slurm_limits *limits)
{
	const assoc_mgr_info_msg_t *info = mm_helper_load_accounting(
		job->user_name && *job->user_name ? job->user_name :
						    mm_helper_name_of(job->user_id));
	struct tally tally = { 0 };
	struct mm_headroom *minutes = &tally.headrooms[MINUTES_PER_JOB];

	if (!info)
		return false;
	for (enum kind kind = 0; kind < KINDS; kind++)
		tally.headrooms[kind].bytes = MM_UNLIMITED;
	for (; tally.memory_index < info->tres_cnt; tally.memory_index++) {
		if (strcmp(info->tres_names[tally.memory_index], "mem") == 0)
			add_all(&tally, info, job, partition);
	}
	if (job->time_limit == 0 || job->time_limit >= NO_VAL)
		minutes->bytes = MM_UNLIMITED;
	else if (minutes->bytes != MM_UNLIMITED)
		minutes->bytes /= job->time_limit;
	for (enum kind kind = 0; kind < KINDS; kind++)
		mm_helper_lower(kind == PER_NODE ? &limits->per_node : &limits->per_job,
				tally.headrooms[kind].bytes, tally.headrooms[kind].limiter);
	return true;
}
