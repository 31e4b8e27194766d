#include "runtime/pool/snapshots.h"

#include "runtime/base/process.h"
#include "runtime/device/device_call.h"
#include "runtime/device/peer.h"
#include "runtime/module/module.h"
#include "runtime/replica/memory.h"

#include <string.h>

#define EACH_SNAPSHOT(snapshot, snapshots)                                                         \
    for (dp_snapshot * (snapshot) = (snapshots)->slots;                                            \
         (snapshot) < (snapshots)->slots + DP_LENGTH((snapshots)->slots); (snapshot)++)

static size_t arena_bytes(const dp_snapshots *snapshots) {
    return (size_t)snapshots->module->layouts[0].elements * sizeof(float);
}

static const dp_weight_holder *source_of(const dp_snapshots *snapshots) {
    return snapshots->averaged ? &snapshots->module->averager : &snapshots->module->holder;
}

/* Under the lock: notes the copies that have finished, and counts those that have not. */
static int32_t poll_done_flags(dp_snapshots *snapshots) {
    int32_t pending = 0;
    EACH_SNAPSHOT(snapshot, snapshots) {
        if (!snapshot->pending) {
            continue;
        }
        dp_done_state state = dp_read_done_flag(snapshot->done_flag);
        snapshot->pending = state == DP_DONE_PENDING;
        pending += snapshot->pending;
        bool is_void = state == DP_DONE_GATE_CLOSED && snapshot->void_if_held_back;
        if (!snapshot->pending && !is_void &&
            (snapshots->newest == NULL || snapshot->version > snapshots->newest->version)) {
            snapshots->newest = snapshot;
        }
    }
    return pending;
}

typedef struct search {
    dp_snapshots *snapshots;
    dp_device device;
    dp_snapshot *found;
} search;

/* Prefers a snapshot that is on the device already, and of those the newest. */
static dp_status poll_free_slot(void *context, bool *done) {
    search *wanted = context;
    dp_snapshots *snapshots = wanted->snapshots;
    dp_snapshot *elsewhere = NULL;
    int32_t on_device = 0;
    dp_spinlock_acquire(&snapshots->lock);
    poll_done_flags(snapshots);
    EACH_SNAPSHOT(snapshot, snapshots) {
        bool here = snapshot->weights != NULL && dp_same_device(snapshot->device, wanted->device);
        on_device += here;
        if (snapshot->pending || snapshot->readers > 0 || snapshot == snapshots->newest) {
            continue;
        }
        if (here && (wanted->found == NULL || snapshot->version > wanted->found->version)) {
            wanted->found = snapshot;
        } else if (!here && (elsewhere == NULL || snapshot->weights == NULL)) {
            elsewhere = snapshot;
        }
    }
    dp_spinlock_release(&snapshots->lock);
    if (wanted->found == NULL && on_device < DP_SNAPSHOTS_ON_A_DEVICE) {
        wanted->found = elsewhere;
    }
    *done = wanted->found != NULL;
    return DP_OK;
}

static dp_status poll_copies(void *context, bool *done) {
    dp_snapshots *snapshots = context;
    dp_spinlock_acquire(&snapshots->lock);
    poll_done_flags(snapshots);
    *done = true;
    EACH_SNAPSHOT(snapshot, snapshots) {
        *done &= !snapshot->pending ||
                 (snapshots->newest != NULL && snapshot->version <= snapshots->newest->version);
    }
    dp_spinlock_release(&snapshots->lock);
    return DP_OK;
}

static dp_status wait_for(const dp_snapshots *snapshots, dp_poll poll, void *subject) {
    dp_deadline deadline = {.spin = DP_MILLISECOND, .alarm = source_of(snapshots)->alarm};
    dp_deadline_restart(&deadline, snapshots->timeout);
    return dp_poll_until(&deadline, "a snapshot of the weights", poll, subject);
}

static void release_memory(dp_snapshot *snapshot) {
    dp_device_release(snapshot->device, false, snapshot->weights);
    dp_device_release(snapshot->device, true, snapshot->done_flag);
    snapshot->weights = NULL;
    snapshot->done_flag = NULL;
    snapshot->from_host = false;
}

static dp_status find_free_slot(dp_snapshots *snapshots, dp_device device, dp_snapshot **vacant) {
    search wanted = {snapshots, device, NULL};
    DP_TRY(wait_for(snapshots, poll_free_slot, &wanted));
    dp_snapshot *snapshot = wanted.found;
    *vacant = snapshot;
    if (snapshot->weights != NULL && dp_same_device(snapshot->device, device)) {
        return DP_OK;
    }
    release_memory(snapshot);
    snapshot->device = device;
    void *memory = NULL;
    DP_TRY(dp_device_allocate(device, true, sizeof(int32_t), &memory));
    snapshot->done_flag = memory;
    DP_TRY(dp_device_allocate(device, false, arena_bytes(snapshots), &memory));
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
    *snapshot->done_flag = DP_DONE_GATE_OPEN;
}

static dp_status take_snapshot(dp_snapshots *snapshots) {
    const dp_module *module = snapshots->module;
    const dp_weight_holder *holder = source_of(snapshots);
    dp_snapshot *snapshot = NULL;
    DP_TRY(find_free_slot(snapshots, holder->owner != NULL ? holder->device : dp_cpu(), &snapshot));
    if (holder->owner != NULL) {
        snapshot->from_host = false;
        DP_TRY(holder->export_weights(holder->owner, snapshot->weights, snapshot->done_flag));
    } else {
        copy_from_host(module, snapshot);
    }
    dp_spinlock_acquire(&snapshots->lock);
    snapshot->version = module->version;
    snapshot->void_if_held_back =
        holder->change_is_gated && snapshot->version == snapshots->taken + 1;
    snapshot->pending = true;
    dp_spinlock_release(&snapshots->lock);
    snapshots->taken = module->version;
    return DP_OK;
}

