#include "kernels/cpu/unfold.h"

#include "kernels/cpu/loops.h"

/* Walks one row of a window's taps, and either fills the patch from `x` or adds it to `sums`. The
 * image's row starts at `first`. Taps that lie side by side in memory make one run. */
DP_SHARED_MATH void walk_taps(const dp_conv2d_shape *shape, int64_t first, int32_t column,
                              const void *x, float *unfolded, const float *folded, float *sums) {
    const dp_axis across = shape->window.across;
    const dp_dtype type = shape->type;
    int64_t channels = shape->in / shape->groups;
    bool adjoins = shape->groups == 1 && across.dilation == 1;
    for (int64_t tap = 0, taps = 1; tap < across.taps; tap += taps) {
        int32_t position = dp_tap_position(across, column, (int32_t)tap);
        bool inside = dp_is_inside(across, position);
        taps = inside && adjoins ? dp_min(across.taps - tap, across.in - position) : 1;
        int64_t start = first + (int64_t)position * shape->in;
        for (int64_t i = 0; inside && i < taps * channels; i++) {
            if (unfolded != NULL) {
                unfolded[tap * channels + i] = dp_load(x, type, start + i);
            } else if (folded != NULL) {
                sums[start + i] += folded[tap * channels + i];
            }
        }
    }
}

DP_SHARED_MATH void walk_patches(const dp_conv2d_shape *shape, dp_strip strip, const void *x,
                                 float *unfolded, const float *folded, float *sums) {
    const dp_axis down = shape->window.down;
    const dp_axis across = shape->window.across;
    int64_t channels = shape->in / shape->groups;
    for (int64_t done = 0; done < strip.rows; done++) {
        int64_t image = (strip.first_row + done) / down.out;
        int32_t row = (int32_t)((strip.first_row + done) % down.out);
        for (int32_t tap = 0; tap < down.taps; tap++) {
            int32_t position = dp_tap_position(down, row, tap);
            int64_t first =
                (image * down.in + position) * across.in * shape->in + strip.group * channels;
            for (int32_t column = 0; dp_is_inside(down, position) && column < across.out;
                 column++) {
                int64_t at =
                    ((done * across.out + column) * down.taps + tap) * across.taps * channels;
                walk_taps(shape, first, column, x, unfolded != NULL ? unfolded + at : NULL,
                          folded != NULL ? folded + at : NULL, sums);
            }
        }
    }
}

DP_VECTORISED void dp_unfold_patches(const dp_conv2d_args *args, dp_strip strip, float *patches) {
    const dp_conv2d_shape shape = args->shape;
    int64_t pixels = strip.rows * shape.window.across.out;
    memset(patches, 0, (size_t)(pixels * dp_conv2d_depth(&shape)) * sizeof *patches);
    walk_patches(&shape, strip, args->x, patches, NULL, NULL);
}

DP_VECTORISED void dp_fold_patches(const dp_conv2d_shape *shape, dp_strip strip,
                                   const float *patches, float *sums) {
    const dp_conv2d_shape own = *shape;
    walk_patches(&own, strip, NULL, NULL, patches, sums);
}

/* Either fills the results from dy or writes y. */
DP_SHARED_MATH void walk_results(const dp_conv2d_args *args, dp_strip strip, float *gathered,
                                 const float *scattered) {
    const dp_conv2d_args own = *args;
    int64_t width = own.shape.window.across.out;
    int64_t channels = own.shape.out / own.shape.groups;
    int64_t channel = strip.group * channels;
    for (int64_t pixel = 0; pixel < strip.rows * width; pixel++) {
        int64_t first = (strip.first_row * width + pixel) * own.shape.out + channel;
        for (int64_t i = 0; gathered != NULL && i < channels; i++) {
            gathered[pixel * channels + i] = dp_load(own.dy, own.shape.type, first + i);
        }
        for (int64_t i = 0; scattered != NULL && i < channels; i++) {
            float y =
                scattered[pixel * channels + i] + (own.bias != NULL ? own.bias[channel + i] : 0);
            dp_store(own.y, own.shape.type, first + i, own.relu && y < 0 ? 0 : y);
        }
    }
}

DP_VECTORISED void dp_gather_results(const dp_conv2d_args *args, dp_strip strip, float *results) {
    walk_results(args, strip, results, NULL);
}

DP_VECTORISED void dp_scatter_results(const dp_conv2d_args *args, dp_strip strip,
                                      const float *results) {
    walk_results(args, strip, NULL, results);
}
