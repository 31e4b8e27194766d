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

/* In training, zeroes each element with `probability` and scales up the rest. The mask depends on
 * the seed, the step and the element's place in the whole batch, never on the devices. */
DP_API dp_value dp_dropout(dp_module *module, dp_value x, double probability);

/* The shapes are equal, or one is the end of the other and is repeated to fit. */
DP_API dp_value dp_add(dp_module *module, dp_value a, dp_value b);

DP_END_DECLARATIONS

#endif
