#include "core/rules.h"

uint64_t mm_rules_floor(const struct mm_rules *rules, enum mm_key key)
{
	return key == MM_KEY_TASK_MAX ? MM_MIN_TASK_BYTES : rules->floor_bytes;
}

static int refuse_model(const struct mm_rules *rules, enum mm_model model, struct mm_error *error)
{
	const char *words[MM_MODEL_OFF + 1];
	struct mm_vocabulary allowed = { .words = words };

	for (size_t i = 0; i < mm_models.count; i++)
		if (rules->models & 1U << i)
			words[allowed.count++] = mm_models.words[i];
	return mm_fail(error, "this site does not allow '%s'; leave the option out%s%s",
		       mm_models.words[model], allowed.count ? ", or use " : "",
		       mm_vocabulary_list(&allowed).text);
}

int mm_rules_check(const struct mm_rules *rules, const struct mm_spec *spec, struct mm_error *error)
{
	if (!(rules->models & 1U << spec->model))
		return refuse_model(rules, spec->model, error);
	if (spec->retries > 0 && !(rules->models & 1U << MM_MODEL_AUTO))
		return mm_fail(error, "this site does not allow retry; leave it out");
	for (enum mm_key key = MM_KEY_MAX; key <= MM_KEY_TASK_MAX; key++) {
		struct mm_size size = spec->sizes[key];

		if (size.kind == MM_SIZE_BYTES && size.amount < mm_rules_floor(rules, key))
			return mm_fail(error, "%s=%s is under the floor; give at least %s",
				       mm_keys.words[key], mm_size_typed(size).text,
				       mm_size_option(mm_rules_floor(rules, key)).text);
	}
	return 0;
}
