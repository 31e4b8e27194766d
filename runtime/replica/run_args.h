/* What differs from one run of a program to the next. */
#ifndef DP_REPLICA_RUN_ARGS_H
#define DP_REPLICA_RUN_ARGS_H

#include "runtime/backend/kernels/progress.h"
#include "runtime/plan/plan.h"

/* A caller's tensor: on the host, on the replica's device, or on a GPU that it can copy from. */
typedef struct dp_view {
    void *data; /* NULL: zeros, or a result that is not wanted */
    dp_device device;
    dp_dtype dtype;
} dp_view;

typedef struct dp_run {
    dp_section_kind section;
    dp_control control;
    int64_t ticket;    /* counts the replica's runs, from 1 */
    int64_t first_row; /* of this shard in the caller's tensors */
    const dp_view *entries;
    const dp_view *exits;  /* NULL if there are none to wait for */
    bool delivers_unsplit; /* results that every replica has are this one's to write */
    bool warms_up;
    bool replays;                     /* the program's captured step */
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

#endif
