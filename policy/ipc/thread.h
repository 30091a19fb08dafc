/* Starting a thread inside slurmstepd. */
#ifndef MM_IPC_THREAD_H
#define MM_IPC_THREAD_H

#include <pthread.h>

/* The thread blocks all signals, so that slurmstepd's own threads receive them. Sets errno. */
int mm_thread_start(pthread_t *thread, void *(*run)(void *), void *argument);

#endif
