/* What a pool takes and gives, which its clients know too, and how a request's tensors are packed:
 * all the rows of the first, then all those of the next, as f32, i64 or u8, each padded to 8 bytes.
 */
#ifndef DP_POOL_SIGNATURE_H
#define DP_POOL_SIGNATURE_H

#include "runtime/module/graph.h"

#include <dpar/client.h>

#define DP_MAX_FIELDS 256
#define DP_MAX_BATCH 4096

/* So that a whole batch's size cannot overflow. */
#define DP_MAX_FIELD_ELEMENTS (INT64_C(1) << 32)

/* An input or an output. A server sends these as they are. */
typedef struct dp_field {
    char name[64];
    dp_shape shape; /* starts with DP_BATCH, and may have sizes that vary */
    int64_t dtype;  /* DP_F32, DP_I64 or DP_U8 */
} dp_field;

typedef struct dp_fields {
    const dp_field *at;
    int32_t count;
} dp_fields;

/* A server sends this as it is too. It is not dp_client_info, since that may grow. */
typedef struct dp_signature_counts {
    int32_t input_count;
    int32_t output_count;
    int32_t device_count;
    int32_t max_batch_rows;
} dp_signature_counts;

typedef struct dp_signature {
    dp_signature_counts counts;
    dp_field *fields;   /* for free(): the inputs, then the outputs */
    dp_lengths longest; /* 0 for a length that no input has */
} dp_signature;

/* The sizes of a request or a batch. */
typedef struct dp_extent {
    int32_t rows;
    dp_lengths lengths;
} dp_extent;

static inline dp_extent dp_with_rows(dp_extent extent, int32_t rows) {
    extent.rows = rows;
    return extent;
}

static inline bool dp_has_lengths(const dp_signature *signature) {
    return !dp_lengths_equal(&signature->longest, &(dp_lengths){0});
}

static inline dp_shape dp_field_shape(const dp_field *field, dp_extent extent) {
    return dp_shape_with_rows(dp_shape_at(field->shape, &extent.lengths), extent.rows);
}

static inline dp_fields dp_inputs_of(const dp_signature *signature) {
    return (dp_fields){signature->fields, signature->counts.input_count};
}

static inline dp_fields dp_outputs_of(const dp_signature *signature) {
    return (dp_fields){signature->fields + signature->counts.input_count,
                       signature->counts.output_count};
}

/* Fills in the fields and their counts, or says why a pool cannot serve the module. */
dp_status dp_describe_module(const dp_module *module, dp_signature *signature);

/* Whether a row at the longest lengths has elements, and not too many. */
bool dp_field_fits(const dp_field *field, const dp_lengths *longest);

size_t dp_field_bytes(const dp_field *field, dp_extent extent);
size_t dp_padded_bytes(const dp_field *field, dp_extent extent);
size_t dp_packed_bytes(dp_fields fields, dp_extent extent);

dp_status dp_check_rows(const dp_signature *signature, int64_t rows);
dp_status dp_check_lengths(const dp_signature *signature, const dp_lengths *lengths);
dp_status dp_check_request_options(const dp_signature *signature,
                                   const dp_request_options *options);
dp_status dp_check_outputs(const dp_signature *signature, dp_tensor *const *outputs,
                           dp_extent extent);

/* Checks all that a caller passes, and gives the options in full and the sizes. */
dp_status dp_check_call(const dp_signature *signature, dp_tensor *const *inputs,
                        dp_tensor *const *outputs, const dp_request_options *options,
                        dp_request_options *settings, dp_extent *extent);

dp_time dp_request_timeout(const dp_request_options *options, int64_t default_ms);

/* The tensors must have passed their check. If unpacking fails, it has made no tensor. */
void dp_pack_input(const dp_field *field, const dp_tensor *tensor, void *rows);
void dp_pack_inputs(const dp_signature *signature, dp_tensor *const *inputs, dp_extent extent,
                    char *packed);
dp_status dp_unpack_outputs(const dp_signature *signature, const char *packed, dp_extent extent,
                            dp_tensor **outputs);

/* Grow-only memory for packed rows. It starts as zeros, and `data` is for free(). */
typedef struct dp_byte_buffer {
    char *data;
    size_t capacity;
} dp_byte_buffer;

dp_status dp_byte_buffer_reserve(dp_byte_buffer *buffer, size_t bytes);

#endif
