#include "examples/train/report.h"

#include "examples/common/program.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

static void print_problem(FILE *out, const train_options *options, const problem *task) {
    fprintf(out, "data:       %s (%" PRId64 " training rows, %" PRId64 " test rows)\n",
            task->origin, task->train.rows, task->test.rows);
    fprintf(out, "model:      %" PRId64, task->train.columns);
    for (int i = 0; i < options->hidden.count; i++) {
        fprintf(out, "-%" PRId64, options->hidden.values[i]);
    }
    fprintf(out, "-%" PRId64 " in %s\n", task->classes, precision_names[options->precision]);
}

static bool print_devices(FILE *out, dp_parallel *parallel) {
    dp_parallel_info info = {.size = sizeof info};
    if (!succeeded(dp_get_parallel_info(parallel, &info))) {
        return false;
    }
    for (int32_t i = 0; i < info.device_count; i++) {
        dp_device_usage usage = {.size = sizeof usage};
        dp_device_info device = {.size = sizeof device};
        if (!succeeded(dp_get_device_usage(parallel, i, &usage)) ||
            !succeeded(dp_get_device_info(usage.device, &device))) {
            return false;
        }
        fprintf(out, "%-11s %s (%s)\n", i == 0 ? "devices:" : "", device.label, device.name);
    }
    fprintf(out, "collective: %s\n", collective_names[info.collective]);
    if (info.notice[0] != '\0') {
        fprintf(out, "notice:     %s\n", info.notice);
    }
    return true;
}

bool report_setup(const train_options *options, const problem *task, const training *model) {
    FILE *out = options->json ? stderr : stdout;
    print_problem(out, options, task);
    bool printed = print_devices(out, model->parallel);
    fflush(out);
    return printed;
}

/* JSON has no NaN and no infinity. */
static void print_json_number(const char *key, double value) {
    if (isfinite(value)) {
        printf(", \"%s\": %.9g", key, value);
    } else {
        printf(", \"%s\": null", key);
    }
}

void report_epoch(const train_options *options, const epoch_result *result) {
    if (options->json) {
        printf("{\"epoch\": %" PRId64, result->epoch);
        print_json_number("loss", result->loss);
        print_json_number("test_accuracy", result->test_accuracy);
        print_json_number("samples_per_second", result->samples_per_second);
        printf("}\n");
    } else {
        printf("epoch %2" PRId64 "  loss %.4f  test accuracy %.2f%%  %.0f samples/s\n",
               result->epoch, result->loss, 100 * result->test_accuracy,
               result->samples_per_second);
    }
    fflush(stdout);
}
