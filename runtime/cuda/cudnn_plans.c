#include "runtime/cuda/cudnn_plans.h"

#if DP_WITH_CUDNN
#include "runtime/base/memory.h"
#include "runtime/cuda/cudnn_engine.h"
#include "runtime/cuda/libraries.h"
#include "runtime/cuda/spare_handles.h"

#include <string.h>

/* A plan that was dropped is made again, with the same engine, when it is next needed. */
enum { MOST_PLANS = 1024 };

typedef struct entry {
    dp_cudnn_problem problem;
    dp_cudnn_plan plan;
    uint64_t last_used;
} entry;

/* A device's cuDNN handle, and the plans made with it. */
typedef struct dp_cudnn {
    cudnnHandle_t handle;
    uint64_t clock;
    entry entries[MOST_PLANS];
} dp_cudnn;

static void close_cudnn(dp_cudnn *cudnn) {
    for (int i = 0; i < MOST_PLANS; i++) {
        dp_cudnn_release_plan(&cudnn->entries[i].plan);
    }
    if (cudnn->handle != NULL && !dp_keep_spare_handle(DP_HANDLE_CUDNN, cudnn->handle)) {
        (void)cudnnDestroy(cudnn->handle);
    }
    free(cudnn);
}

/* The handle costs time and device memory, so a module that needs none never makes it. */
static dp_status open_handle(const dp_queue *queue) {
    dp_libraries *libraries = queue->libraries;
    if (libraries->cudnn == NULL) {
        DP_NEW(libraries->cudnn, 1);
        libraries->close_cudnn = close_cudnn;
    }
    if (libraries->cudnn->handle == NULL) {
        libraries->cudnn->handle = dp_take_spare_handle(DP_HANDLE_CUDNN);
    }
    if (libraries->cudnn->handle == NULL) {
        cudnnHandle_t handle = NULL;
        DP_TRY(DP_CUDNN(cudnnCreate, &handle));
        libraries->cudnn->handle = handle;
    }
    return DP_CUDNN(cudnnSetStream, libraries->cudnn->handle, queue->stream);
}

dp_status dp_cudnn_handle(const dp_queue *queue, struct cudnnContext **handle) {
    DP_TRY(open_handle(queue));
    *handle = queue->libraries->cudnn->handle;
    return DP_OK;
}

/* The problem's entry, or else the one that has been idle for longest. */
static entry *find_entry(dp_cudnn *cudnn, const dp_cudnn_problem *problem) {
    entry *oldest = cudnn->entries;
    for (entry *each = cudnn->entries; each < cudnn->entries + MOST_PLANS; each++) {
        if (memcmp(&each->problem, problem, sizeof *problem) == 0) {
            return each;
        }
        oldest = each->last_used < oldest->last_used ? each : oldest;
    }
    dp_cudnn_release_plan(&oldest->plan);
    oldest->problem = *problem;
    return oldest;
}

static dp_status find_plan(const dp_queue *queue, const dp_conv2d_shape *shape,
                           dp_cudnn_product product, const dp_cudnn_plan **plan) {
    DP_TRY(open_handle(queue));
    dp_cudnn *cudnn = queue->libraries->cudnn;
    const dp_cudnn_problem problem = {*shape, product, queue->tf32};
    entry *found = find_entry(cudnn, &problem);
    found->last_used = ++cudnn->clock;
    *plan = &found->plan;
    if (found->plan.execution != NULL) {
        return DP_OK;
    }
    dp_cudnn_release_plan(&found->plan);
    return dp_cudnn_make_plan(cudnn->handle, &problem, &found->plan);
}

dp_status dp_cudnn_prepare(const dp_queue *queue, const dp_conv2d_shape *shape,
                           dp_cudnn_product product, size_t *workspace_bytes) {
    const dp_cudnn_plan *plan = NULL;
    DP_TRY(find_plan(queue, shape, product, &plan));
    *workspace_bytes = plan->workspace_bytes;
    return DP_OK;
}

dp_status dp_cudnn_run(const dp_queue *queue, const dp_conv2d_shape *shape,
                       dp_cudnn_product product, const void *const arrays[3], void *workspace) {
    const dp_cudnn_plan *plan = NULL;
    DP_TRY(find_plan(queue, shape, product, &plan));
    return dp_cudnn_execute(queue->libraries->cudnn->handle, plan, arrays, workspace);
}

#else

/* dp_parallel_create refuses a convolution on a GPU before any of these could be called. */

dp_status dp_cudnn_prepare(const dp_queue *queue, const dp_conv2d_shape *shape,
                           dp_cudnn_product product, size_t *workspace_bytes) {
    *workspace_bytes = 0;
    return dp_cudnn_run(queue, shape, product, NULL, NULL);
}

dp_status dp_cudnn_run(const dp_queue *queue, const dp_conv2d_shape *shape,
                       dp_cudnn_product product, const void *const arrays[3], void *workspace) {
    (void)queue;
    (void)shape;
    (void)product;
    (void)arrays;
    (void)workspace;
    return DP_FAIL(DP_ERROR_UNSUPPORTED, "dpar was built without cuDNN");
}

#endif
