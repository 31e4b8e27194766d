/* Making and destroying a parallel handle. */
#include "runtime/base/process.h"
#include "runtime/parallel/options.h"

dp_parallel *dp_parallel_retain(dp_parallel *parallel) {
    parallel->references++;
    return parallel;
}

static dp_status allocate_tables(dp_parallel *parallel) {
    const dp_module *module = parallel->module;
    DP_NEW(parallel->workers, parallel->worker_count);
    DP_NEW(parallel->reached, module->parameter_count);
    DP_NEW(parallel->settings, module->parameter_count);
    DP_NEW(parallel->marks, module->value_count);
    DP_TRY(dp_fence_create(parallel->worker_count, &parallel->fence));
    DP_TRY(dp_call_open(&parallel->call, module));
    DP_TRY(dp_cache_open(parallel));
    for (int32_t i = 0; i < parallel->worker_count; i++) {
        parallel->workers[i].parallel = parallel;
        parallel->workers[i].replica =
            (dp_replica){.module = module,
                         .index = i,
                         .stage = i % module->stage_count,
                         .precision = (dp_precision)parallel->options.precision,
                         .eager = parallel->options.eager != 0,
                         .queue = {.device = parallel->devices.devices[i],
                                   .processors = dp_threads_for(parallel, i)},
                         .alarm = &parallel->alarm,
                         .fence = parallel->fence};
    }
    return DP_OK;
}

static dp_status open_replica(dp_worker *worker) {
    DP_TRY(dp_replica_open(&worker->replica));
    return dp_io_slots_open(&worker->slots, worker->replica.backend, 1);
}

static dp_status start(dp_parallel *parallel, const dp_parallel_options *options) {
    DP_TRY(dp_configure(parallel, options));
    DP_TRY(allocate_tables(parallel));
    DP_TRY(dp_start_workers(parallel));
    DP_TRY(dp_dispatch(parallel, open_replica, DP_JOB_SETUP));
    DP_TRY(dp_check_peers(parallel));
    DP_TRY(dp_connect(parallel));
    /* Each process counts as having set its weights, so all take the first one's. */
    DP_TRY(dp_agree_on_batch(parallel));
    return dp_agree_ready(parallel, true);
}

/* This wait ignores the alarm: memory cannot be freed while a kernel may use it. */
static dp_status quiesce(dp_worker *worker) {
    dp_replica *replica = &worker->replica;
    const dp_deadline deadline = replica->deadline;
    replica->deadline = (dp_deadline){0};
    dp_deadline_restart(&replica->deadline, deadline.timeout);
    dp_status status = dp_drain_worker(worker);
    replica->deadline = deadline;
    return status;
}

static dp_status leave_groups(dp_worker *worker) {
    dp_replica_leave_groups(&worker->replica);
    return DP_OK;
}

static dp_status close_replica(dp_worker *worker) {
    dp_cache_release_programs(worker, true);
    dp_io_slots_close(&worker->slots, worker->replica.backend);
    dp_replica_close(&worker->replica);
    return DP_OK;
}

/* False if a thread or a device is stuck. What they may still use is then left alone. */
static bool stop(dp_parallel *parallel) {
    dp_time grace = dp_max(dp_step_timeout(parallel), 5 * DP_SECOND);
    if (!dp_await_stragglers(parallel)) {
        return false;
    }
    if (!dp_dispatch_regardless(parallel, dp_drain_worker, DP_JOB_STEP) &&
        !dp_worker_threads_wait(parallel->threads, dp_now() + grace)) {
        return false;
    }
    if (dp_alarm_raised(&parallel->alarm)) {
        parallel->options.timeout_ms = grace / DP_MILLISECOND;
        if (!dp_dispatch_regardless(parallel, quiesce, DP_JOB_STEP)) {
            return false;
        }
        for (int32_t i = 0; i < parallel->worker_count; i++) {
            if (parallel->workers[i].error.status == DP_ERROR_TIMEOUT) {
                return false;
            }
        }
    }
    return dp_dispatch_regardless(parallel, leave_groups, DP_JOB_SETUP) &&
           dp_dispatch_regardless(parallel, close_replica, DP_JOB_SETUP);
}

