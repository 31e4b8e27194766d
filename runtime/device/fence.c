#include "runtime/device/fence.h"

#include "runtime/base/memory.h"
#include "runtime/device/device_call.h"

dp_status dp_fence_create(int32_t timeline_count, dp_fence **fence) {
    DP_NEW(*fence, 1);
    (*fence)->references = 1;
    (*fence)->timeline_count = timeline_count;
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

void dp_fence_close_timeline(dp_fence *fence, int32_t timeline) {
    dp_lock_acquire(&fence->lock);
    fence->timelines[timeline].finished = INT64_MAX;
    dp_lock_release(&fence->lock);
}

typedef struct fence_wait {
    dp_fence *fence;
    int64_t step;
    const dp_backend *backend;
} fence_wait;

static dp_status poll_timelines(void *context, bool *done) {
    const fence_wait *wait = context;
    dp_fence *fence = wait->fence;
    dp_status status = DP_OK;
    *done = true;
    dp_lock_acquire(&fence->lock);
    for (int32_t i = 0; i < fence->timeline_count && *done && status == DP_OK; i++) {
        void *event = fence->timelines[i].events[wait->step % DP_STEPS_IN_FLIGHT];
        if (fence->timelines[i].finished < wait->step && event != NULL) {
            status = wait->backend->poll_event(event, done);
        }
    }
    dp_lock_release(&fence->lock);
    return status;
}

static dp_status wait_here(const dp_deadline *deadline, fence_wait *wait) {
    return dp_poll_until(deadline, "steps that read the tensor", poll_timelines, wait);
}

static dp_status wait_on_device(const dp_device_call *device_call, void *context) {
    return wait_here(&device_call->deadline, context);
}

dp_status dp_fence_wait(dp_fence *fence, int64_t step, dp_device device,
                        const dp_deadline *deadline) {
    fence_wait wait = {fence, step, dp_backend_of(device)};
    for (int32_t i = 0; i < fence->timeline_count; i++) {
        if (fence->timelines[i].finished < step) {
            return deadline != NULL ? wait_here(deadline, &wait)
                                    : dp_call_on_device(device, wait_on_device, &wait);
        }
    }
    return DP_OK;
}
