/* Creating the table in shared memory, and handing it to the profiler. A fork gets its own copy. */
#ifndef MM_HEAP_PUBLISH_H
#define MM_HEAP_PUBLISH_H

#include "measure/heap-table.h"

/* Initial-exec, since the usual model may call malloc. */
#define MM_THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))

/* Raise it while the thread uses the table: a signal handler may fork meanwhile. */
extern MM_THREAD_LOCAL unsigned mm_table_users;

/* From the constructor. */
void mm_publish_prepare(void);

/* The table for a sample of that size, which may create it. NULL if the sample is to be skipped. */
struct mm_heap_table *mm_publish_table_for(uint64_t bytes);

#endif
