/* The input is what one end of a pool's socket might be sent: a welcome, whose signature is then
 * used, and any number of headers. Whatever a parser accepts must be safe to act on. */
#include "runtime/base/memory.h"
#include "runtime/pool/frame.h"

#include <string.h>

enum { LARGEST_PAYLOAD = 1 << 16 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void require(bool condition) {
    if (!condition) {
        abort();
    }
}

static bool accepted(dp_status status) {
    require(status == DP_OK || (status == DP_ERROR_CONNECTION && dp_last_error()[0] != '\0'));
    return status == DP_OK;
}

/* Only headers follow the welcome, so a field that no check reads stands in for the lengths. */
static dp_lengths lengths_in(const dp_frame *frame, const dp_signature *signature) {
    dp_lengths lengths = {0};
    for (int32_t i = 0; dp_has_lengths(signature) && i < DP_MAX_LENGTHS; i++) {
        lengths.of[i] = (int16_t)(frame->version >> 16 * i);
    }
    return lengths;
}

/* Reads the payload as a worker does. It has exactly the announced size, for the sanitizer. */
static void use_request(const dp_frame *frame, const dp_signature *signature) {
    dp_request_options options;
    const dp_extent extent = {frame->rows, lengths_in(frame, signature)};
    if (!accepted(dp_parse_request(frame, signature, &options)) ||
        !accepted(dp_check_request_size(frame, signature, &extent.lengths))) {
        return;
    }
    require(frame->rows >= 1 && frame->rows <= signature->counts.max_batch_rows);
    require(options.device_index >= 0 && options.device_index < signature->counts.device_count);
    require(dp_request_timeout(&options, 1) > 0);
    char *payload = frame->payload_bytes <= LARGEST_PAYLOAD ? malloc(frame->payload_bytes) : NULL;
    const dp_fields fields = dp_inputs_of(signature);
    size_t offset = dp_lengths_bytes(signature);
    for (int32_t i = 0; payload != NULL && i < fields.count; i++) {
        memset(payload + offset, 0, dp_field_bytes(&fields.at[i], extent));
        offset += dp_padded_bytes(&fields.at[i], extent);
    }
    require(payload == NULL || offset == frame->payload_bytes);
    free(payload);
}

static void use_reply(const dp_frame *frame, const dp_signature *signature) {
    const dp_extent extent = {1, lengths_in(frame, signature)};
    if (dp_check_lengths(signature, &extent.lengths) != DP_OK ||
        !accepted(dp_check_reply(frame, signature, extent))) {
        return;
    }
    require(frame->status == DP_OK || frame->payload_bytes < DP_MESSAGE_BYTES);
    if (frame->status != DP_OK || frame->payload_bytes > LARGEST_PAYLOAD) {
        return;
    }
    char *payload = dp_allocate(frame->payload_bytes, 1);
    dp_tensor *outputs[DP_MAX_FIELDS] = {0};
    require(payload != NULL && dp_unpack_outputs(signature, payload, extent, outputs) == DP_OK);
    for (int32_t i = 0; i < signature->counts.output_count; i++) {
        dp_tensor_destroy(outputs[i]);
    }
    free(payload);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    dp_frame frame;
    if (size < sizeof frame) {
        return 0;
    }
    memcpy(&frame, data, sizeof frame);
    if (!accepted(dp_check_welcome(&frame)) || frame.payload_bytes > size - sizeof frame) {
        return 0;
    }
    dp_signature signature = {0};
    const char *payload = (const char *)data + sizeof frame;
    if (accepted(dp_parse_signature(payload, frame.payload_bytes, &signature))) {
        for (size_t at = sizeof frame + frame.payload_bytes; at + sizeof frame <= size;
             at += sizeof frame) {
            memcpy(&frame, data + at, sizeof frame);
            use_request(&frame, &signature);
            use_reply(&frame, &signature);
        }
    }
    free(signature.fields);
    return 0;
}
