/* Moving a request's rows between the caller's tensors and their packed form. */
#include "runtime/backend/kernels/convert.h"
#include "runtime/base/memory.h"
#include "runtime/device/tensor.h"
#include "runtime/pool/signature.h"

#include <string.h>

void dp_pack_input(const dp_field *field, const dp_tensor *tensor, void *rows) {
    /* With one thread the kernel starts no helpers, which a forked child must not. */
    const dp_queue this_thread = {.processors = 1};
    const dp_convert_args args = {.item_count = 1,
                                  .items = {{tensor->data, rows, dp_shape_elements(tensor->shape),
                                             tensor->dtype, (dp_dtype)field->dtype, false}}};
    (void)dp_cpu_convert(&this_thread, &args);
}

void dp_pack_inputs(const dp_signature *signature, dp_tensor *const *inputs, dp_extent extent,
                    char *packed) {
    const dp_fields fields = dp_inputs_of(signature);
    for (int32_t i = 0; i < fields.count; i++) {
        size_t padded = dp_padded_bytes(&fields.at[i], extent);
        memset(packed + padded - 8, 0, 8);
        dp_pack_input(&fields.at[i], inputs[i], packed);
        packed += padded;
    }
}

static dp_status make_missing(dp_fields fields, dp_extent extent, dp_tensor **outputs) {
    bool made[DP_MAX_FIELDS];
    for (int32_t i = 0; i < fields.count; i++) {
        const dp_field *field = &fields.at[i];
        made[i] = outputs[i] == NULL;
        dp_status status = made[i] ? dp_new_tensor(dp_cpu(), (dp_dtype)field->dtype,
                                                   dp_field_shape(field, extent), &outputs[i])
                                   : DP_OK;
        for (int32_t j = 0; status != DP_OK && j < i; j++) {
            if (made[j]) {
                dp_tensor_destroy(outputs[j]);
                outputs[j] = NULL;
            }
        }
        DP_TRY(status);
    }
    return DP_OK;
}

dp_status dp_unpack_outputs(const dp_signature *signature, const char *packed, dp_extent extent,
                            dp_tensor **outputs) {
    if (outputs == NULL) {
        return DP_OK;
    }
    const dp_fields fields = dp_outputs_of(signature);
    for (int32_t i = 0; i < fields.count; i++) {
        const dp_shape shape = dp_field_shape(&fields.at[i], extent);
        if (outputs[i] != NULL && !dp_shapes_equal(outputs[i]->shape, shape)) {
            DP_TRY(dp_tensor_resize(outputs[i], shape));
        }
    }
    DP_TRY(make_missing(fields, extent, outputs));
    for (int32_t i = 0; i < fields.count; i++) {
        memcpy(outputs[i]->data, packed, dp_field_bytes(&fields.at[i], extent));
        packed += dp_padded_bytes(&fields.at[i], extent);
    }
    return DP_OK;
}

dp_status dp_byte_buffer_reserve(dp_byte_buffer *buffer, size_t bytes) {
    if (bytes <= buffer->capacity) {
        return DP_OK;
    }
    free(buffer->data);
    *buffer = (dp_byte_buffer){0};
    DP_NEW(buffer->data, bytes);
    buffer->capacity = bytes;
    return DP_OK;
}
