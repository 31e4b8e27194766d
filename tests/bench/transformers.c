#include "tests/bench/transformers.h"

#include "examples/common/transformer.h"

enum { VOCABULARY, LAYERS, WIDTH, HIDDEN, HEADS, KEY_HEADS, CLASSES };

static transformer model_of(const bench_workload *workload, transformer_kind kind) {
    const int64_t *sizes = workload->widths;
    transformer model =
        usual_transformer(kind, sizes[VOCABULARY], sizes[LAYERS], sizes[WIDTH], sizes[HEADS]);
    model.hidden = sizes[HIDDEN];
    model.key_heads = sizes[KEY_HEADS];
    model.positions = workload->length;
    return model;
}

static void add_logits(const bench_workload *workload, const transformer *model,
                       dp_module *module) {
    dp_value tokens = dp_input(module, "x", DP_I64, DP_SHAPE(workload->length));
    dp_output(module, "y", add_language_model(module, model, tokens));
}

static void gpt2(const bench_workload *workload, dp_dtype input, dp_module *module) {
    (void)input;
    const transformer model = model_of(workload, TRANSFORMER_GPT2);
    add_logits(workload, &model, module);
}

static void llama(const bench_workload *workload, dp_dtype input, dp_module *module) {
    (void)input;
    transformer model = model_of(workload, TRANSFORMER_LLAMA);
    model.tied = true;
    model.epsilon = 1e-5;
    set_rotary_base(&model, 1e5);
    add_logits(workload, &model, module);
}

static void vit(const bench_workload *workload, dp_dtype input, dp_module *module) {
    const transformer model = model_of(workload, TRANSFORMER_VIT);
    dp_value images = dp_input(module, "x", input, DP_SHAPE(3, workload->side, workload->side));
    dp_output(module, "y", add_vit(module, &model, images));
}

/* Token 0 is padding. */
static void bert(const bench_workload *workload, dp_dtype input, dp_module *module) {
    (void)input;
    const transformer model = model_of(workload, TRANSFORMER_BERT);
    dp_value tokens =
        dp_input(module, "x", DP_I64, DP_SHAPE(dp_variable_length(module, workload->length)));
    dp_value real = dp_not_equal(module, tokens, dp_scalar(module, 0));
    dp_value lengths = dp_reduce_sum(module, real, (int32_t[]){1}, 1, DP_DROP_DIMENSIONS);
    dp_value states = add_bert(module, &model, tokens, dp_cast(module, lengths, DP_I64));
    dp_output(module, "y", add_bert_classifier(module, &model, states, workload->widths[CLASSES]));
}

static const bench_model gpt2_model = {"gpt2", .build = gpt2};
static const bench_model llama_model = {"llama", .build = llama};
static const bench_model vit_model = {"vit", vit, .takes_any_side = true};
static const bench_model bert_model = {"bert", .build = bert};

#define CLIPPED_IN_BF16 .clip_norm = 1, .precision = DP_PRECISION_BF16, .needs_gpu = true

const bench_workload gpt2_workload = {
    .name = "gpt2",
    .model = &gpt2_model,
    .widths = {50304, 12, 768, 3072, 12, 12},
    .length = 1024,
    .batch = 32,
    CLIPPED_IN_BF16,
};
const bench_workload gpt2_50257_workload = {
    .name = "gpt2-50257",
    .model = &gpt2_model,
    .widths = {50257, 12, 768, 3072, 12, 12},
    .length = 1024,
    .batch = 32,
    CLIPPED_IN_BF16,
};
const bench_workload gpt2_onnx_workload = {
    .name = "gpt2-onnx",
    .model = &gpt2_model,
    .widths = {50257, 12, 768, 3072, 12, 12},
    .length = 1024,
    .batch = 32,
    .imported = true,
    CLIPPED_IN_BF16,
};
const bench_workload smollm2_workload = {
    .name = "smollm2",
    .model = &llama_model,
    .widths = {49152, 30, 576, 1536, 9, 3},
    .length = 1024,
    .batch = 16,
    CLIPPED_IN_BF16,
};
const bench_workload vit_small_workload = {
    .name = "vit-small",
    .model = &vit_model,
    .widths = {1000, 12, 384, 1536, 6, 6},
    .side = 224,
    .batch = 256,
    CLIPPED_IN_BF16,
};
const bench_workload bert_workload = {
    .name = "bert",
    .model = &bert_model,
    .widths = {30522, 6, 384, 1536, 12, 12, 1000},
    .length = 256,
    .shortest = 32,
    .batch = 64,
    CLIPPED_IN_BF16,
};
const bench_workload minilm_row_workload = {
    .name = "minilm-row-onnx",
    .model = &bert_model,
    .widths = {30522, 6, 384, 1536, 12, 12, 1000},
    .length = 32,
    .batch = 1,
    .precision = DP_PRECISION_FP32,
    .serves = true,
    .imported = true,
    .needs_gpu = true,
};
