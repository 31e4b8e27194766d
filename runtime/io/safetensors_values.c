/* The format's element types, and reading tensors' values. */
#include "kernels/cpu/loops.h"
#include "runtime/base/half.h"
#include "runtime/base/hash.h"
#include "runtime/io/printable.h"
#include "runtime/io/safetensors.h"

#include <inttypes.h>
#include <math.h>

/* The first few are in the order of dp_stored_kind. */
static const dp_stored_type types[] = {
    {"F32", 32, DP_STORED_F32},          {"F64", 64, DP_STORED_F64},
    {"I64", 64, DP_STORED_I64},          {"F16", 16, DP_STORED_F16},
    {"BF16", 16, DP_STORED_BF16},        {"I32", 32, DP_STORED_I32},
    {"BOOL", 8, DP_STORED_BYTE},         {"U8", 8, DP_STORED_BYTE},
    {"I8", 8, DP_STORED_OTHER},          {"U16", 16, DP_STORED_OTHER},
    {"I16", 16, DP_STORED_OTHER},        {"U32", 32, DP_STORED_OTHER},
    {"U64", 64, DP_STORED_OTHER},        {"C64", 64, DP_STORED_OTHER},
    {"F8_E4M3", 8, DP_STORED_OTHER},     {"F8_E5M2", 8, DP_STORED_OTHER},
    {"F8_E4M3FNUZ", 8, DP_STORED_OTHER}, {"F8_E5M2FNUZ", 8, DP_STORED_OTHER},
    {"F8_E8M0", 8, DP_STORED_OTHER},     {"F6_E2M3", 6, DP_STORED_OTHER},
    {"F6_E3M2", 6, DP_STORED_OTHER},     {"F4", 4, DP_STORED_OTHER}};

enum { CHUNK_BYTES = 16384 };

typedef union chunk {
    uint16_t halves[CHUNK_BYTES / sizeof(uint16_t)];
    int32_t integers[CHUNK_BYTES / sizeof(int32_t)];
    int64_t longs[CHUNK_BYTES / sizeof(int64_t)];
    double doubles[CHUNK_BYTES / sizeof(double)];
} chunk;

const dp_stored_type *dp_stored_type_named(const char *name) {
    for (size_t i = 0; i < DP_LENGTH(types); i++) {
        if (strcmp(types[i].name, name) == 0) {
            return &types[i];
        }
    }
    return NULL;
}

const dp_stored_type *dp_stored_type_of(dp_stored_kind kind) {
    return &types[kind];
}

static double element_of(const chunk *stored, dp_stored_kind kind, int64_t index) {
    switch (kind) {
    case DP_STORED_F16:
        return dp_widen_half(stored->halves[index]);
    case DP_STORED_BF16:
        return dp_widen(stored->halves[index]);
    case DP_STORED_I32:
        return stored->integers[index];
    case DP_STORED_I64:
        return (double)stored->longs[index];
    default:
        return stored->doubles[index];
    }
}

dp_status dp_about_shard(const char *name, dp_status status) {
    if (status != DP_OK && name != NULL) {
        dp_prefix_message("shard \"%s\"", dp_printable(name).text);
    }
    return status;
}

static dp_status read_bytes(const dp_stored_tensor *tensor, int64_t offset, void *data,
                            int64_t bytes) {
    const dp_safetensors *file = tensor->file;
    return dp_about_shard(file->shard_name,
                          dp_file_read(&file->file, tensor->offset + offset, data, (size_t)bytes));
}

dp_status dp_read_as_stored(const dp_stored_tensor *tensor, void *data) {
    return read_bytes(tensor, 0, data, tensor->bytes);
}

static dp_status read_chunk(const dp_stored_tensor *tensor, int64_t offset, chunk *stored,
                            int64_t *bytes) {
    *bytes = dp_min(CHUNK_BYTES, tensor->bytes - offset);
    return read_bytes(tensor, offset, stored, *bytes);
}

dp_status dp_read_as_floats(const dp_stored_tensor *tensor, float *values) {
    if (tensor->type->kind == DP_STORED_F32) {
        return dp_read_as_stored(tensor, values);
    }
    int64_t size = tensor->type->bits / 8;
    chunk stored;
    for (int64_t offset = 0, bytes = 0; offset < tensor->bytes; offset += bytes) {
        DP_TRY(read_chunk(tensor, offset, &stored, &bytes));
        int64_t first = offset / size;
        for (int64_t i = 0; i < bytes / size; i++) {
            double value = element_of(&stored, tensor->type->kind, i);
            values[first + i] = (float)value;
            DP_REQUIRE(!isinf(values[first + i]) || isinf(value),
                       "element %" PRId64 " of \"%s\" is %g, which is too large for fp32",
                       first + i, dp_printable(tensor->name).text, value);
        }
    }
    return DP_OK;
}

dp_status dp_compare_stored(const dp_stored_tensor *a, const dp_stored_tensor *b, bool *same) {
    chunk first;
    chunk second;
    *same = a->type == b->type && a->bytes == b->bytes && dp_shapes_equal(a->shape, b->shape);
    for (int64_t offset = 0, bytes = 0; *same && offset < a->bytes; offset += bytes) {
        DP_TRY(read_chunk(a, offset, &first, &bytes));
        DP_TRY(read_chunk(b, offset, &second, &bytes));
        *same = memcmp(first.halves, second.halves, (size_t)bytes) == 0;
    }
    return DP_OK;
}

dp_status dp_hash_stored(const dp_stored_tensor *tensor, uint64_t *hash) {
    chunk stored;
    int64_t bytes = 0;
    DP_TRY(read_chunk(tensor, 0, &stored, &bytes));
    *hash = dp_hash_bytes(DP_HASH_NUMBERS(DP_HASH_START, (double)tensor->bytes), &stored,
                          (size_t)bytes);
    return DP_OK;
}
