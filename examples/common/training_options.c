#include "examples/common/training_options.h"

#include "examples/common/program.h"
#include "examples/common/schedule.h"

#include <float.h>

training_options default_training_options(int64_t batch) {
    return (training_options){
        .batch = batch, .accumulate = 1, .learning_rate = 0.001, .devices = "auto", .timeout = 300};
}

void add_learning_flags(flag_table *table, training_options *options, learning_help help) {
    const flag flags[] = {
        {"--batch", "N", "rows in a batch, over all devices", .integer = &options->batch,
         .minimum = 1},
        {"--accumulate", "N", help.accumulate, .integer = &options->accumulate, .minimum = 1,
         .maximum = INT32_MAX},
        {"--lr", "RATE", help.learning_rate, .real = &options->learning_rate, .maximum = FLT_MAX},
        {"--schedule", NULL, help.schedule, .choice = &options->schedule,
         .choices = schedule_names},
        {"--warmup", "UPDATES", "over which the rate first rises", .integer = &options->warmup},
        {"--weight-decay", "D", "of weights and biases", .real = &options->weight_decay,
         .maximum = FLT_MAX},
        {"--clip", "NORM", "the gradients' largest global norm; 0 for none", .real = &options->clip,
         .maximum = FLT_MAX},
        {"--precision", NULL, "of the products", .choice = &options->precision,
         .choices = precision_names},
        {"--bf16-gradients", NULL, "sum them over the devices in bf16, which halves the traffic",
         .toggle = &options->bf16_gradients},
        {"--bf16-weights", NULL, "round them to bf16, which halves what --shard-optimizer gathers",
         .toggle = &options->bf16_weights},
        {"--seed", "N", "for the weights, the order of rows and dropout",
         .integer = &options->seed},
        {"--no-shuffle", NULL, "keep the rows in their order", .toggle = &options->no_shuffle},
    };
    add_flags(table, flags, COUNT_OF(flags));
}

void add_device_flags(flag_table *table, training_options *options) {
    const flag flags[] = {
        {"--devices", "LIST", "such as cuda:0,cuda:1 or cpu,cpu", .text = &options->devices},
        {"--cluster", NULL, "train with the other processes that mpirun or srun started",
         .toggle = &options->cluster},
        {"--timeout", "SECONDS", "how long to wait for a device or another process",
         .real = &options->timeout, .minimum = 0.001, .maximum = 1e7},
        {"--recover", NULL, "if a device fails or stalls, go on with the others",
         .toggle = &options->recover},
        {"--shard-optimizer", NULL, "keep only a part of its state on each device, to save memory",
         .toggle = &options->sharded},
    };
    add_flags(table, flags, COUNT_OF(flags));
}

void check_training_options(const training_options *options) {
    if (options->recover && options->cluster) {
        usage_error(
            "--recover cannot go with --cluster, whose launcher ends the job with a process");
    }
    if (options->recover && options->sharded) {
        usage_error("--recover cannot go with --shard-optimizer, since a lost device takes its "
                    "part of the optimizer's state with it");
    }
}

dp_parallel_options parallel_options_for(const training_options *options, dp_cluster *cluster) {
    return *DP_PARALLEL_OPTIONS(.devices = options->devices, .precision = options->precision,
                                .timeout_ms = timeout_in_ms(options),
                                .setup_timeout_ms = timeout_in_ms(options), .cluster = cluster,
                                .bf16_gradients = options->bf16_gradients);
}

/* The learning rate is set before each step. */
dp_optimizer_options optimizer_options_for(const training_options *options) {
    return *DP_OPTIMIZER_OPTIONS(.weight_decay = options->weight_decay, .clip_norm = options->clip,
                                 .sharded = options->sharded,
                                 .bf16_weights = options->bf16_weights);
}

dp_trainer_options trainer_options_for(const training_options *options, dp_loss_kind loss) {
    return *DP_TRAINER_OPTIONS(.loss = (int32_t)loss, .accumulate = (int32_t)options->accumulate);
}

int64_t timeout_in_ms(const training_options *options) {
    return (int64_t)(options->timeout * 1000 + 0.5);
}

bool set_scheduled_rate(const training_options *options, dp_optimizer *optimizer, int64_t update,
                        double updates_in_all) {
    double rate = scheduled_rate((schedule_kind)options->schedule, options->learning_rate,
                                 (double)options->warmup, (double)update, updates_in_all);
    return succeeded(dp_set_learning_rate(optimizer, rate));
}
