#include "examples/common/transformer.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

transformer usual_transformer(transformer_kind kind, int64_t vocabulary, int64_t layers,
                              int64_t width, int64_t heads) {
    static const transformer kinds[] = {
        [TRANSFORMER_GPT2] = {.positions = 1024, .activation = dp_gelu_tanh, .epsilon = 1e-5},
        [TRANSFORMER_LLAMA] = {.positions = 2048, .activation = dp_silu, .epsilon = 1e-6},
        [TRANSFORMER_BERT] = {.positions = 512,
                              .activation = dp_gelu,
                              .epsilon = 1e-12,
                              .token_types = 2},
        [TRANSFORMER_VIT] = {.activation = dp_gelu, .epsilon = 1e-6, .patch = 16}};
    transformer model = kinds[kind];
    model.kind = kind;
    model.vocabulary = vocabulary;
    model.layers = layers;
    model.width = width;
    model.hidden = 4 * width;
    model.heads = model.key_heads = heads;
    model.head_size = width / heads;
    model.deviation = 0.02;
    model.padding_token = -1;
    model.attention_bias = model.hidden_bias = kind != TRANSFORMER_LLAMA;
    model.tied = kind == TRANSFORMER_GPT2;
    model.scales_by_size = true;
    return model;
}

void set_rotary_base(transformer *model, double base) {
    for (int64_t i = 0; i < model->head_size / 2; i++) {
        model->frequencies[i] = 1 / powf((float)base, (float)(2 * i) / (float)model->head_size);
    }
}

/* Where layers are being added. */
typedef struct site {
    dp_module *module;
    const transformer *model;
    int64_t layer;
    char prefix[64];
} site;

typedef struct full_name {
    char text[160];
} full_name;

static full_name name_of(const site *at, const char *layer, const char *suffix) {
    full_name name;
    snprintf(name.text, sizeof name.text, "%s%s%s", at->prefix, layer, suffix);
    return name;
}

static dp_value normal(const site *at, const char *name, dp_shape shape, double deviation) {
    return dp_parameter(at->module, name, shape,
                        deviation > 0 ? DP_PARAMETER_OPTIONS(.initializer = DP_INITIALIZER_NORMAL,
                                                             .scale = deviation)
                                      : NULL);
}

static int64_t size_of(const site *at, dp_value x, int dimension) {
    return dp_value_shape(at->module, x).dims[dimension];
}

static dp_value linear_from(const site *at, const char *name, dp_value x, int64_t features,
                            bool has_bias, double deviation) {
    const dp_shape shape = dp_value_shape(at->module, x);
    int64_t inputs = shape.rank > 0 ? shape.dims[shape.rank - 1] : 1;
    dp_value weight =
        normal(at, name_of(at, name, ".weight").text, DP_SHAPE(features, inputs), deviation);
    dp_value bias = has_bias ? dp_parameter(at->module, name_of(at, name, ".bias").text,
                                            DP_SHAPE(features), NULL)
                             : dp_no_value();
    return dp_linear_using(at->module, x, weight, bias);
}

static dp_value linear(const site *at, const char *name, dp_value x, int64_t features,
                       bool has_bias) {
    return linear_from(at, name, x, features, has_bias, at->model->deviation);
}

static dp_value dropout(const site *at, dp_value x, double probability) {
    return probability > 0 ? dp_dropout(at->module, x, probability) : x;
}

/* Adds a projection of `x` to the residual stream. GPT-2's start smaller, the more there are. */
static dp_value add_branch(const site *at, const char *name, dp_value stream, dp_value x,
                           bool has_bias) {
    const transformer *model = at->model;
    double shrink = model->kind == TRANSFORMER_GPT2 ? sqrt(2 * (double)model->layers) : 1;
    x = linear_from(at, name, x, model->width, has_bias, model->deviation / shrink);
    return dp_add(at->module, stream, dropout(at, x, model->residual_dropout));
}

static dp_value norm(const site *at, const char *name, dp_value x) {
    const full_name full = name_of(at, name, "");
    double epsilon = at->model->epsilon > 0 ? at->model->epsilon : DP_ZERO;
    return at->model->kind == TRANSFORMER_LLAMA
               ? dp_rms_norm(at->module, full.text, x, DP_RMS_NORM_OPTIONS(.epsilon = epsilon))
               : dp_layer_norm(at->module, full.text, x, DP_LAYER_NORM_OPTIONS(.epsilon = epsilon));
}

static dp_value embed(const site *at, const char *name, dp_value indices, int64_t entries,
                      int64_t padding) {
    dp_value table = normal(at, name_of(at, name, ".weight").text,
                            DP_SHAPE(entries, at->model->width), at->model->deviation);
    return dp_embedding_using(at->module, indices, table,
                              DP_EMBEDDING_OPTIONS(.padding_index = padding >= 0 ? padding : 0,
                                                   .has_padding_index = padding >= 0));
}

