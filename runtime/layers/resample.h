/* The operation behind upsampling, adaptive pooling and padding. */
#ifndef DP_LAYERS_RESAMPLE_H
#define DP_LAYERS_RESAMPLE_H

#include "runtime/backend/kernels/resample.h"
#include "runtime/module/builder.h"

/* What happens to a value's last two dimensions, or to its last one alone. */
typedef struct dp_resample_settings {
    dp_resampled_axis down;
    dp_resampled_axis across;
    int32_t dimensions; /* with 1, `down` is ignored */
    float fill;
} dp_resample_settings;

/* The sizes must have passed dp_check_window_size. */
dp_status dp_add_resampling(dp_module *module, const char *name, dp_value x,
                            dp_resample_settings settings, dp_value *result);

#endif
