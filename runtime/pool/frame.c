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

static dp_status check_payload(const dp_frame *frame, size_t bytes) {
    DP_REQUIRE(frame->payload_bytes == bytes,
               "it announces %" PRIu64 " bytes, but its rows take %zu", frame->payload_bytes,
               bytes);
    return DP_OK;
}

static dp_status parse_request(const dp_frame *frame, const dp_signature *signature,
                               dp_request_options *options) {
    DP_TRY(check_header(frame, DP_FRAME_REQUEST));
    DP_TRY(dp_check_rows(signature, frame->rows));
    DP_REQUIRE(frame->payload_bytes >= dp_lengths_bytes(signature),
               "it announces %" PRIu64 " bytes, too few for its lengths", frame->payload_bytes);
    *options = (dp_request_options)DP_INIT(dp_request_options, .route = frame->route,
                                           .device_index = frame->device_index,
                                           .timeout_us = frame->timeout_us);
    return dp_check_request_options(signature, options);
}

dp_status dp_parse_request(const dp_frame *frame, const dp_signature *signature,
                           dp_request_options *options) {
    return malformed("a malformed request", parse_request(frame, signature, options));
}

dp_status dp_check_request_size(const dp_frame *frame, const dp_signature *signature,
                                const dp_lengths *lengths) {
    dp_status status = dp_check_lengths(signature, lengths);
    if (status == DP_OK) {
        size_t rows = dp_packed_bytes(dp_inputs_of(signature), (dp_extent){frame->rows, *lengths});
        status = check_payload(frame, dp_lengths_bytes(signature) + rows);
    }
    return malformed("a malformed request", status);
}

dp_status dp_check_reply(const dp_frame *frame, const dp_signature *signature, dp_extent extent) {
    dp_status status = check_header(frame, DP_FRAME_REPLY);
    if (status == DP_OK && frame->status == DP_OK) {
        status = check_payload(frame, dp_packed_bytes(dp_outputs_of(signature), extent));
    }
    return malformed("a malformed reply", status);
}

static size_t signature_bytes(int32_t fields) {
    return sizeof(dp_signature_counts) + (size_t)fields * sizeof(dp_field);
}

dp_status dp_check_welcome(const dp_frame *frame) {
    dp_status status = check_header(frame, DP_FRAME_WELCOME);
    if (status == DP_OK &&
        frame->payload_bytes > signature_bytes(DP_MAX_FIELDS) + sizeof(dp_lengths)) {
        status = DP_FAIL(DP_ERROR_ARGUMENT, "it announces %" PRIu64 " bytes", frame->payload_bytes);
    }
    return malformed("a malformed welcome", status);
}

static dp_status check_field(const dp_field *field, const dp_lengths *longest) {
    DP_REQUIRE(memchr(field->name, '\0', sizeof field->name) != NULL, "a name has no end");
    DP_REQUIRE(field->dtype == DP_F32 || field->dtype == DP_I64 || field->dtype == DP_U8,
               "\"%s\" has type %" PRId64, field->name, field->dtype);
    DP_REQUIRE(field->shape.rank <= DP_MAX_RANK && dp_shape_has_rows(field->shape),
               "\"%s\" has no rows", field->name);
    DP_REQUIRE(dp_field_fits(field, longest), "\"%s\" has a bad shape", field->name);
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
    return DP_OK;
}

/* They follow the fields, which end at `start`. */
static dp_status parse_longest(const char *payload, size_t start, size_t bytes,
                               dp_lengths *longest) {
    DP_REQUIRE(bytes == start || bytes == start + sizeof *longest,
               "its length does not match its counts");
    *longest = (dp_lengths){0};
    memcpy(longest, payload + start, bytes - start);
    for (int32_t i = 0; i < DP_MAX_LENGTHS; i++) {
        DP_REQUIRE(longest->of[i] >= 0 && longest->of[i] <= DP_LONGEST, "a length is out of range");
    }
    return DP_OK;
}

dp_status dp_parse_signature(const char *payload, size_t bytes, dp_signature *signature) {
    dp_signature_counts *counts = &signature->counts;
    DP_TRY(malformed("a malformed welcome", parse_counts(payload, bytes, counts)));
    int32_t count = counts->input_count + counts->output_count;
    DP_TRY(malformed("a malformed welcome",
                     parse_longest(payload, signature_bytes(count), bytes, &signature->longest)));
    DP_NEW(signature->fields, count);
    memcpy(signature->fields, payload + sizeof *counts, (size_t)count * sizeof(dp_field));
    for (int32_t i = 0; i < count; i++) {
        DP_TRY(malformed("a malformed welcome",
                         check_field(&signature->fields[i], &signature->longest)));
    }
    return DP_OK;
}

dp_status dp_encode_signature(const dp_signature *signature, dp_byte_buffer *payload) {
    const dp_signature_counts *counts = &signature->counts;
    size_t bytes = signature_bytes(counts->input_count + counts->output_count);
    DP_TRY(dp_byte_buffer_reserve(payload, bytes + dp_lengths_bytes(signature)));
    memcpy(payload->data, counts, sizeof *counts);
    memcpy(payload->data + sizeof *counts, signature->fields, bytes - sizeof *counts);
    memcpy(payload->data + bytes, &signature->longest, dp_lengths_bytes(signature));
    return DP_OK;
}
