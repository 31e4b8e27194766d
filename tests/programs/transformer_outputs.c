/* dpar-transformer-outputs: how far a transformer's outputs are from those that a file holds. */
#include "examples/common/flags.h"
#include "examples/common/program.h"
#include "examples/lm/config.h"
#include "examples/lm/folder.h"
#include "examples/lm/weights.h"

#include <math.h>
#include <stdio.h>

static const char summary[] =
    "Runs a model on the \"inputs\", and any \"lengths\", of a safetensors file. It prints the\n"
    "largest distance from the file's \"outputs\", relative to the largest of those.";

typedef struct comparison {
    const char *folder;
    const char *path;
    const char *devices;
    int64_t vit_heads;
    dp_module *module;
    dp_tensor *inputs[2];
    dp_tensor *expected;
} comparison;

static dp_value add_input(const comparison *given, int index) {
    const dp_shape shape = dp_tensor_shape(given->inputs[index]);
    return dp_input(given->module, index == 0 ? "inputs" : "lengths",
                    dp_tensor_dtype(given->inputs[index]),
                    dp_make_shape(shape.rank - 1, shape.dims + 1));
}

static bool load_vit(const comparison *given) {
    dp_checkpoint *file = NULL;
    if (!succeeded(dp_checkpoint_open(given->folder, &file))) {
        return false;
    }
    const dp_shape head = dp_checkpoint_shape(file, "head.weight");
    transformer model =
        usual_transformer(TRANSFORMER_VIT, head.dims[0], 0, head.dims[1], given->vit_heads);
    model.patch = dp_checkpoint_shape(file, "patch_embed.proj.weight").dims[2];
    model.layers = dp_checkpoint_tensor_count(file) / 12; /* a block's; the rest are fewer */
    dp_output(given->module, "y", add_vit(given->module, &model, add_input(given, 0)));
    bool loaded = succeeded(dp_checkpoint_load(given->module, file, NULL));
    dp_checkpoint_destroy(file);
    return loaded;
}

static bool load_text_model(const comparison *given) {
    json_t *config = read_config(given->folder);
    transformer model;
    bool known = config && interpret_config(config, CONFIG_FILE, &model);
    json_decref(config);
    if (!known) {
        return false;
    }
    dp_value tokens = add_input(given, 0);
    dp_value lengths = given->inputs[1] ? add_input(given, 1) : dp_no_value();
    dp_output(given->module, "y",
              model.kind == TRANSFORMER_BERT ? add_bert(given->module, &model, tokens, lengths)
                                             : add_language_model(given->module, &model, tokens));
    return succeeded(dp_module_status(given->module)) &&
           load_pretrained(given->module, &model, given->folder);
}

static bool read_case(comparison *given) {
    dp_checkpoint *file = NULL;
    bool read = succeeded(dp_checkpoint_open(given->path, &file)) &&
                succeeded(dp_checkpoint_read(file, "inputs", &given->inputs[0])) &&
                succeeded(dp_checkpoint_read(file, "outputs", &given->expected)) &&
                (dp_checkpoint_shape(file, "lengths").rank < 0 ||
                 succeeded(dp_checkpoint_read(file, "lengths", &given->inputs[1])));
    dp_checkpoint_destroy(file);
    return read;
}

static bool print_gap(const dp_tensor *output, const dp_tensor *expected) {
    if (dp_tensor_bytes(output) != dp_tensor_bytes(expected)) {
        return FAIL("the outputs have another size than the file's");
    }
    const float *ours = dp_tensor_data(output);
    const float *theirs = dp_tensor_data(expected);
    double gap = 0;
    double largest = 0;
    for (size_t i = 0; i < dp_tensor_bytes(output) / sizeof(float); i++) {
        if (!isfinite(ours[i])) {
            return FAIL("output %zu is not finite", i);
        }
        gap = fmax(gap, fabs((double)ours[i] - theirs[i]));
        largest = fmax(largest, fabsf(theirs[i]));
    }
    return printf("{\"gap\": %.3g}\n", gap / largest) > 0;
}

static bool compare(const comparison *given) {
    dp_parallel *parallel = NULL;
    dp_tensor *output = NULL;
    bool compared =
        succeeded(dp_parallel_create(given->module, DP_PARALLEL_OPTIONS(.devices = given->devices),
                                     &parallel)) &&
        succeeded(dp_set_mode(parallel, DP_MODE_EVAL)) &&
        succeeded(dp_forward(parallel, given->inputs, &output)) &&
        print_gap(output, given->expected);
    dp_tensor_destroy(output);
    dp_parallel_destroy(parallel);
    return compared;
}

int main(int argc, char **argv) {
    comparison given = {.folder = ".", .path = "case.safetensors", .devices = "cpu"};
    const flag flags[] = {
        {"--model", "DIR", "a Hugging Face folder", .text = &given.folder},
        {"--case", "FILE", "the inputs and outputs", .text = &given.path},
        {"--vit-heads", "N", "if not 0, the model is timm's ViT", .integer = &given.vit_heads},
        {"--devices", "LIST", "where to run", .text = &given.devices},
    };
    parse_flags(argc, argv, summary, flags, COUNT_OF(flags));
    bool done = read_case(&given) && succeeded(dp_module_create(NULL, &given.module)) &&
                (given.vit_heads > 0 ? load_vit(&given) : load_text_model(&given)) &&
                compare(&given);
    dp_tensor_destroy(given.inputs[0]);
    dp_tensor_destroy(given.inputs[1]);
    dp_tensor_destroy(given.expected);
    dp_module_destroy(given.module);
    return exit_status(done);
}
