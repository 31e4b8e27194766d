/* Making and destroying a parallel handle. */
#include "runtime/base/process.h"
#include "runtime/parallel/processes.h"
#include "runtime/parallel/step_agreement.h"
#include "runtime/replica/groups.h"
#include "runtime/replica/setup.h"

/* Gives each part the others that it uses. */
static void link_parts(dp_parallel *parallel) {
    dp_workers *workers = &parallel->workers;
    parallel->config.module = parallel->module;
    workers->config = &parallel->config;
    workers->topology = &parallel->topology;
    parallel->agreement.workers = workers;
    parallel->sync = (dp_sync){.workers = workers,
                               .gradients = &parallel->gradients,
                               .pending = &parallel->cache.pending,
                               .agreement = &parallel->agreement};
    parallel->weights = (dp_weights){.module = parallel->module,
                                     .workers = workers,
                                     .sync = &parallel->sync,
                                     .agreement = &parallel->agreement};
    parallel->holdings = (dp_holdings){.weights = &parallel->weights,
                                       .cache = &parallel->cache,
                                       .gradients = &parallel->gradients};
}

/* It touches no device, and seals the module only if the options are sound. */
static dp_status configure(dp_parallel *parallel, const dp_parallel_options *options) {
    dp_config *config = &parallel->config;
    DP_TRY(dp_config_read(config, options));
    if (dp_cluster_process_count(config->options.cluster) > 1) {
        parallel->topology.cluster = dp_cluster_retain(config->options.cluster);
    }
    /* From here on a failure is told to the other processes. */
    dp_agreement_begin(&parallel->agreement, DP_CALL_CREATE);
    DP_TRY(dp_check_graph(parallel->module));
    DP_TRY(dp_config_fill_defaults(config));
    const char *devices = config->options.devices;
    char own_gpus[4 * DP_MAX_DEVICES];
    DP_TRY(dp_divide_gpus(&parallel->topology, &parallel->agreement, &devices, own_gpus,
                          sizeof own_gpus));
    DP_TRY(dp_config_set_devices(config, devices));
    return dp_module_seal(parallel->module);
}

static dp_status open_replica(dp_worker *worker, const void *arguments) {
    (void)arguments;
    DP_TRY(dp_replica_open(&worker->replica));
    return dp_io_slots_open(&worker->slots, worker->replica.backend, 1);
}

static dp_status start(dp_parallel *parallel, const dp_parallel_options *options) {
    link_parts(parallel);
    DP_TRY(configure(parallel, options));
    DP_NEW(parallel->settings.values, parallel->module->parameter_count);
    DP_TRY(dp_gradients_open(&parallel->gradients, parallel->module));
    DP_TRY(dp_holdings_open(&parallel->holdings));
    DP_TRY(dp_call_open(&parallel->call, &parallel->config, &parallel->agreement));
    DP_TRY(dp_cache_open(&parallel->cache, &parallel->workers));
    DP_TRY(dp_workers_start(&parallel->workers));
    DP_TRY(dp_dispatch(&parallel->workers, DP_JOB(open_replica, DP_JOB_SETUP)));
    DP_TRY(dp_connect(&parallel->groups, &parallel->topology, &parallel->agreement));
    /* Each process counts as having set its weights, so all take the first one's. */
    DP_TRY(dp_agree_on_batch(parallel));
    return dp_agree_ready(&parallel->agreement, true);
}

/* This wait ignores the alarm: memory cannot be freed while a kernel may use it. */
static dp_status quiesce(dp_worker *worker, const void *arguments) {
    dp_replica *replica = &worker->replica;
    const dp_deadline deadline = replica->deadline;
    replica->deadline = (dp_deadline){0};
    dp_deadline_restart(&replica->deadline, deadline.timeout);
    dp_status status = dp_drain_worker(worker, arguments);
    replica->deadline = deadline;
    return status;
}

static dp_status leave_groups(dp_worker *worker, const void *arguments) {
    (void)arguments;
    dp_replica_leave_groups(&worker->replica);
    return DP_OK;
}

typedef struct close_job {
    const dp_plan_cache *cache;
} close_job;

static dp_status close_replica(dp_worker *worker, const void *arguments) {
    const close_job *job = arguments;
    dp_cache_release_programs(job->cache, worker);
    dp_io_slots_close(&worker->slots, worker->replica.backend);
    dp_replica_close(&worker->replica);
    return DP_OK;
}

/* False if a thread or a device is stuck. What they may still use is then left alone. */
static bool stop(dp_parallel *parallel) {
    const close_job job = {&parallel->cache};
    dp_time grace = dp_max(dp_step_timeout(&parallel->config), 5 * DP_SECOND);
    if (!dp_await_stragglers(&parallel->workers)) {
        return false;
    }
    if (!dp_dispatch_regardless(&parallel->workers, DP_JOB(dp_drain_worker, DP_JOB_STEP)) &&
        !dp_worker_threads_wait(parallel->workers.threads, dp_now() + grace)) {
        return false;
    }
    if (dp_alarm_raised(&parallel->workers.alarm)) {
        parallel->config.options.timeout_ms = grace / DP_MILLISECOND;
        if (!dp_dispatch_regardless(&parallel->workers, DP_JOB(quiesce, DP_JOB_STEP))) {
            return false;
        }
        for (int32_t i = 0; i < parallel->config.worker_count; i++) {
            if (parallel->workers.at[i].error.status == DP_ERROR_TIMEOUT) {
                return false;
            }
        }
    }
    return dp_dispatch_regardless(&parallel->workers, DP_JOB(leave_groups, DP_JOB_SETUP)) &&
           dp_dispatch_regardless(&parallel->workers,
                                  DP_JOB_WITH(close_replica, DP_JOB_SETUP, job));
}

static void free_handle(dp_parallel *parallel) {
    dp_workers_destroy(&parallel->workers);
    dp_groups_destroy(&parallel->groups);
    if (parallel->topology.cluster != NULL && dp_alarm_raised(&parallel->workers.alarm)) {
        dp_cluster_suspect(parallel->topology.cluster);
    }
    dp_cluster_destroy(parallel->topology.cluster);
    free(parallel->topology.first_ranks);
    dp_cache_close(&parallel->cache);
    dp_call_close(&parallel->call);
    dp_gradients_close(&parallel->gradients);
    dp_holdings_close(&parallel->holdings);
    free(parallel->settings.values);
    dp_module_destroy(parallel->module);
    free(parallel);
}

static void *release_when_unstuck(void *argument) {
    dp_parallel *parallel = argument;
    dp_worker_threads_wait(parallel->workers.threads, DP_NEVER);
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
        dp_hand_back_weights(&parallel->weights);
        bool stopped = parallel->workers.threads == NULL || stop(parallel);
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
