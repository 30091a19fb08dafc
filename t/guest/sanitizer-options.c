/* Linked into the sanitized monitor, which has no environment and no stderr. */
/* NOLINTBEGIN(bugprone-reserved-identifier) */
const char *__asan_default_options(void)
{
	return "log_path=/var/tmp/sanitizer:detect_leaks=0";
}

const char *__ubsan_default_options(void)
{
	return "log_path=/var/tmp/sanitizer";
}
/* NOLINTEND(bugprone-reserved-identifier) */
