/* The side of compare.py's protocol that speaks for dpar. worker.py describes the protocol. */
#include "examples/common/program.h"
#include "tests/bench/modes.h"
#include "tests/bench/scaling/preloads.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void print_sizes(const char *name, const int64_t sizes[MAX_SIZES]) {
    printf("\"%s\": [", name);
    for (int i = 0; i < size_count(sizes); i++) {
        printf("%s%" PRId64, i > 0 ? ", " : "", sizes[i]);
    }
    printf("], ");
}

static void print_workload(const bench_workload *workload, const dp_device_info *device) {
    printf("{\"name\": \"%s\", \"model\": \"%s\", \"device\": \"%s\", \"device_name\": \"%s\", ",
           workload->name, workload->model->name, device->label, device->name);
    printf("\"precision\": \"%s\", \"batch\": %" PRId64 ", \"side\": %" PRId64 ", ",
           precision_names[workload->precision], workload->batch, workload->side);
    printf("\"length\": %" PRId64 ", \"shortest\": %" PRId64 ", ", workload->length,
           workload->shortest);
    print_sizes("widths", workload->widths);
    print_sizes("channels", workload->channels);
    printf("\"learning_rate\": %g, \"weight_decay\": %g, \"clip_norm\": %g, ", BENCH_LEARNING_RATE,
           BENCH_WEIGHT_DECAY, workload->clip_norm);
    printf("\"dropout\": %g, \"without_dropout\": \"%s\", ", workload->dropout,
           workload->without_dropout ? workload->without_dropout : "");
    printf("\"pause_us\": %d, \"serves\": %s, \"altered\": %s}", workload->pause_us,
           workload->serves ? "true" : "false", workload->altered ? "true" : "false");
}

static int place_in_table(const bench_case *definition) {
    int place = 0;
    while (strcmp(bench_cases[place].name, definition->name) != 0) {
        place++;
    }
    return place;
}

bool list_cases(const bench_request *request) {
    for (int i = 0; i < request->case_count; i++) {
        const bench_case *definition = request->cases[i];
        dp_device_info device = DP_SIZED(dp_device_info);
        dp_device_list devices = devices_of(definition, &request->job.devices);
        if (!succeeded(dp_get_device_info(devices.devices[0], &device))) {
            return false;
        }
        printf("{\"case\": \"%s\", \"order\": %d, \"workload\": ", definition->name,
               place_in_table(definition));
        print_workload(definition->workload, &device);
        printf("}\n");
    }
    return true;
}

/* A loss is sent as text, since JSON has no NaN. */
static bool reply_loss(bench_job *job, int64_t steps) {
    double seconds = 0;
    double loss = 0;
    if (!job->definition->route->loss) {
        return printf("{}\n") > 0;
    }
    return time_steps(job, steps, &seconds) && job->definition->route->loss(job, &loss) &&
           printf("{\"loss\": \"%.9g\"}\n", loss) > 0;
}

static bool reply_time(bench_job *job, int64_t steps) {
    double seconds = 0;
    return time_steps(job, steps, &seconds) && printf("{\"step_us\": %.3f}\n", 1e6 * seconds) > 0;
}

static bool reply_costs(bench_job *job, int64_t steps) {
    job_costs costs;
    if (!measure_costs(job, steps, &costs)) {
        return false;
    }
    printf("{");
    print_costs_json(&costs);
    printf("}\n");
    return true;
}

static bool reply_link(const char *text) {
    char link[64] = "";
    link_tally tally;
    sscanf(text, "%63s", link);
    return switch_link(link, &tally) &&
           printf("{\"collectives\": %" PRIu64 ", \"modelled_ns\": %" PRIu64
                  ", \"late_ns\": %" PRIu64 "}\n",
                  tally.collectives, tally.modelled_ns, tally.late_ns) > 0;
}

static bool run_verb(const char *verb, bench_job *job, int64_t steps) {
    if (!job->model.trainer || steps < 1) {
        return FAIL("'%s' needs a prepared case and at least one step", verb);
    }
    if (strcmp(verb, "loss") == 0) {
        return reply_loss(job, steps);
    }
    if (strcmp(verb, "time") == 0) {
        return reply_time(job, steps);
    }
    if (strcmp(verb, "costs") == 0) {
        return reply_costs(job, steps);
    }
    return FAIL("unknown command '%s'", verb);
}

static bool run_command(const bench_request *request, bench_job *jobs, const char *line) {
    char verb[16] = "";
    char name[64] = "";
    int length = 0;
    sscanf(line, "%15s %63s%n", verb, name, &length);
    if (strcmp(verb, "link") == 0) {
        return reply_link(line + length);
    }
    for (int i = 0; i < request->case_count; i++) {
        if (strcmp(request->cases[i]->name, name) != 0) {
            continue;
        }
        if (strcmp(verb, "prepare") != 0) {
            return run_verb(verb, &jobs[i], strtoll(line + length, NULL, 10));
        }
        job_destroy(&jobs[i]);
        return job_create(request->cases[i], &request->job, &jobs[i]) && printf("{}\n") > 0;
    }
    return FAIL("'%s' is not among the chosen cases", name);
}

bool serve(const bench_request *request) {
    bench_job *jobs = allocate(request->case_count, sizeof *jobs);
    if (!jobs) {
        return false;
    }
    char line[256];
    while (fgets(line, sizeof line, stdin)) {
        if (!run_command(request, jobs, line)) {
            printf("{\"failed\": true}\n");
        }
        fflush(stdout);
    }
    for (int i = 0; i < request->case_count; i++) {
        job_destroy(&jobs[i]);
    }
    free(jobs);
    return true;
}
