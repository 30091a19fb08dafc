/* The verbs of mem-model. Each gets its own name as argv[0] and returns the exit status. */
#ifndef MM_CLI_VERBS_H
#define MM_CLI_VERBS_H

#define MM_EXIT_USAGE 2

#define MM_REPORT_USAGE "mem-model report [OPTION...] [JOBID...]"
int mm_verb_report(int argc, char **argv);

#define MM_ADVISE_USAGE "mem-model advise [OPTION...] [SCRIPT | JOBID...]"
int mm_verb_advise(int argc, char **argv);

#define MM_COLLECT_USAGE "mem-model collect"
int mm_verb_collect(int argc, char **argv);

#define MM_DOCTOR_USAGE "mem-model doctor [--compute-node]"
int mm_verb_doctor(int argc, char **argv);

#define MM_RUN_USAGE "mem-model run [--mem=SIZE] [--mem-model=...] -- COMMAND..."
int mm_verb_run(int argc, char **argv);

/* For what getopt_long refused. Returns MM_EXIT_USAGE. */
int mm_complain_of_option(int option, char **argv);

/* Print "mem-model: " and one scrubbed line on stderr, and return the status. */
int mm_complain(int status, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
