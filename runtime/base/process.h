/* What belongs to the whole process: its cores, its threads' roles, and what a fork leaves behind.
 */
#ifndef DP_BASE_PROCESS_H
#define DP_BASE_PROCESS_H

#include "runtime/base/error.h"

#include <pthread.h>

/* The cores that this process may run on, or as many as its CPU quota is worth. It reads files. */
int32_t dp_core_count(void);

/* Starts a thread that takes no asynchronous signals, which are the host program's. */
dp_status dp_thread_start(pthread_t *thread, void *(*function)(void *), void *argument);

/* A number that is never 0 and differs in a forked child. Handles note it when they are made. */
uint32_t dp_process_generation(void);

/* DP_ERROR_FORKED if `what` was made before a fork, whose threads and contexts did not survive. */
dp_status dp_check_generation(uint32_t generation, const char *what);

/* True on a replica's thread, and during `describe`. A module's lock is then held for this thread,
 * so taking it would hang. */
bool dp_runs_callbacks(void);
void dp_set_runs_callbacks(bool runs);

/* One lock for the process, held while collectives are being queued on several GPUs and around
 * every call that may wait for a whole GPU: allocating, freeing, and a kernel's first launch.
 * Such a call between two ranks' launches would wait for a kernel that waits for it. The lock also
 * gives all communicators one order. A thread that holds it, or has been lent it, may take it
 * again. */
void dp_gpu_order_acquire(void);
void dp_gpu_order_release(void);
void dp_gpu_order_lend(bool lent);

#endif
