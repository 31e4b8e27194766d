#include "examples/train/options.h"

#include "examples/common/program.h"

#include <float.h>

static const char summary[] =
    "Trains a multilayer perceptron to classify rows, across a list of devices.\n"
    "With no --data it uses Fashion-MNIST, from the folder $DPAR_FASHION_MNIST or from Debian's\n"
    "dataset-fashion-mnist. Where that is missing, it uses a generated problem.";

static const char *const optimizer_names[] = {
    [DP_OPTIMIZER_ADAMW] = "adamw",
    [DP_OPTIMIZER_SGD] = "sgd",
    NULL,
};

static void read_flags(int argc, char **argv, train_options *options) {
    const flag flags[] = {
        {"--data", "DIR", "a folder of IDX files named as MNIST's, gzipped or not",
         .text = &options->data},
        {"--devices", "LIST", "such as cuda:0,cuda:1 or cpu,cpu", .text = &options->devices},
        {"--hidden", "WIDTHS", "of the hidden layers; \"\" for none", .list = &options->hidden,
         .minimum = 1, .maximum = INT32_MAX},
        {"--batch", "ROWS", "in a batch, over all devices", .integer = &options->batch,
         .minimum = 1},
        {"--epochs", "N", "passes over the training rows", .integer = &options->epochs,
         .minimum = 1},
        {"--optimizer", NULL, "the update rule", .choice = &options->optimizer,
         .choices = optimizer_names},
        {"--lr", "RATE", "the learning rate (0.001 for adamw, 0.1 for sgd)",
         .real = &options->learning_rate, .maximum = FLT_MAX},
        {"--momentum", "M", "for sgd", .real = &options->momentum, .maximum = 1,
         .exclude_maximum = true},
        {"--weight-decay", "D", "of weights and biases", .real = &options->weight_decay,
         .maximum = FLT_MAX},
        {"--clip", "NORM", "the gradients' largest global norm; 0 for none", .real = &options->clip,
         .maximum = FLT_MAX},
        {"--accumulate", "N", "update every N batches and at each epoch's end",
         .integer = &options->accumulate, .minimum = 1, .maximum = INT32_MAX},
        {"--dropout", "P", "after each hidden layer", .real = &options->dropout, .maximum = 1,
         .exclude_maximum = true},
        {"--precision", NULL, "of the products", .choice = &options->precision,
         .choices = precision_names},
        {"--seed", "N", "for the weights, the order of rows and dropout",
         .integer = &options->seed},
        {"--no-shuffle", NULL, "keep the rows in their order", .toggle = &options->no_shuffle},
        {"--json", NULL, "print only JSON lines, one an epoch", .toggle = &options->json},
    };
    parse_flags(argc, argv, summary, flags, COUNT_OF(flags));
}

train_options parse_train_options(int argc, char **argv) {
    train_options options = {
        .devices = "auto",
        .hidden = {2, {512, 256}},
        .batch = 256,
        .epochs = 10,
        .accumulate = 1,
        .optimizer = DP_OPTIMIZER_ADAMW,
        .precision = DP_PRECISION_FP32,
        .learning_rate = -1, /* depends on the optimizer */
    };
    read_flags(argc, argv, &options);

    bool sgd = options.optimizer == DP_OPTIMIZER_SGD;
    if (options.momentum != 0 && !sgd) {
        usage_error("--momentum needs --optimizer sgd");
    }
    if (options.learning_rate < 0) {
        options.learning_rate = sgd ? 0.1 : 0.001;
    }
    return options;
}
