/* A plan bound to a replica's memory, with its capturable segments recorded as graphs.
 *
 * A rank whose collective spins on the GPU hangs for good if its peer's thread is meanwhile in a
 * call that waits for the GPU, as a kernel's first launch can. So everything that can be is
 * allocated and loaded before a run, and each pass's first run is a warm-up: a real step in which
 * the replicas drain and pass a host barrier before and after each collective. */
#ifndef DP_REPLICA_PROGRAM_H
#define DP_REPLICA_PROGRAM_H

#include "runtime/plan/plan.h"
#include "runtime/replica/replica.h"

/* One step that cannot be captured, or as many in a row as can. */
typedef struct dp_segment {
    int32_t first_step;
    int32_t end_step;
    void *graph;
} dp_segment;

typedef struct dp_program {
    dp_plan *plan;
    dp_segment *segments[DP_PASS_KINDS];
    int32_t segment_counts[DP_PASS_KINDS];
    dp_block constants;
    void *fast_forward[DP_IO_SLOTS]; /* a graph, or NULL; see fast_forward.h */
} dp_program;

/* A caller's tensor: on the host, on the replica's device, or on a GPU that it can copy from. */
typedef struct dp_view {
    void *data; /* NULL: zeros, or a result that is not wanted */
    dp_device device;
    dp_dtype dtype;
} dp_view;

typedef struct dp_run {
    dp_pass_kind pass;
    dp_control control;
    int64_t ticket;    /* counts the replica's runs, from 1 */
    int64_t first_row; /* of this shard in the caller's tensors */
    const dp_view *entries;
    const dp_view *exits;  /* NULL if there are none to wait for */
    bool delivers_unsplit; /* results that every replica has are this one's to write */
    bool warms_up;
    bool reads_progress;              /* drain afterwards, and fill the pinned state */
    atomic_bool *callback_failed;     /* on any replica; the rest then skip theirs */
    int32_t slot;                     /* of a fast forward */
    void (*meanwhile)(void *context); /* optional: brief work for while a fast forward waits */
    void *meanwhile_context;
} dp_run;

/* Where the run's rows start in a caller's tensor. */
static inline char *dp_shard_address(const dp_run *run, const dp_port *port, const dp_view *view) {
    return (char *)view->data +
           (size_t)(run->first_row * port->row_elements) * dp_dtype_size(view->dtype);
}

/* program.c. A program starts as zeros and goes through these three in turn. Binding needs the
 * siblings' memory to be reserved too, and must be repeated if the activation arena grows. */
dp_status dp_program_plan(dp_replica *replica, dp_program *program, dp_plan_request request);
dp_status dp_program_reserve(dp_replica *replica, dp_program *program);
dp_status dp_program_bind(dp_replica *replica, dp_program *program);
void dp_program_release(dp_replica *replica, dp_program *program);
void *dp_program_address(const dp_replica *replica, const dp_program *program, int32_t buffer);

/* steps.c: queues one step that is not a collective. */
dp_status dp_queue_step(dp_replica *replica, const dp_program *program, const dp_step *step);

/* transfer.c. The first may be called on any thread: it gives the DP_ARENA_STAGING that a run
 * needs. */
size_t dp_staging_bytes(const dp_replica *replica, const dp_program *program, const dp_run *run);
dp_status dp_queue_entries(dp_replica *replica, const dp_program *program, const dp_run *run,
                           bool *reads_host);
dp_status dp_deliver_exits(dp_replica *replica, const dp_program *program, const dp_run *run);

/* run.c. If a caller's operation fails, the replica closes the gate and still joins every
 * collective. */
dp_status dp_program_run(dp_replica *replica, const dp_program *program, const dp_run *run);

#endif
