#include "tests/bench/job.h"

#include "examples/common/program.h"
#include "tests/bench/imported.h"
#include "tests/bench/scaling/echo.h"
#include "tests/bench/start.h"

/* The other ranks' parts of a sharded update come back as copies of this one's, so no gradient
 * leads downhill. At this rate the weights stay random, and do not drift to where products get
 * cheap. */
#define ECHOED_SHARDS_RATE (BENCH_LEARNING_RATE / 1e4)

dp_device_list devices_of(const bench_case *definition, const dp_device_list *listed) {
    if (definition->on_cpu) {
        return (dp_device_list){.count = 1, .devices = {dp_cpu()}, .shares = {1}};
    }
    if (definition->repeats == 0) {
        return *listed;
    }
    dp_device_list repeated = {.count = definition->repeats};
    for (int i = 0; i < definition->repeats; i++) {
        repeated.devices[i] = listed->devices[0];
        repeated.shares[i] = 1;
    }
    return repeated;
}

static bool place(const bench_case *definition, dp_device device, const dp_tensor *source,
                  dp_tensor **placed) {
    device = definition->workload->serves ? dp_cpu() : device;
    dp_dtype dtype = dp_tensor_dtype(source);
    dp_shape shape = dp_tensor_shape(source);
    dp_status status = definition->pinned_feed
                           ? dp_tensor_create_pinned(device, dtype, shape, placed)
                           : dp_tensor_create(device, dtype, shape, placed);
    return succeeded(status) && succeeded(dp_tensor_copy(*placed, source));
}

static bool start_serving(bench_job *job) {
    const bench_workload *workload = job->definition->workload;
    if (workload->serves && !succeeded(dp_set_mode(job->model.parallel, DP_MODE_EVAL))) {
        return false;
    }
    const dp_pool_options options = {.size = sizeof options,
                                     .devices = job->devices.text,
                                     .precision = (int32_t)workload->precision,
                                     .awake_us = job->definition->awake_us};
    return !job->definition->with_pool ||
           succeeded(dp_pool_create(job->model.module, &options, &job->pool));
}

static bool join_echo(bench_job *job, int32_t ranks) {
    job->ranks = ranks;
    const dp_cluster_options options = echo_options(&job->ranks);
    return ranks == 0 || succeeded(dp_cluster_create(&options, &job->cluster));
}

bool job_create(const bench_case *definition, const job_settings *settings, bench_job *job) {
    const bench_workload *workload = definition->workload;
    dp_device_list devices = devices_of(definition, &settings->devices);
    *job =
        (bench_job){.definition = definition, .rows = workload->batch * settings->batch_multiple};
    job->devices = text_of_devices(&devices);

    bench_start start;
    bool placed =
        start_create(workload, job->rows, definition->takes_bytes ? DP_U8 : DP_F32, &start) &&
        import_start(workload, &start) && join_echo(job, settings->ranks) &&
        place(definition, devices.devices[0], start.features, &job->features) &&
        place(definition, devices.devices[0], start.labels, &job->labels);
    job->model.module = start.module;
    job->host_labels = start.labels;
    dp_tensor_destroy(start.features);

    const bool echoes_shards = settings->sharded && settings->ranks > 0;
    /* A cluster's own transport gathers by a sum, which the echo knows only if it is small. */
    const bool needs_small_buckets = echoes_shards && settings->collective != DP_COLLECTIVE_NCCL;
    const dp_parallel_options parallel = {
        .size = sizeof parallel,
        .devices = job->devices.text,
        .precision = (int32_t)workload->precision,
        .eager = settings->eager,
        .cluster = job->cluster,
        .collective = (int32_t)settings->collective,
        .bucket_bytes = needs_small_buckets ? settings->ranks * INT64_C(16384) : 0,
        .local_batch_norm = settings->local_batch_norm,
    };
    const dp_optimizer_options optimizer = {
        .size = sizeof optimizer,
        .learning_rate = echoes_shards ? ECHOED_SHARDS_RATE : BENCH_LEARNING_RATE,
        .weight_decay = BENCH_WEIGHT_DECAY,
        .clip_norm = workload->clip_norm,
        .sharded = settings->sharded,
        .bf16_weights = settings->bf16_weights,
    };
    double began = seconds_now();
    bool started =
        placed && training_start(&job->model, &parallel, &optimizer, NULL) && start_serving(job);
    job->first_step_seconds = start.build_seconds + seconds_now() - began;
    return started && (!definition->route->open || definition->route->open(job));
}

void job_destroy(bench_job *job) {
    dp_loader_destroy(job->loader);
    problem_free(&job->images);
    dp_pool_destroy(job->pool);
    training_destroy(&job->model);
    dp_cluster_destroy(job->cluster);
    dp_tensor_destroy(job->features);
    dp_tensor_destroy(job->labels);
    dp_tensor_destroy(job->host_labels);
    dp_tensor_destroy(job->logits);
    for (int64_t i = 0; i < job->turn_count; i++) {
        dp_tensor_destroy(job->turns[i]);
    }
}
