/* A plan: everything that one device does for one shard, as plain data. Every device of a handle
 * plans from the same graph, so their collectives come in the same order. */
#ifndef DP_PLAN_PLAN_H
#define DP_PLAN_PLAN_H

#include "runtime/layers/loss.h"

typedef enum dp_purpose {
    DP_PLAN_FORWARD, /* and perhaps a backward later */
    DP_PLAN_TRAIN,   /* the fused step */
    DP_PLAN_UPDATE   /* from gradients that are reduced already */
} dp_purpose;

/* What a caller chooses about a plan. With the rows and the loss, it tells a handle's plans apart.
 */
typedef struct dp_plan_options {
    dp_purpose purpose;
    bool training;
    bool with_backward;
    bool accumulates; /* gradients are added to those in the arena */
    bool updates;     /* an update ends the plan */
    bool needs_norm;
    bool keeps_gradients;
} dp_plan_options;

static inline bool dp_plan_options_equal(const dp_plan_options *a, const dp_plan_options *b) {
    return a->purpose == b->purpose && a->training == b->training &&
           a->with_backward == b->with_backward && a->accumulates == b->accumulates &&
           a->updates == b->updates && a->needs_norm == b->needs_norm &&
           a->keeps_gradients == b->keeps_gradients;
}

typedef struct dp_plan_request {
    dp_plan_options options;
    const dp_module *module;
    const dp_loss_graph *loss; /* for DP_PLAN_TRAIN */
    const dp_queue *queue;     /* for the operations' `prepare` */
    dp_shard shard;
    int32_t device_index;
    int32_t stage;
    bool bf16;
    bool flushes;       /* there are no rows anywhere: only reduce and update */
    bool shares_memory; /* the stage's replicas can reach each other's arenas */
    bool mixed_devices; /* they may round a norm differently */
    int64_t bucket_bytes;
} dp_plan_request;

typedef enum dp_space {
    DP_SPACE_NONE,
    DP_SPACE_ACTIVATIONS,
    DP_SPACE_WEIGHTS,
    DP_SPACE_BF16_WEIGHTS, /* the weights in bf16 */
    DP_SPACE_GRADIENTS,
    DP_SPACE_CONSTANTS
} dp_space;

/* Buffers are named by their index, and buffer 0 is none. */
typedef struct dp_buffer {
    dp_space space;
    size_t offset;
    size_t bytes;
    int32_t first_use; /* on the planner's clock; -1 if this device never touches it */
    int32_t last_use;
} dp_buffer;

typedef enum dp_step_kind {
    DP_STEP_CALL,          /* `callback` on `op`, with `scratch` */
    DP_STEP_CONVERT,       /* `to` gets, or adds, `from`; zeros if there is no `from` */
    DP_STEP_GATE,          /* seals the step summary, decides from it, or both */
    DP_STEP_NORM,          /* of the gradients, into the step summary */
    DP_STEP_UPDATE,        /* of the plan's `updates` */
    DP_STEP_REDUCE,        /* `to`, over the stage's replicas */
    DP_STEP_AGREE,         /* `to` becomes the first replica's */
    DP_STEP_REDUCE_STAGES, /* `to`, over the replica's stages */
    DP_STEP_MOVE           /* `count` bytes from stage `root`; `to` is none on a bystander */
} dp_step_kind;

typedef struct dp_step {
    dp_step_kind kind;
    dp_op *op;
    dp_op_callback callback;
    int32_t scratch;
    int32_t from;
    int32_t to;
    dp_dtype from_type;
    dp_dtype to_type;
    int64_t count;
    bool add;
    int32_t root;
    bool overlapped;     /* later steps do not wait for this reduction, until one that is not */
    bool sums_gradients; /* this reduction holds parameters' gradients */
    bool seals;
    bool decides;
} dp_step;

/* Where a caller's tensor enters or leaves. The buffer is none if this device has no part in it. */
typedef struct dp_port {
    int32_t buffer;
    dp_dtype dtype;
    int64_t count;
    int64_t row_elements; /* 0 if the tensor is not split */
} dp_port;

/* What one call runs. */
typedef struct dp_pass {
    dp_step *steps;
    int32_t step_count;
    dp_port *entries; /* inputs and targets; in backward, the outputs' gradients */
    int32_t entry_count;
    dp_port *exits; /* outputs; in backward, the inputs' gradients */
    int32_t exit_count;
} dp_pass;

typedef enum dp_pass_kind { DP_PASS_MAIN, DP_PASS_BACKWARD } dp_pass_kind;
#define DP_PASS_KINDS 2

typedef enum dp_update_style {
    DP_STYLE_WHOLE, /* every replica updates everything, from reduced gradients */
    DP_STYLE_EARLY, /* one replica, whose gate is known before backward: no gradient is kept */
    DP_STYLE_SHARED /* each replica sums and updates a part, and writes it to all */
} dp_update_style;

typedef struct dp_planned_update {
    int32_t parameter;
    int32_t gradient; /* its buffer */
} dp_planned_update;

typedef struct dp_plan {
    dp_plan_request request;
    dp_pass passes[DP_PASS_KINDS];
    dp_buffer *buffers;
    int32_t buffer_count;
    size_t activation_bytes;
    dp_op *ops; /* one for each node, and one for the loss; `node` is NULL if it is not run here */
    int32_t op_count;

    dp_update_style style;
    dp_planned_update *updates;
    int32_t update_count;
    bool uses_gradient_arena;
    bool commits;       /* some stage changes buffers */
    bool may_fault;     /* some stage checks indices */
    bool has_callbacks; /* some stage runs an operation of the caller's */
    int32_t summary;
    int32_t losses;
    int32_t loss_weights;
    int64_t loss_count;
} dp_plan;

dp_status dp_plan_create(const dp_plan_request *request, dp_plan **plan);
void dp_plan_destroy(dp_plan *plan);

static inline bool dp_step_is_collective(const dp_step *step) {
    return step->kind >= DP_STEP_REDUCE;
}

/* A pass is cut into segments at the steps that a CUDA graph cannot hold. */
static inline bool dp_step_is_capturable(const dp_step *step) {
    return step->kind == DP_STEP_CALL ? (step->op->node->operation.flags & DP_OP_CAPTURABLE) != 0
                                      : !dp_step_is_collective(step);
}

/* Gives each buffer in DP_SPACE_ACTIVATIONS an offset; those never alive together may overlap. */
dp_status dp_pack_buffers(dp_buffer *buffers, int32_t count, size_t *bytes);

#endif
