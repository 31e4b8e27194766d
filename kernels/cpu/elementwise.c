/* A formula is run on a block of elements at a time, so each instruction is a short vector loop. */
#include "runtime/backend/kernels/elementwise.h"

#include "kernels/cpu/dropout.h"
#include "kernels/cpu/loops.h"

enum { BLOCK = 256 };

DP_SHARED_MATH void copy_run(void *data, dp_dtype type, int64_t offset, int64_t stride,
                             int64_t count, float *values, bool stores) {
    for (int64_t i = 0; i < count; i++) {
        if (stores) {
            dp_store(data, type, offset + i * stride, values[i]);
        } else {
            values[i] = dp_load(data, type, offset + i * stride);
        }
    }
}

/* Between the array's elements from `first` on and `values`, a run of the last dimension at a time.
 */
DP_SHARED_MATH void copy_block(const dp_elementwise_args *args, const dp_strided_array *array,
                               int64_t first, int64_t count, float *values, bool stores) {
    int64_t size = args->sizes[args->rank - 1];
    int64_t stride = array->strides[args->rank - 1];
    for (int64_t done = 0; done < count;) {
        int64_t run = dp_min(count - done, size - (first + done) % size);
        int64_t offset = dp_element_offset(args, array, first + done);
        if (stride != 1) {
            copy_run(array->data, array->type, offset, stride, run, values + done, stores);
        } else if (array->type == DP_F32) {
            copy_run(array->data, DP_F32, offset, 1, run, values + done, stores);
        } else {
            copy_run(array->data, DP_BF16, offset, 1, run, values + done, stores);
        }
        done += run;
    }
}

#define EACH(value)                                                                                \
    for (int64_t i = 0; i < count; i++) {                                                          \
        result[i] = (value);                                                                       \
    }

/* ReLU gets loops of its own, which call no library function and so can be vectorised. */
DP_SHARED_MATH void activate(dp_activation function, int64_t count, const float *x,
                             float *restrict result) {
    if (function == DP_RELU) {
        EACH(dp_activate(DP_RELU, x[i]))
    } else {
        EACH(dp_activate(function, x[i]))
    }
}

DP_SHARED_MATH void differentiate(dp_activation function, int64_t count, const float *at,
                                  const float *dy, float *restrict result) {
    if (function == DP_RELU) {
        EACH(dp_activation_gradient(DP_RELU, at[i], dy[i]))
    } else {
        EACH(dp_activation_gradient(function, at[i], dy[i]))
    }
}

/* Likewise the plain arithmetic. */
DP_SHARED_MATH void combine(dp_binary_function function, int64_t count, const float *a,
                            const float *b, float *restrict result) {
    if (function == DP_BINARY_SUBTRACT) {
        EACH(dp_binary(DP_BINARY_SUBTRACT, a[i], b[i]))
    } else if (function == DP_BINARY_DIVIDE) {
        EACH(dp_binary(DP_BINARY_DIVIDE, a[i], b[i]))
    } else {
        EACH(dp_binary(function, a[i], b[i]))
    }
}

DP_SHARED_MATH void execute(const dp_instruction *instruction, int64_t first, int64_t count,
                            const float *a, const float *b, float *restrict result) {
    switch (instruction->opcode) {
    case DP_OPCODE_CONSTANT:
        EACH(instruction->constant)
        break;
    case DP_OPCODE_COPY:
        EACH(a[i])
        break;
    case DP_OPCODE_ADD:
        EACH(a[i] + b[i])
        break;
    case DP_OPCODE_MULTIPLY:
        EACH(a[i] * b[i])
        break;
    case DP_OPCODE_ACTIVATE:
        activate(instruction->function, count, a, result);
        break;
    case DP_OPCODE_ACTIVATION_GRADIENT:
        differentiate(instruction->function, count, a, b, result);
        break;
    case DP_OPCODE_UNARY:
        EACH(dp_unary(instruction->unary, a[i]))
        break;
    case DP_OPCODE_BINARY:
        combine(instruction->binary, count, a, b, result);
        break;
    case DP_OPCODE_DROPOUT:
        dp_cpu_drop(&instruction->dropout, first, count, a, result);
        break;
    }
}

DP_VECTORISED static void run_range(const void *context, int64_t begin, int64_t end) {
    const dp_elementwise_args *args = context;
    const dp_formula *formula = &args->formula;
    _Alignas(64) float values[DP_FORMULA_VALUES][BLOCK];
    for (int64_t first = begin; first < end; first += BLOCK) {
        int64_t count = dp_min(BLOCK, end - first);
        for (int32_t i = 0; i < formula->input_count; i++) {
            copy_block(args, &args->inputs[i], first, count, values[i], false);
        }
        for (int32_t k = 0; k < formula->instruction_count; k++) {
            const dp_instruction *instruction = &formula->instructions[k];
            execute(instruction, first, count, values[instruction->sources[0]],
                    values[instruction->sources[1]], values[DP_FORMULA_INPUTS + k]);
        }
        for (int32_t i = 0; i < formula->output_count; i++) {
            copy_block(args, &args->outputs[i], first, count, values[formula->outputs[i]], true);
        }
    }
}

dp_status dp_cpu_elementwise(const dp_queue *queue, const dp_elementwise_args *args) {
    dp_share_loop(queue, args->count, DP_GRAIN, run_range, args);
    return DP_OK;
}
