/* A worker's thread: it readies its device, serves its queue until the pool closes, and tidies up.
 */
#ifndef DP_POOL_WORKER_H
#define DP_POOL_WORKER_H

#include "runtime/pool/pool.h"

/* The thread's function. */
void *dp_run_pool_worker(void *worker);

#endif
