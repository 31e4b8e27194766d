/* How a test inspects the virtual GPUs and plants faults in them. See docs/virtual-gpus.md. */
#ifndef DP_TESTS_VIRTUAL_GPUS_H
#define DP_TESTS_VIRTUAL_GPUS_H

#include <dlfcn.h>
#include <stdbool.h>
#include <stdint.h>

#define VGPU_MAX_DEVICES 10

/* That one device may have access to, or give access to, as on PCIe. */
#define VGPU_MAX_PEERS 8

/* What ncclGetLastError says after a planted failure of NCCL. */
#define VGPU_NCCL_FAILURE_TEXT "a failure planted in NCCL"

#define VGPU_SLOW_ABORT_SECONDS 15

typedef enum vgpu_kind {
    VGPU_MEMORY,
    VGPU_PINNED_MEMORY,  /* belongs to the device that was current when it was allocated */
    VGPU_MANAGED_MEMORY, /* likewise */
    VGPU_STREAM,
    VGPU_EVENT,
    VGPU_GRAPH,
    VGPU_EXECUTABLE_GRAPH,
    VGPU_HANDLE,
    VGPU_COMMUNICATOR,
    VGPU_KINDS
} vgpu_kind;

typedef struct vgpu_usage {
    bool has_context;
    int64_t live[VGPU_KINDS];
    int64_t created; /* objects of every kind, ever */
    int64_t memory_bytes;
    int64_t peak_memory_bytes;
    int64_t pinned_bytes;
    int64_t device_synchronizations;
    int64_t graph_launches;
    int64_t stream_queries;
    int64_t peer_copies; /* that arrived here straight from another device */
    int64_t all_reduces;
    int64_t all_reduce_bytes;
    int64_t plain_sums; /* all-reduces by ncclSum, which NCCL may hand to an NVSwitch */
} vgpu_usage;

typedef enum vgpu_fault {
    VGPU_FAIL_ALLOCATION,   /* memory, pinned memory, a stream, event, executable graph or handle */
    VGPU_FAIL_LAUNCH,       /* of a kernel or a graph */
    VGPU_FAIL_STREAM_QUERY, /* as if queued work had failed */
    VGPU_FAIL_NCCL_START,
    VGPU_FAIL_COLLECTIVE,       /* the call returns an error */
    VGPU_FAIL_COLLECTIVE_LATER, /* it stalls, and ncclCommGetAsyncError reports an error */
    VGPU_STALL_COLLECTIVE,      /* it holds up its stream until the communicator is aborted */
    /* An all-reduce stalls likewise, but then goes on with zeros for the first half of its data.
     * So the other ranks finish, as they do over NVLink and shared memory. */
    VGPU_STALL_AND_SIGNAL,
    VGPU_SLOW_ABORT, /* ncclCommAbort takes VGPU_SLOW_ABORT_SECONDS longer */
    VGPU_FAULTS
} vgpu_fault;

typedef enum vgpu_peers {
    VGPU_PEERS_SOUND,
    VGPU_PEERS_DENIED,  /* no peer access; copies between devices still work, as CUDA stages them */
    VGPU_PEERS_CORRUPT, /* copies between devices report success and deliver zeros */
    VGPU_PEERS_HANG     /* they hold up their stream until the mode is set again */
} vgpu_peers;

typedef enum vgpu_sums {
    VGPU_SUMS_FRESH,
    VGPU_SUMS_RECORDED, /* the last all-reduce of each size is kept */
    VGPU_SUMS_STALE     /* and each delivers that, as it does when a peer has aborted */
} vgpu_sums;

typedef struct vgpu_control {
    vgpu_usage (*usage)(int device);
    int64_t (*calls)(void);              /* intercepted so far, on any thread */
    int64_t (*own_graph_launches)(void); /* by this thread */
    void (*forget_contexts)(void);

    /* The `nth` chance from now fails, once; 0 disarms. Returns whether a fault was still armed. */
    bool (*arm)(vgpu_fault fault, int device, int64_t nth);
    /* While graphs are held, each launch waits in its stream for a release of its own. */
    void (*hold_graphs)(int device, bool hold);
    void (*release_graph)(int device);
    void (*set_peers)(vgpu_peers peers);
    void (*set_sums)(int device, vgpu_sums sums);
    void (*set_memory)(int device, int64_t bytes); /* 0 for the real GPU's */

    /* A violation aborts the process, unless this thread has called `expect_violation`. Then
     * `take_violation` ends that and returns the message, or "" if there was none. */
    void (*expect_violation)(void);
    const char *(*take_violation)(void);
} vgpu_control;

/* NULL unless the library is preloaded. */
static inline const vgpu_control *vgpu_find(void) {
    return (const vgpu_control *)dlsym(RTLD_DEFAULT, "vgpu_controls");
}

/* On all the devices together, but for the libraries' handles, which dpar keeps to use again. */
static inline int64_t vgpu_live_objects(void) {
    int64_t total = 0;
    for (int device = 0; device < VGPU_MAX_DEVICES; device++) {
        const vgpu_usage usage = vgpu_find()->usage(device);
        for (int kind = 0; kind < VGPU_KINDS; kind++) {
            total += kind != VGPU_HANDLE ? usage.live[kind] : 0;
        }
    }
    return total;
}

#endif
