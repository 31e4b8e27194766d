/* How far a set of devices has got with their queued steps. A tensor keeps the fence of the steps
 * that read it, so that it can wait for them from any thread, even after their handle has gone. */
#ifndef DP_DEVICE_FENCE_H
#define DP_DEVICE_FENCE_H

#include "runtime/device/discovery.h"

#define DP_STEPS_IN_FLIGHT 3

/* One device's steps, numbered from 1. Step s records events[s % DP_STEPS_IN_FLIGHT] as it ends,
 * and only after the step that used that event before it is known to have finished. */
typedef struct dp_timeline {
    void *events[DP_STEPS_IN_FLIGHT];
    _Atomic int64_t finished;
} dp_timeline;

typedef struct dp_fence {
    _Atomic int32_t references;
    dp_lock lock; /* keeps a timeline's events alive while another thread polls them */
    int32_t timeline_count;
    dp_timeline timelines[DP_MAX_DEVICES];
} dp_fence;

dp_status dp_fence_create(int32_t timeline_count, dp_fence **fence);
dp_fence *dp_fence_retain(dp_fence *fence);
void dp_fence_release(dp_fence *fence);

/* Counts all of a timeline's steps as finished. Call it before destroying the timeline's events. */
void dp_fence_close_timeline(dp_fence *fence, int32_t timeline);

/* Waits until every timeline has finished `step`, polling from a thread bound to `device`: this one
 * if it gives its own `deadline`, and with NULL a new one. */
dp_status dp_fence_wait(dp_fence *fence, int64_t step, dp_device device,
                        const dp_deadline *deadline);

#endif
