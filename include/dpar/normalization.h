/* Normalisation within each row, and sharing a normalisation layer. BatchNorm, LayerNorm and
 * RMSNorm are in layers.h. These are builder functions: see module.h for how they report errors.
 */
#ifndef DPAR_NORMALIZATION_H
#define DPAR_NORMALIZATION_H

#include <dpar/module.h>

DP_BEGIN_DECLARATIONS

typedef struct dp_group_norm_options {
    uint64_t size;
    double epsilon;    /* default 1e-5 */
    int64_t no_affine; /* leave out the weight and the bias */
} dp_group_norm_options;
#define DP_GROUP_NORM_OPTIONS(...) DP_OPTIONS(dp_group_norm_options, __VA_ARGS__)

/* Normalises each of `groups` equal groups of channels in each row of [batch, channels, ...].
 * Declares NAME.weight and NAME.bias, both [channels]. */
DP_API dp_value dp_group_norm(dp_module *module, const char *name, dp_value x, int64_t groups,
                              const dp_group_norm_options *options);

typedef struct dp_instance_norm_options {
    uint64_t size;
    double epsilon; /* default 1e-5 */
    int64_t affine; /* declare NAME.weight and NAME.bias; as in PyTorch, the default is not to */
} dp_instance_norm_options;
#define DP_INSTANCE_NORM_OPTIONS(...) DP_OPTIONS(dp_instance_norm_options, __VA_ARGS__)

/* Normalises each channel in each row of [batch, channels, ...]. It keeps no running statistics. */
DP_API dp_value dp_instance_norm(dp_module *module, const char *name, dp_value x,
                                 const dp_instance_norm_options *options);

/* Applies the BatchNorm, GroupNorm, InstanceNorm, LayerNorm or RMSNorm declared as `name` to
 * another value, with the same options and parameters, like calling a PyTorch module again. Each
 * use of a BatchNorm takes its own input's statistics, and the uses update the running ones in the
 * order that they were built. */
DP_API dp_value dp_reuse_norm(dp_module *module, const char *name, dp_value x);

DP_END_DECLARATIONS

#endif
