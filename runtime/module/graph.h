/* What a module holds: its graph, and its parameters' host copies. */
#ifndef DP_MODULE_GRAPH_H
#define DP_MODULE_GRAPH_H

#include "runtime/backend/kernels/elementwise.h"
#include "runtime/backend/kernels/progress.h"
#include "runtime/backend/kernels/reduction.h"
#include "runtime/base/memory.h"
#include "runtime/base/shape.h"
#include "runtime/base/signal.h"

#include <dpar/operation.h>

#define DP_MAX_TARGETS 16

typedef enum dp_source {
    DP_SOURCE_INPUT,
    DP_SOURCE_PARAMETER,
    DP_SOURCE_NODE,
    DP_SOURCE_TARGET
} dp_source;

/* A size in a value's shape may vary: see dp_size_varies in base/length.h. Only a builder and its
 * `describe` ever see one, since a plan is made for particular lengths; from `prepare` on, every
 * shape is plain numbers. So a layer
 * - copies such a size to its output and compares it with ==, or derives another with dp_add_sizes
 *   and its neighbours; dp_shape_elements gives -1 for it, and dp_size_label prints it;
 * - refuses it, saying why, where a parameter's shape would depend on it;
 * - reads it later from the slots' shapes, never from its settings;
 * - checks any limit on it in `prepare`. The planner has seen that it is at least 1. */
typedef struct dp_graph_value {
    dp_dtype dtype; /* DP_F32 or DP_I64; a plan may store floats as bf16 */
    dp_shape shape;
    dp_source source;
    int32_t index; /* among the inputs, parameters, nodes or targets */
} dp_graph_value;

typedef enum dp_view_kind {
    DP_VIEW_PERMUTE, /* each element once */
    DP_VIEW_SLICE,   /* some of them once */
    DP_VIEW_EXPAND   /* as broadcasting repeats them */
} dp_view_kind;

/* Where a strided view's elements lie in its source. */
typedef struct dp_view_map {
    int64_t kind;                 /* a dp_view_kind */
    int64_t starts[DP_MAX_RANK];  /* for each of the source's dimensions; they may vary */
    int64_t sources[DP_MAX_RANK]; /* for each of the view's: the one that it runs along */
    int64_t steps[DP_MAX_RANK];   /* and how far; 0 repeats an element */
} dp_view_map;

/* What a built-in operation tells the planner beyond dp_operation. Bit i stands for input i. */
typedef struct dp_traits {
    /* At bf16 precision. Other floating-point inputs are converted to fp32. */
    uint32_t bf16_inputs;        /* if there are any, the outputs are bf16 too, but for a loss's */
    uint32_t either_type_inputs; /* taken as they come */
    uint32_t fp32_gradients;     /* bf16 inputs whose gradient is written in fp32 all the same */
    bool keeps_fp32; /* an instruction whose result is not rounded, nor what is computed from it */

    /* Other inputs are converted to row-major. A gradient has the layout of its value. */
    uint32_t channels_last_inputs; /* if there are any, the outputs are channels-last too */
    uint32_t either_layout_inputs; /* all get one layout, which the outputs have too */

    uint32_t constant_inputs; /* they get no gradient from it */
    uint32_t accumulates;     /* parameters whose gradient backward can add to */
    uint32_t bias_inputs; /* added to each row of the output, so the planner sums their gradient */
    /* If set, backward is called once for each gradient, and reads only these inputs for it. */
    const uint32_t *gradient_reads;

    /* An operation of one of these kinds has no callbacks to run. */
    bool is_view;      /* the output is input 0's memory */
    bool is_strided;   /* such a view, whose settings are a dp_view_map; any other is a reshape */
    bool is_reduction; /* over the dimensions that become 1; its settings are a dp_reduction */
    bool is_constant;  /* its settings are its output's elements */
    dp_instruction (*instruction)(const void *settings);

    bool is_norm;   /* dp_reuse_norm may apply it to another input 0, which `describe` checks */
    bool is_linear; /* its inputs are x, a weight with a row for each output, and perhaps a bias */
    /* A loss on rows of logits, which may be longer than its limit's count. It can write their
     * gradient over them. */
    bool is_class_loss;
    bool is_identity_in_eval;
    bool is_for_metrics; /* its result depends on the rest of the batch, so no output may use it */
    bool adds_in_place;  /* backward is fastest if a fused addend has its result's memory */
    bool needs_cudnn;    /* on a GPU */

    /* These four get a call's op before there is memory: its pointers are only NULL or not. */

    /* Whether the device does all of op->fused within the call. NULL means no. */
    bool (*takes)(const dp_op *op);
    /* Replaces what `prepare` reserves, for an operation whose calls differ in their needs. */
    size_t (*scratch_bytes)(const dp_op *op);
    /* The size of an extra operand in the device's own form, if the call can write it; or else 0.
     */
    size_t (*extra_bytes)(const dp_op *op, int32_t feature);
    /* Whether forward stores each element of its one output once and never reads it, so that the
     * host can poll for them. NULL means no. */
    bool (*writes_once)(const dp_op *op);

    /* For statistics over the whole batch. If `prepare` asks for an exchange, these fill it before
     * forward and before backward, and it is summed over the replicas in between. With several
     * replicas forward's starts as zeros; backward's must be filled whole. Forward's may write to
     * the saved memory. `prepare` and `commit` run on idle replicas too. */
    dp_op_callback summarize_forward;
    dp_op_callback refine_forward; /* replaces the first sum with its terms for the second */
    dp_op_callback summarize_backward;
    /* Runs after the gate in training, to change buffers if progress->open. */
    dp_op_callback commit;
} dp_traits;

