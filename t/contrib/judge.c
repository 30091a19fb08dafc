/*
 * judge: for each line REQUEST_MIB|CEILING|FLOOR|SPEC on stdin, print what a node with no limit
 * from Slurm would say: "fits", "too-large" or, for any other fault, "invalid".
 */
#include "limits/limits.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool is_about_a_limit(const struct mm_error *error)
{
	return strstr(error->text, " is above ") || strstr(error->text, " is not under ");
}

static const char *judge(char *line)
{
	struct mm_allowance allowance = { .slurm_max_bytes = MM_UNLIMITED,
					  .outer_max_bytes = MM_UNLIMITED,
					  .rules = MM_DEFAULT_RULES };
	const char *request = strsep(&line, "|");
	const char *ceiling = strsep(&line, "|");
	const char *floor_text = strsep(&line, "|");
	struct mm_size floor_size;
	struct mm_error error;
	struct mm_spec spec;

	if (!line || mm_size_parse(ceiling, &allowance.rules.ceiling, &error) < 0 ||
	    mm_size_parse(floor_text, &floor_size, &error) < 0)
		return "bad-line";
	allowance.request_bytes = strtoull(request, NULL, 10) * MM_MIB;
	allowance.rules.floor_bytes = floor_size.amount;
	/* sbatch makes these two checks, so slurmctld never sees what they refuse. */
	if (mm_spec_parse(line, &spec, &error) < 0 ||
	    mm_rules_check(&allowance.rules, &spec, &error) < 0)
		return "invalid";
	if (!mm_model_limits(spec.model) || mm_limits_check(&spec, &allowance, &error) == 0)
		return "fits";
	return is_about_a_limit(&error) ? "too-large" : "invalid";
}

int main(void)
{
	char line[1024];

	while (fgets(line, sizeof(line), stdin)) {
		line[strcspn(line, "\n")] = '\0';
		puts(judge(line));
	}
	return 0;
}
