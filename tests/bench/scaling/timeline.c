/* Measures what project.py needs: a case's step time on one device, and a trace of its steps as one
 * of several replicas. The other process is a mirror of this one, and data reaches it through the
 * host, so each compute span has the device to itself. */
#include "examples/common/program.h"
#include "tests/bench/measure.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WARM_STEPS = 3, TRACED_STEPS = 9, EXIT_BAD_USAGE = 2 };

static dp_status gather_from_mirror(void *user, const void *own, void *all, size_t bytes,
                                    int64_t timeout_ms) {
    (void)user;
    (void)timeout_ms;
    memmove((char *)all + bytes, own, bytes);
    memmove(all, own, bytes);
    return DP_OK;
}

static dp_status add_mirror(void *user, float *values, int64_t count, int64_t timeout_ms) {
    (void)user;
    (void)timeout_ms;
    for (int64_t i = 0; i < count; i++) {
        values[i] *= 2;
    }
    return DP_OK;
}

static bool time_alone(const bench_case *definition, const job_settings *settings) {
    const timing_settings timing = {.rounds = 5, .round_seconds = 0.2};
    bench_job job;
    step_time time;
    bool done = job_create(definition, settings, &job) && measure_step_time(&job, &timing, &time);
    job_destroy(&job);
    return done && printf("{\"step_us\": %.1f}\n", time.median * 1e6) > 0;
}

static bool trace_with_mirror(const bench_case *definition, job_settings settings,
                              const char *path) {
    if (!succeeded(dp_cluster_create(DP_CLUSTER_OPTIONS(.process_count = 2,
                                                        .all_gather = gather_from_mirror,
                                                        .all_reduce = add_mirror),
                                     &settings.cluster))) {
        return false;
    }
    bench_job job;
    double seconds = 0;
    bool done = job_create(definition, &settings, &job) && time_steps(&job, WARM_STEPS, &seconds) &&
                succeeded(dp_trace_start(job.model.parallel, NULL)) &&
                time_steps(&job, TRACED_STEPS, &seconds) &&
                succeeded(dp_trace_save(job.model.parallel, path));
    job_destroy(&job);
    dp_cluster_destroy(settings.cluster);
    return done;
}

static const bench_case *fused_case_named(const char *name) {
    for (const bench_case *each = bench_cases; each < bench_cases + bench_case_count; each++) {
        if (strcmp(each->name, name) == 0 && each->route == &fused_route && each->repeats == 0) {
            return each;
        }
    }
    return NULL;
}

int main(int argc, char **argv) {
    const bench_case *definition = argc == 4 ? fused_case_named(argv[1]) : NULL;
    job_settings settings = {.batch_multiple = 1};
    if (definition != NULL && !succeeded(dp_resolve_devices(argv[2], &settings.devices))) {
        return EXIT_FAILURE;
    }
    if (settings.devices.count != 1) {
        (void)fprintf(stderr, "usage: dpar-timeline CASE DEVICE TRACE_FILE\n"
                              "CASE is a training case of dpar-bench, and DEVICE is one device.\n");
        return EXIT_BAD_USAGE;
    }
    bool done =
        time_alone(definition, &settings) && trace_with_mirror(definition, settings, argv[3]);
    return done ? EXIT_SUCCESS : EXIT_FAILURE;
}
