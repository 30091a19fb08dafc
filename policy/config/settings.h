/* The keys of mem-model.conf, and what their values mean. Private to this folder. */
#ifndef MM_CONFIG_SETTINGS_H
#define MM_CONFIG_SETTINGS_H

#include "config/site.h"

#define MM_SETTING_COUNT 21

extern const struct mm_vocabulary mm_settings;

void mm_settings_begin(struct mm_site *site);

/* `key` is an index into mm_settings. Changes the value's text. */
int mm_settings_set(struct mm_site *site, int key, char *value, struct mm_error *error);

/* Refuse keys that contradict each other. */
int mm_settings_check(const struct mm_site *site, struct mm_error *error);

/* Work out what depends on several keys. */
void mm_settings_finish(struct mm_site *site);

#endif
