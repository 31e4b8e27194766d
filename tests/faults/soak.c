/* Trains for a long time with changing batch sizes, then makes and destroys many handles, and fails
 * unless memory stays flat. */
#include <dpar/dpar.h>

#include <getopt.h>
#include <malloc.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#if DP_WITH_CUDA
#include <cuda_runtime_api.h>
#endif

enum { FEATURES = 32, HIDDEN = 64, CLASSES = 10, MAX_ROWS = 256 };
enum { PLANS = 8, USUAL_SIZES = 6, STEPS_BETWEEN_ODD_SIZES = 100, SAMPLES = 5 };
enum { EXIT_USAGE = 2, EXIT_SKIPPED = 77 };

static const char usage[] =
    "usage: soak [--devices LIST] [--steps N] [--rounds N] [--alone]\n"
    "  --alone   nothing else is using cuda:0, so check the driver's count of its memory too\n";

typedef struct settings {
    const char *devices;
    long steps;
    long rounds;
    bool alone;
} settings;

typedef struct training {
    dp_module *module;
    dp_parallel *parallel;
    dp_optimizer *optimizer;
    dp_trainer *trainer;
} training;

enum { RESIDENT, HEAP, REPLICAS, DRIVER, GAUGES };

/* The slack covers allocators' granularity. It is under 6 bytes of heap a step in a full run. */
static const struct {
    const char *name;
    long slack_kib;
} gauges[GAUGES] = {{"resident", 8192}, {"heap", 512}, {"replicas", 0}, {"driver", 2048}};

typedef struct sample {
    long kib[GAUGES];
} sample;

static float features[MAX_ROWS][FEATURES];
static int64_t labels[MAX_ROWS];

static void require(dp_status status) {
    if (status != DP_OK) {
        (void)fprintf(stderr, "soak: %s\n", dp_last_error());
        exit(EXIT_FAILURE);
    }
}

static long resident_kib(void) {
    char line[128] = "";
    FILE *file = fopen("/proc/self/statm", "r");
    if (file == NULL || fgets(line, sizeof line, file) == NULL) {
        require(dp_callback_error("cannot read /proc/self/statm"));
    }
    (void)fclose(file);
    char *second = NULL;
    (void)strtol(line, &second, 10);
    return strtol(second, NULL, 10) * (sysconf(_SC_PAGESIZE) / 1024);
}

static long driver_kib(void) {
#if DP_WITH_CUDA
    size_t available = 0;
    size_t total = 0;
    if (cudaMemGetInfo(&available, &total) == cudaSuccess) {
        return (long)((total - available) / 1024);
    }
#endif
    require(dp_callback_error("--alone needs a GPU"));
    return 0;
}

static long replicas_kib(dp_parallel *parallel) {
    dp_parallel_info info = DP_SIZED(dp_parallel_info);
    require(dp_get_parallel_info(parallel, &info));
    uint64_t bytes = 0;
    for (int32_t i = 0; i < info.device_count; i++) {
        dp_device_usage used = DP_SIZED(dp_device_usage);
        require(dp_get_device_usage(parallel, i, &used));
        bytes += used.memory_bytes;
    }
    return (long)(bytes / 1024);
}

static sample measure(const settings *options, dp_parallel *parallel, const char *unit, long done) {
    const struct mallinfo2 heap = mallinfo2();
    const sample now = {{resident_kib(), (long)((heap.uordblks + heap.hblkhd) / 1024),
                         parallel != NULL ? replicas_kib(parallel) : 0,
                         options->alone ? driver_kib() : 0}};
    printf("%7ld %-6s", done, unit);
    for (int i = 0; i < GAUGES; i++) {
        printf("  %s %ld KiB", gauges[i].name, now.kib[i]);
    }
    printf("\n");
    return now;
}

static bool is_flat(sample first, sample last) {
    bool flat = true;
    for (int i = 0; i < GAUGES; i++) {
        if (last.kib[i] - first.kib[i] > gauges[i].slack_kib) {
            printf("%s memory grew by %ld KiB\n", gauges[i].name, last.kib[i] - first.kib[i]);
            flat = false;
        }
    }
    return flat;
}

static training begin(const settings *options) {
    training run;
    require(dp_module_create(NULL, &run.module));
    dp_module *net = run.module;
    const dp_value x = dp_input(net, "x", DP_F32, DP_SHAPE(FEATURES));
    const dp_value hidden = dp_dropout(net, dp_relu(net, dp_linear(net, "fc1", x, HIDDEN)), 0.1);
    dp_output(net, "logits", dp_linear(net, "fc2", hidden, CLASSES));
    require(dp_parallel_create(
        net,
        DP_PARALLEL_OPTIONS(.devices = options->devices, .plan_cache = PLANS, .cpu_threads = 1),
        &run.parallel));
    require(dp_optimizer_create(run.parallel, NULL, &run.optimizer));
    require(dp_trainer_create(run.optimizer, NULL, &run.trainer));
    return run;
}

