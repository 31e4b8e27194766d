#include "runtime/pool/feed.h"

#include "runtime/base/process.h"
#include "runtime/device/errand.h"
#include "runtime/device/peer.h"
#include "runtime/parallel/handle.h"

#include <string.h>

#define EACH_SNAPSHOT(snapshot, feed)                                                              \
    for (dp_snapshot * (snapshot) = (feed)->snapshots;                                             \
         (snapshot) < (feed)->snapshots + DP_LENGTH((feed)->snapshots); (snapshot)++)

static size_t arena_bytes(const dp_feed *feed) {
    return (size_t)feed->module->layouts[0].elements * sizeof(float);
}

/* Under the latch: notes the copies that have finished, and counts those that have not. */
static int32_t collect_receipts(dp_feed *feed) {
    int32_t pending = 0;
    EACH_SNAPSHOT(snapshot, feed) {
        if (!snapshot->pending) {
            continue;
        }
        dp_receipt_state state = dp_read_receipt(snapshot->receipt);
        snapshot->pending = state == DP_RECEIPT_PENDING;
        pending += snapshot->pending;
        bool is_void = state == DP_RECEIPT_GATE_CLOSED && snapshot->void_if_held_back;
        if (!snapshot->pending && !is_void &&
            (feed->newest == NULL || snapshot->version > feed->newest->version)) {
            feed->newest = snapshot;
        }
    }
    return pending;
}

typedef struct search {
    dp_feed *feed;
    dp_device device;
    dp_snapshot *found;
} search;

/* Prefers a snapshot that is on the device already, and of those the newest. */
static dp_status poll_vacancy(void *context, bool *done) {
    search *wanted = context;
    dp_feed *feed = wanted->feed;
    dp_snapshot *elsewhere = NULL;
    int32_t on_device = 0;
    dp_latch_acquire(&feed->latch);
    collect_receipts(feed);
    EACH_SNAPSHOT(snapshot, feed) {
        bool here = snapshot->weights != NULL && dp_same_device(snapshot->device, wanted->device);
        on_device += here;
        if (snapshot->pending || snapshot->readers > 0 || snapshot == feed->newest) {
            continue;
        }
        if (here && (wanted->found == NULL || snapshot->version > wanted->found->version)) {
            wanted->found = snapshot;
        } else if (!here && (elsewhere == NULL || snapshot->weights == NULL)) {
            elsewhere = snapshot;
        }
    }
    dp_latch_release(&feed->latch);
    if (wanted->found == NULL && on_device < DP_SNAPSHOTS_ON_A_DEVICE) {
        wanted->found = elsewhere;
    }
    *done = wanted->found != NULL;
    return DP_OK;
}

static dp_status poll_copies(void *context, bool *done) {
    dp_feed *feed = context;
    dp_latch_acquire(&feed->latch);
    collect_receipts(feed);
    *done = true;
    EACH_SNAPSHOT(snapshot, feed) {
        *done &= !snapshot->pending ||
                 (feed->newest != NULL && snapshot->version <= feed->newest->version);
    }
    dp_latch_release(&feed->latch);
    return DP_OK;
}

static dp_status wait_for(const dp_feed *feed, dp_poll poll, void *subject) {
    const dp_parallel *holder = feed->module->holder.owner;
    dp_watch watch = {.spin = DP_MILLISECOND, .alarm = holder != NULL ? &holder->alarm : NULL};
    dp_watch_restart(&watch, feed->timeout);
    return dp_poll_until(&watch, "a snapshot of the weights", poll, subject);
}

static void release_memory(dp_snapshot *snapshot) {
    dp_device_release(snapshot->device, false, snapshot->weights);
    dp_device_release(snapshot->device, true, snapshot->receipt);
    snapshot->weights = NULL;
    snapshot->receipt = NULL;
    snapshot->from_host = false;
}

static dp_status find_vacancy(dp_feed *feed, dp_device device, dp_snapshot **vacant) {
    search wanted = {feed, device, NULL};
    DP_TRY(wait_for(feed, poll_vacancy, &wanted));
    dp_snapshot *snapshot = wanted.found;
    *vacant = snapshot;
    if (snapshot->weights != NULL && dp_same_device(snapshot->device, device)) {
        return DP_OK;
    }
    release_memory(snapshot);
    snapshot->device = device;
    void *memory = NULL;
    DP_TRY(dp_device_allocate(device, true, sizeof(int32_t), &memory));
    snapshot->receipt = memory;
    DP_TRY(dp_device_allocate(device, false, arena_bytes(feed), &memory));
    snapshot->weights = memory;
    return DP_OK;
}

static void copy_from_host(const dp_module *module, dp_snapshot *snapshot) {
    for (int32_t i = 0; i < module->parameter_count; i++) {
        const dp_graph_parameter *parameter = &module->parameters[i];
        if (!snapshot->from_host || parameter->version > snapshot->version) {
            memcpy(snapshot->weights + parameter->offset, parameter->values,
                   (size_t)parameter->count * sizeof(float));
        }
    }
    snapshot->from_host = true;
    *snapshot->receipt = DP_RECEIPT_GATE_OPEN;
}

static dp_status take_snapshot(dp_feed *feed) {
    const dp_module *module = feed->module;
    dp_parallel *holder = module->holder.owner;
    dp_snapshot *snapshot = NULL;
    DP_TRY(find_vacancy(feed, holder != NULL ? holder->devices.devices[0] : dp_cpu(), &snapshot));
    if (holder != NULL) {
        snapshot->from_host = false;
        DP_TRY(dp_export_weights(holder, snapshot->weights, snapshot->receipt));
    } else {
        copy_from_host(module, snapshot);
    }
    dp_latch_acquire(&feed->latch);
    snapshot->version = module->version;
    snapshot->void_if_held_back =
        holder != NULL && holder->change_is_gated && snapshot->version == feed->taken + 1;
    snapshot->pending = true;
    dp_latch_release(&feed->latch);
    feed->taken = module->version;
    return DP_OK;
}

