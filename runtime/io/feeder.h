/* A loader's memory and its thread. The thread gathers a run of batches into one window while the
 * caller takes those in the other, so that a batch costs the caller only a few pointers. */
#ifndef DP_IO_FEEDER_H
#define DP_IO_FEEDER_H

#include "runtime/base/worker_threads.h"
#include "runtime/device/tensor.h"
#include "runtime/io/schedule.h"

/* Consecutive batches of one epoch. */
typedef struct dp_batch_window {
    dp_tensor **buffers; /* one for each array */
    dp_tensor **views;   /* into them, which are handed out */
    dp_tensor *indices;  /* on the host */
    dp_position next;    /* of the first batch that has not been taken */
    dp_position end;     /* of the batch after the last; equal to `next` if none is left */
    int64_t rows_taken;
} dp_batch_window;

typedef struct dp_feeder dp_feeder;
struct dp_feeder {
    /* The owner sets these before dp_feeder_open, and zeros the rest. */
    dp_schedule schedule;
    int32_t array_count;
    dp_queue queue;       /* where the data set stays, and for the CPU how many threads gather */
    dp_device pinned_for; /* the first listed GPU, or the CPU */

    dp_tensor **arrays;
    dp_tensor *device_indices; /* NULL on the CPU */
    dp_order order;
    bool reads_ahead; /* in the next gather on the host */
    int64_t window_batches;
    dp_batch_window windows[2];
    dp_batch_window *current;
    dp_batch_window *spare; /* the thread's, while it has a job */

    dp_worker_threads *threads;
    dp_status (*job)(dp_feeder *feeder);
    dp_deadline deadline;
    dp_error error; /* of the last job */
};

dp_status dp_feeder_open(dp_feeder *feeder, dp_tensor *const *arrays);

/* Safe however far opening got. False if the thread is stuck, so that nothing may be released. */
bool dp_feeder_close(dp_feeder *feeder);

/* Points `views` and `indices` to the batch at `position`. The last one taken is given up. */
dp_status dp_feeder_take(dp_feeder *feeder, dp_position position, dp_tensor *const **views,
                         const int64_t **indices);

#endif
