/* Operations and losses of the caller's own. The built-in layers use this same table. */
#ifndef DPAR_OPERATION_H
#define DPAR_OPERATION_H

#include <dpar/module.h>

DP_BEGIN_DECLARATIONS

#define DP_MAX_OP_INPUTS 16
#define DP_MAX_OP_OUTPUTS 4

/* What a callback may see and do. It is valid only during the callback. */
typedef struct dp_op dp_op;

/* Returns DP_OK, or dp_callback_error(...). Apart from `describe`, callbacks run on the devices'
 * threads, several at once, each with its GPU current. On a GPU they queue their work on
 * dp_op_stream() and do not wait for it. No callback may use a module or its handles. */
typedef dp_status (*dp_op_callback)(dp_op *op);

typedef enum dp_op_flag {
    DP_OP_CPU = 1,        /* runs on CPU replicas; implied if DP_OP_CUDA is not set either */
    DP_OP_CUDA = 2,       /* runs on GPUs */
    DP_OP_CAPTURABLE = 4, /* only queues work on the stream, the same each time, so it may be
                             recorded once in a CUDA graph and not be called again */
    DP_OP_BACKWARD_IGNORES_INPUTS = 8,  /* so that their memory can be reused sooner */
    DP_OP_BACKWARD_IGNORES_OUTPUTS = 16 /* likewise */
} dp_op_flag;

/* Floating-point values and gradients are fp32 at every precision. Integers are DP_I64.
 *
 * A loss is an operation with no `backward`. Its inputs are module outputs followed by the targets.
 * Its first output holds the losses, with rows, and `forward` also writes the gradient of their sum
 * for each input that wants one. That sum is divided by the number of losses or, if there is a
 * second output of the same shape, by the sum of that. Its `describe` runs at the first step, when
 * the targets are known; for one loss a row, it declares DP_SHAPE(DP_BATCH). */
typedef struct dp_operation {
    uint64_t size;
    const char *name;
    uint64_t flags; /* dp_op_flag values */

    /* Required. Checks the inputs and declares the outputs. Shapes start with DP_BATCH here, and a
     * size that varies is negative: see dp_variable_length. In a loss's, only the batch is. */
    dp_op_callback describe;
    /* Optional. Runs for each replica when new sizes are planned: may reserve memory, or
     * refuse the batch. Shapes are the shard's, and there is no data yet. */
    dp_op_callback prepare;
    /* Required. Writes the outputs. It is never called with zero rows. */
    dp_op_callback forward;
    /* Overwrites each input gradient that is not NULL; for a parameter, with the sum over the
     * shard. Without it, no gradient flows through the operation. */
    dp_op_callback backward;
} dp_operation;

typedef struct dp_operation_options {
    uint64_t size;
    const char *name;     /* for messages; the default is the operation's */
    void *user;           /* handed to the callbacks; it must outlive the module's handles */
    const void *settings; /* copied, and handed to the callbacks */
    uint64_t settings_bytes;
} dp_operation_options;
#define DP_OPERATION_OPTIONS(...) DP_OPTIONS(dp_operation_options, __VA_ARGS__)

/* A builder function: adds the operation to the graph and returns its first output. The table is
 * copied. Parameters are inputs like any other; declare them with dp_parameter. */
DP_API dp_value dp_use_operation(dp_module *module, const dp_operation *operation,
                                 const dp_value *inputs, int32_t input_count,
                                 const dp_operation_options *options);

/* Output `index` of the operation whose first output is `first`. */
DP_API dp_value dp_nth_output(dp_module *module, dp_value first, int32_t index);

/* In every callback. An index out of range gives NULL, zero or a shape of rank -1. */
DP_API void *dp_op_user(const dp_op *op);
DP_API const void *dp_op_settings(const dp_op *op);
DP_API int32_t dp_op_input_count(const dp_op *op);
DP_API dp_dtype dp_op_input_dtype(const dp_op *op, int32_t index);
DP_API dp_shape dp_op_input_shape(const dp_op *op, int32_t index);
DP_API dp_shape dp_op_output_shape(const dp_op *op, int32_t index);

/* In `describe`: declares the next output, as DP_F32 or DP_I64. */
DP_API dp_status dp_op_add_output(dp_op *op, dp_dtype dtype, dp_shape shape);

/* In `prepare`: saved memory lasts from forward to backward, and scratch for one callback. */
DP_API void dp_op_reserve_saved(dp_op *op, size_t bytes);
DP_API void dp_op_reserve_scratch(dp_op *op, size_t bytes);

/* From `prepare` on. */
DP_API int64_t dp_op_rows(const dp_op *op);       /* in this shard */
DP_API int64_t dp_op_first_row(const dp_op *op);  /* where the shard starts in the batch */
DP_API int64_t dp_op_total_rows(const dp_op *op); /* in the whole batch */
DP_API int32_t dp_op_training(const dp_op *op);
DP_API dp_device dp_op_device(const dp_op *op);
DP_API int32_t dp_op_device_index(const dp_op *op); /* in the handle's or the pool's own list */

/* In `forward` and `backward`. The pointers are valid on the replica's device, and aligned to 256
 * bytes. */
DP_API void *dp_op_stream(const dp_op *op); /* a cudaStream_t; NULL on the CPU */
DP_API const void *dp_op_input(const dp_op *op, int32_t index);
DP_API void *dp_op_output(const dp_op *op, int32_t index);
DP_API void *dp_op_input_gradient(const dp_op *op, int32_t index); /* NULL if not wanted */
DP_API const void *dp_op_output_gradient(const dp_op *op, int32_t index);
DP_API void *dp_op_saved(const dp_op *op);
DP_API void *dp_op_scratch(const dp_op *op);

DP_END_DECLARATIONS

#endif
