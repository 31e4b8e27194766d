/* Layers that change the size of images of shape [batch, channels, height, width], as PyTorch's do.
 * They have no parameters. These are builder functions: see module.h for how they report errors. */
#ifndef DPAR_RESAMPLING_H
#define DPAR_RESAMPLING_H

#include <dpar/module.h>

DP_BEGIN_DECLARATIONS

typedef enum dp_upsample_mode {
    DP_UPSAMPLE_NEAREST = 0,
    DP_UPSAMPLE_BILINEAR = 1
} dp_upsample_mode;

/* Set either `output_size` or `scale_factor`. Each is {height, width}: give both. */
typedef struct dp_upsample_options {
    uint64_t size;
    int64_t output_size[2];
    double scale_factor[2]; /* the output's size is rounded down */
    int32_t mode;           /* a dp_upsample_mode */
    int32_t align_corners;  /* bilinear: match the corner pixels' centres, not their outer edges */
} dp_upsample_options;
#define DP_UPSAMPLE_OPTIONS(...) DP_OPTIONS(dp_upsample_options, __VA_ARGS__)

/* PyTorch's nn.Upsample. The output may also be smaller than the input; there is no antialiasing.
 * `options` may not be NULL. */
DP_API dp_value dp_upsample(dp_module *module, dp_value x, const dp_upsample_options *options);

/* Averages over windows chosen so that the output is `height` by `width`. */
DP_API dp_value dp_adaptive_avg_pool2d(dp_module *module, dp_value x, int64_t height,
                                       int64_t width);

typedef enum dp_pad_mode {
    DP_PAD_CONSTANT = 0,
    DP_PAD_REFLECT = 1,  /* about the edge's element; the padding must be less than the size */
    DP_PAD_REPLICATE = 2 /* repeats the edge's element */
} dp_pad_mode;

typedef struct dp_pad_options {
    uint64_t size;
    int64_t mode; /* a dp_pad_mode */
    double value; /* for DP_PAD_CONSTANT */
} dp_pad_options;
#define DP_PAD_OPTIONS(...) DP_OPTIONS(dp_pad_options, __VA_ARGS__)

/* Pads the last dimension of a value of any shape, or the last two. As for PyTorch's F.pad,
 * `padding` is {left, right} or {left, right, top, bottom}, so `count` is 2 or 4. A negative amount
 * crops. */
DP_API dp_value dp_pad(dp_module *module, dp_value x, const int64_t *padding, int32_t count,
                       const dp_pad_options *options);

DP_END_DECLARATIONS

#endif
