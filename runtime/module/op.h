/* The context of an operation's callbacks. Built-in layers read it directly. */
#ifndef DP_MODULE_OP_H
#define DP_MODULE_OP_H

#include "runtime/backend/kernels/progress.h"
#include "runtime/backend/kernels/sum.h"
#include "runtime/backend/kernels/update.h"
#include "runtime/backend/kernels/window.h"
#include "runtime/module/graph.h"

/* One replica's part of a batch. Replicas are counted over all processes. */
typedef struct dp_shard {
    int64_t rows;
    int64_t first_row;
    int64_t total_rows;
    int32_t replica;
    int32_t replica_count;
} dp_shard;

/* What fusion can add to a call. The first ones come with an extra operand. A call applies those
 * that it has in this order: forward, the dropout and the addend to its input, then the bias and
 * the activation to its output; backward, the addend, the activation's gradient and the dropout to
 * input 0's gradient. */
typedef enum dp_feature {
    DP_FUSED_ADDEND,
    DP_FUSED_SUM,            /* written: forward's input, with the addend */
    DP_FUSED_BIAS,           /* a vector, for each row */
    DP_FUSED_PRE_ACTIVATION, /* written */
    DP_FUSED_ACTIVATION,     /* backward's operand is the `at` of dp_activation_gradient */
    DP_FUSED_DROPOUT,        /* backward writes its operand, and the gradient before dropout too */
    DP_FUSED_GRADIENT_SUMS,  /* written: the column sums of the output's gradient */
    DP_FUSED_RESULT_SUMS,    /* written: those of backward's last result */

    /* These are for BatchNorm, and for the convolutions and pooling beside it. */
    DP_FUSED_RESIDUAL,   /* added before the activation; backward writes its gradient */
    DP_FUSED_RELU_MASK,  /* forward writes it; with no operand, the call finds it for itself */
    DP_FUSED_NORM_INPUT, /* of the BatchNorm that backward takes sums for */
    DP_FUSED_NORM_MAPS,  /* that BatchNorm's, or in forward the residual's */
    DP_FUSED_PARTS,      /* of a BatchNorm's sums, from the call that wrote what they sum */
    DP_FUSED_MAX_POOL,   /* of the output, over `window`; the operand holds the winners */
    DP_FUSED_CHOSEN,     /* the input at those winners */

    DP_FUSED_UPDATE, /* some slots are `updated` */
    DP_FUSED_PLANAR  /* input 0 comes row-major, in place of channels-last */
} dp_feature;
#define DP_EXTRAS DP_FUSED_UPDATE

typedef struct dp_fused {
    uint32_t features; /* bit i stands for dp_feature i */
    dp_activation activation;
    dp_dropout_mask dropout;
    dp_window window;
} dp_fused;

static inline bool dp_has_feature(const dp_fused *fused, dp_feature feature) {
    return dp_has_bit(fused->features, (int32_t)feature);
}

/* An input, an output or an extra operand. A pointer is NULL if the call has no use for it. */
typedef struct dp_slot {
    int32_t tensor; /* the plan's */
    dp_dtype dtype;
    dp_shape shape;
    bool channels_last; /* false if that order is row-major too */
    int32_t parameter;  /* or -1 */
    bool frozen;
    bool wants_gradient; /* from one of the operation's calls */
    bool accumulate;     /* add to the gradient, or to an extra operand */
    bool updated;        /* apply `update` in place of storing that */

    void *data;
    void *gradient;
    dp_update_target update;
} dp_slot;

/* When forward's exchange is summed over the replicas; see dp_traits. */
typedef enum dp_exchange_style {
    DP_EXCHANGE_ONCE,    /* before forward */
    DP_EXCHANGE_TWICE,   /* before `refine_forward` too */
    DP_EXCHANGE_DEFERRED /* only before `commit`, together with all others of this style */
} dp_exchange_style;

struct dp_op {
    const dp_node *node;
    int32_t node_index;
    bool describing;
    int32_t output_count;
    dp_index_limit limit; /* `describe` may set it */
    dp_slot inputs[DP_MAX_OP_INPUTS];
    dp_slot outputs[DP_MAX_OP_OUTPUTS];
    dp_slot extras[DP_EXTRAS];

    dp_shard shard;
    int32_t device_index;
    bool training;
    bool local_batch_norm;
    bool recomputes; /* backward may write forward's values anew, just before it reads them */
    bool backward;
    bool follows_sibling; /* the call before is like this one, and has the same input 0 */
    dp_fused fused;
    const dp_queue *queue;
    dp_progress *progress;

    /* `prepare` sets these. */
    size_t saved_bytes;
    size_t scratch_bytes;
    int64_t exchange_floats;
    int64_t gradient_exchange_floats;
    dp_exchange_style exchange_style;

    void *saved;
    void *scratch;
    void *spare;    /* see dp_fill_unused_pointers */
    void *exchange; /* lasts until backward and `commit` */
    void *gradient_exchange;
};

static inline int64_t dp_slot_elements(const dp_slot *slot) {
    return dp_shape_elements(slot->shape);
}

static inline const dp_update_target *dp_slot_update(const dp_slot *slot) {
    return slot->updated ? &slot->update : NULL;
}

static inline dp_column_sums dp_extra_sums(const dp_op *op, dp_feature feature) {
    return (dp_column_sums){op->extras[feature].data, op->extras[feature].accumulate};
}

/* For `takes`: whether the call has no feature but these, given as bits. */
static inline bool dp_fused_only(const dp_op *op, uint32_t features) {
    return (op->fused.features & ~features) == 0;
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

/* The values that a limit allows, for a message. `count` is its count at the call's lengths. */
dp_label dp_index_range(const dp_index_limit *limit, int64_t count);

/* The error for a DP_FAULT_INDEX. */
dp_status dp_index_error(const dp_module *module, const dp_fault *fault);

#endif
