#include "examples/custom_op/snake.h"

#include "examples/custom_op/snake_math.h"

enum { X, FREQUENCIES };

static dp_status describe(dp_op *op) {
    dp_shape shape = dp_op_input_shape(op, X);
    if (shape.rank != 2 || dp_op_input_dtype(op, X) != DP_F32) {
        return dp_callback_error("the input must be floats, of shape [rows, features]");
    }
    return dp_op_add_output(op, DP_F32, shape);
}

static snake_arrays arrays_of(const dp_op *op) {
    return (snake_arrays){.rows = dp_op_input_shape(op, X).dims[0],
                          .features = dp_op_input_shape(op, X).dims[1],
                          .x = dp_op_input(op, X),
                          .a = dp_op_input(op, FREQUENCIES),
                          .y = dp_op_output(op, 0),
                          .dy = dp_op_output_gradient(op, 0),
                          .dx = dp_op_input_gradient(op, X),
                          .da = dp_op_input_gradient(op, FREQUENCIES)};
}

static dp_status forward(dp_op *op) {
    const snake_arrays arrays = arrays_of(op);
#if WITH_CUDA
    if (dp_op_device(op).kind == DP_DEVICE_CUDA) {
        return snake_forward_cuda(&arrays, dp_op_stream(op));
    }
#endif
    for (int64_t i = 0; i < arrays.rows * arrays.features; i++) {
        snake_forward_at(&arrays, i);
    }
    return DP_OK;
}

/* A parameter's gradient is the sum over this replica's rows. dpar adds up the replicas'. */
static dp_status backward(dp_op *op) {
    const snake_arrays arrays = arrays_of(op);
#if WITH_CUDA
    if (dp_op_device(op).kind == DP_DEVICE_CUDA) {
        return snake_backward_cuda(&arrays, dp_op_stream(op));
    }
#endif
    for (int64_t feature = 0; feature < arrays.features; feature++) {
        float sum = 0;
        for (int64_t row = 0; row < arrays.rows; row++) {
            sum += snake_backward_at(&arrays, row * arrays.features + feature);
        }
        if (arrays.da != NULL) {
            arrays.da[feature] = sum;
        }
    }
    return DP_OK;
}

dp_value snake(dp_module *net, const char *name, dp_value x) {
    static const dp_operation operation =
        DP_INIT(dp_operation, .name = "snake",
                .flags = DP_OP_CPU | (WITH_CUDA ? DP_OP_CUDA | DP_OP_CAPTURABLE : 0),
                .describe = describe, .forward = forward, .backward = backward);
    dp_shape features = DP_SHAPE(dp_value_shape(net, x).dims[1]);
    const dp_value inputs[] = {x,
                               dp_parameter(net, name, features, DP_PARAMETER_OPTIONS(.scale = 2))};
    return dp_use_operation(net, &operation, inputs, 2, DP_OPERATION_OPTIONS(.name = name));
}
