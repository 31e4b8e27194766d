#include "runtime/device/device_call.h"

#include "runtime/base/process.h"

#include <string.h>

typedef struct pending_call {
    dp_device_call device_call;
    dp_device_function function;
    void *context;
    bool streamless;
    dp_error error;
} pending_call;

static dp_status perform(pending_call *call) {
    dp_device_call *device_call = &call->device_call;
    const dp_backend *backend = device_call->backend;
    DP_TRY(backend->bind(device_call->device));
    if (call->streamless) {
        return call->function(device_call, call->context);
    }
    DP_TRY(dp_within(dp_device_label(device_call->device).text,
                     backend->create_stream(false, &device_call->stream)));
    dp_status status = call->function(device_call, call->context);
    if (status == DP_OK) {
        status = dp_wait_for_stream(backend, device_call->stream, &device_call->deadline);
    }
    backend->destroy_stream(device_call->stream);
    return status;
}

static void *perform_on_thread(void *argument) {
    pending_call *call = argument;
    dp_error_keep(&call->error, perform(call));
    return NULL;
}

static dp_status run(dp_device device, pending_call *call) {
    call->device_call =
        (dp_device_call){device, dp_backend_of(device), NULL, {.spin = DP_MILLISECOND}};
    dp_deadline_restart(&call->device_call.deadline, DP_DEFAULT_TIMEOUT);
    if (!dp_is_gpu(device)) {
        return perform(call);
    }
    pthread_t thread;
    DP_TRY(dp_thread_start(&thread, perform_on_thread, call));
    pthread_join(thread, NULL);
    return dp_error_raise(&call->error);
}

dp_status dp_call_on_device(dp_device device, dp_device_function function, void *context) {
    return run(device, &(pending_call){.function = function, .context = context});
}

static dp_status run_in_gpu_order(dp_device device, pending_call *call) {
    if (!dp_is_gpu(device)) {
        return run(device, call);
    }
    dp_gpu_order_acquire();
    dp_status status = run(device, call);
    dp_gpu_order_release();
    return status;
}

typedef struct allocation {
    bool pinned;
    size_t bytes;
    void *memory;
} allocation;

static dp_status allocate(const dp_device_call *device_call, void *context) {
    allocation *request = context;
    if (request->pinned) {
        DP_TRY(device_call->backend->allocate_pinned(request->bytes, &request->memory));
        memset(request->memory, 0, request->bytes);
        return DP_OK;
    }
    DP_TRY(device_call->backend->allocate(request->bytes, &request->memory));
    return device_call->backend->clear(request->memory, request->bytes, device_call->stream);
}

static dp_status release(const dp_device_call *device_call, void *context) {
    const allocation *request = context;
    (request->pinned ? device_call->backend->release_pinned
                     : device_call->backend->release)(request->memory);
    return DP_OK;
}

dp_status dp_device_allocate(dp_device device, bool pinned, size_t bytes, void **memory) {
    allocation request = {pinned, bytes > 0 ? bytes : 1, NULL};
    dp_status status =
        run_in_gpu_order(device, &(pending_call){.function = allocate, .context = &request});
    if (status != DP_OK) {
        dp_device_release(device, pinned, request.memory);
        return status;
    }
    *memory = request.memory;
    return DP_OK;
}

void dp_device_release(dp_device device, bool pinned, void *memory) {
    allocation request = {pinned, 0, memory};
    if (memory != NULL) {
        /* A GPU that is full may have no room for a stream. */
        pending_call call = {.function = release, .context = &request, .streamless = true};
        (void)run_in_gpu_order(device, &call);
    }
}

typedef struct transfer {
    void *to;
    dp_device to_device;
    const void *from;
    dp_device from_device;
    size_t bytes;
} transfer;

static dp_status copy(const dp_device_call *device_call, void *context) {
    const transfer *request = context;
    return device_call->backend->copy(request->to, request->to_device, request->from,
                                      request->from_device, request->bytes, device_call->stream);
}

dp_status dp_device_copy(void *to, dp_device to_device, const void *from, dp_device from_device,
                         size_t bytes) {
    transfer request = {to, to_device, from, from_device, bytes};
    if (bytes == 0) {
        return DP_OK;
    }
    return dp_call_on_device(dp_is_gpu(to_device) ? to_device : from_device, copy, &request);
}
