/* Collectives among threads, each bound to its device. Those who take part in calls make them in
 * the same order. A call queues its work on the member's stream, and may wait for the others. */
#ifndef DP_BACKEND_GROUP_H
#define DP_BACKEND_GROUP_H

#include "runtime/backend/device.h"

typedef struct dp_group dp_group;

/* One thread's place in a group. */
typedef struct dp_member {
    dp_group *group;
    int32_t index; /* among this process's members; its rank is group->first_rank + index */
    const dp_backend *backend;
    dp_queue queue;
    const dp_deadline *deadline;
    /* Its calls go on another stream than the joined one, and are not to wait for that stream's. */
    bool urgent;
} dp_member;

/* From the member's device to the host, and the other way. Complete on return. */
static inline dp_status dp_member_download(const dp_member *member, void *to, const void *from,
                                           size_t bytes) {
    const dp_queue *queue = &member->queue;
    DP_TRY(member->backend->copy(to, dp_cpu(), from, queue->device, bytes, queue->stream));
    return dp_wait_for_stream(member->backend, queue->stream, member->deadline);
}

static inline dp_status dp_member_upload(const dp_member *member, void *to, const void *from,
                                         size_t bytes) {
    const dp_queue *queue = &member->queue;
    DP_TRY(member->backend->copy(to, queue->device, from, dp_cpu(), bytes, queue->stream));
    return dp_wait_for_stream(member->backend, queue->stream, member->deadline);
}

typedef struct dp_group_methods {
    dp_status (*join)(const dp_member *member);
    /* Of DP_F32 or DP_BF16. Every member ends with the same bits. */
    dp_status (*all_reduce)(const dp_member *member, void *values, dp_dtype type, int64_t count);
    /* In place, on `part` elements for each rank: a member gets the sums of its own, or gives its
     * own to all. Both are NULL in a group that would do no better than an all-reduce. */
    dp_status (*reduce_scatter)(const dp_member *member, void *values, dp_dtype type, int64_t part);
    dp_status (*all_gather)(const dp_member *member, void *values, dp_dtype type, int64_t part);
    /* The member's calls between these two leave as one, once they are all made. The second passes
     * their status on. Both are NULL in a group that would gain nothing. */
    dp_status (*start_batch)(const dp_member *member);
    dp_status (*end_batch)(const dp_member *member, dp_status status);
    /* `root` is a rank. */
    dp_status (*broadcast)(const dp_member *member, void *data, size_t bytes, int32_t root);
    /* Only the two members call it. It is NULL but in a group of copies. */
    dp_status (*send)(const dp_member *member, void *data, size_t bytes, int32_t from, int32_t to);
    /* Reports a failure that came about in the background. NULL, as is `abort`, if a stream never
     * waits for work that is not yet queued. */
    dp_status (*check)(const dp_member *member);
    /* Makes the member's queued collectives end, with undefined results. It may be repeated. If
     * graphs hold some, `release_graphs` must destroy those; it is called once they can end. */
    void (*abort)(const dp_member *member, void (*release_graphs)(void *context), void *context);
    /* Releases what `join` took, even if that failed or never ran. */
    void (*leave)(const dp_member *member);
    void (*destroy)(dp_group *group);
} dp_group_methods;

/* Each kind of group starts with this. */
struct dp_group {
    const dp_group_methods *methods;
    int32_t size; /* ranks in all processes */
    int32_t first_rank;
};

#endif