static inline bool dp_always(const dp_op *op) {
    (void)op;
    return true;
}

/* An input whose integers must lie in 0 to count - 1. The host checks what it can before queueing;
 * the operation's kernel must check too. */
typedef struct dp_index_limit {
    const char *noun; /* "label"; NULL if there is no such input */
    int32_t input;
    int64_t count;  /* it may vary */
    bool is_length; /* of a row, so it numbers nothing */
    bool has_exception;
    int64_t exception;
} dp_index_limit;

typedef struct dp_node {
    dp_operation operation;
    const dp_traits *traits; /* never NULL */
    bool built_in;
    bool is_for_metrics; /* by its traits, or because it depends on such a node or on a target */
    char name[96];
    void *user;
    void *settings; /* a built-in layer's has no padding: processes compare its bytes */
    size_t settings_bytes;
    int32_t stage;
    int32_t recomputed_block; /* from 1; or 0 */
    int32_t input_count;
    int32_t output_count;
    int32_t inputs[DP_MAX_OP_INPUTS];
    int32_t first_output; /* the others follow it */
    dp_index_limit limit;
} dp_node;

typedef struct dp_graph_input {
    char *name;
    int32_t value;
    dp_dtype dtype; /* as declared */
    bool gradient;
} dp_graph_input;

/* An input as the caller's tensors must fit it: as its value, but bytes stay bytes. */
static inline dp_graph_value dp_input_as_given(const dp_graph_input *input,
                                               const dp_graph_value *values) {
    dp_graph_value given = values[input->value];
    given.dtype = input->dtype == DP_U8 ? DP_U8 : given.dtype;
    return given;
}

typedef struct dp_graph_output {
    char *name;
    int32_t value;
} dp_graph_output;

/* The sum of the terms, divided by that of the weights or by their own number. */
typedef struct dp_graph_metric {
    char *name;
    int32_t terms;   /* a value, with any weights multiplied in */
    int32_t weights; /* a value of the same shape, or -1 */
} dp_graph_metric;

/* See stored_order.h. */
typedef enum dp_stored_order {
    DP_STORED_ROW_MAJOR,
    DP_STORED_CHANNELS_LAST,
    DP_STORED_TRANSPOSED
} dp_stored_order;

