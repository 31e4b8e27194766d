#include "examples/lm/config.h"

#include "examples/common/program.h"

#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_LAYERS = 1024, LARGEST_SIZE = 1 << 24 };

/* The first mistake is reported and sticks, and the readers then give their defaults. */
typedef struct reader {
    const json_t *object;
    const char *path;
    bool sound;
} reader;

/* NULL if it is left out or null. */
static const json_t *setting(const reader *from, const char *key) {
    const json_t *value = json_object_get(from->object, key);
    return json_is_null(value) ? NULL : value;
}

static void expect(reader *from, bool condition, const char *key, const char *wanted) {
    if (from->sound && !condition) {
        char *value = json_dumps(json_object_get(from->object, key), JSON_ENCODE_ANY);
        from->sound = FAIL("%s: \"%s\" is %.80s, but %s", from->path, key,
                           value ? value : "left out", wanted);
        free(value);
    }
}

static int64_t count_up_to(reader *from, const char *key, int64_t usual, int64_t most) {
    const json_t *value = setting(from, key);
    int64_t count = value ? json_integer_value(value) : usual;
    char wanted[64];
    snprintf(wanted, sizeof wanted, "must be a whole number from 1 to %" PRId64, most);
    expect(from, count >= 1 && count <= most, key, wanted);
    return from->sound ? count : 1;
}

static int64_t count_of(reader *from, const char *key, int64_t usual) {
    return count_up_to(from, key, usual, LARGEST_SIZE);
}

static double number_within(reader *from, const char *key, double usual, double least,
                            double most) {
    const json_t *value = setting(from, key);
    double number = value ? json_number_value(value) : usual;
    char wanted[64];
    snprintf(wanted, sizeof wanted, "must be a number from %g to %g", least, most);
    expect(from, (!value || json_is_number(value)) && number >= least && number <= most, key,
           wanted);
    return number;
}

static double fraction_of(reader *from, const char *key, double usual) {
    return number_within(from, key, usual, 0, 1);
}

static bool truth_of(reader *from, const char *key, bool usual) {
    const json_t *value = setting(from, key);
    expect(from, !value || json_is_boolean(value), key, "must be true or false");
    return value ? json_is_true(value) : usual;
}

static bool says(const reader *from, const char *key, const char *text) {
    const char *value = json_string_value(setting(from, key));
    return value && strcmp(value, text) == 0;
}

static void refuse_if_set(reader *from, const char *key) {
    const json_t *value = setting(from, key);
    bool is_empty = json_is_object(value) && json_object_size(value) == 0;
    expect(from, !value || json_is_false(value) || is_empty, key, "that is not supported");
}

static void read_activation(reader *from, const char *key, transformer *model) {
    static const struct {
        const char *name;
        dp_value (*add)(dp_module *module, dp_value x);
    } known[] = {{"gelu", dp_gelu},           {"gelu_new", dp_gelu_tanh},
                 {"gelu_fast", dp_gelu_tanh}, {"gelu_pytorch_tanh", dp_gelu_tanh},
                 {"relu", dp_relu},           {"silu", dp_silu},
                 {"swish", dp_silu}};
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        if (says(from, key, known[i].name)) {
            model->activation = known[i].add;
            return;
        }
    }
    expect(from, !setting(from, key), key,
           "only gelu, gelu_new, gelu_fast, gelu_pytorch_tanh, relu, silu and swish are supported");
}

/* GPT-2 has names of its own, but takes the common ones too. */
static const char *key_of(const reader *from, const char *common, const char *in_gpt2) {
    return says(from, "model_type", "gpt2") && !setting(from, common) ? in_gpt2 : common;
}

/* `model` starts with the defaults. */
static void read_sizes(reader *from, transformer *model) {
    const char *heads = key_of(from, "num_attention_heads", "n_head");
    model->vocabulary = count_of(from, "vocab_size", model->vocabulary);
    model->layers =
        count_up_to(from, key_of(from, "num_hidden_layers", "n_layer"), model->layers, MOST_LAYERS);
    model->width = count_of(from, key_of(from, "hidden_size", "n_embd"), model->width);
    model->heads = model->key_heads = count_of(from, heads, model->heads);
    model->positions =
        count_of(from, key_of(from, "max_position_embeddings", "n_positions"), model->positions);
    model->head_size = model->width / model->heads;
    expect(from, model->width % model->heads == 0, heads, "must divide the model's width");
    model->deviation = number_within(from, "initializer_range", model->deviation, 0, 100);
    model->tied = truth_of(from, "tie_word_embeddings", model->tied);
}

static void read_padding(reader *from, transformer *model) {
    const json_t *value = setting(from, "pad_token_id");
    int64_t token = json_integer_value(value);
    if (value) {
        expect(from,
               json_is_integer(value) && token >= -model->vocabulary && token < model->vocabulary,
               "pad_token_id", "must be one of the vocabulary's tokens");
        model->padding_token = token < 0 ? token + model->vocabulary : token;
    }
}

static void read_gpt2(reader *from, transformer *model) {
    *model = usual_transformer(TRANSFORMER_GPT2, 50257, 12, 768, 12);
    read_sizes(from, model);
    read_activation(from, "activation_function", model);
    model->hidden = count_of(from, "n_inner", 4 * model->width);
    model->epsilon = fraction_of(from, "layer_norm_epsilon", model->epsilon);
    model->embedding_dropout = fraction_of(from, "embd_pdrop", 0.1);
    model->attention_dropout = fraction_of(from, "attn_pdrop", 0.1);
    model->residual_dropout = fraction_of(from, "resid_pdrop", 0.1);
    model->scales_by_size = truth_of(from, "scale_attn_weights", true);
    model->scales_by_layer = truth_of(from, "scale_attn_by_inverse_layer_idx", false);
}