static dp_value embed_tokens(const site *at, const char *name, dp_value tokens) {
    return embed(at, name, tokens, at->model->vocabulary, at->model->padding_token);
}

static dp_value embed_positions(const site *at, const char *name, dp_value tokens) {
    dp_value positions = dp_positions(at->module, size_of(at, tokens, 1));
    return embed(at, name, positions, at->model->positions, -1);
}

/* From the packed projection, which gets the name, to the heads side by side. */
static dp_value attend(const site *at, const char *name, dp_value x, dp_value lengths) {
    const transformer *model = at->model;
    const int64_t heads[] = {model->heads, model->key_heads, model->key_heads};
    int64_t all_heads = model->heads + 2 * model->key_heads;
    int64_t length = size_of(at, x, 1);
    x = linear(at, name, x, all_heads * model->head_size, model->attention_bias);
    x = dp_reshape(at->module, x, DP_SHAPE(length, all_heads, model->head_size));
    if (model->kind == TRANSFORMER_LLAMA) {
        x = dp_rotary(at->module, x,
                      DP_ROTARY_OPTIONS(.frequencies = model->frequencies,
                                        .frequency_count = model->head_size / 2,
                                        .heads = model->heads + model->key_heads));
    }
    dp_value qkv[3];
    dp_split(at->module, x, 2, heads, 3, qkv);
    double divisor = (model->scales_by_size ? sqrt((double)model->head_size) : 1) *
                     (model->scales_by_layer ? (double)at->layer + 1 : 1);
    bool causal = model->kind == TRANSFORMER_GPT2 || model->kind == TRANSFORMER_LLAMA;
    x = dp_attention(at->module, qkv[0], qkv[1], qkv[2],
                     DP_ATTENTION_OPTIONS(.scale = 1 / divisor, .dropout = model->attention_dropout,
                                          .causal = causal, .key_lengths = lengths));
    return dp_reshape(at->module, x, DP_SHAPE(length, model->heads * model->head_size));
}

static dp_value widen(const site *at, const char *name, dp_value x) {
    const transformer *model = at->model;
    if (model->kind != TRANSFORMER_LLAMA) {
        return model->activation(at->module,
                                 linear(at, name, x, model->hidden, model->hidden_bias));
    }
    x = linear(at, name, x, 2 * model->hidden, model->hidden_bias);
    if (model->activation == dp_silu) {
        return dp_swiglu(at->module, x);
    }
    dp_value halves[2];
    dp_split(at->module, x, -1, (int64_t[]){model->hidden, model->hidden}, 2, halves);
    return dp_multiply(at->module, model->activation(at->module, halves[0]), halves[1]);
}

/* A kind's names for the parts of a block. */
typedef struct block_names {
    const char *blocks;
    const char *attention_norm;
    const char *qkv;
    const char *attention_out;
    const char *hidden_norm;
    const char *activated;
    const char *hidden_out;
} block_names;

static const block_names names_by_kind[] = {
    [TRANSFORMER_GPT2] = {"h", "ln_1", "attn.c_attn", "attn.c_proj", "ln_2", "mlp.c_fc",
                          "mlp.c_proj"},
    [TRANSFORMER_LLAMA] = {"layers", "input_layernorm", "self_attn." PACKED_QKV, "self_attn.o_proj",
                           "post_attention_layernorm", "mlp." PACKED_GATE_UP, "mlp.down_proj"},
    [TRANSFORMER_BERT] = {"encoder.layer", "attention.output.LayerNorm",
                          "attention.self." PACKED_QKV, "attention.output.dense",
                          "output.LayerNorm", "intermediate.dense", "output.dense"},
    [TRANSFORMER_VIT] = {"blocks", "norm1", "attn.qkv", "attn.proj", "norm2", "mlp.fc1",
                         "mlp.fc2"}};

/* BERT normalises the stream after each branch, and the others each branch's input. */
static dp_value add_block(const site *at, dp_value x, dp_value lengths) {
    const transformer *model = at->model;
    const block_names *names = &names_by_kind[model->kind];
    bool after = model->kind == TRANSFORMER_BERT;
    dp_value input = after ? x : norm(at, names->attention_norm, x);
    x = add_branch(at, names->attention_out, x, attend(at, names->qkv, input, lengths),
                   model->attention_bias);
    input = norm(at, after ? names->attention_norm : names->hidden_norm, x);
    dp_value hidden = widen(at, names->activated, input);
    x = add_branch(at, names->hidden_out, after ? input : x, hidden, model->hidden_bias);
    return after ? norm(at, names->hidden_norm, x) : x;
}