static void end(training run) {
    dp_trainer_destroy(run.trainer);
    dp_optimizer_destroy(run.optimizer);
    dp_parallel_destroy(run.parallel);
    dp_module_destroy(run.module);
}

static void train(training run, int64_t rows) {
    dp_tensor *x = NULL;
    dp_tensor *y = NULL;
    require(dp_tensor_wrap(dp_cpu(), DP_F32, DP_SHAPE(rows, FEATURES), features, &x));
    require(dp_tensor_wrap(dp_cpu(), DP_I64, DP_SHAPE(rows), labels, &y));
    require(dp_train_step(run.trainer, &x, &y));
    dp_tensor_destroy(x);
    dp_tensor_destroy(y);
}

/* Most sizes are in the plan cache, and the odd ones push each other out of it. */
static int64_t rows_at(long step) {
    static const int64_t usual[USUAL_SIZES] = {MAX_ROWS, 1, 64, 3, 200, 33};
    if (step % STEPS_BETWEEN_ODD_SIZES == 0) {
        return 1 + step / STEPS_BETWEEN_ODD_SIZES * 37 % MAX_ROWS;
    }
    return usual[step % USUAL_SIZES];
}

/* The first fifth of each part is its warm-up. */
static bool soak_steps(const settings *options) {
    const training run = begin(options);
    sample samples[SAMPLES];
    long step = 0;
    for (int i = 0; i < SAMPLES; i++) {
        for (; step < options->steps * (i + 1) / SAMPLES; step++) {
            train(run, rows_at(step));
        }
        /* The same plans are in the cache at each sample. */
        for (int64_t rows = MAX_ROWS; rows > MAX_ROWS - PLANS; rows--) {
            train(run, rows);
        }
        require(dp_synchronize(run.parallel));
        samples[i] = measure(options, run.parallel, "steps", step);
    }
    dp_metrics metrics = DP_SIZED(dp_metrics);
    require(dp_get_metrics(run.optimizer, &metrics));
    printf("%ld updates, and a last loss of %.4f\n", (long)metrics.updates, metrics.loss);
    end(run);
    const bool trained = metrics.updates == step + (long)SAMPLES * PLANS && metrics.loss < 1;
    return is_flat(samples[0], samples[SAMPLES - 1]) && trained;
}

static bool soak_rounds(const settings *options) {
    sample samples[SAMPLES];
    long round = 0;
    for (int i = 0; i < SAMPLES; i++) {
        for (; round < options->rounds * (i + 1) / SAMPLES; round++) {
            const training run = begin(options);
            train(run, MAX_ROWS);
            train(run, rows_at(round % USUAL_SIZES + 1));
            end(run);
        }
        samples[i] = measure(options, NULL, "rounds", round);
    }
    return is_flat(samples[0], samples[SAMPLES - 1]);
}

static bool read_count(const char *text, long least, long *count) {
    char *rest = NULL;
    *count = strtol(text, &rest, 10);
    return *rest == '\0' && *count >= least && *count <= INT32_MAX;
}

static bool read_settings(int argc, char **argv, settings *options) {
    static const struct option flags[] = {{"devices", required_argument, NULL, 'd'},
                                          {"steps", required_argument, NULL, 's'},
                                          {"rounds", required_argument, NULL, 'r'},
                                          {"alone", no_argument, NULL, 'a'},
                                          {NULL, 0, NULL, 0}};
    bool valid = true;
    for (int flag; valid && (flag = getopt_long(argc, argv, "", flags, NULL)) != -1;) {
        if (flag == 'd') {
            options->devices = optarg;
        } else if (flag == 's') {
            valid = read_count(optarg, 1000, &options->steps);
        } else if (flag == 'r') {
            valid = read_count(optarg, SAMPLES, &options->rounds);
        } else {
            options->alone = true;
            valid = flag == 'a';
        }
    }
    return valid && optind == argc;
}

int main(int argc, char **argv) {
    settings options = {"cuda:0,cuda:0", 100000, 200, false};
    if (!read_settings(argc, argv, &options)) {
        (void)fprintf(stderr, "%sIt takes at least 1000 steps and %d rounds.\n", usage, SAMPLES);
        return EXIT_USAGE;
    }
    dp_device_list list;
    if (dp_resolve_devices(options.devices, &list) == DP_ERROR_NO_DEVICE &&
        getenv("DPAR_REQUIRE_GPUS") == NULL) {
        printf("Skipped: %s\n", dp_last_error());
        return EXIT_SKIPPED;
    }
    for (int row = 0; row < MAX_ROWS; row++) {
        labels[row] = row % CLASSES;
        features[row][row % CLASSES] = 1;
    }
    const bool steps_flat = soak_steps(&options);
    const bool rounds_flat = soak_rounds(&options);
    return steps_flat && rounds_flat ? EXIT_SUCCESS : EXIT_FAILURE;
}
