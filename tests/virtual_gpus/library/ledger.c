/* The live objects with their owners, and each device's counts. An object is removed before it is
 * really destroyed, since another thread may be handed the same address straight after. */
#include "tests/virtual_gpus/library/internal.h"

#include <pthread.h>

#define MAX_OBJECTS 65536

static const char *const kind_names[VGPU_KINDS] = {"allocation",
                                                   "pinned allocation",
                                                   "managed allocation",
                                                   "stream",
                                                   "event",
                                                   "graph",
                                                   "executable graph",
                                                   "handle",
                                                   "communicator"};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static object objects[MAX_OBJECTS];
static size_t object_count;
static vgpu_usage usages[VGPU_MAX_DEVICES];

vgpu_usage *lock_usage(int device) {
    (void)pthread_mutex_lock(&mutex);
    return &usages[device];
}

void unlock_usage(void) {
    (void)pthread_mutex_unlock(&mutex);
}

vgpu_usage read_usage(int device) {
    const vgpu_usage usage = *lock_usage(device);
    unlock_usage();
    return usage;
}

static void tally(const object *entry, int64_t sign) {
    vgpu_usage *usage = &usages[entry->device];
    usage->live[entry->kind] += sign;
    int64_t *bytes = entry->kind == VGPU_MEMORY ? &usage->memory_bytes : &usage->pinned_bytes;
    *bytes += sign * (int64_t)entry->bytes;
    if (usage->memory_bytes > usage->peak_memory_bytes) {
        usage->peak_memory_bytes = usage->memory_bytes;
    }
}

void add_here(vgpu_kind kind, const void *handle, size_t bytes) {
    const object added = {kind, current_device(), (uintptr_t)handle, bytes};
    lock_usage(added.device)->created++;
    if (object_count == MAX_OBJECTS) {
        give_up("%d objects are alive, the last a %s", MAX_OBJECTS, kind_names[added.kind]);
    }
    objects[object_count++] = added;
    tally(&added, 1);
    unlock_usage();
}

cudaError_t begin_allocation(void) {
    const bool fails = fault_strikes(VGPU_FAIL_ALLOCATION, enter_context());
    return fails ? fail_with(cudaErrorMemoryAllocation) : cudaSuccess;
}

/* The address just past an allocation counts as part of it. */
bool find_memory(uintptr_t address, object *found) {
    bool known = false;
    (void)pthread_mutex_lock(&mutex);
    for (size_t i = 0; i < object_count && !known; i++) {
        const object *entry = &objects[i];
        if (entry->bytes != 0 && address - entry->address <= entry->bytes) {
            *found = *entry;
            known = true;
        }
    }
    (void)pthread_mutex_unlock(&mutex);
    return known;
}

/* cuBLASLt gives every caller in a real context the same handle, so several devices may own one
 * address. The current device's entry is then the one meant. */
static object *entry_for(vgpu_kind kind, const void *handle) {
    object *best = NULL;
    for (object *entry = objects; entry < objects + object_count; entry++) {
        if (entry->kind == kind && entry->address == (uintptr_t)handle &&
            (best == NULL || entry->device == current_device())) {
            best = entry;
        }
    }
    return best;
}

static cudaError_t look_up(const char *call, vgpu_kind kind, const void *handle, bool remove,
                           object *found) {
    (void)pthread_mutex_lock(&mutex);
    object *entry = entry_for(kind, handle);
    if (entry != NULL) {
        *found = *entry;
    }
    if (entry != NULL && remove) {
        tally(entry, -1);
        *entry = objects[--object_count];
    }
    (void)pthread_mutex_unlock(&mutex);
    if (entry == NULL) {
        return violation(call, "%p is not a live %s", handle, kind_names[kind]);
    }
    return cudaSuccess;
}

cudaError_t find_object(const char *call, vgpu_kind kind, const void *handle, object *found) {
    (void)enter_context();
    return look_up(call, kind, handle, false, found);
}

cudaError_t remove_object(const char *call, vgpu_kind kind, const void *handle) {
    (void)enter_context();
    object removed;
    return look_up(call, kind, handle, true, &removed);
}

cudaError_t require_owner(const char *call, vgpu_kind kind, const void *handle, int device) {
    object found = {0};
    TRY(find_object(call, kind, handle, &found));
    if (found.device != device) {
        return violation(call, "the %s belongs to device %d, not device %d", kind_names[kind],
                         found.device, device);
    }
    return cudaSuccess;
}
