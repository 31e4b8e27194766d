/* One call's tensors, checked against the graph. */
#ifndef DP_PARALLEL_CALL_H
#define DP_PARALLEL_CALL_H

#include "runtime/device/tensor.h"
#include "runtime/parallel/agreement.h"
#include "runtime/parallel/cache.h"
#include "runtime/replica/run_args.h"

typedef struct dp_call_tensor {
    const dp_tensor *tensor; /* NULL for an absent gradient or an unwanted result */
    dp_tensor **made;        /* the caller's slot, if this call made the tensor */
    dp_block bounce;         /* host memory, for a GPU's tensor that some replica cannot reach */
} dp_call_tensor;

typedef struct dp_call {
    const dp_config *config;
    const dp_agreement *agreement;
    int32_t capacity;
    dp_call_tensor *tensors; /* the entries, then the exits */
    dp_view *views;          /* likewise */
    int32_t entry_count;
    int32_t exit_count;
    dp_batch_rows batch;
    uint64_t fingerprint;  /* of what else the processes must agree on */
    const char *rows_role; /* the first tensor that had rows, for messages */
    const char *rows_name;
    atomic_bool callback_failed;
} dp_call;

/* Close it even if opening failed. */
dp_status dp_call_open(dp_call *call, const dp_config *config, const dp_agreement *agreement);
void dp_call_close(dp_call *call);

void dp_call_begin(dp_call *call);

/* Adds the next entry, which must fit `value`. `role` and `name` are for messages. */
dp_status dp_call_take(dp_call *call, const dp_tensor *tensor, const dp_graph_value *value,
                       const char *role, const char *name);
dp_status dp_call_take_inputs(dp_call *call, dp_tensor *const *inputs);
void dp_call_take_nothing(dp_call *call);

/* Adds the next exit, making or resizing the tensor in `slot`, which may be NULL. */
dp_status dp_call_give(dp_call *call, dp_tensor **slot, const dp_graph_value *value,
                       const char *role, const char *name);

/* Checks the indices that are on the host. */
dp_status dp_call_check_indices(const dp_call *call, const dp_cached_plan *plan);

/* Passes `status` on; after a failure, destroys the tensors that the call made. */
dp_status dp_call_end(dp_call *call, dp_status status);

/* Makes or resizes a result for dp_gather or dp_call_give. */
dp_status dp_prepare_result(const dp_config *config, dp_tensor **slot, dp_dtype dtype,
                            dp_shape shape);

/* Refuses NULL, and a tensor on a GPU that is not listed. */
dp_status dp_check_listed(const dp_config *config, const dp_tensor *tensor);

/* The tensor's device; or the first listed, for managed memory from a GPU that is not listed. */
dp_device dp_reached_through(const dp_config *config, const dp_tensor *tensor);

#endif
