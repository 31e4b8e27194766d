/* Built-in layers. Shapes, parameter names and initial values follow PyTorch's. These are builder
 * functions: see module.h for how they report errors. */
#ifndef DPAR_LAYERS_H
#define DPAR_LAYERS_H

#include <dpar/module.h>

DP_BEGIN_DECLARATIONS

typedef struct dp_linear_options {
    uint64_t size;
    int64_t no_bias;
} dp_linear_options;
#define DP_LINEAR_OPTIONS(...) DP_OPTIONS(dp_linear_options, __VA_ARGS__)

/* x·Wᵀ + b over the last dimension. Declares NAME.weight [features, in] and NAME.bias [features].
 */
DP_API dp_value dp_linear(dp_module *module, const char *name, dp_value x, int64_t features);
DP_API dp_value dp_linear_with(dp_module *module, const char *name, dp_value x, int64_t features,
                               const dp_linear_options *options);

/* The same with values that exist already and have no rows. `bias` may be dp_no_value(). */
DP_API dp_value dp_linear_using(dp_module *module, dp_value x, dp_value weight, dp_value bias);

DP_API dp_value dp_relu(dp_module *module, dp_value x);
DP_API dp_value dp_gelu(dp_module *module, dp_value x); /* the exact form, with erf */
DP_API dp_value dp_tanh(dp_module *module, dp_value x);
DP_API dp_value dp_sigmoid(dp_module *module, dp_value x);

/* Over the last dimension. */
DP_API dp_value dp_softmax(dp_module *module, dp_value x);
DP_API dp_value dp_log_softmax(dp_module *module, dp_value x);

/* In training, zeroes each element with `probability` and scales up the rest. The mask depends on
 * the seed, the step and the element's place in the whole batch, never on the devices. */
DP_API dp_value dp_dropout(dp_module *module, dp_value x, double probability);

/* The shapes broadcast, as in math.h, which has the rest of the arithmetic. */
DP_API dp_value dp_add(dp_module *module, dp_value a, dp_value b);
DP_API dp_value dp_multiply(dp_module *module, dp_value a, dp_value b);

/* Joins 1 to 16 values along `dimension`, where 0 would be the batch and -1 is the last. */
DP_API dp_value dp_concat(dp_module *module, const dp_value *values, int32_t count,
                          int32_t dimension);

/* The same elements in another shape, at no cost. `shape` is that of one row, as for dp_input, or
 * the whole shape of a value that has no rows; no size is inferred from a -1. dp_flatten leaves
 * each row one dimension. */
DP_API dp_value dp_reshape(dp_module *module, dp_value x, dp_shape shape);
DP_API dp_value dp_flatten(dp_module *module, dp_value x);

typedef struct dp_batch_norm_options {
    uint64_t size;
    double epsilon;    /* default 1e-5 */
    double momentum;   /* the batch's share in the running statistics; default 0.1, or DP_ZERO */
    int64_t no_affine; /* leave out the weight and the bias */
} dp_batch_norm_options;
#define DP_BATCH_NORM_OPTIONS(...) DP_OPTIONS(dp_batch_norm_options, __VA_ARGS__)

/* Normalises each channel of [rows, channels, ...]: in training by its statistics over the whole
 * batch, across replicas, and otherwise by the running ones. Declares NAME.weight and NAME.bias,
 * the buffers NAME.running_mean and NAME.running_var, all [channels], and the counter
 * NAME.num_batches_tracked. While both buffers are frozen, training uses them too. */
DP_API dp_value dp_batch_norm(dp_module *module, const char *name, dp_value x,
                              const dp_batch_norm_options *options);

/* The same with parameters that exist already, of the shapes and kinds that dp_batch_norm declares.
 * The weight and the bias may both be dp_no_value(), which takes the place of `no_affine`. */
DP_API dp_value dp_batch_norm_using(dp_module *module, dp_value x, dp_value weight, dp_value bias,
                                    dp_value running_mean, dp_value running_var,
                                    dp_value num_batches_tracked,
                                    const dp_batch_norm_options *options);

typedef struct dp_layer_norm_options {
    uint64_t size;
    double epsilon;     /* default 1e-5 */
    int64_t dimensions; /* how many of the last ones are normalised together; default 1 */
    int32_t no_affine;  /* leave out the weight and the bias */
    int32_t no_bias;
} dp_layer_norm_options;
#define DP_LAYER_NORM_OPTIONS(...) DP_OPTIONS(dp_layer_norm_options, __VA_ARGS__)

/* Normalises over the last dimension. Declares NAME.weight and NAME.bias, of its size. */
DP_API dp_value dp_layer_norm(dp_module *module, const char *name, dp_value x,
                              const dp_layer_norm_options *options);

/* The same with values that exist already and have no rows. The bias, or both, may be
 * dp_no_value(), which takes the place of `no_bias` and `no_affine`. */
DP_API dp_value dp_layer_norm_using(dp_module *module, dp_value x, dp_value weight, dp_value bias,
                                    const dp_layer_norm_options *options);

typedef struct dp_rms_norm_options {
    uint64_t size;
    double epsilon;     /* default 2^-23, as PyTorch's is in fp32 */
    int64_t dimensions; /* how many of the last ones are normalised together; default 1 */
    int64_t no_affine;  /* leave out the weight */
} dp_rms_norm_options;
#define DP_RMS_NORM_OPTIONS(...) DP_OPTIONS(dp_rms_norm_options, __VA_ARGS__)

/* Divides by the root mean square over the last dimension. Declares NAME.weight, of its size. */
DP_API dp_value dp_rms_norm(dp_module *module, const char *name, dp_value x,
                            const dp_rms_norm_options *options);

typedef struct dp_embedding_options {
    uint64_t size;
    int64_t padding_index;     /* this entry starts as zeros and gets no gradient; -1 is the last */
    int64_t has_padding_index; /* set to use `padding_index` */
} dp_embedding_options;
#define DP_EMBEDDING_OPTIONS(...) DP_OPTIONS(dp_embedding_options, __VA_ARGS__)

/* Replaces each integer with its row of NAME.weight [entries, features], which adds a dimension. An
 * index out of range is an error, reported as dp_train_step reports a bad label. */
DP_API dp_value dp_embedding(dp_module *module, const char *name, dp_value indices, int64_t entries,
                             int64_t features, const dp_embedding_options *options);

/* The same with a table that exists already. */
DP_API dp_value dp_embedding_using(dp_module *module, dp_value indices, dp_value table,
                                   const dp_embedding_options *options);

DP_END_DECLARATIONS

#endif
