/* The IR: tensors, and a list of the tasks that read and write them, as plain data. The passes turn
 * a module's graph into everything that one device does for one shard.
 *
 * A tensor in the activations is written once, by one task. Only what outlives a step is changed in
 * place: weights, their gradients, and whatever a collective works on. So is the gradient of a
 * tensor that has been sliced, until its last slice has added to it, and a padded copy. */
#ifndef DP_PLAN_IR_H
#define DP_PLAN_IR_H

#include "runtime/backend/kernels/elementwise.h"
#include "runtime/plan/request.h"

typedef enum dp_space {
    DP_SPACE_NONE,
    DP_SPACE_ACTIVATIONS,
    DP_SPACE_WEIGHTS,
    DP_SPACE_BF16_WEIGHTS,
    DP_SPACE_GRADIENTS,
    DP_SPACE_BF16_BUCKET,
    DP_SPACE_CONSTANTS,
    DP_SPACE_PROGRESS /* the replica's dp_progress */
} dp_space;
#define DP_SPACES 8

/* How the replicas' tensors make up the whole one. */
typedef enum dp_placement { DP_SPLIT_BY_ROWS, DP_REPLICATED, DP_PARTIAL_SUM } dp_placement;

/* Tensors are named by their index, and tensor 0 is none. */
typedef struct dp_ir_tensor {
    dp_dtype dtype;
    dp_shape shape; /* the shard's */
    int64_t strides[DP_MAX_RANK];
    int32_t base;          /* the tensor that owns the memory: itself, unless it is a view */
    int64_t first_element; /* within the base */
    dp_placement placement;
    int32_t stage;
    int32_t parameter; /* whose weights or gradient it holds, or -1 */

    dp_space space;        /* these two are a base's */
    size_t offset;         /* in bytes */
    const void *constants; /* the host's copy of a base in DP_SPACE_CONSTANTS */

    bool keeps_fp32;     /* at bf16 precision; see dp_traits */
    int32_t pieces_of;   /* what it is a padded copy of, or whose slices add gradients to it */
    bool needs_gradient; /* it depends on something that wants one */
    bool has_gradient;   /* and the loss depends on it */
    int32_t first_copy;  /* a list of its copies in other types and layouts, and on other stages */
    int32_t next_copy;
} dp_ir_tensor;

/* What a tensor is to a task. A call's operands become the pointers of its dp_op. */
typedef enum dp_role {
    DP_ROLE_INPUT,
    DP_ROLE_OUTPUT,
    DP_ROLE_INPUT_GRADIENT,
    DP_ROLE_OUTPUT_GRADIENT,
    DP_ROLE_EXTRA, /* its index is a dp_feature */
    DP_ROLE_SAVED,
    DP_ROLE_SCRATCH,
    DP_ROLE_SPARE, /* what a caller's operation finds at the pointers that the call has no use for
                    */
    DP_ROLE_EXCHANGE,
    DP_ROLE_GRADIENT_EXCHANGE
} dp_role;

typedef enum dp_access {
    DP_READS = 1,
    DP_WRITES = 2,
    DP_MODIFIES = DP_READS | DP_WRITES, /* a gradient is added to */
    DP_UPDATES = DP_MODIFIES | 4        /* weights take the optimizer's step, not their gradient */
} dp_access;

typedef struct dp_operand {
    dp_role role;
    int32_t index;
    dp_access access;
    int32_t tensor;
} dp_operand;

