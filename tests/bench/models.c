#include "tests/bench/models.h"

#include "examples/common/cnn.h"
#include "examples/common/convnet.h"
#include "examples/common/mlp.h"
#include "examples/common/program.h"
#include "examples/common/resnet.h"

#include <stdio.h>

enum { RESIDUAL_BLOCKS = 4, COLOURS = 3 };

static void mlp(const bench_workload *workload, dp_dtype input, dp_module *module) {
    const dp_shape row = DP_SHAPE(workload->widths[0]);
    dp_value x = dp_input(module, "x", input, row);
    if (input == DP_U8) {
        const dp_parameter_options scale =
            DP_INIT(dp_parameter_options, .scale = 1.0 / 255, .kind = DP_PARAMETER_BUFFER);
        x = dp_multiply(module, x, dp_parameter(module, "scale", row, &scale));
    }
    dp_output(module, "y",
              add_linears(module, x, workload->widths + 1, size_count(workload->widths) - 1, 0));
}

static void cnn(const bench_workload *workload, dp_dtype input, dp_module *module) {
    (void)input;
    add_cnn(module, workload->side, workload->channels, workload->widths + 1,
            size_count(workload->widths) - 1, 0);
}

static dp_value residual_block(const bench_workload *workload, dp_module *module, int block,
                               dp_value x) {
    char name[32];
    snprintf(name, sizeof name, "blocks.%d.norm", block);
    dp_value y = dp_layer_norm(module, name, x, NULL);
    snprintf(name, sizeof name, "blocks.%d.up", block);
    y = dp_gelu(module, dp_linear(module, name, y, workload->widths[2]));
    snprintf(name, sizeof name, "blocks.%d.down", block);
    y = dp_linear(module, name, y, workload->widths[1]);
    return dp_add(module, x, workload->dropout > 0 ? dp_dropout(module, y, workload->dropout) : y);
}

static void residual_mlp(const bench_workload *workload, dp_dtype input, dp_module *module) {
    dp_value x = dp_input(module, "x", input, DP_SHAPE(workload->widths[0]));
    x = dp_linear(module, "stem", x, workload->widths[1]);
    for (int block = 0; block < RESIDUAL_BLOCKS; block++) {
        x = residual_block(workload, module, block, x);
    }
    x = dp_layer_norm(module, "norm", x, NULL);
    dp_output(module, "y", dp_linear(module, "fc", x, workload->widths[3]));
}

static dp_value add_images(const bench_workload *workload, dp_dtype input, dp_module *module) {
    dp_value x = dp_input(module, "x", input, DP_SHAPE(COLOURS, workload->side, workload->side));
    return input == DP_U8 ? add_normalization(module, x) : x;
}

static void resnet18(const bench_workload *workload, dp_dtype input, dp_module *module) {
    dp_value images = add_images(workload, input, module);
    dp_output(module, "y", add_resnet(module, images, RESNET_18, workload->widths[0]));
}

static void resnet50(const bench_workload *workload, dp_dtype input, dp_module *module) {
    dp_value images = add_images(workload, input, module);
    dp_output(module, "y", add_resnet(module, images, RESNET_50, workload->widths[0]));
}

/* A convolution, BatchNorm and ReLU, under the next number in `count`. */
static dp_value add_unit(dp_module *module, int *count, dp_value x, conv_norm shape) {
    char prefix[32];
    snprintf(prefix, sizeof prefix, "units.%d.", (*count)++);
    return dp_relu(module, add_conv_norm(module, prefix, "conv", "norm", x, shape));
}

static void mobilenet(const bench_workload *workload, dp_dtype input, dp_module *module) {
    static const struct {
        int64_t channels;
        int64_t stride;
    } blocks[] = {{64, 1},  {128, 2}, {128, 1}, {256, 2}, {256, 1},  {512, 2}, {512, 1},
                  {512, 1}, {512, 1}, {512, 1}, {512, 1}, {1024, 2}, {1024, 1}};
    int units = 0;
    int64_t channels = 32;
    dp_value x = add_images(workload, input, module);
    x = add_unit(module, &units, x, (conv_norm){channels, 3, .stride = 2});
    for (size_t i = 0; i < COUNT_OF(blocks); i++) {
        x = add_unit(module, &units, x,
                     (conv_norm){channels, 3, blocks[i].stride, .groups = channels});
        channels = blocks[i].channels;
        x = add_unit(module, &units, x, (conv_norm){channels, .kernel = 1});
    }
    dp_output(module, "y", add_pooled_head(module, x, workload->widths[0]));
}

static void vgg(const bench_workload *workload, dp_dtype input, dp_module *module) {
    int units = 0;
    dp_value x = add_images(workload, input, module);
    for (int stage = 0; stage < size_count(workload->channels); stage++) {
        const conv_norm shape = {workload->channels[stage], .kernel = 3};
        x = add_unit(module, &units, x, shape);
        x = add_unit(module, &units, x, shape);
        x = dp_max_pool2d(module, x, 2, 2, NULL);
    }
    dp_output(module, "y", add_pooled_head(module, x, workload->widths[0]));
}

static void seq2seq(const bench_workload *workload, dp_dtype input, dp_module *module) {
    (void)input;
    const int64_t vocabulary = workload->widths[0];
    const int64_t width = workload->widths[2];
    dp_recurrent_options options = DP_INIT(dp_recurrent_options, .layers = workload->widths[1]);
    dp_recurrent_state state;
    dp_value tokens = dp_input(module, "x", DP_I64, DP_SHAPE(workload->length));
    dp_value x = dp_embedding(module, "source", tokens, vocabulary, width, NULL);
    dp_lstm(module, "encoder", x, width, &options, &state);
    options.initial = state;
    x = dp_embedding(module, "target", tokens, vocabulary, width, NULL);
    x = dp_lstm(module, "decoder", x, width, &options, NULL);
    dp_output(module, "y", dp_linear(module, "head", x, vocabulary));
}

const bench_model seq2seq_model = {"seq2seq", .build = seq2seq};
const bench_model mlp_model = {"mlp", .build = mlp};
const bench_model cnn_model = {"cnn", .build = cnn};
const bench_model residual_mlp_model = {"residual-mlp", .build = residual_mlp};
const bench_model resnet18_model = {"resnet18", resnet18, .takes_any_side = true,
                                    .damped = ".bn2.weight"};
const bench_model resnet50_model = {"resnet50", resnet50, .takes_any_side = true,
                                    .damped = ".bn3.weight"};
const bench_model mobilenet_model = {"mobilenet", mobilenet, .takes_any_side = true};
const bench_model vgg_model = {"vgg", vgg, .takes_any_side = true};
