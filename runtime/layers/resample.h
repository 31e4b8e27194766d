/* The operation behind upsampling, adaptive pooling and padding. */
#ifndef DP_LAYERS_RESAMPLE_H
#define DP_LAYERS_RESAMPLE_H

#include "runtime/backend/kernels/resample.h"
#include "runtime/module/builder.h"

/* What happens along one dimension. */
typedef struct dp_resampled_dimension {
    int64_t out;    /* it may vary */
    double factor;  /* that an upsampling was given, or 0 */
    int32_t kind;   /* a dp_resampling */
    int32_t before; /* the padding ahead */
} dp_resampled_dimension;

/* What happens to a value's last two dimensions, or to its last one alone. */
typedef struct dp_resample_settings {
    dp_resampled_dimension down;
    dp_resampled_dimension across;
    int16_t dimensions; /* with 1, `down` is ignored */
    int16_t align_corners;
    float fill;
} dp_resample_settings;

/* Refuses a padding that a fixed size cannot take. */
dp_status dp_check_padding(int64_t in, int64_t before, int64_t after, dp_resampling kind);

/* The sizes must have passed dp_check_image_size. */
dp_status dp_add_resampling(dp_module *module, const char *name, dp_value x,
                            dp_resample_settings settings, dp_value *result);

#endif
