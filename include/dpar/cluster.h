/* Several processes that train one module. Each makes its own parallel handle, with its own devices
 * and with `.cluster` set, and passes its own rows of each batch; the result is that of one device
 * on all the rows, in the order of the ranks.
 *
 * Every process must make these calls together and in the same order: dp_parallel_create,
 * dp_train_step, dp_trainer_flush, dp_evaluate, dp_backward, dp_optimizer_step, dp_use_average,
 * dp_optimizer_take_over, dp_broadcast, dp_all_reduce, dp_forward unless in DP_MODE_EVAL, and
 * dp_checkpoint_save with a sharded optimizer. If one process's call is refused, all are. A process
 * with no rows passes tensors of 0 rows. dpar/mpi.h makes a cluster from MPI. */
#ifndef DPAR_CLUSTER_H
#define DPAR_CLUSTER_H

#include <dpar/parallel.h>

DP_BEGIN_DECLARATIONS

/* How processes pass bytes. dpar calls one function at a time, from any thread. Each returns DP_OK,
 * DP_ERROR_TIMEOUT once `timeout_ms` has passed, or dp_callback_error(...). After a failure the
 * buffers must no longer be used, and dpar makes no further call but `release`. */
typedef struct dp_cluster_options {
    uint64_t size;
    int32_t rank;
    int32_t process_count;
    void *user;
    /* Required. Gives every process all the processes' `bytes`, in the order of their ranks. NCCL's
     * id travels this way. */
    dp_status (*all_gather)(void *user, const void *own, void *all, size_t bytes,
                            int64_t timeout_ms);
    /* Optional, for replicas that NCCL does not join. Every process must get the same bits. */
    dp_status (*all_reduce)(void *user, float *values, int64_t count, int64_t timeout_ms);
    /* Optional. Runs when the cluster and its handles have all been destroyed. If it waits for the
     * other processes, it does so for `timeout_ms`, which is short after a handle has failed. */
    void (*release)(void *user, int64_t timeout_ms);
} dp_cluster_options;
#define DP_CLUSTER_OPTIONS(...) DP_OPTIONS(dp_cluster_options, __VA_ARGS__)

/* Passes no bytes yet. Parallel handles keep the cluster alive. */
DP_API dp_status dp_cluster_create(const dp_cluster_options *options, dp_cluster **cluster);
DP_API void dp_cluster_destroy(dp_cluster *cluster);

/* For NULL these give 0 and 1, as for a process on its own. */
DP_API int32_t dp_cluster_rank(const dp_cluster *cluster);
DP_API int32_t dp_cluster_process_count(const dp_cluster *cluster);

DP_END_DECLARATIONS

#endif
