/* Requests that run together, on their lane's thread. */
#ifndef DP_POOL_BATCH_H
#define DP_POOL_BATCH_H

#include "runtime/pool/pool.h"

typedef struct dp_lane_batch {
    dp_lane *lane;
    dp_request *requests;
    int32_t rows;
    int32_t plan; /* the index of the lane's smallest program that has room for them */
    int32_t desk;
} dp_lane_batch;

dp_lane_batch dp_form_batch(dp_lane *lane, dp_request *requests, int32_t desk);

/* Leaves each request with its outputs and reply. Nothing else may be in flight. */
dp_status dp_compute_batch(const dp_lane_batch *batch);

/* The same in two halves, between which a batch at the other desk may be launched. */
bool dp_batch_can_overlap(const dp_lane_batch *batch);
dp_status dp_launch_batch(const dp_lane_batch *batch);
bool dp_batch_has_arrived(const dp_lane_batch *batch);
dp_status dp_land_batch(const dp_lane_batch *batch);

/* Runs a plan on what the lane's views hold. */
dp_status dp_run_plan(dp_lane *lane, const dp_program *program, int32_t desk);
size_t dp_lane_staging_bytes(dp_lane *lane, const dp_program *program);

#endif
