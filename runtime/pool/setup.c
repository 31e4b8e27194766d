/* Making and destroying a pool, and holding it at a version. */
#include "runtime/replica/setup.h"
#include "runtime/base/process.h"
#include "runtime/base/sized.h"
#include "runtime/cpu/backend.h"
#include "runtime/device/list.h"
#include "runtime/module/module.h"
#include "runtime/pool/worker.h"

enum { WORKER_READY = 1, WORKER_ENDED = 2 };

/* How long a worker's thread polls its GPU before it takes naps. */
#define DEVICE_SPIN (500 * DP_MICROSECOND)

/* Longer than a small request takes, and than the gaps in a steady stream of them. */
#define STAY_AWAKE (300 * DP_MICROSECOND)

static dp_status fill_defaults(dp_pool_options *options) {
    DP_TRY(DP_CHECK_RANGE(options, precision, DP_PRECISION_BF16));
    DP_TRY(DP_CHECK_RANGE(options, cpu_threads, 1024));
    DP_TRY(DP_CHECK_RANGE(options, max_batch_rows, DP_MAX_BATCH));
    DP_TRY(DP_CHECK_RANGE(options, queue_depth, INT32_MAX));
    DP_TRY(DP_CHECK_RANGE(options, timeout_ms, INT64_MAX));
    DP_TRY(DP_CHECK_RANGE(options, setup_timeout_ms, INT64_MAX));
    DP_TRY(DP_CHECK_RANGE(options, awake_us, INT64_MAX));
    options->max_batch_rows = options->max_batch_rows != 0 ? options->max_batch_rows : 32;
    options->queue_depth = options->queue_depth != 0 ? options->queue_depth : 1024;
    options->timeout_ms = dp_timeout_or_default(options->timeout_ms);
    options->setup_timeout_ms = dp_timeout_or_default(options->setup_timeout_ms);
    return DP_OK;
}

static void choose_awake_times(dp_pool *pool, int32_t thread_count) {
    int64_t chosen_us = dp_min(pool->options.awake_us, DP_LONGEST_TIMEOUT_MS * 1000);
    pool->callers_awake = dp_core_count() > thread_count ? STAY_AWAKE : 0;
    pool->workers_awake = chosen_us != 0 ? chosen_us * DP_MICROSECOND : pool->callers_awake;
}

static dp_status lay_out_workers(dp_pool *pool, const dp_device_list *list) {
    int32_t count = (int32_t)list->count;
    int32_t cpus = 0;
    for (int32_t i = 0; i < count; i++) {
        cpus += !dp_is_gpu(list->devices[i]);
        DP_TRY(dp_check_stage_device(pool->module, 0, list->devices[i], pool->options.precision));
    }
    int32_t threads = pool->options.cpu_threads != 0
                          ? pool->options.cpu_threads
                          : (int32_t)dp_max(1, dp_cpu_thread_budget() / dp_max(cpus, 1));
    choose_awake_times(pool, count - cpus + cpus * threads);
    DP_TRY(dp_fence_create(count, &pool->fence));
    DP_NEW(pool->workers, count);
    for (int32_t i = 0; i < count; i++) {
        dp_pool_worker *worker = &pool->workers[i];
        worker->pool = pool;
        worker->replica = (dp_replica){.module = pool->module,
                                       .index = i,
                                       .precision = (dp_precision)pool->options.precision,
                                       .queue = {.device = list->devices[i], .processors = threads},
                                       .deadline = {.spin = DEVICE_SPIN},
                                       .alarm = &worker->alarm,
                                       .fence = pool->fence};
    }
    pool->signature.counts.device_count = count;
    pool->signature.counts.max_batch_rows = pool->options.max_batch_rows;
    return DP_OK;
}

static bool await_phase(dp_pool_worker *worker, uint32_t phase, dp_time deadline) {
    for (uint32_t seen = dp_signal_count(&worker->phase); seen < phase;
         seen = dp_signal_count(&worker->phase)) {
        if (!dp_signal_wait(&worker->phase, seen, 0, deadline)) {
            return false;
        }
    }
    return true;
}

static dp_status start_workers(dp_pool *pool) {
    dp_time timeout = pool->options.setup_timeout_ms * DP_MILLISECOND;
    dp_time deadline = dp_now() + timeout;
    for (dp_pool_worker *worker = pool->workers;
         worker < pool->workers + dp_pool_worker_count(pool); worker++) {
        DP_TRY(dp_thread_start(&worker->thread, dp_run_pool_worker, worker));
        worker->started = true;
        if (!await_phase(worker, WORKER_READY, deadline)) {
            return dp_pool_worker_error(
                worker, DP_FAIL(DP_ERROR_TIMEOUT, "timed out at the deadline of %g s, starting up",
                                (double)timeout / DP_SECOND));
        }
        DP_TRY(dp_error_raise(&worker->queue.failure));
    }
    return DP_OK;
}