/* The host has no copy of an average, so an averager that has gone counts as failed. */
static bool holder_has_failed(const dp_snapshots *snapshots) {
    const dp_weight_holder *holder = source_of(snapshots);
    return holder->alarm != NULL ? dp_alarm_raised(holder->alarm) : snapshots->averaged;
}

static void note_outcome(dp_snapshots *snapshots, dp_status status) {
    if (status != DP_OK) {
        dp_prefix_message(
            "the pool could not copy the newest weights; dp_pool_refresh tries again");
    }
    dp_spinlock_acquire(&snapshots->lock);
    /* A request must not end a device's service for it. */
    dp_error_keep(&snapshots->failure, dp_status_is_fatal(status) ? DP_ERROR_STATE : status);
    dp_spinlock_release(&snapshots->lock);
}

/* A handle that has failed applied nothing more, so the last snapshot stays in service. */
static void catch_up(void *owner) {
    dp_snapshots *snapshots = owner;
    if (snapshots->held || snapshots->taken == snapshots->module->version ||
        holder_has_failed(snapshots)) {
        return;
    }
    dp_error before;
    dp_error_keep(&before, DP_ERROR_STATE);
    dp_status status = take_snapshot(snapshots);
    /* Older snapshots must not be served once the failure is forgotten. */
    if (status == DP_OK && snapshots->failure.status != DP_OK) {
        status = wait_for(snapshots, poll_copies, snapshots);
    }
    if (!holder_has_failed(snapshots)) {
        note_outcome(snapshots, status);
    }
    dp_error_raise(&before);
}

dp_status dp_snapshots_refresh(dp_snapshots *snapshots, uint64_t *version) {
    dp_module *module = snapshots->module;
    if (snapshots->averaged && holder_has_failed(snapshots)) {
        return DP_FAIL(DP_ERROR_STATE, "the pool is `averaged`, but the module has no working "
                                       "optimizer with an `average_decay`");
    }
    if (holder_has_failed(snapshots) || module->lost.status != DP_OK) {
        DP_TRY(dp_module_pull(module, false));
        snapshots->taken = 0;
    }
    if (snapshots->taken != module->version) {
        DP_TRY(take_snapshot(snapshots));
    }
    DP_TRY(wait_for(snapshots, poll_copies, snapshots));
    note_outcome(snapshots, DP_OK);
    dp_spinlock_acquire(&snapshots->lock);
    *version = snapshots->newest->version;
    dp_spinlock_release(&snapshots->lock);
    return DP_OK;
}

void dp_snapshots_open(dp_snapshots *snapshots, dp_module *module, dp_time timeout) {
    snapshots->module = module;
    snapshots->timeout = timeout;
    snapshots->held = true;
    snapshots->follower = (dp_follower){catch_up, snapshots, module->followers};
    module->followers = &snapshots->follower;
}

void dp_snapshots_detach(dp_snapshots *snapshots) {
    dp_follower **link = snapshots->module != NULL ? &snapshots->module->followers : NULL;
    while (link != NULL && *link != NULL && *link != &snapshots->follower) {
        link = &(*link)->next;
    }
    if (link != NULL && *link != NULL) {
        *link = snapshots->follower.next;
    }
}

void dp_snapshots_close(dp_snapshots *snapshots) {
    if (snapshots->module == NULL) {
        return;
    }
    (void)wait_for(snapshots, poll_copies, snapshots);
    /* A device that is stuck may yet write to its snapshot. */
    EACH_SNAPSHOT(snapshot, snapshots) {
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
        DP_TRY(dp_peer_copy_is_sound(snapshot->device, own, replica->deadline.timeout, &direct));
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

static dp_status load(const dp_snapshots *snapshots, dp_replica *replica,
                      const dp_snapshot *snapshot) {
    if (arena_bytes(snapshots) == 0) {
        return DP_OK;
    }
    DP_TRY(copy_in(replica, snapshot, arena_bytes(snapshots)));
    DP_TRY(dp_replica_round_weights(replica, 0, dp_replica_layout(replica)->elements));
    return dp_wait_for_stream(replica->backend, replica->queue.stream, &replica->deadline);
}

bool dp_snapshots_is_current(dp_snapshots *snapshots, uint64_t version) {
    dp_spinlock_acquire(&snapshots->lock);
    poll_done_flags(snapshots);
    bool same = snapshots->failure.status == DP_OK && snapshots->newest->version == version;
    dp_spinlock_release(&snapshots->lock);
    return same;
}

dp_status dp_snapshots_load(dp_snapshots *snapshots, dp_replica *replica, uint64_t *version) {
    dp_spinlock_acquire(&snapshots->lock);
    poll_done_flags(snapshots);
    dp_snapshot *snapshot = snapshots->newest;
    dp_status status = dp_error_raise(&snapshots->failure);
    bool loads = status == DP_OK && snapshot->version != *version;
    snapshot->readers += loads;
    dp_spinlock_release(&snapshots->lock);
    if (!loads) {
        return status;
    }
    status = load(snapshots, replica, snapshot);
    *version = status == DP_OK ? snapshot->version : 0;
    dp_spinlock_acquire(&snapshots->lock);
    snapshot->readers--;
    dp_spinlock_release(&snapshots->lock);
    return status;
}
