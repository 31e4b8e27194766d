#include "examples/lm/options.h"

#include "examples/common/program.h"
#include "examples/common/schedule.h"
#include "examples/train/saved_flags.h"

#include <float.h>
#include <limits.h>
#include <stdlib.h>

enum { DATA_FLAGS = 2, LASTING_FLAGS = 16, ALL_FLAGS = 24 };

static const char summary[] =
    "Trains or fine-tunes a language model of type gpt2 or llama across a list of devices.\n\n"
    "With no --model it starts a small GPT-2 for bytes, and with no data it reads the licences\n"
    "that this machine has.\n\n"
    "  dpar-lm --text book.txt --steps 2000\n"
    "  dpar-lm --model distilgpt2 --tokens book.npy --length 256 --lr 5e-5 --save tuned\n"
    "  dpar-lm --resume tuned --steps 1000 --save tuned";

typedef struct flag_table {
    flag entries[ALL_FLAGS];
} flag_table;

/* The data come first, and then the others that a saved run keeps. */
static flag_table flags_for(lm_options *options) {
    return (flag_table){{
        {"--tokens", "FILE.npy", "one array of integers to train on", .text = &options->tokens},
        {"--text", "FILE", "train on its bytes", .text = &options->text},
        {"--holdout", "FRACTION", "validate on this much of the end (0.05, up to 128 rows)",
         .real = &options->holdout, .maximum = 1, .exclude_maximum = true},
        {"--length", "N", "tokens in a row; 0 for the model's context, up to 1024",
         .integer = &options->length, .maximum = 1 << 24},
        {"--batch", "N", "rows in a batch, over all devices", .integer = &options->batch,
         .minimum = 1, .maximum = 1 << 18},
        {"--accumulate", "N", "batches in a step", .integer = &options->accumulate, .minimum = 1,
         .maximum = 1 << 12},
        {"--steps", "N", "updates, in all", .integer = &options->steps, .minimum = 1,
         .maximum = INT32_MAX},
        {"--lr", "RATE", "AdamW's learning rate", .real = &options->learning_rate,
         .maximum = FLT_MAX},
        {"--schedule", NULL, "cosine falls to 0 over all steps", .choice = &options->schedule,
         .choices = schedule_names},
        {"--warmup", "STEPS", "over which the rate first rises", .integer = &options->warmup},
        {"--weight-decay", "D", "of all parameters", .real = &options->weight_decay,
         .maximum = FLT_MAX},
        {"--clip", "NORM", "the gradients' largest global norm; 0 for none", .real = &options->clip,
         .maximum = FLT_MAX},
        {"--precision", NULL, "of the products", .choice = &options->precision,
         .choices = precision_names},
        {"--seed", "N", "for new weights, the order of rows and dropout",
         .integer = &options->seed},
        {"--no-shuffle", NULL, "take the rows in their order", .toggle = &options->no_shuffle},
        {"--recompute", NULL, "compute each layer again in backward, to save memory",
         .toggle = &options->recompute},

        {"--model", "DIR", "config.json, with safetensors unless the weights are to be random",
         .text = &options->model},
        {"--save", "DIR", "write the model at the end and on Ctrl-C", .text = &options->save},
        {"--save-every", "STEPS", "and this often; 0 for never", .integer = &options->save_every},
        {"--resume", "DIR", "go on from a saved run, whose options become the defaults",
         .text = &options->resume},
        {"--devices", "LIST", "such as cuda:0,cuda:1 or cpu,cpu", .text = &options->devices},
        {"--cluster", NULL, "train with the other processes that mpirun or srun started",
         .toggle = &options->cluster},
        {"--timeout", "SECONDS", "how long to wait for a device or another process",
         .real = &options->timeout, .minimum = 0.001, .maximum = 1e7},
        {"--json", NULL, "print only JSON lines, one a step", .toggle = &options->json},
    }};
}

lm_options parse_lm_options(int argc, char **argv, const json_t *saved) {
    lm_options options = {.holdout = -1,
                          .batch = 16,
                          .accumulate = 1,
                          .steps = 500,
                          .learning_rate = 0.001,
                          .devices = "auto",
                          .timeout = 300};
    const flag_table table = flags_for(&options);
    restore_flags(saved, summary, table.entries, LASTING_FLAGS);
    const lm_options earlier = options;
    options.tokens = options.text = NULL;
    parse_flags(argc, argv, summary, table.entries, ALL_FLAGS);
    if (!options.tokens && !options.text) {
        options.tokens = earlier.tokens;
        options.text = earlier.text;
    }
    if (options.tokens && options.text) {
        usage_error("give --tokens or --text, not both");
    }
    if (options.tokens && !options.model && !options.resume) {
        usage_error("--tokens needs --model, whose config gives the vocabulary");
    }
    if (options.save_every > 0 && !options.save) {
        usage_error("--save-every needs --save");
    }
    return options;
}

json_t *lasting_lm_settings(const lm_options *options) {
    lm_options copy = *options;
    const flag_table table = flags_for(&copy);
    char paths[DATA_FLAGS][PATH_MAX];
    for (int i = 0; i < DATA_FLAGS; i++) {
        const char **path = table.entries[i].text;
        *path = *path && realpath(*path, paths[i]) ? paths[i] : *path;
    }
    return save_flags(table.entries, LASTING_FLAGS);
}
