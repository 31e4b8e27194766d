/* dpar-serve: trains a model while other processes query it, or serves an ONNX model. */
#include "examples/common/device_text.h"
#include "examples/common/flags.h"
#include "examples/common/mlp.h"
#include "examples/common/program.h"
#include "examples/common/training.h"
#include "examples/serve/clients.h"
#include "examples/serve/imported.h"
#include "examples/serve/problem.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { BATCH = 64, REPORTS = 8 };

static const char summary[] =
    "Trains a multilayer perceptron on generated rows while client processes query it through a\n"
    "pool. Their accuracy rises as the pool follows the weights. At the end it prints each "
    "device's\n"
    "share of the requests, and their latencies inside the pool.\n\n"
    "With --model it serves that ONNX file to your own clients instead, until Ctrl-C.";

typedef struct settings {
    const char *devices;
    const char *socket;
    int64_t clients;
    int64_t steps;
    const char *model;
    int64_t longest;
    int64_t max_rows;
    int precision;
} settings;

typedef struct service {
    training model;
    dp_pool *pool;
    dp_server *server;
    dp_tensor *rows;
    dp_tensor *labels;
} service;

static settings read_flags(int argc, char **argv) {
    settings chosen = {
        .devices = "auto", .clients = 4, .steps = 400, .longest = 512, .max_rows = 32};
    bool trains = false;
    bool has_longest = false;
    const flag flags[] = {
        {"--devices", "LIST", "that train and serve, such as cuda:0,cuda:1 or cpu,cpu",
         .text = &chosen.devices},
        {"--clients", "N", "processes that send one row at a time", .integer = &chosen.clients,
         .minimum = 1, .maximum = MAX_CLIENTS, .given = &trains},
        {"--steps", "N", "of training", .integer = &chosen.steps, .minimum = REPORTS,
         .maximum = INT32_MAX, .given = &trains},
        {"--socket", "PATH", "where your own clients can connect too (in a temporary folder)",
         .text = &chosen.socket},
        {"--model", "FILE.onnx", "serve this model, and train nothing", .text = &chosen.model},
        {"--longest", "N", "the most that a size which the model leaves open may be",
         .integer = &chosen.longest, .minimum = 1, .maximum = 1 << 24, .given = &has_longest},
        {"--max-rows", "N", "in a request, and in a batch of them", .integer = &chosen.max_rows,
         .minimum = 1, .maximum = INT32_MAX},
        {"--precision", NULL, "of the pool's products", .choice = &chosen.precision,
         .choices = precision_names},
    };
    parse_flags(argc, argv, summary, flags, COUNT_OF(flags));
    if (chosen.model ? trains : has_longest) {
        usage_error(chosen.model ? "--clients and --steps do not go with --model"
                                 : "--longest needs --model");
    }
    return chosen;
}

static dp_pool_options pool_options(const settings *chosen) {
    return *DP_POOL_OPTIONS(.devices = chosen->devices, .precision = chosen->precision,
                            .max_batch_rows = (int32_t)chosen->max_rows);
}

static bool start_service(const settings *chosen, service *own) {
    static const int64_t widths[] = {FEATURES, 512, 256, CLASSES};
    if (!succeeded(dp_module_create(NULL, &own->model.module))) {
        return false;
    }
    add_mlp(own->model.module, widths, COUNT_OF(widths), 0);
    const dp_pool_options pool = pool_options(chosen);
    return training_start(&own->model, DP_PARALLEL_OPTIONS(.devices = chosen->devices),
                          DP_OPTIMIZER_OPTIONS(.learning_rate = 1e-4), NULL) &&
           succeeded(dp_pool_create(own->model.module, &pool, &own->pool)) &&
           succeeded(dp_server_create(own->pool, chosen->socket, NULL, &own->server)) &&
           succeeded(dp_tensor_create(dp_cpu(), DP_F32, DP_SHAPE(BATCH, FEATURES), &own->rows)) &&
           succeeded(dp_tensor_create(dp_cpu(), DP_I64, DP_SHAPE(BATCH), &own->labels));
}

