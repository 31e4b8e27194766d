/* The workers' queues: choosing one for a request, and what leaves them. These take the pool's
 * lock themselves. */
#ifndef DP_POOL_QUEUE_H
#define DP_POOL_QUEUE_H

#include "runtime/pool/pool.h"

dp_status dp_enqueue(dp_request *request);

/* Queues the request only if its worker is idle. The worker's views are then the caller's, until it
 * sets `has_inputs` and raises `work`. They are those of I/O slot 0, where a batch runs if none is
 * ahead of it. */
dp_pool_worker *dp_enqueue_in_place(dp_request *request);

/* Counts the request as running only if its worker is a GPU's, idle and asleep. The caller then
 * stands in for the worker's thread until it returns the worker, with the request if unfinished. */
dp_pool_worker *dp_borrow_worker(dp_request *request);
void dp_return_worker(dp_pool_worker *worker, dp_request *unfinished);

/* Starts fetching the waiting requests' rows from their callers' caches into this thread's. */
void dp_preview_queue(void *worker);

/* Takes the first request and as many of the same lengths as fit in a batch, as a list. NULL if
 * there are none. */
dp_request *dp_take_batch(dp_pool_worker *worker, bool *closing);

/* Counts a list of requests whose `error` is set, and wakes their callers. */
void dp_finish_requests(dp_pool_worker *worker, dp_request *requests);

/* Counts the request as expired or cancelled, and it is gone. False if it is done after all. */
bool dp_withdraw(dp_request *request, bool expired);

/* Puts the worker out of service, and moves its requests to the others. */
void dp_retire_pool_worker(dp_pool_worker *worker, dp_status status);

dp_status dp_deadline_error(const dp_request *request, bool started);

#endif
