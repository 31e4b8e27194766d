#include "runtime/onnx/stored.h"

#include "kernels/cpu/loops.h"
#include "runtime/base/half.h"
#include "runtime/base/memory.h"
#include "runtime/io/file.h"

#include <inttypes.h>
#include <string.h>

/* TensorProto.DataType, whose numbers never change. */
enum { F32 = 1, U8, I8, U16, I16, I32, I64, STRING, BOOL, F16, F64, U32, U64, C64, C128, BF16 };

static const struct {
    const char *name;
    dp_element element;
    int64_t bytes;
} types[] = {[0] = {.name = "undefined"},      [F32] = {"float", DP_REAL, 4},
             [U8] = {"uint8", DP_BYTE, 1},     [I8] = {.name = "int8"},
             [U16] = {.name = "uint16"},       [I16] = {.name = "int16"},
             [I32] = {"int32", DP_WHOLE, 4},   [I64] = {"int64", DP_WHOLE, 8},
             [STRING] = {.name = "string"},    [BOOL] = {"bool", DP_TRUTH, 1},
             [F16] = {"float16", DP_REAL, 2},  [F64] = {"double", DP_REAL, 8},
             [U32] = {.name = "uint32"},       [U64] = {.name = "uint64"},
             [C64] = {.name = "complex64"},    [C128] = {.name = "complex128"},
             [BF16] = {"bfloat16", DP_REAL, 2}};

static bool is_listed(int64_t onnx_type) {
    return onnx_type >= 0 && onnx_type < (int64_t)DP_LENGTH(types);
}

dp_element dp_element_of(int64_t onnx_type) {
    return is_listed(onnx_type) ? types[onnx_type].element : DP_NO_ELEMENT;
}

const char *dp_onnx_type_name(int64_t onnx_type) {
    return is_listed(onnx_type) ? types[onnx_type].name : "of 8 bits or fewer";
}

int64_t dp_stored_count(const Onnx__TensorProto *tensor) {
    int64_t count = 1;
    for (size_t i = 0; i < tensor->n_dims; i++) {
        count *= tensor->dims[i];
    }
    return count;
}

dp_status dp_measure_stored(const Onnx__TensorProto *tensor, int64_t *bytes) {
    int64_t bound = 1;
    for (size_t i = 0; i < tensor->n_dims; i++) {
        DP_REQUIRE_FORMAT(tensor->dims[i] >= 0 && tensor->dims[i] <= DP_MAX_ELEMENTS / bound,
                          "its shape has a negative size, or over 2^44 elements");
        bound *= dp_max(tensor->dims[i], 1);
    }
    *bytes =
        is_listed(tensor->data_type) ? dp_stored_count(tensor) * types[tensor->data_type].bytes : 0;
    return DP_OK;
}

/* Without raw data, each type has its list. */
static size_t listed_count(const Onnx__TensorProto *tensor) {
    switch (tensor->data_type) {
    case F32:
        return tensor->n_float_data;
    case F64:
        return tensor->n_double_data;
    case I64:
        return tensor->n_int64_data;
    default:
        return tensor->n_int32_data;
    }
}

dp_status dp_check_stored(const Onnx__TensorProto *tensor) {
    int64_t bytes = 0;
    DP_TRY(dp_measure_stored(tensor, &bytes));
    if (dp_element_of(tensor->data_type) == DP_NO_ELEMENT) {
        return DP_OK;
    }
    int64_t held = tensor->has_raw_data
                       ? (int64_t)tensor->raw_data.len
                       : (int64_t)listed_count(tensor) * types[tensor->data_type].bytes;
    DP_REQUIRE_FORMAT(held == bytes, "its shape needs %" PRId64 " bytes, but it has %" PRId64,
                      bytes, held);
    return DP_OK;
}

/* Raw data is little-endian, as every host of dpar is. */
typedef union bits {
    float f32;
    double f64;
    int32_t i32;
    uint32_t u32;
    int64_t i64;
} bits;

static bits bits_at(const Onnx__TensorProto *tensor, int64_t index) {
    bits element = {.i64 = 0};
    int64_t size = types[tensor->data_type].bytes;
    if (tensor->has_raw_data) {
        memcpy(&element, tensor->raw_data.data + index * size, (size_t)size);
    } else if (tensor->data_type == F32) {
        element.f32 = tensor->float_data[index];
    } else if (tensor->data_type == F64) {
        element.f64 = tensor->double_data[index];
    } else if (tensor->data_type == I64) {
        element.i64 = tensor->int64_data[index];
    } else {
        element.i32 = tensor->int32_data[index];
    }
    return element;
}

int64_t dp_stored_whole(const Onnx__TensorProto *tensor, int64_t index) {
    const bits element = bits_at(tensor, index);
    if (tensor->data_type == BOOL) {
        return element.i32 != 0;
    }
    return tensor->data_type == I64 ? element.i64 : element.i32;
}

double dp_stored_real(const Onnx__TensorProto *tensor, int64_t index) {
    const bits element = bits_at(tensor, index);
    switch (tensor->data_type) {
    case F32:
        return element.f32;
    case F64:
        return element.f64;
    case F16:
        return dp_widen_half((uint16_t)element.u32);
    case BF16:
        return dp_widen((uint16_t)element.u32);
    default:
        return (double)dp_stored_whole(tensor, index);
    }
}

bool dp_store_real(int32_t onnx_type, float value, int64_t index, uint8_t *raw) {
    bits element = {.f32 = value};
    float stored = value;
    if (onnx_type == F64) {
        element.f64 = value;
    } else if (onnx_type == F16) {
        element.u32 = dp_narrow_to_half(value);
        stored = dp_widen_half((uint16_t)element.u32);
    } else if (onnx_type == BF16) {
        element.u32 = dp_round(value);
        stored = dp_widen((uint16_t)element.u32);
    }
    memcpy(raw + index * types[onnx_type].bytes, &element, (size_t)types[onnx_type].bytes);
    return !isinf(stored) || isinf(value);
}

bool dp_is_trainable(const Onnx__TensorProto *tensor) {
    return dp_element_of(tensor->data_type) == DP_REAL && tensor->n_dims > 0 &&
           dp_stored_count(tensor) > 0;
}
