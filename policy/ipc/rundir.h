/* A monitor's folder in /run. Its existence tells steps that the job is monitored. */
#ifndef MM_IPC_RUNDIR_H
#define MM_IPC_RUNDIR_H

#define MM_SOCKET_NAME "socket"
#define MM_STATE_NAME "state"
#define MM_PROCESS_NAME "process" /* a symlink to the monitor's folder in /proc */

void mm_rundir_remove(const char *folder);

#endif