static bool holder_has_failed(const dp_module *module) {
    const dp_parallel *holder = module->holder.owner;
    return holder != NULL && dp_alarm_raised(&holder->alarm);
}

static void note_outcome(dp_feed *feed, dp_status status) {
    if (status != DP_OK) {
        dp_prefix_message(
            "the pool could not copy the newest weights; dp_pool_refresh tries again");
    }
    dp_latch_acquire(&feed->latch);
    /* A request must not end a device's service for it. */
    dp_error_keep(&feed->failure, dp_status_is_fatal(status) ? DP_ERROR_STATE : status);
    dp_latch_release(&feed->latch);
}

/* A handle that has failed applied nothing more, so the last snapshot stays in service. */
static void catch_up(void *owner) {
    dp_feed *feed = owner;
    if (feed->held || feed->taken == feed->module->version || holder_has_failed(feed->module)) {
        return;
    }
    dp_error before;
    dp_error_keep(&before, DP_ERROR_STATE);
    dp_status status = take_snapshot(feed);
    /* Older snapshots must not be served once the failure is forgotten. */
    if (status == DP_OK && feed->failure.status != DP_OK) {
        status = wait_for(feed, poll_copies, feed);
    }
    if (!holder_has_failed(feed->module)) {
        note_outcome(feed, status);
    }
    dp_error_raise(&before);
}

dp_status dp_feed_refresh(dp_feed *feed, uint64_t *version) {
    dp_module *module = feed->module;
    if (holder_has_failed(module) || module->lost.status != DP_OK) {
        DP_TRY(dp_module_pull(module, false));
        feed->taken = 0;
    }
    if (feed->taken != module->version) {
        DP_TRY(take_snapshot(feed));
    }
    DP_TRY(wait_for(feed, poll_copies, feed));
    note_outcome(feed, DP_OK);
    dp_latch_acquire(&feed->latch);
    *version = feed->newest->version;
    dp_latch_release(&feed->latch);
    return DP_OK;
}

void dp_feed_open(dp_feed *feed, dp_module *module, dp_time timeout) {
    feed->module = module;
    feed->timeout = timeout;
    feed->held = true;
    feed->follower = (dp_follower){catch_up, feed, module->followers};
    module->followers = &feed->follower;
}

void dp_feed_detach(dp_feed *feed) {
    dp_follower **link = feed->module != NULL ? &feed->module->followers : NULL;
    while (link != NULL && *link != NULL && *link != &feed->follower) {
        link = &(*link)->next;
    }
    if (link != NULL && *link != NULL) {
        *link = feed->follower.next;
    }
}

void dp_feed_close(dp_feed *feed) {
    if (feed->module == NULL) {
        return;
    }
    (void)wait_for(feed, poll_copies, feed);
    /* A device that is stuck may yet write to its snapshot. */
    EACH_SNAPSHOT(snapshot, feed) {
        if (!snapshot->pending) {
            release_memory(snapshot);
        }
    }
}

static dp_status copy_in(dp_replica *replica, const dp_snapshot *snapshot, size_t bytes) {
    dp_device own = dp_replica_device(replica);
    float *weights = dp_replica_floats(replica, DP_ARENA_WEIGHTS);
    bool direct = dp_is_gpu(own) || !dp_is_gpu(snapshot->device);
    if (direct && dp_is_gpu(snapshot->device) && own.index != snapshot->device.index) {
        DP_TRY(dp_peer_copy_is_sound(snapshot->device, own, replica->watch.timeout, &direct));
    }
    if (direct && dp_is_gpu(own) == dp_is_gpu(snapshot->device)) {
        return replica->backend->copy(weights, own, snapshot->weights, snapshot->device, bytes,
                                      replica->queue.stream);
    }
    /* A copy with pageable memory waits for the GPU. */
    dp_gpu_order_acquire();
    dp_status status =
        direct ? dp_replica_write(replica, weights, snapshot->weights, bytes)
               : dp_copy_between(weights, own, snapshot->weights, snapshot->device, bytes);
    dp_gpu_order_release();
    return status;
}

static dp_status load(const dp_feed *feed, dp_replica *replica, const dp_snapshot *snapshot) {
    if (arena_bytes(feed) == 0) {
        return DP_OK;
    }
    DP_TRY(copy_in(replica, snapshot, arena_bytes(feed)));
    DP_TRY(dp_replica_round_weights(replica, 0, dp_replica_layout(replica)->elements));
    return dp_wait_for_stream(replica->backend, replica->queue.stream, &replica->watch);
}

bool dp_feed_is_at(dp_feed *feed, uint64_t version) {
    dp_latch_acquire(&feed->latch);
    collect_receipts(feed);
    bool same = feed->failure.status == DP_OK && feed->newest->version == version;
    dp_latch_release(&feed->latch);
    return same;
}

dp_status dp_feed_load(dp_feed *feed, dp_replica *replica, uint64_t *version) {
    dp_latch_acquire(&feed->latch);
    collect_receipts(feed);
    dp_snapshot *snapshot = feed->newest;
    dp_status status = dp_error_raise(&feed->failure);
    bool loads = status == DP_OK && snapshot->version != *version;
    snapshot->readers += loads;
    dp_latch_release(&feed->latch);
    if (!loads) {
        return status;
    }
    status = load(feed, replica, snapshot);
    *version = status == DP_OK ? snapshot->version : 0;
    dp_latch_acquire(&feed->latch);
    snapshot->readers--;
    dp_latch_release(&feed->latch);
    return status;
}
