#include "runtime/pool/pool.h"

#include "runtime/base/process.h"

dp_status dp_check_pool(const dp_pool *pool) {
    DP_REQUIRE_POINTER(pool);
    return dp_check_generation(pool->generation, "the pool");
}

dp_status dp_pool_worker_error(const dp_pool_worker *worker, dp_status status) {
    if (status != DP_OK) {
        dp_prefix_message("device %d (%s)", worker->replica.index,
                          dp_device_label(dp_replica_device(&worker->replica)).text);
    }
    return status;
}

static void free_pool(dp_pool *pool) {
    while (pool->spares != NULL) {
        dp_request *request = pool->spares;
        pool->spares = request->next;
        free(request->inputs.data);
        free(request->outputs.data);
        free(request);
    }
    dp_fence_release(pool->fence);
    free(pool->workers);
    free(pool->signature.fields);
    free(pool);
}

dp_status dp_take_request(dp_pool *pool, dp_request **request) {
    dp_spinlock_acquire(&pool->lock);
    *request = pool->spares;
    if (*request != NULL) {
        pool->spares = (*request)->next;
        pool->holders++;
    }
    dp_spinlock_release(&pool->lock);
    if (*request != NULL) {
        return DP_OK;
    }
    DP_NEW(*request, 1);
    (*request)->pool = pool;
    dp_spinlock_acquire(&pool->lock);
    pool->holders++;
    dp_spinlock_release(&pool->lock);
    return DP_OK;
}

void dp_request_dispose(dp_request *request) {
    dp_pool *pool = request->pool;
    dp_spinlock_acquire(&pool->lock);
    request->next = pool->spares;
    pool->spares = request;
    bool last = --pool->holders == 0;
    dp_spinlock_release(&pool->lock);
    if (last) {
        free_pool(pool);
    }
}

void dp_pool_release(dp_pool *pool) {
    dp_spinlock_acquire(&pool->lock);
    bool last = --pool->holders == 0;
    dp_spinlock_release(&pool->lock);
    if (last) {
        free_pool(pool);
    }
}