static void end_service(service *own) {
    dp_tensor_destroy(own->labels);
    dp_tensor_destroy(own->rows);
    dp_server_destroy(own->server);
    dp_pool_destroy(own->pool);
    training_destroy(&own->model);
}

static bool take_step(const service *own, random_stream *stream) {
    float *rows = dp_tensor_data(own->rows);
    int64_t *labels = dp_tensor_data(own->labels);
    for (int64_t i = 0; i < BATCH; i++) {
        labels[i] = draw_row(stream, &rows[i * FEATURES]);
    }
    return succeeded(dp_train_step(own->model.trainer, &own->rows, &own->labels));
}

/* Covers the replies since the last report. */
static void report_progress(int64_t step, scoreboard *board) {
    int64_t replies = atomic_exchange(&board->replies, 0);
    double right = (double)atomic_exchange(&board->right, 0);
    double nanoseconds = (double)atomic_exchange(&board->nanoseconds, 0);
    double count = replies > 0 ? (double)replies : 1;
    printf("%8" PRId64 " %9" PRId64 " %9" PRIu64 " %8.1f%% %14.1f\n", step, replies, board->version,
           100 * right / count, nanoseconds / count / 1e3);
    fflush(stdout);
}

static bool train(const settings *chosen, const service *own, scoreboard *board) {
    random_stream stream = random_start(1, 0);
    printf("%8s %9s %9s %9s %14s\n", "step", "replies", "version", "accuracy", "round trip us");
    for (int64_t step = 1; step <= chosen->steps; step++) {
        if (!take_step(own, &stream)) {
            return false;
        }
        if (step * REPORTS % chosen->steps < REPORTS) {
            report_progress(step, board);
        }
    }
    return succeeded(dp_synchronize(own->model.parallel));
}

static bool report_devices(dp_pool *pool) {
    dp_pool_stats whole = DP_SIZED(dp_pool_stats);
    bool read = succeeded(dp_get_pool_stats(pool, DP_WHOLE_POOL, &whole));
    printf("\n%-8s %9s %7s %9s %9s %9s %9s\n", "device", "requests", "share", "batches", "p50 us",
           "p99 us", "max us");
    for (int32_t i = 0; read && i < dp_pool_device_count(pool); i++) {
        dp_pool_stats stats = DP_SIZED(dp_pool_stats);
        read = succeeded(dp_get_pool_stats(pool, i, &stats));
        printf("%-8s %9" PRIu64 " %6.1f%% %9" PRIu64 " %9.1f %9.1f %9.1f\n",
               label_of(stats.device).text, stats.served,
               100 * (double)stats.served / (double)(whole.served > 0 ? whole.served : 1),
               stats.batches, stats.p50_us, stats.p99_us, stats.max_us);
    }
    return read;
}

static bool run_model(const settings *chosen) {
    const dp_pool_options options = pool_options(chosen);
    dp_pool *pool = NULL;
    bool served = serve_model(chosen->model, chosen->longest, &options, chosen->socket, &pool) &&
                  report_devices(pool);
    dp_pool_destroy(pool);
    return served;
}

static bool run(const settings *chosen) {
    if (chosen->model) {
        return run_model(chosen);
    }
    service own = {0};
    client_team team = {0};
    bool trained = start_service(chosen, &own) &&
                   start_clients(&team, chosen->socket, (int)chosen->clients) &&
                   train(chosen, &own, team.board);
    bool served = stop_clients(&team) && trained && report_devices(own.pool);
    end_service(&own);
    return served;
}

static bool run_in_temporary_folder(settings chosen) {
    char folder[] = "/tmp/dpar-serve-XXXXXX";
    char path[sizeof folder + sizeof "/socket"];
    if (!mkdtemp(folder)) {
        return FAIL("cannot make a folder in /tmp: %s", strerror(errno));
    }
    snprintf(path, sizeof path, "%s/socket", folder);
    chosen.socket = path;
    bool served = run(&chosen);
    rmdir(folder);
    return served;
}

int main(int argc, char **argv) {
    const settings chosen = read_flags(argc, argv);
    return exit_status(chosen.socket ? run(&chosen) : run_in_temporary_folder(chosen));
}
