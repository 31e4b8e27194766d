/* Layers that slide a window over images of shape [batch, channels, height, width]. Shapes,
 * parameter names and initial values follow PyTorch's. A pair is {height, width}, and a zero in it
 * takes the default. These are builder functions: see module.h for how they report errors. */
#ifndef DPAR_CONVOLUTION_H
#define DPAR_CONVOLUTION_H

#include <dpar/module.h>

DP_BEGIN_DECLARATIONS

typedef struct dp_conv2d_options {
    uint64_t size;
    int64_t stride[2];   /* {1, 1} */
    int64_t padding[2];  /* zeros on both sides; {0, 0} */
    int64_t dilation[2]; /* {1, 1} */
    int64_t groups;      /* divides both counts of channels; 1 */
    int64_t no_bias;
} dp_conv2d_options;
#define DP_CONV2D_OPTIONS(...) DP_OPTIONS(dp_conv2d_options, __VA_ARGS__)

/* Declares NAME.weight [channels, input channels / groups, height, width] and NAME.bias [channels].
 * A GPU needs a build with cuDNN: without it, dp_parallel_create gives DP_ERROR_UNSUPPORTED. */
DP_API dp_value dp_conv2d(dp_module *module, const char *name, dp_value x, int64_t channels,
                          int64_t height, int64_t width, const dp_conv2d_options *options);

/* The same with values that exist already and have no rows. `bias` may be dp_no_value(). */
DP_API dp_value dp_conv2d_using(dp_module *module, dp_value x, dp_value weight, dp_value bias,
                                const dp_conv2d_options *options);

typedef struct dp_conv1d_options {
    uint64_t size;
    int64_t stride;   /* 1 */
    int64_t padding;  /* zeros on both sides; 0 */
    int64_t dilation; /* 1 */
    int64_t groups;   /* 1 */
    int64_t no_bias;
} dp_conv1d_options;
#define DP_CONV1D_OPTIONS(...) DP_OPTIONS(dp_conv1d_options, __VA_ARGS__)

/* As dp_conv2d, for sequences of shape [batch, channels, length]. NAME.weight is
 * [channels, input channels / groups, width]. */
DP_API dp_value dp_conv1d(dp_module *module, const char *name, dp_value x, int64_t channels,
                          int64_t width, const dp_conv1d_options *options);
DP_API dp_value dp_conv1d_using(dp_module *module, dp_value x, dp_value weight, dp_value bias,
                                const dp_conv1d_options *options);

typedef struct dp_conv_transpose2d_options {
    uint64_t size;
    int64_t stride[2];         /* {1, 1} */
    int64_t padding[2];        /* cropped from both sides of the output; {0, 0} */
    int64_t output_padding[2]; /* added below and right; less than the stride or the dilation */
    int64_t dilation[2];       /* {1, 1} */
    int64_t groups;            /* 1 */
    int64_t no_bias;
} dp_conv_transpose2d_options;
#define DP_CONV_TRANSPOSE2D_OPTIONS(...) DP_OPTIONS(dp_conv_transpose2d_options, __VA_ARGS__)

/* The transpose of dp_conv2d, which a GPU also needs cuDNN for. Declares NAME.weight
 * [input channels, channels / groups, height, width] and NAME.bias [channels]. A size n becomes
 * (n - 1) * stride - 2 * padding + dilation * (the window's size - 1) + output_padding + 1. */
DP_API dp_value dp_conv_transpose2d(dp_module *module, const char *name, dp_value x,
                                    int64_t channels, int64_t height, int64_t width,
                                    const dp_conv_transpose2d_options *options);
DP_API dp_value dp_conv_transpose2d_using(dp_module *module, dp_value x, dp_value weight,
                                          dp_value bias,
                                          const dp_conv_transpose2d_options *options);

typedef struct dp_pool2d_options {
    uint64_t size;
    int64_t stride[2];       /* the window's size */
    int64_t padding[2];      /* at most half the window; {0, 0} */
    int64_t ceil_mode;       /* keep a last window that overhangs the edge */
    int64_t exclude_padding; /* from an average's divisor: PyTorch's count_include_pad=False */
} dp_pool2d_options;
#define DP_POOL2D_OPTIONS(...) DP_OPTIONS(dp_pool2d_options, __VA_ARGS__)

/* The first of equal maxima gets the gradient, and NaN beats every number. The window holds at most
 * 65,535 elements. */
DP_API dp_value dp_max_pool2d(dp_module *module, dp_value x, int64_t height, int64_t width,
                              const dp_pool2d_options *options);

DP_API dp_value dp_avg_pool2d(dp_module *module, dp_value x, int64_t height, int64_t width,
                              const dp_pool2d_options *options);

DP_END_DECLARATIONS

#endif
