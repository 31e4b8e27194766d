/* Requests that run together, on their worker's thread. */
#ifndef DP_POOL_BATCH_H
#define DP_POOL_BATCH_H

#include "runtime/pool/pool.h"

typedef struct dp_pool_batch {
    dp_pool_worker *worker;
    dp_request *requests;
    int32_t rows;
    dp_extent padded;   /* the smallest size of batch that has room for them */
    dp_pool_plan *plan; /* NULL until the worker has one ready for that; see plans.h */
    int32_t slot;
} dp_pool_batch;

dp_pool_batch dp_form_batch(dp_pool_worker *worker, dp_request *requests, int32_t slot);

/* NULL if there is none. It need not be bound. */
dp_pool_plan *dp_find_pool_plan(const dp_pool_worker *worker, const dp_extent *extent);

/* Puts the requests' rows in the worker's views. */
void dp_gather_batch(const dp_pool_batch *batch);

/* Leaves each request with its outputs and reply. Nothing else may be in flight. */
dp_status dp_compute_batch(const dp_pool_batch *batch);

/* The same in two halves, between which a batch in the other I/O slot may be launched. */
bool dp_batch_can_overlap(const dp_pool_batch *batch);
dp_status dp_launch_batch(const dp_pool_batch *batch);
bool dp_batch_is_done(const dp_pool_batch *batch);
dp_status dp_finish_batch(const dp_pool_batch *batch);

/* Runs a plan on what the worker's views hold. */
dp_status dp_run_plan(dp_pool_worker *worker, const dp_program *program, int32_t slot);
size_t dp_pool_staging_bytes(dp_pool_worker *worker, const dp_program *program);

#endif
