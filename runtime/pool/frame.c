#include "runtime/pool/frame.h"

#include "runtime/base/memory.h"

#include <inttypes.h>
#include <string.h>

static dp_status malformed(const char *what, dp_status status) {
    return dp_within(what, status) == DP_OK ? DP_OK : DP_ERROR_CONNECTION;
}

static dp_status check_header(const dp_frame *frame, dp_frame_kind kind) {
    DP_REQUIRE(frame->magic == DP_FRAME_MAGIC, "it is not in this version of dpar's protocol");
    DP_REQUIRE(frame->kind == kind, "it is a frame of kind %" PRIu32 ", not %d", frame->kind, kind);
    if (frame->status != DP_OK) {
        DP_REQUIRE(kind != DP_FRAME_REQUEST && frame->status > 0, "its status is %d",
                   frame->status);
        DP_REQUIRE(frame->payload_bytes < DP_MESSAGE_BYTES, "its message has %" PRIu64 " bytes",
                   frame->payload_bytes);
    }
    return DP_OK;
}

static dp_status check_payload(const dp_frame *frame, dp_fields fields, int32_t rows) {
    size_t bytes = dp_packed_bytes(fields, rows);
    DP_REQUIRE(frame->payload_bytes == bytes,
               "it announces %" PRIu64 " bytes, but its rows take %zu", frame->payload_bytes,
               bytes);
    return DP_OK;
}

static dp_status parse_request(const dp_frame *frame, const dp_signature *signature,
                               dp_request_options *options) {
    DP_TRY(check_header(frame, DP_FRAME_REQUEST));
    DP_TRY(dp_check_rows(signature, frame->rows));
    DP_TRY(check_payload(frame, dp_inputs_of(signature), frame->rows));
    *options = (dp_request_options)DP_INIT(dp_request_options, .route = frame->route,
                                           .device_index = frame->device_index,
                                           .timeout_us = frame->timeout_us);
    return dp_check_request_options(signature, options);
}

dp_status dp_parse_request(const dp_frame *frame, const dp_signature *signature,
                           dp_request_options *options) {
    return malformed("a malformed request", parse_request(frame, signature, options));
}

dp_status dp_check_reply(const dp_frame *frame, const dp_signature *signature, int32_t rows) {
    dp_status status = check_header(frame, DP_FRAME_REPLY);
    if (status == DP_OK && frame->status == DP_OK) {
        status = check_payload(frame, dp_outputs_of(signature), rows);
    }
    return malformed("a malformed reply", status);
}

static size_t signature_bytes(int32_t fields) {
    return sizeof(dp_signature_counts) + (size_t)fields * sizeof(dp_field);
}

dp_status dp_check_welcome(const dp_frame *frame) {
    dp_status status = check_header(frame, DP_FRAME_WELCOME);
    if (status == DP_OK && frame->payload_bytes > signature_bytes(DP_MAX_FIELDS)) {
        status = DP_FAIL(DP_ERROR_ARGUMENT, "it announces %" PRIu64 " bytes", frame->payload_bytes);
    }
    return malformed("a malformed welcome", status);
}

static dp_status check_field(const dp_field *field) {
    DP_REQUIRE(memchr(field->name, '\0', sizeof field->name) != NULL, "a name has no end");
    DP_REQUIRE(field->dtype == DP_F32 || field->dtype == DP_I64 || field->dtype == DP_U8,
               "\"%s\" has type %" PRId64, field->name, field->dtype);
    DP_REQUIRE(field->shape.rank <= DP_MAX_RANK && dp_shape_has_rows(field->shape),
               "\"%s\" has no rows", field->name);
    int64_t elements = dp_shape_elements(dp_shape_with_rows(field->shape, 1));
    DP_REQUIRE(elements >= 1 && elements <= DP_MAX_FIELD_ELEMENTS, "\"%s\" has a bad shape",
               field->name);
    return DP_OK;
}

static bool within(int32_t count, int32_t largest) {
    return count >= 1 && count <= largest;
}

static dp_status parse_counts(const char *payload, size_t bytes, dp_signature_counts *counts) {
    DP_REQUIRE(bytes >= sizeof *counts, "it has only %zu bytes", bytes);
    memcpy(counts, payload, sizeof *counts);
    DP_REQUIRE(within(counts->input_count, DP_MAX_FIELDS) &&
                   within(counts->output_count, DP_MAX_FIELDS - counts->input_count) &&
                   within(counts->device_count, DP_MAX_DEVICES) &&
                   within(counts->max_batch_rows, DP_MAX_BATCH),
               "a count is out of range");
    DP_REQUIRE(bytes == signature_bytes(counts->input_count + counts->output_count),
               "its length does not match its counts");
    return DP_OK;
}

dp_status dp_parse_signature(const char *payload, size_t bytes, dp_signature *signature) {
    dp_signature_counts *counts = &signature->counts;
    DP_TRY(malformed("a malformed welcome", parse_counts(payload, bytes, counts)));
    int32_t count = counts->input_count + counts->output_count;
    DP_NEW(signature->fields, count);
    memcpy(signature->fields, payload + sizeof *counts, bytes - sizeof *counts);
    for (int32_t i = 0; i < count; i++) {
        DP_TRY(malformed("a malformed welcome", check_field(&signature->fields[i])));
    }
    return DP_OK;
}

dp_status dp_encode_signature(const dp_signature *signature, dp_byte_buffer *payload) {
    const dp_signature_counts *counts = &signature->counts;
    size_t bytes = signature_bytes(counts->input_count + counts->output_count);
    DP_TRY(dp_byte_buffer_reserve(payload, bytes));
    memcpy(payload->data, counts, sizeof *counts);
    memcpy(payload->data + sizeof *counts, signature->fields, bytes - sizeof *counts);
    return DP_OK;
}
