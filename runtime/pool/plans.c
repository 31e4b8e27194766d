#include "runtime/pool/plans.h"

#include "runtime/base/process.h"
#include "runtime/replica/bind.h"
#include "runtime/replica/memory.h"

void dp_enter_gpu_order(dp_pool_worker *worker) {
    if (dp_is_gpu(dp_replica_device(&worker->replica))) {
        dp_gpu_order_acquire();
    }
    dp_restart_worker_deadline(worker);
}

dp_status dp_leave_gpu_order(const dp_pool_worker *worker, dp_status status) {
    if (dp_is_gpu(dp_replica_device(&worker->replica))) {
        dp_gpu_order_release();
    }
    return status;
}

static int32_t capacity_of(const dp_pool_worker *worker) {
    return dp_has_lengths(&worker->pool->signature) ? DP_PLANS_WITH_LENGTHS : DP_POOL_BATCH_SIZES;
}

static dp_status make_plan(dp_pool_worker *worker, dp_pool_plan *plan, const dp_extent *extent) {
    const dp_plan_request request = {
        .options.purpose = DP_PLAN_FORWARD,
        .shard = {.rows = extent->rows, .total_rows = extent->rows, .replica_count = 1},
        .lengths = extent->lengths};
    dp_program made = {0};
    DP_TRY(dp_program_plan(&worker->replica, &made, request));
    dp_program_release(&worker->replica, &plan->program);
    *plan = (dp_pool_plan){.program = made, .extent = *extent};
    dp_spinlock_acquire(&worker->pool->lock);
    worker->counts.plans_built++;
    dp_spinlock_release(&worker->pool->lock);
    return DP_OK;
}

/* Graphs hold addresses, so if the arena has to grow, each other plan is bound at its next use. */
static dp_status reserve(dp_pool_worker *worker, dp_pool_plan *plan) {
    dp_replica *replica = &worker->replica;
    bool grows = plan->program.activation_bytes > replica->arenas[DP_ARENA_ACTIVATIONS].bytes;
    for (int32_t i = 0; i < worker->plan_count; i++) {
        worker->plans[i].bound &= !grows;
        dp_program_share_constants(&plan->program, &worker->plans[i].program);
    }
    DP_TRY(dp_program_reserve(replica, &plan->program));
    return dp_replica_reserve(replica, &replica->arenas[DP_ARENA_STAGING],
                              dp_pool_staging_bytes(worker, &plan->program));
}

/* A first launch may wait for the whole GPU, so each plan has it now. An operation is free to
 * refuse the rows that the views happen to hold. */
static dp_status bind_and_warm_up(dp_pool_worker *worker, dp_pool_plan *plan) {
    DP_TRY(dp_program_bind(&worker->replica, &plan->program, worker->slots));
    for (int32_t slot = 0; worker->replica.backend->asynchronous && slot < DP_MAX_IO_SLOTS;
         slot++) {
        if (slot == 0 || plan->program.fast_forward[slot] != NULL) {
            dp_status status = dp_run_plan(worker, &plan->program, slot);
            DP_TRY(status == DP_ERROR_CALLBACK || status == DP_ERROR_ARGUMENT ? DP_OK : status);
        }
    }
    plan->bound = true;
    return DP_OK;
}

dp_status dp_open_pool_plans(dp_pool_worker *worker) {
    const dp_pool *pool = worker->pool;
    int32_t max_batch_rows = pool->options.max_batch_rows;
    DP_NEW(worker->plans, capacity_of(worker));
    for (int32_t rows = 1; rows < 2 * max_batch_rows; rows *= 2) {
        const dp_extent extent = {(int32_t)dp_min(rows, max_batch_rows), pool->signature.longest};
        dp_pool_plan *plan = &worker->plans[worker->plan_count++];
        dp_status status = make_plan(worker, plan, &extent);
        DP_TRY(dp_has_lengths(&pool->signature) ? dp_within("at the longest lengths", status)
                                                : status);
        DP_TRY(reserve(worker, plan));
    }
    return DP_OK;
}

dp_status dp_bind_pool_plans(dp_pool_worker *worker) {
    for (int32_t i = 0; i < worker->plan_count; i++) {
        DP_TRY(bind_and_warm_up(worker, &worker->plans[i]));
    }
    return DP_OK;
}

void dp_close_pool_plans(dp_pool_worker *worker) {
    for (int32_t i = 0; i < worker->plan_count; i++) {
        dp_program_release(&worker->replica, &worker->plans[i].program);
    }
    free(worker->plans);
}

/* A new place while there is one, and then that of the plan unused for longest. */
static dp_pool_plan *choose_place(const dp_pool_worker *worker) {
    if (worker->plan_count < capacity_of(worker)) {
        return &worker->plans[worker->plan_count];
    }
    dp_pool_plan *oldest = worker->plans;
    for (int32_t i = 1; i < worker->plan_count; i++) {
        oldest = worker->plans[i].last_used < oldest->last_used ? &worker->plans[i] : oldest;
    }
    return oldest;
}

static dp_status build(dp_pool_batch *batch) {
    dp_pool_worker *worker = batch->worker;
    DP_TRY(dp_replica_drain(&worker->replica));
    dp_pool_plan *plan = dp_find_pool_plan(worker, &batch->padded);
    if (plan == NULL) {
        plan = choose_place(worker);
        DP_TRY(make_plan(worker, plan, &batch->padded));
        worker->plan_count += plan == &worker->plans[worker->plan_count];
    }
    plan->last_used = ++worker->clock;
    DP_TRY(reserve(worker, plan));
    /* What other lengths left in the views is not fit for a caller's operation. */
    dp_gather_batch(batch);
    DP_TRY(bind_and_warm_up(worker, plan));
    batch->plan = plan;
    return DP_OK;
}

dp_status dp_plan_batch(dp_pool_batch *batch) {
    if (batch->plan != NULL) {
        return DP_OK;
    }
    dp_enter_gpu_order(batch->worker);
    dp_status status = dp_leave_gpu_order(batch->worker, build(batch));
    dp_restart_worker_deadline(batch->worker);
    return status;
}
