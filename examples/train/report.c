#include "examples/train/report.h"

#include "examples/common/program.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

static void print_problem(FILE *out, const train_options *options, const problem *task) {
    fprintf(out, "data:       %s (%" PRId64 " training rows, %" PRId64 " test rows)\n",
            task->origin, task->train.rows, task->test.rows);
    if (options->model) {
        fprintf(out, "model:      %s in %s%s\n", options->model,
                precision_names[options->training.precision],
                task->meaning.standardised ? ", on standardised features" : "");
        return;
    }
    fprintf(out, "model:      %" PRId64, task->train.columns);
    for (int i = 0; i < options->hidden.count; i++) {
        fprintf(out, "-%" PRId64, options->hidden.values[i]);
    }
    fprintf(out, "-%" PRId64 " in %s\n", output_count(&task->meaning),
            precision_names[options->training.precision]);
}

static bool print_devices(FILE *out, dp_parallel *parallel) {
    dp_parallel_info info = DP_SIZED(dp_parallel_info);
    if (!succeeded(dp_get_parallel_info(parallel, &info))) {
        return false;
    }
    for (int32_t i = 0; i < info.device_count; i++) {
        dp_device_usage usage = DP_SIZED(dp_device_usage);
        dp_device_info device = DP_SIZED(dp_device_info);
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

bool report_setup(const train_run *run) {
    FILE *out = run->options->json ? stderr : stdout;
    print_problem(out, run->options, &run->task);
    if (run->team.cluster) {
        fprintf(out, "processes:  %d; these are rank 0's devices\n",
                dp_cluster_process_count(run->team.cluster));
    }
    bool printed = print_devices(out, run->model.parallel);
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

static void print_json_epoch(const train_run *run, const epoch_result *result, double speed) {
    bool regression = run->task.meaning.regression;
    printf("{\"epoch\": %" PRId64, run->epochs_done);
    print_json_number("loss", result->loss);
    print_json_number("test_accuracy", regression ? NAN : result->test_score);
    if (regression) {
        print_json_number("test_rmse", result->test_score);
    }
    print_json_number("samples_per_second", speed);
    printf("}\n");
}

static void print_text_epoch(const train_run *run, const epoch_result *result, double speed) {
    printf("epoch %2" PRId64 "  loss %#.4g", run->epochs_done, result->loss);
    if (run->task.test.rows > 0 && run->task.meaning.regression) {
        printf("  test RMSE %#.4g", result->test_score);
    } else if (run->task.test.rows > 0) {
        printf("  test accuracy %.2f%%", 100 * result->test_score);
    }
    printf("  %.0f samples/s\n", speed);
}

void report_epoch(const train_run *run, double samples_per_second) {
    const epoch_result *result = last_result(run);
    if (run->options->json) {
        print_json_epoch(run, result, samples_per_second);
    } else {
        print_text_epoch(run, result, samples_per_second);
    }
    fflush(stdout);
}
