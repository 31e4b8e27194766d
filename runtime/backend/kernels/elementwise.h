/* The one kernel for element-wise work: it runs a short formula on each element of its operands,
 * which may differ in type and strides. The arithmetic is in fp32. */
#ifndef DP_BACKEND_KERNELS_ELEMENTWISE_H
#define DP_BACKEND_KERNELS_ELEMENTWISE_H

#include "runtime/backend/kernels/activation.h"
#include "runtime/backend/kernels/dropout.h"
#include "runtime/backend/kernels/functions.h"

#define DP_FORMULA_INPUTS 8
#define DP_FORMULA_INSTRUCTIONS 16
#define DP_FORMULA_OUTPUTS 4
#define DP_FORMULA_VALUES (DP_FORMULA_INPUTS + DP_FORMULA_INSTRUCTIONS)
#define DP_MAX_SOURCES 2

/* The switches on these have no default, so the compiler names each one that a new opcode needs. */
typedef enum dp_opcode {
    DP_OPCODE_CONSTANT,
    DP_OPCODE_COPY,
    DP_OPCODE_ADD,
    DP_OPCODE_MULTIPLY,
    DP_OPCODE_ACTIVATE,
    DP_OPCODE_ACTIVATION_GRADIENT, /* of `at` and dy */
    DP_OPCODE_DROPOUT,             /* counts elements in the order of the loop */
    DP_OPCODE_UNARY,
    DP_OPCODE_BINARY
} dp_opcode;

DP_SHARED_MATH int32_t dp_source_count(dp_opcode opcode) {
    switch (opcode) {
    case DP_OPCODE_CONSTANT:
        return 0;
    case DP_OPCODE_COPY:
    case DP_OPCODE_ACTIVATE:
    case DP_OPCODE_DROPOUT:
    case DP_OPCODE_UNARY:
        return 1;
    case DP_OPCODE_ADD:
    case DP_OPCODE_MULTIPLY:
    case DP_OPCODE_ACTIVATION_GRADIENT:
    case DP_OPCODE_BINARY:
        break;
    }
    return 2;
}

typedef struct dp_instruction {
    dp_opcode opcode;
    uint8_t sources[DP_MAX_SOURCES];
    union {
        dp_activation function;
        dp_unary_function unary;
        dp_binary_function binary;
    };
    float constant;
    dp_dropout_mask dropout;
} dp_instruction;

/* Input i is value i, and instruction k makes value DP_FORMULA_INPUTS + k. */
typedef struct dp_formula {
    int32_t input_count;
    int32_t instruction_count;
    int32_t output_count;
    uint8_t outputs[DP_FORMULA_OUTPUTS]; /* the value that each gets */
    dp_instruction instructions[DP_FORMULA_INSTRUCTIONS];
} dp_formula;

typedef struct dp_strided_array {
    void *data;
    dp_dtype type;                /* DP_F32 or DP_BF16 */
    int64_t strides[DP_MAX_RANK]; /* in elements; 0 repeats it */
} dp_strided_array;

/* The loop runs over `sizes`, the last one fastest. An output may be one of the inputs, but may not
 * overlap one in any other way. */
typedef struct dp_elementwise_args {
    int32_t rank; /* at least 1 */
    int64_t sizes[DP_MAX_RANK];
    int64_t count;
    dp_strided_array inputs[DP_FORMULA_INPUTS];
    dp_strided_array outputs[DP_FORMULA_OUTPUTS];
    dp_formula formula;
} dp_elementwise_args;

DP_DECLARE_KERNEL(dp_status, elementwise, dp_elementwise_args)

DP_SHARED_MATH int64_t dp_element_offset(const dp_elementwise_args *args,
                                         const dp_strided_array *array, int64_t element) {
    int64_t offset = 0;
    for (int32_t i = args->rank - 1; i > 0; i--) {
        offset += element % args->sizes[i] * array->strides[i];
        element /= args->sizes[i];
    }
    return offset + element * array->strides[0];
}

#endif
