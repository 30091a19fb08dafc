/* The verbs of mem-model. Each gets its own name as argv[0] and returns the exit status. */
#ifndef MM_CLI_VERBS_H
#define MM_CLI_VERBS_H

#define MM_REPORT_USAGE "mem-model report [OPTION...] [JOBID...]"
int mm_verb_report(int argc, char **argv);

#define MM_WATCH_USAGE "mem-model watch [--once] [--json] [JOBID...]"
int mm_verb_watch(int argc, char **argv);

#define MM_ADVISE_USAGE "mem-model advise [OPTION...] [SCRIPT | JOBID...]"
int mm_verb_advise(int argc, char **argv);

#define MM_SIZE_USAGE "mem-model size [OPTION...] [SCRIPT]"
int mm_verb_size(int argc, char **argv);

#define MM_COLLECT_USAGE "mem-model collect [--clusters LIST]"
int mm_verb_collect(int argc, char **argv);

#define MM_METRICS_USAGE "mem-model metrics"
int mm_verb_metrics(int argc, char **argv);

#define MM_DOCTOR_USAGE "mem-model doctor [--compute-node]"
int mm_verb_doctor(int argc, char **argv);

#define MM_RUN_USAGE "mem-model run [--mem=SIZE] [--mem-model=...] -- COMMAND..."
int mm_verb_run(int argc, char **argv);

#endif
