#include "tests/bench/job.h"

#include "examples/common/program.h"
#include "tests/bench/imported.h"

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

bool job_create(const bench_case *definition, const job_settings *settings, bench_job *job) {
    const bench_workload *workload = definition->workload;
    dp_device_list devices = devices_of(definition, &settings->devices);
    *job =
        (bench_job){.definition = definition, .rows = workload->batch * settings->batch_multiple};
    job->devices = text_of_devices(&devices);

    bench_start start;
    bool placed =
        start_create(workload, job->rows, definition->takes_bytes ? DP_U8 : DP_F32, &start) &&
        import_start(workload, &start) &&
        place(definition, devices.devices[0], start.features, &job->features) &&
        place(definition, devices.devices[0], start.labels, &job->labels);
    job->model.module = start.module;
    job->host_labels = start.labels;
    dp_tensor_destroy(start.features);

    const dp_parallel_options parallel = {
        .size = sizeof parallel,
        .devices = job->devices.text,
        .precision = (int32_t)workload->precision,
        .eager = settings->eager,
        .cluster = settings->cluster,
        .collective = settings->cluster != NULL ? DP_COLLECTIVE_COPIES : DP_COLLECTIVE_AUTO,
    };
    const dp_optimizer_options optimizer = {
        .size = sizeof optimizer,
        .learning_rate = BENCH_LEARNING_RATE,
        .weight_decay = BENCH_WEIGHT_DECAY,
        .clip_norm = workload->clip_norm,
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
    dp_tensor_destroy(job->features);
    dp_tensor_destroy(job->labels);
    dp_tensor_destroy(job->host_labels);
    dp_tensor_destroy(job->logits);
    for (int64_t i = 0; i < job->turn_count; i++) {
        dp_tensor_destroy(job->turns[i]);
    }
}