static dp_status start(dp_pool *pool, const dp_pool_options *options) {
    dp_device_list list;
    uint64_t version = 0;
    DP_TRY(dp_check_graph(pool->module));
    DP_TRY(DP_READ_OPTIONS(options, pool->options));
    DP_TRY(fill_defaults(&pool->options));
    DP_TRY(dp_describe_module(pool->module, &pool->signature));
    DP_TRY(dp_parse_devices(pool->options.devices, &list));
    pool->options.devices = NULL;
    DP_TRY(lay_out_workers(pool, &list));
    DP_TRY(dp_module_seal(pool->module));
    pool->snapshots.averaged = pool->options.averaged != 0;
    dp_snapshots_open(&pool->snapshots, pool->module,
                      pool->options.setup_timeout_ms * DP_MILLISECOND);
    DP_TRY(dp_snapshots_refresh(&pool->snapshots, &version));
    pool->snapshots.held = false;
    return start_workers(pool);
}

/* False if a thread or a device is stuck. What it may still use is then left alone, for good. */
static bool stop_workers(dp_pool *pool) {
    dp_spinlock_acquire(&pool->lock);
    for (int32_t i = 0; i < dp_pool_worker_count(pool); i++) {
        pool->workers[i].queue.closing = true;
    }
    dp_spinlock_release(&pool->lock);
    for (int32_t i = 0; i < dp_pool_worker_count(pool); i++) {
        dp_signal_raise(&pool->workers[i].work);
    }
    dp_time grace = dp_max(pool->options.setup_timeout_ms * DP_MILLISECOND, 5 * DP_SECOND);
    dp_time deadline = dp_now() + grace;
    bool stopped = true;
    for (int32_t i = 0; i < dp_pool_worker_count(pool) && pool->workers[i].started; i++) {
        dp_pool_worker *worker = &pool->workers[i];
        bool ended = await_phase(worker, WORKER_ENDED, deadline);
        (void)(ended ? pthread_join(worker->thread, NULL) : pthread_detach(worker->thread));
        stopped &= ended && !worker->stuck;
    }
    return stopped;
}

static void shut_down(dp_pool *pool) {
    dp_module *module = pool->module;
    bool stopped = stop_workers(pool);
    if (dp_module_enter(module) != DP_OK) {
        return;
    }
    dp_snapshots_detach(&pool->snapshots);
    if (stopped) {
        dp_snapshots_close(&pool->snapshots);
    }
    module->handle_count--;
    dp_module_leave(module, DP_OK);
    if (!stopped) {
        return;
    }
    dp_module_destroy(module);
    dp_pool_release(pool);
}

void dp_pool_destroy(dp_pool *pool) {
    if (pool == NULL || pool->generation != dp_process_generation() || --pool->users > 0) {
        return;
    }
    /* A caller may be cleaning up after an error whose message it has yet to read. */
    dp_error before;
    dp_error_keep(&before, DP_ERROR_STATE);
    shut_down(pool);
    dp_error_raise(&before);
}

static dp_status create(dp_module *module, const dp_pool_options *options, dp_pool **pool) {
    DP_TRY(DP_CLEAR_RESULT(pool));
    DP_TRY(dp_module_enter(module));
    dp_pool *made = dp_allocate(1, sizeof *made);
    if (made == NULL) {
        return dp_module_leave(module, DP_ERROR_OUT_OF_MEMORY);
    }
    made->users = 1;
    made->holders = 1;
    made->generation = dp_process_generation();
    made->module = dp_module_retain(module);
    module->handle_count++;
    dp_status status = dp_module_leave(module, start(made, options));
    if (status != DP_OK) {
        dp_pool_destroy(made);
        return status;
    }
    *pool = made;
    return DP_OK;
}

dp_status dp_pool_create(dp_module *module, const dp_pool_options *options, dp_pool **pool) {
    return DP_PUBLIC(create(module, options, pool));
}

typedef enum afterwards { HOLD, STAY_AS_BEFORE, FOLLOW } afterwards;

static dp_status refresh(dp_pool *pool, afterwards then, uint64_t *version) {
    uint64_t unwanted = 0;
    DP_TRY(dp_check_pool(pool));
    DP_TRY(dp_module_enter(pool->module));
    dp_status status =
        dp_snapshots_refresh(&pool->snapshots, version != NULL ? version : &unwanted);
    if (status == DP_OK && then != STAY_AS_BEFORE) {
        pool->snapshots.held = then == HOLD;
    }
    return dp_module_leave(pool->module, status);
}

dp_status dp_pool_hold(dp_pool *pool, uint64_t *version) {
    return DP_PUBLIC(refresh(pool, HOLD, version));
}

dp_status dp_pool_refresh(dp_pool *pool, uint64_t *version) {
    return DP_PUBLIC(refresh(pool, STAY_AS_BEFORE, version));
}

dp_status dp_pool_follow(dp_pool *pool, uint64_t *version) {
    return DP_PUBLIC(refresh(pool, FOLLOW, version));
}

int32_t dp_pool_device_count(const dp_pool *pool) {
    return pool != NULL ? dp_pool_worker_count(pool) : 0;
}
