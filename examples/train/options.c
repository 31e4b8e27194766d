#include "examples/train/options.h"

#include "examples/common/program.h"
#include "examples/train/imported.h"
#include "examples/train/saved_flags.h"

static const char summary[] =
    "Trains a multilayer perceptron, or an ONNX model, across a list of devices.\n\n"
    "ROWS is a table such as CSV, a pair FEATURES.npy,LABELS.npy, or a folder of IDX files named\n"
    "as MNIST's; any file may be gzipped. With no --data it uses Fashion-MNIST, from the folder\n"
    "$DPAR_FASHION_MNIST or Debian's dataset-fashion-mnist, or else a generated problem.\n\n"
    "  dpar-train --data iris.csv --label species --holdout 0.2 --save iris.safetensors\n"
    "  dpar-train --resume iris.safetensors --epochs 20 --save iris.safetensors\n"
    "  dpar-train --model net.onnx --data images.npy,labels.npy --save trained.onnx\n"
    "  dpar-train --predict iris.safetensors --data new.csv >predictions.csv";

static const char *const optimizers[] = {
    [DP_OPTIMIZER_ADAMW] = "adamw",
    [DP_OPTIMIZER_SGD] = "sgd",
    NULL,
};
static const char *const header_rules[] = {"auto", "yes", "no", NULL};
static const char *const separators[] = {"auto", "comma", "semicolon", "tab", "bar", "space", NULL};
static const char *const decimal_marks[] = {"auto", "point", "comma", NULL};

static void add_data_flags(flag_table *table, train_options *options) {
    const flag flags[] = {
        {"--data", "ROWS", "what to train on, or to predict", .text = &options->data},
        {"--test", "ROWS", "what to test on after each epoch", .text = &options->test},
        {"--holdout", "FRACTION", "test on this part of --data, chosen by the seed",
         .real = &options->holdout, .maximum = 1, .exclude_maximum = true},
        {"--label", "COLUMN", "a name in any letter case, or a number: 1 is first, -1 last",
         .text = &options->label},
        {"--ignore", "COLUMNS", "leave these out; names or numbers, separated by commas",
         .texts = &options->ignore},
        {"--categorical", "COLUMNS", "take their values for categories, whatever they look like",
         .texts = &options->categorical},
        {"--header", NULL, "whether a table has one", .choice = &options->header,
         .choices = header_rules},
        {"--separator", NULL, "of a table's cells", .choice = &options->separator,
         .choices = separators},
        {"--decimal", NULL, "a table's decimal mark", .choice = &options->decimal,
         .choices = decimal_marks},
        {"--encoding", "NAME", "a table's, such as windows-1250, if it is guessed wrongly",
         .text = &options->encoding},
        {"--regression", NULL, "fit a number rather than a class", .toggle = &options->regression},
        {"--no-normalize", NULL, "do not standardise the features, or a regression's target",
         .toggle = &options->no_normalize},
    };
    add_flags(table, flags, COUNT_OF(flags));
}

static void add_model_flags(flag_table *table, train_options *options) {
    const flag flags[] = {
        {"--model", "FILE.onnx", "train this in place of the perceptron", .text = &options->model},
        {"--hidden", "WIDTHS", "of the hidden layers; \"\" for none", .list = &options->hidden,
         .minimum = 1, .maximum = INT32_MAX, .given = &options->has_hidden},
        {"--epochs", "N", "passes over the training rows, in all", .integer = &options->epochs,
         .minimum = 1},
        {"--optimizer", NULL, "the update rule", .choice = &options->optimizer,
         .choices = optimizers},
        {"--momentum", "M", "for sgd", .real = &options->momentum, .maximum = 1,
         .exclude_maximum = true},
        {"--dropout", "P", "after each hidden layer", .real = &options->dropout, .maximum = 1,
         .exclude_maximum = true},
        {"--patience", "EPOCHS", "stop after so many with no better test result; 0 for never",
         .integer = &options->patience},
        {"--keep-best", NULL, "have --save keep the epoch with the best test result",
         .toggle = &options->keep_best},
    };
    add_flags(table, flags, COUNT_OF(flags));
}

