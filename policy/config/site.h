/* The site's settings. mem-model.conf(5) describes each. */
#ifndef MM_CONFIG_SITE_H
#define MM_CONFIG_SITE_H

#include "base/log.h"
#include "limits/limits.h"
#include "limits/retry.h"

#define MM_STORE_PATH_SIZE 200

enum mm_comment_field { MM_ADMIN_COMMENT, MM_SYSTEM_COMMENT, MM_USER_COMMENT, MM_NO_COMMENT };

/* The words are Slurm's names for the fields. */
extern const struct mm_vocabulary mm_comment_fields;

/* In the order of enum mm_at_high. */
extern const struct mm_vocabulary mm_at_high_actions;

struct mm_store {
	char path[MM_STORE_PATH_SIZE];
	char user[64]; /* the account that root uses in the store; empty for root */
	bool open_to_all;
	bool has_size; /* max_size_bytes was set, and is not just the default */
	uint64_t max_size_bytes; /* either may be MM_UNLIMITED */
	uint64_t max_age_seconds;
};

/* The KEY=VALUE words after the plugin's path in plugstack.conf. */
struct mm_arguments {
	int count;
	char **words;
};

struct mm_site {
	struct mm_arguments arguments; /* from plugstack.conf; not owned */
	char default_spec[MM_SPEC_MAX_LENGTH + 1]; /* empty for none */
	enum mm_model default_model;
	bool may_opt_out;
	enum mm_report_level report_level;
	enum mm_log_level log_level;
	struct mm_rules rules;
	struct mm_retry_caps retry_caps;
	uint64_t borrow_share; /* a lowered job's cap, of its request; 0 for no, or MM_UNLIMITED */
	bool lowers; /* lower=yes is the default of jobs that ask for `auto` */
	bool lowers_with_job_submit;
	struct mm_store store;
	enum mm_comment_field comment_field;
	uint64_t publish_after_seconds;
	uint64_t publish_wait_seconds;
	const char *overridden; /* a key in the file that the arguments override, or NULL */
	/* The settings have an error: apply no limit, prune nothing, publish nothing. */
	bool is_broken;
};

/*
 * Read the file, then apply the arguments. A missing file is not an error. On failure, `error`
 * names as many bad lines as fit, and valid store settings still apply.
 */
int mm_site_read(const char *path, struct mm_arguments arguments, struct mm_site *site,
		 struct mm_error *error);

/* Add the site's `lower` to a job's spec. */
void mm_site_complete_spec(const struct mm_site *site, struct mm_spec *spec);

typedef void mm_site_visitor(const char *error_text, void *data);

/* Visit a full message for each bad line and argument. Returns their number. */
size_t mm_site_each_error(const char *path, struct mm_arguments arguments, mm_site_visitor *visit,
			  void *data);

#endif
