/* GPT-2, Llama and BERT with the parameter names and initial values of Hugging Face's transformers,
 * and ViT with timm's names. Two things differ from their files. GPT-2's matrices are [out, in].
 * And projections of one input are the rows of one parameter: PACKED_QKV in Llama's and BERT's
 * attention, and PACKED_GATE_UP in Llama's feed-forward block. */
#ifndef EXAMPLES_COMMON_TRANSFORMER_H
#define EXAMPLES_COMMON_TRANSFORMER_H

#include <dpar/dpar.h>

#include <stdbool.h>

#define PACKED_QKV "qkv_proj"
#define PACKED_GATE_UP "gate_up_proj"
#define LARGEST_HEAD 1024

typedef enum transformer_kind {
    TRANSFORMER_GPT2,
    TRANSFORMER_LLAMA,
    TRANSFORMER_BERT,
    TRANSFORMER_VIT
} transformer_kind;

typedef struct transformer {
    transformer_kind kind;
    int64_t vocabulary; /* ViT's classes */
    int64_t positions;  /* the longest sequence; ViT finds its own */
    int64_t layers;
    int64_t width;
    int64_t hidden; /* of a feed-forward block */
    int64_t heads;
    int64_t key_heads;
    int64_t head_size;
    dp_value (*activation)(dp_module *module, dp_value x);
    double epsilon;
    double deviation; /* of the initial weights */
    double embedding_dropout;
    double attention_dropout;
    double residual_dropout;
    int64_t padding_token; /* whose embedding gets no gradient from being looked up; or -1 */
    bool attention_bias;
    bool hidden_bias;
    bool recomputes; /* each block, in backward */
    bool tied;       /* the head's weight is the embedding */

    bool scales_by_size;                 /* scores are divided by the root of the head size */
    bool scales_by_layer;                /* and by the layer's number, from 1 */
    float frequencies[LARGEST_HEAD / 2]; /* Llama's; see set_rotary_base */
    int64_t token_types;                 /* BERT's */
    int64_t patch;                       /* the side of ViT's */
} transformer;

/* The usual settings of a kind, with no dropout and no padding token. */
transformer usual_transformer(transformer_kind kind, int64_t vocabulary, int64_t layers,
                              int64_t width, int64_t heads);

/* Sets the frequencies, once the head size is known. */
void set_rotary_base(transformer *model, double base);

/* GPT-2's or Llama's logits [rows, length, vocabulary] for the token after each of `tokens`. */
dp_value add_language_model(dp_module *module, const transformer *model, dp_value tokens);

/* BERT's last states [rows, length, width], for tokens of type 0. `lengths` may be no value. */
dp_value add_bert(dp_module *module, const transformer *model, dp_value tokens, dp_value lengths);

/* BERT's pooler, and a classifier on it. */
dp_value add_bert_classifier(dp_module *module, const transformer *model, dp_value states,
                             int64_t classes);

/* ViT's logits for images [rows, channels, height, width], whose sides are whole patches. */
dp_value add_vit(dp_module *module, const transformer *model, dp_value images);

#endif