static void add_run_flags(flag_table *table, train_options *options) {
    const flag flags[] = {
        {"--init", "MODEL", "start from these weights, as PyTorch or --save wrote them",
         .text = &options->init},
        {"--save", "MODEL", "write safetensors, or .onnx, after each epoch and on Ctrl-C",
         .text = &options->save},
        {"--resume", "MODEL", "go on from a saved run, whose options become the defaults",
         .text = &options->resume},
        {"--predict", "MODEL", "print its predictions for --data as CSV",
         .text = &options->predict},
        {"--id", "COLUMN", "to print before each prediction; 0 is the rows' names",
         .text = &options->id},
        {"--probabilities", NULL, "print each class's with a prediction",
         .toggle = &options->probabilities},
        {"--plot", "FILE.svg", "draw the loss and the test curve", .text = &options->plot},
        {"--trace", "FILE.json", "write a timeline of the early steps for ui.perfetto.dev",
         .text = &options->trace},
        {"--json", NULL, "print only JSON lines, one an epoch", .toggle = &options->json},
    };
    add_flags(table, flags, COUNT_OF(flags));
}

static flag_table lasting_flags(train_options *options) {
    flag_table table = {0};
    add_data_flags(&table, options);
    add_model_flags(&table, options);
    add_learning_flags(&table, &options->training,
                       (learning_help){
                           .accumulate = "update every N batches and at each epoch's end",
                           .learning_rate = "the learning rate (0.001 for adamw, 0.1 for sgd)",
                           .schedule = "cosine falls to 0 over all epochs",
                       });
    return table;
}

train_options parse_train_options(int argc, char **argv, const json_t *saved) {
    train_options options = {
        .training = default_training_options(256),
        .hidden = {2, {512, 256}},
        .epochs = 10,
        .holdout = -1, /* not given */
    };
    options.training.learning_rate = -1; /* depends on the optimizer */
    flag_table table = lasting_flags(&options);
    restore_flags(saved, summary, table.entries, table.count);
    add_device_flags(&table, &options.training);
    add_run_flags(&table, &options);
    parse_flags(argc, argv, summary, table.entries, table.count);

    options.has_holdout = options.holdout >= 0;
    if (options.training.learning_rate < 0) {
        options.training.learning_rate = options.optimizer == DP_OPTIMIZER_SGD ? 0.1 : 0.001;
    }
    return options;
}

void check_train_options(const train_options *options) {
    if (options->momentum != 0 && options->optimizer != DP_OPTIMIZER_SGD) {
        usage_error("--momentum needs --optimizer sgd");
    }
    if (options->model && (options->has_hidden || options->dropout > 0)) {
        usage_error("--hidden and --dropout are for the perceptron, and do not go with --model");
    }
    if (!options->model && is_onnx_path(options->save)) {
        usage_error("--save writes ONNX only with --model");
    }
    if (options->test && options->has_holdout) {
        usage_error("give --test or --holdout, not both");
    }
    if (options->init && options->resume) {
        usage_error("give --init or --resume, not both");
    }
    check_training_options(&options->training);
    if (options->keep_best && !options->save && !options->resume) {
        usage_error("--keep-best needs --save");
    }
    if ((options->id || options->probabilities) && !options->predict) {
        usage_error("--id and --probabilities need --predict");
    }
    bool trains = options->init || options->resume || options->save || options->plot ||
                  options->trace || options->test || options->has_holdout || options->json ||
                  options->training.cluster || options->training.recover ||
                  options->training.sharded || options->patience > 0;
    if (options->predict && (trains || !options->data)) {
        usage_error(
            "--predict trains nothing, and is used as: --predict MODEL --data ROWS >OUT.csv");
    }
}

table_request request_for(const train_options *options) {
    return (table_request){.label = options->label,
                           .id = options->id,
                           .ignore = options->ignore,
                           .categorical = options->categorical,
                           .regression = options->regression,
                           .features_only = options->predict != NULL,
                           .whole_features =
                               options->imported && options->imported->dtype != DP_F32,
                           .header = (header_rule)options->header,
                           .encoding = options->encoding,
                           .separator = "\0,;\t| "[options->separator],
                           .decimal_mark = "\0.,"[options->decimal]};
}

json_t *lasting_settings(const train_options *options) {
    train_options copy = *options;
    flag_table table = lasting_flags(&copy);
    /* A resumed run would take saved widths for given ones, which --model refuses. */
    for (size_t i = 0; options->model && i < table.count; i++) {
        if (table.entries[i].list == &copy.hidden) {
            table.entries[i] = table.entries[--table.count];
        }
    }
    return save_flags(table.entries, table.count);
}