typedef enum dp_task_kind {
    DP_TASK_ENTER,       /* starts a section: output i is the caller's tensor i */
    DP_TASK_EXIT,        /* ends one: input i goes to the caller */
    DP_TASK_VIEW,        /* its output is its input's memory */
    DP_TASK_CALL,        /* one of an operation's callbacks */
    DP_TASK_ELEMENTWISE, /* a formula; its inputs are broadcast */
    DP_TASK_SUM_ROWS,    /* adds up the repeats of its output's shape in its input */
    DP_TASK_REDUCE,      /* of its input, to a dense fp32 output that broadcasts to it */
    DP_TASK_GATE,        /* inputs: the losses and their weights. Output: the step summary */
    DP_TASK_NORM,        /* inputs: gradients. Output: the step summary. See also shards.c */
    DP_TASK_UPDATE,      /* inputs: gradients. If it is sharded, an output for its new weights */
    DP_TASK_ADOPT,       /* inputs as for an update. Takes the gathered weights from its extra */
    DP_TASK_AWAIT,       /* a part of the last step's gather; see passes/prefetch.c */
    DP_TASK_AVERAGE,     /* moves the averages towards the weights, if the gate is open */
    DP_TASK_MOVE,        /* from its input's stage to its output's; no other stage takes part */
    DP_TASK_COLLECTIVE   /* on its output, in place */
} dp_task_kind;

typedef enum dp_phase {
    DP_PHASE_FORWARD,
    DP_PHASE_BACKWARD,
    DP_PHASE_SUMMARIZE_FORWARD,
    DP_PHASE_REFINE_FORWARD,
    DP_PHASE_SUMMARIZE_BACKWARD,
    DP_PHASE_COMMIT
} dp_phase;

typedef enum dp_collective_kind {
    DP_ALL_REDUCE,
    DP_BROADCAST,
    DP_BARRIER,
    DP_REDUCE_SCATTER,
    DP_ALL_GATHER,
    DP_SEND
} dp_collective_kind;

/* Who takes part: one stage of every replica, or every stage of one replica. */
typedef enum dp_channel { DP_CHANNEL_PEERS, DP_CHANNEL_STAGES } dp_channel;

typedef struct dp_communication {
    dp_collective_kind kind;
    dp_channel channel;
    int32_t root;
    int32_t receiver; /* of a send */
    size_t bytes;
    int32_t meetings; /* moves and collectives among stages before it, on any stage */
    bool overlapped;  /* the compute stream does not wait for it, but for the next that is not */
    bool urgent;      /* the compute stream waits for it alone, and not for earlier ones */
    bool batched;     /* it leaves with the next task, which shares its latency */
    bool is_bucket;   /* it holds parameters' gradients */
    bool in_bf16;     /* its fp32 tensor is rounded for the trip, which `bytes` allows for */
} dp_communication;

typedef struct dp_gate_duties {
    bool seals;
    bool shares; /* the summary that it seals goes to the other devices, for a decision */
    bool decides;
} dp_gate_duties;

typedef struct dp_task {
    dp_task_kind kind;
    int32_t node; /* whose forward or backward it is part of, or -1 */
    int32_t stage;
    int32_t turn;        /* in a micro-batch; after passes/turns.c, only a move's counts */
    bool runs_when_idle; /* on a replica with no rows */
    int32_t first_operand;
    int32_t operand_count;
    uint32_t rules; /* bit i: fusion rule i has put work into it */

    dp_phase phase; /* these three are a call's */
    dp_fused fused;
    bool follows_sibling; /* see passes/siblings.c */
    int32_t formula;
    dp_reduction reduction;
    uint32_t constant_inputs; /* bit i: no gradient goes to input i */
    dp_gate_duties gate;
    int32_t gather_part;            /* of an await */
    dp_communication communication; /* of a move or a collective */
} dp_task;

/* What a node's calls have in common. The loss is the node after the module's last. */
typedef struct dp_instance {
    const dp_node *node;
    int32_t inputs[DP_MAX_OP_INPUTS];
    int32_t outputs[DP_MAX_OP_OUTPUTS];
    bool runs_backward;
    int32_t saved;
    int32_t exchange;
    int32_t gradient_exchange;
    size_t scratch_bytes;
} dp_instance;

/* Each is 0 if the plan has no use for it. */
typedef struct dp_parameter_tensors {
    int32_t weights;
    int32_t bf16_weights;
    int32_t gradient;
    int32_t widened; /* its gathered weights in fp32; see passes/prefetch.c */
} dp_parameter_tensors;

