#include "runtime/collective/copy_group.h"

#include "runtime/backend/kernels/sum.h"
#include "runtime/base/barrier.h"
#include "runtime/base/memory.h"

#include <string.h>

enum { STAGING_BYTES = 4 << 20, MOST_WAITING_FOR_ALL = 4 };

/* What a member shows the others. They read it only between two barriers. */
typedef struct seat {
    dp_device device;
    void *data;
    void *ready; /* an event: the member's data may be read */
    void *done;  /* an event: the member has finished with the others' data */
    void *staging;
} seat;

/* For the sends from one member to another. The receiver makes the event. */
typedef struct route {
    dp_barrier barrier;
    void *received;
} route;

typedef struct copy_group {
    dp_group base;
    dp_copy_path path;
    dp_barrier barrier;
    seat seats[DP_MAX_DEVICES];
    route *routes; /* [from, to]; NULL in a group that does not send */
} copy_group;

static copy_group *group_of(const dp_member *member) {
    return (copy_group *)member->group;
}

static seat *seat_of(const dp_member *member) {
    return &group_of(member)->seats[member->index];
}

static dp_status barrier(const dp_member *member) {
    return dp_barrier_wait(&group_of(member)->barrier, member->deadline);
}

static dp_status await_others(const dp_member *member, bool opening) {
    const copy_group *group = group_of(member);
    for (const seat *other = group->seats; other < group->seats + group->base.size; other++) {
        if (other != seat_of(member)) {
            DP_TRY(
                member->backend->await(member->queue.stream, opening ? other->ready : other->done));
        }
    }
    return DP_OK;
}

/* Orders this member's stream after what every member has queued so far. Calls into a GPU's driver
 * take turns, so in a large group only the first member waits for all, and the rest for it. */
static dp_status barrier_on_streams(const dp_member *member, bool opening) {
    const copy_group *group = group_of(member);
    const dp_backend *backend = member->backend;
    const seat *own = seat_of(member);
    void *stream = member->queue.stream;
    DP_TRY(backend->record(opening ? own->ready : own->done, stream));
    DP_TRY(barrier(member));
    if (!backend->asynchronous || group->base.size <= MOST_WAITING_FOR_ALL) {
        return await_others(member, opening);
    }
    /* Nobody has waited for the first member's event yet, so it can be recorded again. */
    void *all = opening ? group->seats[0].ready : group->seats[0].done;
    if (member->index == 0) {
        DP_TRY(await_others(member, opening));
        DP_TRY(backend->record(all, stream));
    }
    DP_TRY(barrier(member));
    return member->index == 0 ? DP_OK : backend->await(stream, all);
}

/* This member's part of the sum over every seat's data, cut on cache lines. */
static dp_sum_copies_args part_of_sum(const dp_member *member, dp_dtype type, int64_t count) {
    const copy_group *group = group_of(member);
    const int64_t line = 32;
    int64_t part = dp_divide_up(count, group->base.size * line) * line;
    int64_t begin = dp_min(count, part * member->index);
    dp_sum_copies_args sum = {dp_min(part, count - begin), group->base.size, type, {NULL}};
    for (int32_t i = 0; i < group->base.size; i++) {
        sum.copies[i] = (char *)group->seats[i].data + (size_t)begin * dp_dtype_size(type);
    }
    return sum;
}

static dp_status all_reduce_directly(const dp_member *member, void *values, dp_dtype type,
                                     int64_t count) {
    seat_of(member)->data = values;
    DP_TRY(barrier_on_streams(member, true));
    if (count == 0) {
        return barrier(member); /* before the events are recorded again */
    }
    const dp_sum_copies_args sum = part_of_sum(member, type, count);
    if (sum.count > 0) {
        DP_TRY(DP_KERNEL(sum_copies, &member->queue, &sum));
    }
    return barrier_on_streams(member, false);
}

static dp_status all_reduce_through_host(const dp_member *member, void *values, dp_dtype type,
                                         int64_t count) {
    const dp_queue host = {.device = dp_cpu(), .processors = 1};
    const size_t size = dp_dtype_size(type);
    const int64_t piece = (int64_t)(STAGING_BYTES / size);
    seat *own = seat_of(member);
    own->data = own->staging;
    for (int64_t start = 0; start < count; start += piece) {
        int64_t length = dp_min(piece, count - start);
        char *data = (char *)values + (size_t)start * size;
        DP_TRY(dp_member_download(member, own->staging, data, (size_t)length * size));
        DP_TRY(barrier(member));
        const dp_sum_copies_args sum = part_of_sum(member, type, length);
        DP_TRY(dp_cpu_sum_copies(&host, &sum));
        DP_TRY(barrier(member));
        DP_TRY(dp_member_upload(member, data, own->staging, (size_t)length * size));
    }
    return DP_OK;
}

static dp_status all_reduce(const dp_member *member, void *values, dp_dtype type, int64_t count) {
    bool direct = group_of(member)->path == DP_PATH_DIRECT;
    return (direct ? all_reduce_directly : all_reduce_through_host)(member, values, type, count);
}

