#include "runtime/device/errand.h"

#include "runtime/base/process.h"

#include <string.h>

typedef struct errand_call {
    dp_errand errand;
    dp_errand_function function;
    void *context;
    bool streamless;
    dp_error error;
} errand_call;

static dp_status perform(errand_call *call) {
    dp_errand *errand = &call->errand;
    const dp_backend *backend = errand->backend;
    DP_TRY(backend->bind(errand->device));
    if (call->streamless) {
        return call->function(errand, call->context);
    }
    DP_TRY(dp_within(dp_device_label(errand->device).text,
                     backend->create_stream(false, &errand->stream)));
    dp_status status = call->function(errand, call->context);
    if (status == DP_OK) {
        status = dp_wait_for_stream(backend, errand->stream, &errand->watch);
    }
    backend->destroy_stream(errand->stream);
    return status;
}

static void *perform_on_thread(void *argument) {
    errand_call *call = argument;
    dp_error_keep(&call->error, perform(call));
    return NULL;
}

static dp_status run(dp_device device, errand_call *call) {
    call->errand = (dp_errand){device, dp_backend_of(device), NULL, {.spin = DP_MILLISECOND}};
    dp_watch_restart(&call->errand.watch, DP_DEFAULT_TIMEOUT);
    if (!dp_is_gpu(device)) {
        return perform(call);
    }
    pthread_t thread;
    DP_TRY(dp_thread_start(&thread, perform_on_thread, call));
    pthread_join(thread, NULL);
    return dp_error_raise(&call->error);
}

dp_status dp_run_errand(dp_device device, dp_errand_function function, void *context) {
    return run(device, &(errand_call){.function = function, .context = context});
}

static dp_status run_in_gpu_order(dp_device device, errand_call *call) {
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

static dp_status allocate(const dp_errand *errand, void *context) {
    allocation *request = context;
    if (request->pinned) {
        DP_TRY(errand->backend->allocate_pinned(request->bytes, &request->memory));
        memset(request->memory, 0, request->bytes);
        return DP_OK;
    }
    DP_TRY(errand->backend->allocate(request->bytes, &request->memory));
    return errand->backend->clear(request->memory, request->bytes, errand->stream);
}

static dp_status release(const dp_errand *errand, void *context) {
    const allocation *request = context;
    (request->pinned ? errand->backend->release_pinned : errand->backend->release)(request->memory);
    return DP_OK;
}

dp_status dp_device_allocate(dp_device device, bool pinned, size_t bytes, void **memory) {
    allocation request = {pinned, bytes > 0 ? bytes : 1, NULL};
    dp_status status =
        run_in_gpu_order(device, &(errand_call){.function = allocate, .context = &request});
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
        errand_call call = {.function = release, .context = &request, .streamless = true};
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

static dp_status copy(const dp_errand *errand, void *context) {
    const transfer *request = context;
    return errand->backend->copy(request->to, request->to_device, request->from,
                                 request->from_device, request->bytes, errand->stream);
}

dp_status dp_device_copy(void *to, dp_device to_device, const void *from, dp_device from_device,
                         size_t bytes) {
    transfer request = {to, to_device, from, from_device, bytes};
    if (bytes == 0) {
        return DP_OK;
    }
    return dp_run_errand(dp_is_gpu(to_device) ? to_device : from_device, copy, &request);
}
