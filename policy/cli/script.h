/* The batch script that `advise` is asked about; or, for --wrap, the working directory. */
#ifndef MM_CLI_SCRIPT_H
#define MM_CLI_SCRIPT_H

#include "record/job-advice.h"

struct mm_script {
	char path[PATH_MAX]; /* as sbatch would name it */
	char real_path[PATH_MAX]; /* with no link in it */
	char job_name[2 * MM_NAME_SIZE]; /* that sbatch would give it */
	bool has_form; /* an #SBATCH line asks for memory */
	enum mm_form form;
	uint64_t request_bytes; /* in that form; 0 if it cannot be read */
	uint64_t changed_time;
	bool is_directory;
};

/* The file need not exist any more. */
void mm_script_read(const char *path, struct mm_script *script);

bool mm_script_was_run(const struct mm_script *script, const struct mm_submission *submission);

#endif
