/* Times building, planning and loading a module of 1,000 layers and one of 10,000, on the CPU. The
 * times are the process's CPU time, so that a busy machine disturbs them little. */
#include "examples/common/program.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { BUILD, PLAN, LOAD, PHASES };
enum { WIDTH = 16, ROWS = 8, LAYERS_IN_BLOCK = 5, ROUNDS = 7 };

static double cpu_seconds(void) {
    return (double)clock() / CLOCKS_PER_SEC;
}

/* Widths that vary give the arena's packing buffers of many sizes. */
static bool build(int layers, dp_module **net) {
    if (!succeeded(dp_module_create(NULL, net))) {
        return false;
    }
    dp_value x = dp_input(*net, "x", DP_F32, DP_SHAPE(WIDTH));
    for (int block = 0; block < layers / LAYERS_IN_BLOCK; block++) {
        char names[3][32];
        for (int i = 0; i < 3; i++) {
            snprintf(names[i], sizeof names[i], "block%d.%d", block, i);
        }
        dp_value y = dp_layer_norm(*net, names[0], x, NULL);
        y = dp_gelu(*net, dp_linear(*net, names[1], y, 8 + block * 37 % 100));
        x = dp_add(*net, x, dp_linear(*net, names[2], y, WIDTH));
    }
    dp_output(*net, "logits", x);
    return succeeded(dp_module_status(*net));
}

/* From making the handle to the end of the first training step. */
static bool plan(dp_module *net) {
    static float rows[ROWS][WIDTH];
    static int32_t classes[ROWS];
    dp_tensor *x = NULL;
    dp_tensor *labels = NULL;
    dp_parallel *parallel = NULL;
    dp_optimizer *optimizer = NULL;
    dp_trainer *trainer = NULL;
    bool done = succeeded(dp_tensor_wrap(dp_cpu(), DP_F32, DP_SHAPE(ROWS, WIDTH), rows, &x)) &&
                succeeded(dp_tensor_wrap(dp_cpu(), DP_I32, DP_SHAPE(ROWS), classes, &labels)) &&
                succeeded(dp_parallel_create(
                    net, DP_PARALLEL_OPTIONS(.devices = "cpu", .cpu_threads = 1), &parallel)) &&
                succeeded(dp_optimizer_create(parallel, NULL, &optimizer)) &&
                succeeded(dp_trainer_create(optimizer, NULL, &trainer)) &&
                succeeded(dp_train_step(trainer, &x, &labels));
    dp_trainer_destroy(trainer);
    dp_optimizer_destroy(optimizer);
    dp_parallel_destroy(parallel);
    dp_tensor_destroy(labels);
    dp_tensor_destroy(x);
    return done;
}

static bool load(dp_module *net, const char *path) {
    dp_checkpoint *checkpoint = NULL;
    bool done = succeeded(dp_checkpoint_open(path, &checkpoint)) &&
                succeeded(dp_checkpoint_load(net, checkpoint, NULL));
    dp_checkpoint_destroy(checkpoint);
    return done;
}

static bool time_round(int layers, const char *path, double seconds[PHASES][ROUNDS], int round) {
    dp_module *net = NULL;
    double began = cpu_seconds();
    bool done = build(layers, &net);
    seconds[BUILD][round] = cpu_seconds() - began;
    began = cpu_seconds();
    done = done && plan(net);
    seconds[PLAN][round] = cpu_seconds() - began;
    done = done && succeeded(dp_checkpoint_save(net, path, NULL));
    began = cpu_seconds();
    done = done && load(net, path);
    seconds[LOAD][round] = cpu_seconds() - began;
    dp_module_destroy(net);
    return done;
}

static int compare_times(const void *first, const void *second) {
    double difference = *(const double *)first - *(const double *)second;
    return (difference > 0) - (difference < 0);
}

static double median_ms(double *seconds) {
    qsort(seconds, ROUNDS, sizeof *seconds, compare_times);
    return 1e3 * seconds[ROUNDS / 2];
}

int main(void) {
    static const char *const phases[PHASES] = {"build", "plan", "load"};
    char path[] = "dpar-deep-XXXXXX";
    int file = mkstemp(path);
    bool done = file >= 0 || FAIL("cannot make a file in this folder");
    double few[PHASES][ROUNDS];
    double many[PHASES][ROUNDS];
    for (int round = 0; done && round < ROUNDS; round++) {
        done = time_round(1000, path, few, round) && time_round(10000, path, many, round);
    }
    for (int phase = 0; done && phase < PHASES; phase++) {
        printf("%-5s  1,000 layers %7.1f ms  10,000 layers %7.1f ms  ratio %.1f\n", phases[phase],
               median_ms(few[phase]), median_ms(many[phase]),
               median_ms(many[phase]) / median_ms(few[phase]));
    }
    if (file >= 0) {
        close(file);
        unlink(path);
    }
    return exit_status(done);
}
