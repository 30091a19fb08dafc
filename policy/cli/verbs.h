/* The verbs of mem-model. Each gets its own name as argv[0] and returns the exit status. */
#ifndef MM_CLI_VERBS_H
#define MM_CLI_VERBS_H

#define MM_EXIT_USAGE 2

#define MM_REPORT_USAGE "mem-model report [--json | --svg] JOBID..."
int mm_verb_report(int argc, char **argv);

/* Print "mem-model: " and one scrubbed line on stderr, and return the status. */
int mm_complain(int status, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
