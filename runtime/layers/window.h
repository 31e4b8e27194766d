/* The shape logic that convolution and pooling share. */
#ifndef DP_LAYERS_WINDOW_H
#define DP_LAYERS_WINDOW_H

#include "runtime/backend/kernels/window.h"
#include "runtime/base/shape.h"

/* Keeps sums of a few sizes within 32 bits. */
#define DP_MAX_WINDOW_SIZE (INT64_C(1) << 24)

/* As the caller gave them: pairs of height and width, not yet checked. */
typedef struct dp_window_settings {
    int64_t taps[2];
    int64_t stride[2];
    int64_t padding[2];
    int64_t dilation[2];
    int64_t ceil_mode;
} dp_window_settings;

static inline int64_t dp_or_default(int64_t value, int64_t fallback) {
    return value != 0 ? value : fallback;
}

/* Refuses a value below `smallest` or above DP_MAX_WINDOW_SIZE, and one that varies. */
dp_status dp_check_window_size(const char *noun, int64_t value, int64_t smallest);

/* The same for a height or a width, which is at least 1 and may vary. */
dp_status dp_check_image_size(const char *noun, int64_t value);

/* A sequence, [batch, channels, length], lies in memory as an image of height 1 does. */
static inline dp_shape dp_as_images(dp_shape shape) {
    return shape.rank == 3 ? DP_SHAPE(shape.dims[0], shape.dims[1], 1, shape.dims[2]) : shape;
}

dp_status dp_check_images(dp_shape shape);

dp_status dp_fit_window(dp_shape images, const dp_window_settings *settings, dp_window *window);

/* For `describe`, where the height and the width may vary: checks the settings, and gives the shape
 * of the result, with the input's channels. `prepare` must then call dp_fit_window. */
dp_status dp_shape_after_window(dp_shape images, const dp_window_settings *settings,
                                dp_shape *result);

#endif
