#include "examples/lm/options.h"

#include "examples/common/program.h"
#include "examples/train/saved_flags.h"

#include <limits.h>
#include <stdlib.h>

/* It keeps the counts of a run's rows and tokens within 64 bits. */
enum { MOST_ROWS_IN_STEP = 1 << 30 };

static const char summary[] =
    "Trains or fine-tunes a language model of type gpt2 or llama across a list of devices.\n\n"
    "With no --model it starts a small GPT-2 for bytes, and with no data it reads the licences\n"
    "that this machine has.\n\n"
    "  dpar-lm --text book.txt --steps 2000\n"
    "  dpar-lm --model distilgpt2 --tokens book.npy --length 256 --lr 5e-5 --save tuned\n"
    "  dpar-lm --resume tuned --steps 1000 --save tuned";

static flag_table lasting_flags(lm_options *options) {
    const flag flags[] = {
        {"--tokens", "FILE.npy", "one array of integers to train on", .text = &options->tokens},
        {"--text", "FILE", "train on its bytes", .text = &options->text},
        {"--holdout", "FRACTION", "validate on this much of the end (0.05, up to 128 rows)",
         .real = &options->holdout, .maximum = 1, .exclude_maximum = true},
        {"--length", "N", "tokens in a row; 0 for the model's context, up to 1024",
         .integer = &options->length, .maximum = 1 << 24},
        {"--steps", "N", "updates, in all", .integer = &options->steps, .minimum = 1,
         .maximum = INT32_MAX},
        {"--recompute", NULL, "compute each layer again in backward, to save memory",
         .toggle = &options->recompute},
    };
    flag_table table = {0};
    add_flags(&table, flags, COUNT_OF(flags));
    add_learning_flags(&table, &options->training,
                       (learning_help){
                           .accumulate = "batches in a step",
                           .learning_rate = "AdamW's learning rate",
                           .schedule = "cosine falls to 0 over all steps",
                       });
    return table;
}

static void add_run_flags(flag_table *table, lm_options *options) {
    const flag flags[] = {
        {"--model", "DIR", "config.json, with safetensors unless the weights are to be random",
         .text = &options->model},
        {"--save", "DIR", "write the model at the end and on Ctrl-C", .text = &options->save},
        {"--save-every", "STEPS", "and this often; 0 for never", .integer = &options->save_every},
        {"--resume", "DIR", "go on from a saved run, whose options become the defaults",
         .text = &options->resume},
        {"--json", NULL, "print only JSON lines, one a step", .toggle = &options->json},
    };
    add_flags(table, flags, COUNT_OF(flags));
}

static void check_lm_options(const lm_options *options) {
    check_training_options(&options->training);
    if (options->tokens && options->text) {
        usage_error("give --tokens or --text, not both");
    }
    if (options->tokens && !options->model && !options->resume) {
        usage_error("--tokens needs --model, whose config gives the vocabulary");
    }
    if (options->save_every > 0 && !options->save) {
        usage_error("--save-every needs --save");
    }
    if (options->training.batch > MOST_ROWS_IN_STEP / options->training.accumulate) {
        usage_error("--batch times --accumulate must be at most %d", MOST_ROWS_IN_STEP);
    }
}

lm_options parse_lm_options(int argc, char **argv, const json_t *saved) {
    lm_options options = {.training = default_training_options(16), .holdout = -1, .steps = 500};
    flag_table table = lasting_flags(&options);
    restore_flags(saved, summary, table.entries, table.count);
    add_device_flags(&table, &options.training);
    add_run_flags(&table, &options);

    /* Data of either kind on the command line replace the saved ones. */
    const lm_options earlier = options;
    options.tokens = options.text = NULL;
    parse_flags(argc, argv, summary, table.entries, table.count);
    if (!options.tokens && !options.text) {
        options.tokens = earlier.tokens;
        options.text = earlier.text;
    }
    check_lm_options(&options);
    return options;
}

json_t *lasting_lm_settings(const lm_options *options) {
    lm_options copy = *options;
    const char **data = copy.tokens ? &copy.tokens : &copy.text;
    char absolute[PATH_MAX];
    if (*data && realpath(*data, absolute)) {
        *data = absolute;
    }
    const flag_table table = lasting_flags(&copy);
    return save_flags(table.entries, table.count);
}