/* Llama 3 slows the low frequencies, keeps the high ones, and blends those between. */
static void stretch_frequencies(reader *rope, double factor, transformer *model) {
    double low = number_within(rope, "low_freq_factor", NAN, 1e-6, 1e6);
    double high = number_within(rope, "high_freq_factor", NAN, low + 1e-6, 1e6);
    double context = (double)count_of(rope, "original_max_position_embeddings", model->positions);
    for (int64_t i = 0; rope->sound && i < model->head_size / 2; i++) {
        double turns = context * model->frequencies[i] / (2 * M_PI);
        double kept = fmin(1, fmax(0, (turns - low) / (high - low)));
        model->frequencies[i] *= (float)(kept + (1 - kept) / factor);
    }
}

/* Version 5 of transformers has moved the base and the scaling into one object. */
static void read_rotary(reader *from, transformer *model) {
    const char *key = setting(from, "rope_scaling") ? "rope_scaling" : "rope_parameters";
    double base = number_within(from, "rope_theta", 10000, 1, 1e30);
    expect(from, !setting(from, key) || json_is_object(setting(from, key)), key,
           "must be an object");
    expect(from, fraction_of(from, "partial_rotary_factor", 1) == 1, "partial_rotary_factor",
           "only 1 is supported");
    char path[PATH_MAX + 128];
    snprintf(path, sizeof path, "%s: in \"%s\"", from->path, key);
    reader rope = {setting(from, key), path, from->sound};
    const char *type =
        !setting(&rope, "rope_type") && setting(&rope, "type") ? "type" : "rope_type";
    bool scaled = says(&rope, type, "linear") || says(&rope, type, "llama3");
    expect(&rope, scaled || says(&rope, type, "default") || !setting(&rope, type), type,
           "only default, linear and llama3 are supported");
    expect(&rope, fraction_of(&rope, "partial_rotary_factor", 1) == 1, "partial_rotary_factor",
           "only 1 is supported");
    set_rotary_base(model, number_within(&rope, "rope_theta", base, 1, 1e30));
    double factor = scaled ? number_within(&rope, "factor", NAN, 1e-6, 1e6) : 1;
    if (says(&rope, type, "llama3")) {
        stretch_frequencies(&rope, factor, model);
    }
    for (int64_t i = 0; says(&rope, type, "linear") && rope.sound && i < model->head_size / 2;
         i++) {
        model->frequencies[i] /= (float)factor;
    }
    from->sound = rope.sound;
}

static void read_llama(reader *from, transformer *model) {
    *model = usual_transformer(TRANSFORMER_LLAMA, 32000, 32, 4096, 32);
    read_sizes(from, model);
    read_activation(from, "hidden_act", model);
    read_padding(from, model);
    model->hidden = count_of(from, "intermediate_size", 11008);
    model->key_heads = count_of(from, "num_key_value_heads", model->heads);
    expect(from, model->heads % model->key_heads == 0, "num_key_value_heads",
           "must divide \"num_attention_heads\"");
    model->head_size = count_up_to(from, "head_dim", model->head_size, LARGEST_HEAD);
    expect(from, model->head_size % 2 == 0, "head_dim", "a head's size must be even");
    model->epsilon = fraction_of(from, "rms_norm_eps", model->epsilon);
    model->attention_dropout = fraction_of(from, "attention_dropout", 0);
    model->attention_bias = truth_of(from, "attention_bias", false);
    model->hidden_bias = truth_of(from, "mlp_bias", false);
    refuse_if_set(from, "rope_interleaved");
    read_rotary(from, model);
}

static void read_bert(reader *from, transformer *model) {
    *model = usual_transformer(TRANSFORMER_BERT, 30522, 12, 768, 12);
    model->padding_token = json_object_get(from->object, "pad_token_id") ? -1 : 0;
    read_sizes(from, model);
    read_activation(from, "hidden_act", model);
    read_padding(from, model);
    model->hidden = count_of(from, "intermediate_size", 3072);
    model->token_types = count_of(from, "type_vocab_size", model->token_types);
    model->epsilon = fraction_of(from, "layer_norm_eps", model->epsilon);
    model->embedding_dropout = model->residual_dropout =
        fraction_of(from, "hidden_dropout_prob", 0.1);
    model->attention_dropout = fraction_of(from, "attention_probs_dropout_prob", 0.1);
    refuse_if_set(from, "is_decoder");
    const char *key = "position_embedding_type";
    expect(from, !setting(from, key) || says(from, key, "absolute"), key,
           "only absolute is supported");
}

bool interpret_config(const json_t *config, const char *path, transformer *model) {
    static const char *const unsupported[] = {"add_cross_attention", "is_encoder_decoder",
                                              "pruned_heads", "quantization_config",
                                              "sliding_window"};
    reader from = {config, path, true};
    if (says(&from, "model_type", "gpt2")) {
        read_gpt2(&from, model);
    } else if (says(&from, "model_type", "llama")) {
        read_llama(&from, model);
    } else if (says(&from, "model_type", "bert")) {
        read_bert(&from, model);
    } else {
        expect(&from, false, "model_type", "only gpt2 and llama can be trained");
    }
    for (size_t i = 0; i < COUNT_OF(unsupported); i++) {
        refuse_if_set(&from, unsupported[i]);
    }
    return from.sound;
}
