/* What the runtime needs from a kind of device. But for `bind`, each function is called only from a
 * thread bound to the device, so that no other device ever gets a context. On the CPU, work is done
 * when its call returns, and streams, events and graphs are NULL. */
#ifndef DP_BACKEND_DEVICE_H
#define DP_BACKEND_DEVICE_H

#include "runtime/backend/queue.h"
#include "runtime/base/alarm.h"

typedef struct dp_backend {
    /* If not, `elapsed` and the functions for contexts, peers and graphs are NULL. */
    bool asynchronous;

    dp_status (*bind)(dp_device device);
    /* Between these a caller's thread may launch graphs, on a device that some thread is bound to.
     */
    dp_status (*push_context)(dp_device device);
    void (*pop_context)(void);
    /* Fills in what kernels need to know, given the device. The CPU takes `processors` as a wish.
     */
    dp_status (*describe_queue)(dp_queue *queue);
    dp_status (*open_libraries)(dp_libraries **libraries);
    void (*close_libraries)(dp_libraries *libraries);

    /* Memory is aligned to 256 bytes. Kernels on any GPU can reach pinned memory at its address. */
    dp_status (*allocate)(size_t bytes, void **memory);
    void (*release)(void *memory);
    dp_status (*allocate_pinned)(size_t bytes, void **memory);
    void (*release_pinned)(void *memory);
    dp_status (*check_pointer)(dp_device device, const void *pointer);

    dp_status (*create_stream)(bool urgent, void **stream);
    void (*destroy_stream)(void *stream);
    dp_poll poll_stream;
    dp_status (*create_event)(bool timed, void **event);
    void (*destroy_event)(void *event);
    dp_poll poll_event;
    dp_status (*record)(void *event, void *stream);
    dp_status (*await)(void *stream, void *event);
    dp_status (*elapsed)(void *first, void *second, dp_time *time);

    /* Each end is on the host, on this device, or on a GPU whose peer copies are sound. */
    dp_status (*copy)(void *to, dp_device to_device, const void *from, dp_device from_device,
                      size_t bytes, void *stream);
    dp_status (*clear)(void *memory, size_t bytes, void *stream);
    /* `opened` is false if the link was open already, or cannot be. */
    dp_status (*reach_peer)(dp_device device, dp_device peer, bool *opened);
    dp_status (*leave_peer)(dp_device peer);

    dp_status (*begin_capture)(void *stream);
    /* Ends a capture whatever happened in it. With a NULL `graph`, what it recorded is dropped. */
    dp_status (*end_capture)(void *stream, void **graph);
    dp_status (*launch_graph)(void *graph, void *stream);
    void (*destroy_graph)(void *graph);

    /* Named ranges for a profiler. */
    void (*push_range)(const char *name);
    void (*pop_range)(void);
} dp_backend;

static inline bool dp_is_gpu(dp_device device) {
    return device.kind == DP_DEVICE_CUDA;
}

static inline bool dp_same_device(dp_device a, dp_device b) {
    return a.kind == b.kind && a.index == b.index;
}

static inline dp_status dp_wait_for_stream(const dp_backend *backend, void *stream,
                                           const dp_deadline *deadline) {
    return dp_poll_until(deadline, "the device's queued work", backend->poll_stream, stream);
}

/* Orders what `follower` is given from now on after what `leader` has been given so far. */
static inline dp_status dp_follow(const dp_backend *backend, void *follower, void *leader,
                                  void *event) {
    DP_TRY(backend->record(event, leader));
    return backend->await(follower, event);
}

#endif