typedef enum dp_update_style {
    DP_STYLE_WHOLE, /* every replica updates everything, from reduced gradients */
    DP_STYLE_EARLY, /* one replica, whose gate is known before backward: no gradient is kept */
    DP_STYLE_SHARED /* each replica sums and updates a part, and writes it to all */
} dp_update_style;

/* Where a caller's tensor enters or leaves. The tensor is none if this device has no part in it. */
typedef struct dp_port {
    int32_t tensor;
    dp_dtype dtype;
    int64_t count;
    int64_t row_elements; /* 0 if the tensor is not split */
} dp_port;

/* What one public call runs: the tasks between an ENTER and its EXIT. */
typedef struct dp_section {
    const dp_task *tasks;
    int32_t task_count;
    dp_port *entries; /* inputs and targets; in backward, the outputs' gradients */
    int32_t entry_count;
    dp_port *exits; /* outputs; in backward, the inputs' gradients */
    int32_t exit_count;
} dp_section;

typedef enum dp_section_kind { DP_SECTION_MAIN, DP_SECTION_BACKWARD } dp_section_kind;
#define DP_SECTIONS 2

typedef struct dp_plan {
    dp_plan_request request;
    dp_status status; /* running out of memory sticks here while a pass works */

    dp_ir_tensor *tensors;
    dp_task *tasks;
    dp_operand *operands;
    dp_formula *formulas;
    int32_t tensor_count;
    int32_t task_count;
    int32_t operand_count;
    int32_t formula_count;
    dp_instance *instances;           /* for each node */
    dp_parameter_tensors *parameters; /* for each parameter */

    dp_update_style style;
    bool uses_gradient_arena;
    bool commits;         /* some stage changes buffers */
    bool may_fault;       /* some stage checks indices */
    bool has_callbacks;   /* some stage runs an operation of the caller's */
    int32_t deferred;     /* the tensor that holds every DP_EXCHANGE_DEFERRED, or none */
    int32_t metric_count; /* whose sums it takes */
    int32_t turn_count;   /* of a micro-batch */
    size_t activation_bytes;
    size_t constant_bytes;
    size_t bf16_bucket_bytes; /* of the largest */
    uint64_t widened_hash;    /* of which parameters are widened */
    dp_section sections[DP_SECTIONS];
} dp_plan;

static inline dp_operand *dp_operands(const dp_plan *plan, const dp_task *task) {
    return plan->operands + task->first_operand;
}

/* NULL if the task has none such. It is valid until the next operand is added. */
dp_operand *dp_find_operand(const dp_plan *plan, const dp_task *task, dp_role role, int32_t index);

/* The same operand's tensor, or none. */
int32_t dp_operand_tensor(const dp_plan *plan, const dp_task *task, dp_role role, int32_t index);

static inline int32_t dp_task_input(const dp_plan *plan, const dp_task *task, int32_t index) {
    return dp_operand_tensor(plan, task, DP_ROLE_INPUT, index);
}

static inline int32_t dp_task_output(const dp_plan *plan, const dp_task *task, int32_t index) {
    return dp_operand_tensor(plan, task, DP_ROLE_OUTPUT, index);
}

static inline const dp_node *dp_task_node(const dp_plan *plan, const dp_task *task) {
    return plan->instances[task->node].node;
}

static inline bool dp_task_is_linear(const dp_plan *plan, const dp_task *task) {
    return task->kind == DP_TASK_CALL && dp_task_node(plan, task)->traits->is_linear;
}

static inline bool dp_task_is_loss(const dp_plan *plan, const dp_task *task) {
    return task->kind == DP_TASK_CALL && task->node == plan->request.module->node_count;
}

/* An element-wise task that has integers is one copy, and stays by itself. */
static inline bool dp_task_copies_integers(const dp_plan *plan, const dp_task *task) {
    return plan->tensors[dp_task_input(plan, task, 0)].dtype == DP_I64 ||
           plan->tensors[dp_task_output(plan, task, 0)].dtype == DP_I64;
}

