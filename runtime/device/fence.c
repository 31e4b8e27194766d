#include "runtime/device/fence.h"

#include "runtime/base/memory.h"
#include "runtime/device/errand.h"

dp_status dp_fence_create(int32_t lane_count, dp_fence **fence) {
    DP_NEW(*fence, 1);
    (*fence)->references = 1;
    (*fence)->lane_count = lane_count;
    return DP_OK;
}

dp_fence *dp_fence_retain(dp_fence *fence) {
    fence->references++;
    return fence;
}

void dp_fence_release(dp_fence *fence) {
    if (fence != NULL && --fence->references == 0) {
        free(fence);
    }
}

void dp_fence_close_lane(dp_fence *fence, int32_t lane) {
    dp_lock_acquire(&fence->lock);
    fence->lanes[lane].finished = INT64_MAX;
    dp_lock_release(&fence->lock);
}

typedef struct fence_wait {
    dp_fence *fence;
    int64_t step;
    const dp_backend *backend;
} fence_wait;

static dp_status poll_lanes(void *context, bool *done) {
    const fence_wait *wait = context;
    dp_fence *fence = wait->fence;
    dp_status status = DP_OK;
    *done = true;
    dp_lock_acquire(&fence->lock);
    for (int32_t i = 0; i < fence->lane_count && *done && status == DP_OK; i++) {
        void *event = fence->lanes[i].events[wait->step % DP_STEPS_IN_FLIGHT];
        if (fence->lanes[i].finished < wait->step && event != NULL) {
            status = wait->backend->poll_event(event, done);
        }
    }
    dp_lock_release(&fence->lock);
    return status;
}

static dp_status wait_here(const dp_watch *watch, fence_wait *wait) {
    return dp_poll_until(watch, "steps that read the tensor", poll_lanes, wait);
}

static dp_status wait_on_device(const dp_errand *errand, void *context) {
    return wait_here(&errand->watch, context);
}

dp_status dp_fence_wait(dp_fence *fence, int64_t step, dp_device device, const dp_watch *watch) {
    fence_wait wait = {fence, step, dp_backend_of(device)};
    for (int32_t i = 0; i < fence->lane_count; i++) {
        if (fence->lanes[i].finished < step) {
            return watch != NULL ? wait_here(watch, &wait)
                                 : dp_run_errand(device, wait_on_device, &wait);
        }
    }
    return DP_OK;
}