static void destroy_groups(dp_group **groups, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (groups[i] != NULL) {
            groups[i]->methods->destroy(groups[i]);
        }
    }
}

static void free_handle(dp_parallel *parallel) {
    dp_worker_threads_destroy(parallel->threads);
    destroy_groups(parallel->stage_groups, DP_LENGTH(parallel->stage_groups));
    destroy_groups(parallel->replica_groups, DP_LENGTH(parallel->replica_groups));
    dp_free_abandoned_trainers(parallel);
    if (parallel->topology.cluster != NULL && dp_alarm_raised(&parallel->alarm)) {
        dp_cluster_suspect(parallel->topology.cluster);
    }
    dp_cluster_destroy(parallel->topology.cluster);
    free(parallel->topology.first_ranks);
    dp_cache_close(&parallel->cache);
    dp_call_close(&parallel->call);
    dp_fence_release(parallel->fence);
    free(parallel->workers);
    free(parallel->reached);
    free(parallel->settings);
    free(parallel->marks);
    dp_module_destroy(parallel->module);
    free(parallel);
}

static void *release_when_unstuck(void *argument) {
    dp_parallel *parallel = argument;
    dp_worker_threads_wait(parallel->threads, DP_NEVER);
    if (stop(parallel)) {
        free_handle(parallel);
    }
    return NULL;
}

/* The caller does not wait for a stuck replica, but gets the devices back if it ever returns. */
static void release_later(dp_parallel *parallel) {
    pthread_t thread;
    if (dp_thread_start(&thread, release_when_unstuck, parallel) == DP_OK) {
        pthread_detach(thread);
    }
}

void dp_parallel_destroy(dp_parallel *parallel) {
    if (parallel == NULL || --parallel->references > 0) {
        return;
    }
    /* A caller may be cleaning up after an error whose message it has yet to read. */
    dp_error before;
    dp_error_keep(&before, DP_ERROR_STATE);
    dp_module *module = parallel->module;
    if (dp_module_enter(module) == DP_OK) {
        if (module->holder.owner == parallel) {
            dp_error_keep(&module->lost, dp_module_pull(module, false));
            module->holder = (dp_weight_holder){0};
        }
        bool stopped = parallel->threads == NULL || stop(parallel);
        module->handle_count--;
        dp_module_leave(module, DP_OK);
        if (stopped) {
            free_handle(parallel);
        } else {
            release_later(parallel);
        }
    }
    dp_error_raise(&before);
}

static dp_status create_for(dp_module *module, const dp_parallel_options *options,
                            dp_parallel **parallel) {
    DP_TRY(dp_module_enter(module));
    dp_parallel *made = dp_allocate(1, sizeof *made);
    if (made == NULL) {
        return dp_module_leave(module, DP_ERROR_OUT_OF_MEMORY);
    }
    made->references = 1;
    made->module = dp_module_retain(module);
    module->handle_count++;
    dp_status status = dp_parallel_leave(made, start(made, options));
    if (status != DP_OK) {
        dp_parallel_destroy(made);
        return status;
    }
    *parallel = made;
    return DP_OK;
}

static dp_status create(dp_module *module, const dp_parallel_options *options,
                        dp_parallel **parallel) {
    DP_TRY(DP_CLEAR_RESULT(parallel));
    if (module != NULL) {
        return create_for(module, options, parallel);
    }
    dp_module *empty = NULL;
    DP_TRY(dp_new_module(NULL, &empty));
    dp_status status = create_for(empty, options, parallel);
    dp_module_destroy(empty);
    return status;
}

dp_status dp_parallel_create(dp_module *module, const dp_parallel_options *options,
                             dp_parallel **parallel) {
    return DP_PUBLIC(create(module, options, parallel));
}