typedef struct dp_graph_parameter {
    char *name;
    int32_t value;
    dp_parameter_kind kind;
    int64_t count;
    float *values;
    uint64_t version; /* the module's, when `values` last changed */
    bool frozen;
    dp_stored_order order;
    int32_t first_node; /* that uses it, or -1 */
    int32_t stage;
    int64_t offset; /* in its stage's arenas, in elements */
} dp_graph_parameter;

/* A stage's arenas hold its weights in the order that backward finishes them, then its buffers. */
typedef struct dp_stage_layout {
    int64_t weight_elements;
    int64_t elements;
} dp_stage_layout;

/* Whoever holds newer weights than the host copies; all zeros if nobody does. */
typedef struct dp_weight_holder {
    /* Writes them there. With `report` it may fail instead with a fault that queued steps found. */
    dp_status (*pull)(void *owner, bool report);
    /* Queues a copy of the weights' arena, as the queued work will leave it, to memory on `device`.
     * `done_flag` is pinned; see dp_done_flag. The module must have one stage. */
    dp_status (*export_weights)(void *owner, float *to, int32_t *done_flag);
    void *owner;
    const struct dp_alarm *alarm; /* raised if the holder has failed for good */
    dp_device device;
    bool change_is_gated; /* the last change happens only if its gate opens */
} dp_weight_holder;

/* Whoever keeps a copy of the weights. `catch_up` runs each time the lock is about to be released.
 */
typedef struct dp_follower {
    void (*catch_up)(void *owner);
    void *owner;
    struct dp_follower *next;
} dp_follower;

struct dp_module {
    _Atomic int32_t references;
    uint32_t serial;
    uint32_t generation;
    dp_lock lock;   /* for the module and for every handle made from it */
    dp_error error; /* the builder's first */

    dp_graph_value *values;
    dp_node *nodes;
    dp_graph_input *inputs;
    dp_graph_output *outputs;
    dp_graph_parameter *parameters;
    int32_t value_count;
    int32_t node_count;
    int32_t input_count;
    int32_t output_count;
    int32_t parameter_count;
    dp_graph_input targets[DP_MAX_TARGETS];
    dp_graph_metric metrics[DP_MAX_METRICS];
    int32_t target_count;
    int32_t metric_count;
    dp_lengths longest;
    int32_t length_count;
    uint32_t given_lengths; /* bit i: some input's shape tells length i */
    int32_t current_stage;
    int32_t stage_count;
    int32_t recomputed_block_count;
    bool is_in_recomputed_block; /* the builder is, in the last one */

    /* A hash table of the parameters' names; see names.c. A slot holds an index plus one, or 0. */
    int32_t *name_slots;
    size_t name_slot_count;

    /* Set when the first handle is made, which fixes the graph. */
    dp_stage_layout *layouts;
    int32_t *arena_order; /* parameters by offset, with the stages interleaved */

    int32_t handle_count;
    bool has_optimizer;
    uint64_t seed;
    uint64_t draws;
    _Atomic uint64_t version;
    uint64_t frozen_version;
    dp_weight_holder holder;
    dp_weight_holder averager; /* exports a moving average of the weights, and has no `pull` */
    dp_follower *followers;
    dp_error lost; /* why a holder that has gone could not write its weights back */
};

/* A parameter's slice starts on DP_ALIGNMENT in the bf16 arena too. */
static inline int64_t dp_slice_elements(const dp_graph_parameter *parameter) {
    const int64_t unit = DP_ALIGNMENT / sizeof(uint16_t);
    return dp_divide_up(parameter->count, unit) * unit;
}

static inline bool dp_has_no_callbacks(const dp_traits *traits) {
    return traits->is_view || traits->is_reduction || traits->is_constant ||
           traits->instruction != NULL;
}

static inline bool dp_node_has_gradient(const dp_node *node) {
    return node->operation.backward != NULL || dp_has_no_callbacks(node->traits);
}

static inline bool dp_parameter_trains(const dp_graph_parameter *parameter) {
    return parameter->kind == DP_PARAMETER_WEIGHT && !parameter->frozen;
}

static inline bool dp_has_bit(uint32_t bits, int32_t index) {
    return (bits >> index & 1) != 0;
}

#endif
