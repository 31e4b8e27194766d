#include "runtime/pool/request.h"

#include "runtime/base/process.h"
#include "runtime/base/sized.h"
#include "runtime/pool/dispatch.h"
#include "runtime/pool/queue.h"
#include "runtime/pool/wait.h"

static dp_status dispose_on_failure(dp_request *request, dp_status status) {
    if (status != DP_OK) {
        dp_request_dispose(request);
    }
    return status;
}

static dp_status make_room(dp_request *request) {
    const dp_signature *signature = &request->pool->signature;
    DP_TRY(dp_byte_buffer_reserve(&request->inputs,
                                  dp_packed_bytes(dp_inputs_of(signature), request->extent)));
    return dp_byte_buffer_reserve(&request->outputs,
                                  dp_packed_bytes(dp_outputs_of(signature), request->extent));
}

dp_status dp_request_new(dp_pool *pool, dp_extent extent, const dp_request_options *options,
                         dp_request **request) {
    dp_request *made = NULL;
    DP_TRY(dp_take_request(pool, &made));
    made->extent = extent;
    made->in_place = false;
    made->launched = false;
    atomic_store_explicit(&made->has_inputs, true, memory_order_relaxed);
    made->options = *options;
    DP_TRY(dispose_on_failure(made, make_room(made)));
    *request = made;
    return DP_OK;
}

static void start_clock(dp_request *request) {
    request->submitted = dp_now();
    request->deadline = request->submitted +
                        dp_request_timeout(&request->options, request->pool->options.timeout_ms);
    request->unfinished = dp_signal_count(&request->finished);
}

dp_status dp_request_launch(dp_request *request) {
    start_clock(request);
    return dispose_on_failure(request, dp_enqueue(request));
}

/* The rows then reach the device without passing through the cache of the worker's thread. */
static void pack_in_place(dp_pool_worker *worker, dp_tensor *const *inputs) {
    const dp_fields fields = dp_inputs_of(&worker->pool->signature);
    for (int32_t i = 0; i < fields.count; i++) {
        dp_pack_input(&fields.at[i], inputs[i], worker->views[0][i].data);
    }
}

/* It spares a busy pool's callers a turn at the lock. */
static bool any_worker_sleeps(const dp_pool *pool) {
    bool sleeps = false;
    for (int32_t i = 0; i < dp_pool_worker_count(pool) && !sleeps; i++) {
        sleeps = dp_signal_has_sleepers(&pool->workers[i].work);
    }
    return sleeps;
}

/* Waking a worker takes longer than a small request does. But a call into the driver cannot be
 * given up, so a request with a near deadline is left to the worker all the same. */
static bool serve_as_caller(dp_request *request, dp_tensor *const *inputs) {
    bool may =
        request->pool->options.awake_us == 0 && request->deadline - request->submitted >= DP_SECOND;
    dp_pool_worker *worker =
        may && any_worker_sleeps(request->pool) ? dp_borrow_worker(request) : NULL;
    if (worker != NULL) {
        pack_in_place(worker, inputs);
        dp_serve_as_caller(worker, request);
    }
    return worker != NULL;
}

static bool launch_in_place(dp_request *request, dp_tensor *const *inputs) {
    dp_pool_worker *worker = dp_enqueue_in_place(request);
    if (worker == NULL) {
        return false;
    }
    pack_in_place(worker, inputs);
    atomic_store_explicit(&request->has_inputs, true, memory_order_release);
    dp_signal_raise(&worker->work);
    return true;
}

/* False if the request is done after all, and so still the caller's. */
static bool give_up(dp_request *request, bool expired) {
    if (dp_withdraw(request, expired)) {
        return true;
    }
    /* The worker may be about to signal, which must not be taken for the next request's reply. */
    dp_signal_wait(&request->finished, request->unfinished, 0, DP_NEVER);
    return false;
}

dp_status dp_request_await(dp_request *request) {
    bool done = dp_await_signal(&request->finished, request->unfinished,
                                request->pool->callers_awake, request->deadline);
    if (!done && give_up(request, true)) {
        return DP_ERROR_EXPIRED;
    }
    return dispose_on_failure(request, dp_error_raise(&request->error));
}

static dp_status submit(dp_pool *pool, dp_tensor *const *inputs, dp_tensor *const *outputs,
                        const dp_request_options *options, bool waits, dp_request **request) {
    dp_request_options settings;
    dp_extent extent;
    DP_TRY(dp_check_pool(pool));
    DP_TRY(dp_check_call(&pool->signature, inputs, outputs, options, &settings, &extent));
    dp_request *made = NULL;
    DP_TRY(dp_request_new(pool, extent, &settings, &made));
    start_clock(made);
    if (!(waits && serve_as_caller(made, inputs)) && !launch_in_place(made, inputs)) {
        dp_pack_inputs(&pool->signature, inputs, extent, made->inputs.data);
        DP_TRY(dp_request_launch(made));
    }
    *request = made;
    return DP_OK;
}

static dp_status deliver(const dp_request *request, dp_tensor **outputs, dp_reply *reply) {
    const dp_signature *signature = &request->pool->signature;
    DP_TRY(dp_check_outputs(signature, outputs, request->extent));
    if (reply != NULL) {
        DP_TRY(DP_WRITE_INFO(reply, request->reply));
    }
    return dp_unpack_outputs(signature, request->outputs.data, request->extent, outputs);
}

static dp_status collect(dp_request *request, dp_tensor **outputs, dp_reply *reply) {
    DP_REQUIRE_POINTER(request);
    DP_TRY(dp_check_pool(request->pool));
    DP_TRY(dp_request_await(request));
    dp_status status = deliver(request, outputs, reply);
    dp_request_dispose(request);
    return status;
}

dp_status dp_pool_submit(dp_pool *pool, dp_tensor *const *inputs, const dp_request_options *options,
                         dp_request **request) {
    DP_TRY(DP_PUBLIC(DP_CLEAR_RESULT(request)));
    return DP_PUBLIC(submit(pool, inputs, NULL, options, false, request));
}

dp_status dp_request_wait(dp_request *request, dp_tensor **outputs, dp_reply *reply) {
    return DP_PUBLIC(collect(request, outputs, reply));
}

void dp_request_destroy(dp_request *request) {
    if (request == NULL || request->pool->generation != dp_process_generation()) {
        return;
    }
    if (!give_up(request, false)) {
        dp_request_dispose(request);
    }
}

dp_status dp_pool_forward(dp_pool *pool, dp_tensor *const *inputs,
                          const dp_request_options *options, dp_tensor **outputs, dp_reply *reply) {
    dp_request *request = NULL;
    DP_TRY(DP_PUBLIC(submit(pool, inputs, outputs, options, true, &request)));
    return DP_PUBLIC(collect(request, outputs, reply));
}