/* Whether the plan's own stage has a gradient for the parameter. */
static inline bool dp_has_own_gradient(const dp_plan *plan, int32_t parameter) {
    return plan->request.module->parameters[parameter].stage == plan->request.stage &&
           plan->parameters[parameter].gradient != 0;
}

/* Such a task runs on the collectives' stream, and any other on the compute stream. */
static inline bool dp_task_communicates(const dp_task *task) {
    return task->kind == DP_TASK_MOVE || task->kind == DP_TASK_COLLECTIVE;
}

/* Whether it goes on beside the next step, on the collectives' stream. */
static inline bool dp_task_outlasts_step(const dp_plan *plan, const dp_task *task) {
    return dp_overlaps_gather(&plan->request) &&
           (task->kind == DP_TASK_ADOPT ||
            (task->kind == DP_TASK_COLLECTIVE && task->communication.kind == DP_ALL_GATHER));
}

/* A section is cut into segments at the tasks that a CUDA graph cannot hold. */
static inline bool dp_task_is_capturable(const dp_plan *plan, const dp_task *task) {
    if (task->kind == DP_TASK_CALL) {
        return (dp_task_node(plan, task)->operation.flags & DP_OP_CAPTURABLE) != 0;
    }
    return !dp_task_communicates(task) && task->kind != DP_TASK_AWAIT &&
           !dp_task_outlasts_step(plan, task);
}

static inline const dp_ir_tensor *dp_base_of(const dp_plan *plan, int32_t tensor) {
    return &plan->tensors[plan->tensors[tensor].base];
}

static inline int64_t dp_ir_elements(const dp_ir_tensor *tensor) {
    return dp_shape_elements(tensor->shape);
}

static inline size_t dp_ir_bytes(const dp_ir_tensor *tensor) {
    return (size_t)dp_ir_elements(tensor) * dp_dtype_size(tensor->dtype);
}

/* Where a tensor starts in its base's space, in bytes. */
static inline size_t dp_ir_offset(const dp_plan *plan, int32_t tensor) {
    const dp_ir_tensor *view = &plan->tensors[tensor];
    return dp_base_of(plan, tensor)->offset +
           (size_t)view->first_element * dp_dtype_size(view->dtype);
}

/* The orders that a tensor with no gaps may have. Channels last puts dimension 1 innermost. */
typedef enum dp_layout { DP_ROW_MAJOR, DP_CHANNELS_LAST } dp_layout;

void dp_set_layout(dp_ir_tensor *tensor, dp_layout layout);

/* A dimension of size 1 fits any stride, so a tensor may have both layouts. The batch is never such
 * a dimension, or replicas would choose differently. A view with gaps has neither layout. */
bool dp_has_layout(const dp_ir_tensor *tensor, dp_layout layout);

/* Whether it starts where a tensor of its own could, as the operands of calls must. */
static inline bool dp_is_aligned(const dp_ir_tensor *tensor) {
    return (size_t)tensor->first_element * dp_dtype_size(tensor->dtype) % DP_ALIGNMENT == 0;
}

/* Whether a call can take it as a tensor of that layout. */
static inline bool dp_is_dense(const dp_ir_tensor *tensor, dp_layout layout) {
    return dp_has_layout(tensor, layout) && dp_is_aligned(tensor);
}

/* Whether `tensor` is repeated to fit `whole`, on a replica with any number of rows. */
static inline bool dp_is_broadcast(const dp_plan *plan, int32_t tensor, int32_t whole) {
    const dp_ir_tensor *a = &plan->tensors[tensor];
    const dp_ir_tensor *b = &plan->tensors[whole];
    return !dp_shapes_equal(a->shape, b->shape) ||
           (a->placement == DP_SPLIT_BY_ROWS) != (b->placement == DP_SPLIT_BY_ROWS);
}

/* Channels last only for a tensor that has that layout alone. */
dp_layout dp_layout_of(const dp_ir_tensor *tensor);

/* Whether each element of one lies where the other's does, counted from their starts. */
bool dp_laid_out_alike(const dp_ir_tensor *a, const dp_ir_tensor *b);

#endif
