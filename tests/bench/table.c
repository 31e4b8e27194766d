/* The modes that time cases on their own and print rows. */
#include "examples/common/program.h"
#include "tests/bench/modes.h"

#include <inttypes.h>
#include <stdio.h>

typedef struct row {
    const char *name;
    device_list_text devices;
    int64_t batch;
    step_time time;
    job_costs costs;
    double speedup; /* in samples a second, over one device; 0 outside the scaling mode */
} row;

static bool measure_row(const bench_case *definition, const job_settings *settings,
                        const timing_settings *timing, row *result) {
    bench_job job;
    *result = (row){.name = definition->name};
    bool measured =
        job_create(definition, settings, &job) && measure_step_time(&job, timing, &result->time) &&
        measure_costs(&job, steps_in_round(timing, result->time.median), &result->costs);
    result->devices = job.devices;
    result->batch = job.rows;
    job_destroy(&job);
    return measured || FAIL("%s failed on %s", definition->name, result->devices.text);
}

static double samples_per_second(const row *result) {
    return (double)result->batch / result->time.median;
}

void print_costs_json(const job_costs *costs) {
    printf("\"host_call_us\": %.3f, \"host_cpu_us\": %.3f, \"first_step_seconds\": %.4f",
           1e6 * costs->call_seconds, 1e6 * costs->cpu_seconds, costs->first_step_seconds);
    if (costs->peak_memory_bytes > 0) {
        printf(", \"peak_memory_bytes\": %" PRIu64, costs->peak_memory_bytes);
    }
    if (costs->graph_launches > 0) {
        printf(", \"graph_launches\": %g", costs->graph_launches);
    }
    if (costs->cuda_calls > 0) {
        printf(", \"cuda_calls\": %g", costs->cuda_calls);
    }
}

static void print_json_row(const row *result) {
    printf("{\"case\": \"%s\", \"devices\": \"%s\", \"batch\": %" PRId64 ", \"step_us\": %.3f, "
           "\"fastest_us\": %.3f, \"slowest_us\": %.3f, \"samples_per_second\": %.1f, ",
           result->name, result->devices.text, result->batch, 1e6 * result->time.median,
           1e6 * result->time.fastest, 1e6 * result->time.slowest, samples_per_second(result));
    if (result->speedup > 0) {
        printf("\"speedup\": %.4f, ", result->speedup);
    }
    print_costs_json(&result->costs);
    printf("}\n");
}

static void print_text_row(const row *result) {
    const step_time *time = &result->time;
    char peak[24] = "-";
    if (result->costs.peak_memory_bytes > 0) {
        snprintf(peak, sizeof peak, "%.1f", (double)result->costs.peak_memory_bytes / (1 << 20));
    }
    printf("%-23s %6" PRId64 " %10.1f %6.1f%% %11.0f %9.1f %9.1f %9s %8.2f  ", result->name,
           result->batch, 1e6 * time->median, 100 * (time->slowest - time->fastest) / time->median,
           samples_per_second(result), 1e6 * result->costs.call_seconds,
           1e6 * result->costs.cpu_seconds, peak, result->costs.first_step_seconds);
    if (result->speedup > 0) {
        printf("%6.2fx  ", result->speedup);
    }
    printf("%s\n", result->devices.text);
}

static void print_row(const bench_request *request, const row *result) {
    if (request->json) {
        print_json_row(result);
    } else {
        print_text_row(result);
    }
    fflush(stdout);
}

static void print_heading(const bench_request *request, const char *extra_column) {
    if (!request->json) {
        printf("%-23s %6s %10s %7s %11s %9s %9s %9s %8s  %sdevices\n", "case", "batch", "step us",
               "spread", "samples/s", "call us", "CPU us", "peak MiB", "first s", extra_column);
    }
}

bool run_table(const bench_request *request) {
    bool complete = true;
    print_heading(request, "");
    for (int i = 0; i < request->case_count; i++) {
        row result;
        if (measure_row(request->cases[i], &request->job, &request->timing, &result)) {
            print_row(request, &result);
        } else {
            complete = false;
        }
    }
    return complete;
}

/* The first call, on one device, sets `baseline`. */
static bool scale_to(const bench_request *request, const bench_case *definition, int64_t devices,
                     int64_t batch_multiple, double *baseline) {
    job_settings settings = request->job;
    settings.devices.count = devices;
    settings.batch_multiple = batch_multiple;
    row result;
    if (!measure_row(definition, &settings, &request->timing, &result)) {
        return false;
    }
    if (devices == 1) {
        *baseline = samples_per_second(&result);
    }
    result.speedup = samples_per_second(&result) / *baseline;
    print_row(request, &result);
    return true;
}

/* Each count of devices gets two rows: the same batch divided among them, and that batch each. */
static bool scale_case(const bench_request *request, const bench_case *definition) {
    int64_t most = request->job.devices.count;
    double baseline = 0;
    bool measured = scale_to(request, definition, 1, 1, &baseline);
    for (int64_t devices = 1; measured && devices < most;) {
        devices = 2 * devices < most ? 2 * devices : most;
        measured = scale_to(request, definition, devices, 1, &baseline) &&
                   scale_to(request, definition, devices, devices, &baseline);
    }
    return measured;
}

bool run_scaling(const bench_request *request) {
    bool complete = true;
    print_heading(request, "speedup  ");
    for (int i = 0; i < request->case_count; i++) {
        complete = scale_case(request, request->cases[i]) && complete;
    }
    return complete;
}