static dp_status broadcast_directly(const dp_member *member, void *data, size_t bytes,
                                    int32_t root) {
    const seat *source = &group_of(member)->seats[root];
    seat_of(member)->data = data;
    DP_TRY(barrier_on_streams(member, true));
    if (member->index != root) {
        DP_TRY(member->backend->copy(data, member->queue.device, source->data, source->device,
                                     bytes, member->queue.stream));
    }
    return barrier_on_streams(member, false);
}

/* From `root` to the others who meet at the barrier. */
static dp_status copy_through_host(const dp_member *member, dp_barrier *meeting, void *data,
                                   size_t bytes, int32_t root) {
    const seat *source = &group_of(member)->seats[root];
    for (size_t start = 0; start < bytes; start += STAGING_BYTES) {
        size_t length = (size_t)dp_min(STAGING_BYTES, (int64_t)(bytes - start));
        if (member->index == root) {
            DP_TRY(dp_member_download(member, source->staging, (char *)data + start, length));
        }
        DP_TRY(dp_barrier_wait(meeting, member->deadline));
        if (member->index != root) {
            DP_TRY(dp_member_upload(member, (char *)data + start, source->staging, length));
        }
        DP_TRY(dp_barrier_wait(meeting, member->deadline));
    }
    return DP_OK;
}

static dp_status broadcast(const dp_member *member, void *data, size_t bytes, int32_t root) {
    copy_group *group = group_of(member);
    return group->path != DP_PATH_HOST
               ? broadcast_directly(member, data, bytes, root)
               : copy_through_host(member, &group->barrier, data, bytes, root);
}

static route *route_of(const dp_member *member, int32_t from, int32_t to) {
    return &group_of(member)->routes[from * member->group->size + to];
}

static dp_status send_directly(const dp_member *member, void *data, size_t bytes, int32_t from,
                               int32_t to) {
    const dp_backend *backend = member->backend;
    seat *source = &group_of(member)->seats[from];
    route *pair = route_of(member, from, to);
    void *stream = member->queue.stream;
    if (member->index == from) {
        source->data = data;
        DP_TRY(backend->record(source->ready, stream));
    }
    DP_TRY(dp_barrier_wait(&pair->barrier, member->deadline));
    if (member->index == to) {
        DP_TRY(backend->await(stream, source->ready));
        DP_TRY(
            backend->copy(data, member->queue.device, source->data, source->device, bytes, stream));
        DP_TRY(backend->record(pair->received, stream));
    }
    DP_TRY(dp_barrier_wait(&pair->barrier, member->deadline));
    return member->index == from ? backend->await(stream, pair->received) : DP_OK;
}

static dp_status send(const dp_member *member, void *data, size_t bytes, int32_t from, int32_t to) {
    if (group_of(member)->path != DP_PATH_HOST) {
        return send_directly(member, data, bytes, from, to);
    }
    return copy_through_host(member, &route_of(member, from, to)->barrier, data, bytes, from);
}

static dp_status join(const dp_member *member) {
    seat *own = seat_of(member);
    for (int32_t i = 0; group_of(member)->routes != NULL && i < member->group->size; i++) {
        DP_TRY(member->backend->create_event(false, &route_of(member, i, member->index)->received));
    }
    own->device = member->queue.device;
    DP_TRY(member->backend->create_event(false, &own->ready));
    DP_TRY(member->backend->create_event(false, &own->done));
    if (group_of(member)->path == DP_PATH_DIRECT) {
        return DP_OK;
    }
    return member->backend->allocate_pinned(STAGING_BYTES, &own->staging);
}

static void leave(const dp_member *member) {
    seat *own = seat_of(member);
    for (int32_t i = 0; group_of(member)->routes != NULL && i < member->group->size; i++) {
        member->backend->destroy_event(route_of(member, i, member->index)->received);
    }
    member->backend->destroy_event(own->ready);
    member->backend->destroy_event(own->done);
    member->backend->release_pinned(own->staging);
    *own = (seat){0};
}

static void destroy(dp_group *group) {
    free(((copy_group *)group)->routes);
    free(group);
}

dp_status dp_copy_group_create(int32_t size, dp_copy_path path, bool sends, dp_group **group) {
    static const dp_group_methods methods = {.join = join,
                                             .all_reduce = all_reduce,
                                             .broadcast = broadcast,
                                             .send = send,
                                             .leave = leave,
                                             .destroy = destroy};
    copy_group *made = NULL;
    DP_NEW(made, 1);
    made->base = (dp_group){&methods, size, 0};
    made->path = path;
    made->barrier.parties = size;
    made->routes = sends ? dp_allocate((size_t)size * (size_t)size, sizeof(route)) : NULL;
    if (sends && made->routes == NULL) {
        free(made);
        return DP_ERROR_OUT_OF_MEMORY;
    }
    for (int32_t i = 0; sends && i < size * size; i++) {
        made->routes[i].barrier.parties = 2;
    }
    *group = &made->base;
    return DP_OK;
}
