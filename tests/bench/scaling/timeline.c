/* Measures what project.py needs: a case's step time on one device, and a trace of its steps as one
 * of several replicas. The other process is an echo of this one, and data reaches it through the
 * host, so each compute span has the device to itself. */
#include "examples/common/program.h"
#include "tests/bench/measure.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WARM_STEPS = 3, TRACED_STEPS = 9, EXIT_BAD_USAGE = 2 };

static bool time_alone(const bench_case *definition, const job_settings *settings) {
    const timing_settings timing = {.rounds = 5, .round_seconds = 0.2};
    bench_job job;
    step_time time;
    bool done = job_create(definition, settings, &job) && measure_step_time(&job, &timing, &time);
    job_destroy(&job);
    return done && printf("{\"step_us\": %.1f}\n", time.median * 1e6) > 0;
}

static bool trace_with_echo(const bench_case *definition, job_settings settings, const char *path) {
    settings.ranks = 2;
    settings.collective = DP_COLLECTIVE_COPIES;
    bench_job job;
    double seconds = 0;
    bool done = job_create(definition, &settings, &job) && time_steps(&job, WARM_STEPS, &seconds) &&
                succeeded(dp_trace_start(job.model.parallel, NULL)) &&
                time_steps(&job, TRACED_STEPS, &seconds) &&
                succeeded(dp_trace_save(job.model.parallel, path));
    job_destroy(&job);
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
    bool done = time_alone(definition, &settings) && trace_with_echo(definition, settings, argv[3]);
    return done ? EXIT_SUCCESS : EXIT_FAILURE;
}
