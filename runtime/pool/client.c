#include "runtime/base/memory.h"
#include "runtime/base/process.h"
#include "runtime/base/sized.h"
#include "runtime/pool/socket.h"

#include <sys/socket.h>

/* The server keeps a request's deadline. The client waits this much longer for it to say so. */
#define GRACE DP_SECOND

struct dp_client {
    uint32_t generation;
    int64_t timeout_ms;
    dp_signature signature;

    dp_lock lock; /* for what follows */
    int socket;
    dp_byte_buffer payload;
    dp_error broken;
};

/* Reads the payload, and turns a frame that carries a failure into that failure. */
static dp_status receive_payload(dp_client *client, const dp_frame *frame, dp_time deadline) {
    if (frame->status == DP_OK) {
        return dp_receive(client->socket, client->payload.data, frame->payload_bytes, deadline);
    }
    char message[DP_MESSAGE_BYTES] = "";
    DP_TRY(dp_receive(client->socket, message, frame->payload_bytes, deadline));
    return DP_FAIL(frame->status, "the server says: %s", message);
}

static dp_status connect_to(dp_client *client, const char *path) {
    dp_time timeout = client->timeout_ms * DP_MILLISECOND;
    dp_time deadline = dp_now() + timeout;
    struct sockaddr_un address;
    dp_frame frame;
    DP_TRY(dp_socket_address(path, &address));
    DP_TRY(dp_socket_connect(&address, timeout, &client->socket));
    DP_TRY(dp_check_peer_user(client->socket));
    DP_TRY(dp_receive(client->socket, &frame, sizeof frame, deadline));
    DP_TRY(dp_check_welcome(&frame));
    DP_TRY(dp_byte_buffer_reserve(&client->payload, frame.payload_bytes));
    DP_TRY(receive_payload(client, &frame, deadline));
    return dp_parse_signature(client->payload.data, frame.payload_bytes, &client->signature);
}

static dp_status create(const char *path, const dp_client_options *options, dp_client **client) {
    dp_client_options settings;
    DP_TRY(DP_CLEAR_RESULT(client));
    DP_REQUIRE_POINTER(path);
    DP_TRY(DP_READ_OPTIONS(options, settings));
    DP_TRY(DP_CHECK_RANGE(&settings, timeout_ms, INT64_MAX));
    dp_client *made = NULL;
    DP_NEW(made, 1);
    made->generation = dp_process_generation();
    made->timeout_ms = dp_timeout_or_default(settings.timeout_ms);
    made->socket = -1;
    dp_status status = dp_within(path, connect_to(made, path));
    if (status != DP_OK) {
        dp_client_destroy(made);
        return status;
    }
    *client = made;
    return DP_OK;
}

dp_status dp_client_create(const char *path, const dp_client_options *options, dp_client **client) {
    return DP_PUBLIC(create(path, options, client));
}

void dp_client_destroy(dp_client *client) {
    if (client == NULL) {
        return;
    }
    /* A forked child's copy must neither end its parent's connection nor keep it open. */
    if (client->socket >= 0 && client->generation == dp_process_generation()) {
        (void)shutdown(client->socket, SHUT_RDWR);
    }
    dp_socket_close(client->socket);
    free(client->payload.data);
    free(client->signature.fields);
    free(client);
}

static dp_status exchange(dp_client *client, const dp_frame *request, dp_extent extent,
                          dp_frame *reply) {
    dp_time deadline = dp_now() + request->timeout_us * DP_MICROSECOND + GRACE;
    DP_TRY(dp_send_frame(client->socket, *request, client->payload.data, deadline));
    DP_TRY(dp_await_readable(client->socket, deadline));
    DP_TRY(dp_receive(client->socket, reply, sizeof *reply, deadline));
    DP_TRY(dp_check_reply(reply, &client->signature, extent));
    return receive_payload(client, reply, deadline);
}

static dp_status forward(dp_client *client, dp_tensor *const *inputs,
                         const dp_request_options *options, dp_tensor **outputs, dp_reply *reply) {
    const dp_signature *signature = &client->signature;
    dp_request_options settings;
    dp_extent extent;
    DP_TRY(dp_within("the client failed earlier and must be made anew",
                     dp_error_raise(&client->broken)));
    DP_TRY(dp_check_call(signature, inputs, outputs, options, &settings, &extent));
    size_t start = dp_lengths_bytes(signature);
    const dp_frame request = {
        .kind = DP_FRAME_REQUEST,
        .payload_bytes = start + dp_packed_bytes(dp_inputs_of(signature), extent),
        .rows = extent.rows,
        .route = settings.route,
        .device_index = settings.device_index,
        .timeout_us = dp_request_timeout(&settings, client->timeout_ms) / DP_MICROSECOND};
    DP_TRY(dp_byte_buffer_reserve(&client->payload, request.payload_bytes));
    DP_TRY(dp_byte_buffer_reserve(&client->payload,
                                  dp_packed_bytes(dp_outputs_of(signature), extent)));
    memcpy(client->payload.data, &extent.lengths, start);
    dp_pack_inputs(signature, inputs, extent, client->payload.data + start);
    dp_frame answer;
    dp_status status = exchange(client, &request, extent, &answer);
    if (status == DP_ERROR_CONNECTION) {
        dp_error_keep(&client->broken, status);
    }
    DP_TRY(status);
    const dp_reply ours = {
        .version = answer.version, .device_index = answer.device_index, .batch_rows = answer.rows};
    DP_TRY(reply != NULL ? DP_WRITE_INFO(reply, ours) : DP_OK);
    return dp_unpack_outputs(signature, client->payload.data, extent, outputs);
}

static dp_status check_client(const dp_client *client) {
    DP_REQUIRE_POINTER(client);
    return dp_check_generation(client->generation, "the client");
}

dp_status dp_client_forward(dp_client *client, dp_tensor *const *inputs,
                            const dp_request_options *options, dp_tensor **outputs,
                            dp_reply *reply) {
    DP_TRY(DP_PUBLIC(check_client(client)));
    dp_lock_acquire(&client->lock);
    dp_status status = forward(client, inputs, options, outputs, reply);
    dp_lock_release(&client->lock);
    return DP_PUBLIC(status);
}

dp_status dp_get_client_info(const dp_client *client, dp_client_info *info) {
    DP_TRY(DP_PUBLIC(check_client(client)));
    const dp_signature_counts *counts = &client->signature.counts;
    const dp_client_info ours = {.input_count = counts->input_count,
                                 .output_count = counts->output_count,
                                 .device_count = counts->device_count,
                                 .max_batch_rows = counts->max_batch_rows};
    return DP_PUBLIC(DP_WRITE_INFO(info, ours));
}

static dp_status describe(dp_fields fields, int32_t index, dp_entry_info *info) {
    DP_REQUIRE(index >= 0 && index < fields.count, "`index` is %d, but there are %d", index,
               fields.count);
    const dp_field *field = &fields.at[index];
    const dp_entry_info ours = {
        .name = field->name, .shape = field->shape, .dtype = (int32_t)field->dtype};
    return DP_WRITE_INFO(info, ours);
}

dp_status dp_get_client_input_info(const dp_client *client, int32_t index, dp_entry_info *info) {
    DP_TRY(DP_PUBLIC(check_client(client)));
    return DP_PUBLIC(describe(dp_inputs_of(&client->signature), index, info));
}

dp_status dp_get_client_output_info(const dp_client *client, int32_t index, dp_entry_info *info) {
    DP_TRY(DP_PUBLIC(check_client(client)));
    return DP_PUBLIC(describe(dp_outputs_of(&client->signature), index, info));
}
