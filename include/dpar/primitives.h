/* The parts of a data-parallel call, on their own. Tensor arrays have an entry for each listed
 * device, and every call's work is complete on return. */
#ifndef DPAR_PRIMITIVES_H
#define DPAR_PRIMITIVES_H

#include <dpar/parallel.h>

DP_BEGIN_DECLARATIONS

/* Copies changed parameters to the replicas that lack them. Every forward does this by itself. */
DP_API dp_status dp_replicate(dp_parallel *parallel);

/* Splits `whole` along dim 0 into new tensors that the caller owns, one on each listed device. A
 * device with no rows gets NULL. */
DP_API dp_status dp_scatter(dp_parallel *parallel, const dp_tensor *whole, dp_tensor **shards);

/* Joins shards along dim 0, passing over NULL ones. `whole` is treated as dp_forward's outputs. */
DP_API dp_status dp_gather(dp_parallel *parallel, dp_tensor *const *shards, dp_tensor **whole);

/* Copies tensors[root] to all the others. tensors[i] must be on listed device i. In a cluster,
 * `root` counts through all the processes' lists. */
DP_API dp_status dp_broadcast(dp_parallel *parallel, dp_tensor *const *tensors, int32_t root);

/* Replaces each fp32 tensor with the sum of all. tensors[i] must be on listed device i. */
DP_API dp_status dp_all_reduce(dp_parallel *parallel, dp_tensor *const *tensors);

/* One listed device, as dp_parallel_apply's function sees it. Valid only during that function. */
typedef struct dp_worker dp_worker;

/* Returns DP_OK, or dp_callback_error(...). It may use tensors, but not the module or its handles.
 */
typedef dp_status (*dp_worker_function)(dp_worker *worker, void *user);

/* Replicates, then calls `function` on every listed device's thread at once, each with its GPU
 * current, and waits for the functions and for what they queued on their streams. After
 * DP_ERROR_TIMEOUT a function may still be running, so `user` must stay valid. */
DP_API dp_status dp_parallel_apply(dp_parallel *parallel, dp_worker_function function, void *user);

DP_API int32_t dp_worker_index(const dp_worker *worker); /* its place in the device list */
DP_API dp_device dp_worker_device(const dp_worker *worker);
DP_API void *dp_worker_stream(const dp_worker *worker); /* a cudaStream_t; NULL on the CPU */

/* The device's own copy of a parameter, or NULL if it holds none of that name. */
DP_API const float *dp_worker_parameter(const dp_worker *worker, const char *name);

DP_END_DECLARATIONS

#endif