static dp_value add_blocks(const site *at, dp_value x, dp_value lengths) {
    x = dropout(at, x, at->model->embedding_dropout);
    for (site block = *at; block.layer < at->model->layers; block.layer++) {
        snprintf(block.prefix, sizeof block.prefix, "%.16s%s.%" PRId64 ".", at->prefix,
                 names_by_kind[at->model->kind].blocks, block.layer);
        if (at->model->recomputes) {
            dp_begin_recomputed_block(at->module);
        }
        x = add_block(&block, x, lengths);
        if (at->model->recomputes) {
            dp_end_recomputed_block(at->module);
        }
    }
    return x;
}

dp_value add_language_model(dp_module *module, const transformer *model, dp_value tokens) {
    bool gpt2 = model->kind == TRANSFORMER_GPT2;
    const site root = {module, model, .prefix = ""};
    const site at = gpt2 ? (site){module, model, .prefix = "transformer."}
                         : (site){module, model, .prefix = "model."};
    const char *table = gpt2 ? "wte" : "embed_tokens";
    dp_value x = embed_tokens(&at, table, tokens);
    if (gpt2) {
        x = dp_add(module, x, embed_positions(&at, "wpe", tokens));
    }
    x = norm(&at, gpt2 ? "ln_f" : "norm", add_blocks(&at, x, dp_no_value()));
    if (!model->tied) {
        return linear(&root, "lm_head", x, model->vocabulary, false);
    }
    dp_value weight = dp_find_parameter(module, name_of(&at, table, ".weight").text);
    return dp_linear_using(module, x, weight, dp_no_value());
}

dp_value add_bert(dp_module *module, const transformer *model, dp_value tokens, dp_value lengths) {
    const site at = {module, model, .prefix = "embeddings."};
    dp_value x = embed_tokens(&at, "word_embeddings", tokens);
    dp_value places = embed_positions(&at, "position_embeddings", tokens);
    dp_value type =
        embed(&at, "token_type_embeddings", dp_positions(module, 1), model->token_types, -1);
    x = norm(&at, "LayerNorm", dp_add(module, x, dp_add(module, places, type)));
    return add_blocks(&(site){module, model, .prefix = ""}, x, lengths);
}

dp_value add_bert_classifier(dp_module *module, const transformer *model, dp_value states,
                             int64_t classes) {
    const site at = {module, model, .prefix = ""};
    dp_value x = linear(&at, "pooler.dense", dp_select(module, states, 1, 0), model->width, true);
    return linear(&at, "classifier", dropout(&at, dp_tanh(module, x), model->residual_dropout),
                  classes, true);
}

/* A convolution whose windows do not overlap is one product, of the patches' pixels. */
static dp_value embed_patches(const site *at, dp_value images, int64_t down, int64_t across) {
    dp_module *module = at->module;
    int64_t patch = at->model->patch;
    int64_t width = at->model->width;
    int64_t channels = size_of(at, images, 1);
    dp_value x = dp_reshape(module, images, DP_SHAPE(channels, down, patch, across, patch));
    x = dp_permute(module, x, (int32_t[]){0, 2, 4, 1, 3, 5}, 6);
    x = dp_reshape(module, x, DP_SHAPE(down * across, channels * patch * patch));
    dp_value weight = normal(at, "patch_embed.proj.weight", DP_SHAPE(width, channels, patch, patch),
                             at->model->deviation);
    weight = dp_reshape(module, weight, DP_SHAPE(width, channels * patch * patch));
    return dp_linear_using(module, x, weight,
                           dp_parameter(module, "patch_embed.proj.bias", DP_SHAPE(width), NULL));
}

dp_value add_vit(dp_module *module, const transformer *model, dp_value images) {
    const site at = {module, model, .prefix = ""};
    int64_t down = size_of(&at, images, 2) / model->patch;
    int64_t across = size_of(&at, images, 3) / model->patch;
    dp_value first = normal(&at, "cls_token", DP_SHAPE(1, 1, model->width), model->deviation);
    dp_value places =
        normal(&at, "pos_embed", DP_SHAPE(1, 1 + down * across, model->width), model->deviation);
    dp_value parts[2];
    parts[0] = dp_expand(module, first, DP_SHAPE(DP_BATCH, 1, model->width));
    parts[1] = embed_patches(&at, images, down, across);
    dp_value x =
        add_blocks(&at, dp_add(module, dp_concat(module, parts, 2, 1), places), dp_no_value());
    return linear(&at, "head", norm(&at, "norm", dp_select(module, x, 1, 0)), model->vocabulary,
                  true);
}
