/* The context of an operation's callbacks. Built-in layers read it directly. */
#ifndef DP_MODULE_OP_H
#define DP_MODULE_OP_H

#include "runtime/backend/kernels/progress.h"
#include "runtime/backend/kernels/update.h"
#include "runtime/module/graph.h"

/* One replica's part of a batch. Replicas are counted over all processes. */
typedef struct dp_shard {
    int64_t rows;
    int64_t first_row;
    int64_t total_rows;
    int32_t replica;
    int32_t replica_count;
} dp_shard;

/* An input or an output. All but the pointers are set from `prepare` on. */
typedef struct dp_slot {
    dp_dtype dtype;
    dp_shape shape;
    bool has_rows;
    int32_t parameter; /* or -1 */
    bool frozen;
    bool wants_gradient;
    bool accumulate; /* add to the gradient; only in backward */
    bool updated;    /* apply `update` in place of storing the gradient */

    int32_t buffer; /* the plan's, for these pointers */
    int32_t gradient_buffer;
    void *data;
    void *gradient;
    dp_update_target update;
} dp_slot;

struct dp_op {
    const dp_node *node;
    int32_t node_index;
    bool describing;
    int32_t output_count;
    dp_index_limit limit; /* `describe` may set it */
    dp_slot inputs[DP_MAX_OP_INPUTS];
    dp_slot outputs[DP_MAX_OP_OUTPUTS];

    dp_shard shard;
    int32_t device_index;
    bool training;
    bool relu;       /* see dp_traits.fuses_relu */
    bool mask_input; /* see dp_traits.masks_input */
    const dp_queue *queue;
    dp_progress *progress;

    /* `prepare` sets these. */
    size_t saved_bytes;
    size_t scratch_bytes;
    int64_t exchange_floats;
    int64_t gradient_exchange_floats;

    int32_t saved_buffer;
    int32_t exchange_buffer;
    int32_t gradient_exchange_buffer;
    void *saved;
    void *scratch;
    float *exchange; /* lasts until backward and `commit` */
    float *gradient_exchange;
};

static inline int64_t dp_slot_elements(const dp_slot *slot) {
    return dp_shape_elements(slot->shape);
}

static inline const dp_update_target *dp_slot_update(const dp_slot *slot) {
    return slot->updated ? &slot->update : NULL;
}

/* Runs a callback and names the operation in a failure. */
dp_status dp_op_call(dp_op *op, dp_op_callback callback);

/* For `describe`: refuses an input that is not of this type. */
dp_status dp_op_expect(const dp_op *op, int32_t input, dp_dtype dtype);

/* A `describe` for one floating-point input, and an output like it. */
dp_status dp_describe_like_input(dp_op *op);

/* Checks a caller's table and copies it into `node`. `traits` is NULL but for built-in operations.
 */
dp_status dp_node_define(dp_node *node, const dp_operation *operation, const dp_traits *traits,
                         const char *name);

/* Runs `describe` on the node's inputs. Sets its output count and limit, and fills `outputs`. */
dp_status dp_node_describe(dp_node *node, int32_t node_index, const dp_graph_value *const *inputs,
                           dp_graph_value outputs[DP_MAX_OP_OUTPUTS]);

/* Refuses a node that has no code for the device. */
dp_status dp_node_check_device(const dp_node *node, dp_device device);

/* The error for a DP_FAULT_INDEX. */
dp_status dp_index_error(const dp_module *module, const dp_fault *fault);

#endif
