/* Checks mem-model.conf, and prints the resulting policy. */
#include "base/text.h"
#include "doctor/checks.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

static struct mm_size_text say_cap(uint64_t bytes)
{
	return bytes == MM_UNLIMITED ? (struct mm_size_text){ "unlimited" } : mm_size_option(bytes);
}

/* As the key is written: the cap for all partitions, then those that differ. */
static void describe_caps(const struct mm_retry_caps *caps, char *text, size_t size)
{
	const char *lead = " retry-max=";

	if (caps->bytes > 0) {
		mm_append(text, size, "%s%s", lead, say_cap(caps->bytes).text);
		lead = ",";
	}
	for (size_t i = 0; i < caps->count; i++, lead = ",")
		mm_append(text, size, "%s%s:%s", lead, caps->partitions[i].name,
			  say_cap(caps->partitions[i].bytes).text);
}

static void report_policy(struct mm_doctor_context *context)
{
	const struct mm_site *site = &context->site;
	const struct mm_rules *rules = &site->rules;
	struct mm_size_text swap = mm_size_typed(rules->swap);
	char models[128] = "";
	char caps[512] = "";

	for (size_t i = 0; i < mm_models.count; i++)
		if (rules->models & 1U << i)
			MM_APPEND(models, "%s%s", *models ? "," : "", mm_models.words[i]);
	if (rules->swap.amount == 0)
		MM_COPY(swap.text, rules->swap.kind == MM_SIZE_UNSET ? "slurm" : "none");
	describe_caps(&site->retry_caps, caps, sizeof(caps));
	context->topic = "policy";
	mm_doctor_report(context, MM_OK,
			 "default=%s ceiling=%s floor=%s at-high=%s swap=%s%s; users may pick %s",
			 *site->default_spec ? site->default_spec : "off",
			 mm_size_typed(rules->ceiling).text,
			 mm_size_option(rules->floor_bytes).text,
			 mm_at_high_actions.words[rules->at_high], swap.text, caps,
			 *models ? models : "nothing else");
}

static void report_ignored(struct mm_doctor_context *context, bool has_file)
{
	char stray[PATH_MAX];

	mm_slurm_conf_beside(context->slurm.path, "mem-model.conf", stray);
	if (!has_file && context->has_slurm_conf && access(stray, F_OK) == 0) {
		mm_doctor_report(context, MM_NOTE, "%s is not read", stray);
		mm_doctor_fix("move it to " MM_SITE_PATH);
	}
	if (context->site.overridden) {
		mm_doctor_report(context, MM_NOTE,
				 "the file's %s is overridden by the plugstack.conf line",
				 context->site.overridden);
		mm_doctor_fix(
			"remove it from one of them; after a change to the line, restart slurmd");
	}
}

static void report_error(const char *text, void *context)
{
	mm_doctor_report(context, MM_BROKEN, "%s", text);
	mm_doctor_fix("correct that; until then no default applies, and nothing is published or "
		      "deleted");
}

void mm_check_settings(struct mm_doctor_context *context)
{
	const struct mm_read_result *outcome = &context->site_result;
	const char *arguments = context->stack.arguments;
	bool has_arguments = arguments[strspn(arguments, " \t\n")] != '\0';

	if (outcome->number != 0 && outcome->number != ENOENT &&
	    mm_doctor_report_read_error(context, outcome))
		return;
	if (outcome->failed) {
		mm_site_each_error(MM_SITE_PATH, context->site.arguments, report_error, context);
		return;
	}
	if (!mm_doctor_report_unreadable(context, MM_NOTE, MM_SITE_PATH,
					 "their commands miss its settings"))
		mm_doctor_report(
			context, MM_OK, "%s" MM_SITE_PATH "%s%s", outcome->number ? "no " : "",
			outcome->number ? ", which is optional" : "",
			has_arguments ? "; keys on the plugstack.conf line come first" : "");
	report_ignored(context, outcome->number == 0);
	report_policy(context);
}
