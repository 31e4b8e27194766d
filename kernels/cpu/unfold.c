#include "kernels/cpu/unfold.h"

#include "kernels/cpu/loops.h"

/* The outputs of a row whose tap falls inside the image. */
typedef struct span {
    int64_t begin;
    int64_t end;
} span;

static span outputs_inside(dp_axis axis, int32_t tap) {
    int64_t first = dp_tap_position(axis, 0, tap);
    int64_t end = dp_min(axis.out, dp_divide_up(dp_max(0, axis.in - first), axis.stride));
    return (span){dp_min(end, dp_divide_up(dp_max(0, -first), axis.stride)), end};
}

/* Walks one row of the patches, and either fills it from `x` or adds it to `sums`. */
DP_SHARED_MATH void walk_tap(const dp_conv2d_shape *shape, dp_strip strip, int64_t line,
                             const void *x, float *unfolded, const float *folded, float *sums) {
    const dp_axis down = shape->window.down;
    const dp_axis across = shape->window.across;
    const dp_dtype type = shape->type;
    int32_t tap_across = (int32_t)(line % across.taps);
    int32_t tap_down = (int32_t)(line / across.taps % down.taps);
    int64_t channel =
        (int64_t)strip.group * (shape->in / shape->groups) + line / dp_window_taps(shape->window);
    span inside = outputs_inside(across, tap_across);
    int64_t image = strip.first_row / down.out;
    int32_t row = (int32_t)(strip.first_row % down.out);
    for (int64_t at = line * strip.rows; at < (line + 1) * strip.rows; at++) {
        int32_t position = dp_tap_position(down, row, tap_down);
        int64_t end = dp_is_inside(down, position) ? inside.end : 0;
        int64_t first = ((image * shape->in + channel) * down.in + position) * across.in +
                        dp_tap_position(across, 0, tap_across);
        for (int64_t i = inside.begin; i < end; i++) {
            if (unfolded != NULL) {
                unfolded[at * across.out + i] = dp_load(x, type, first + i * across.stride);
            } else {
                sums[first + i * across.stride] += folded[at * across.out + i];
            }
        }
        row = row + 1 < down.out ? row + 1 : 0;
        image += row == 0;
    }
}

DP_VECTORISED void dp_unfold_patches(const dp_conv2d_args *args, dp_strip strip, float *patches) {
    const dp_conv2d_shape shape = args->shape;
    int64_t depth = dp_conv2d_depth(&shape);
    memset(patches, 0, (size_t)(depth * strip.rows * shape.window.across.out) * sizeof *patches);
    for (int64_t line = 0; line < depth; line++) {
        walk_tap(&shape, strip, line, args->x, patches, NULL, NULL);
    }
}

DP_VECTORISED void dp_fold_patches(const dp_conv2d_shape *shape, dp_strip strip,
                                   const float *patches, float *sums) {
    for (int64_t line = 0; line < dp_conv2d_depth(shape); line++) {
        walk_tap(shape, strip, line, NULL, NULL, patches, sums);
    }
}

/* Walks the results, an image's run of pixels at a time: either fills them from dy or writes y. */
DP_SHARED_MATH void walk_results(const dp_conv2d_args *args, dp_strip strip, float *gathered,
                                 const float *scattered) {
    const dp_conv2d_args own = *args;
    int64_t plane = dp_output_pixels(own.shape.window);
    int64_t pixels = strip.rows * own.shape.window.across.out;
    int64_t lines = own.shape.out / own.shape.groups;
    for (int64_t done = 0; done < pixels;) {
        int64_t pixel = strip.first_row * own.shape.window.across.out + done;
        int64_t run = dp_min(pixels - done, plane - pixel % plane);
        for (int64_t line = 0; line < lines; line++) {
            int64_t channel = strip.group * lines + line;
            int64_t first = (pixel / plane * own.shape.out + channel) * plane + pixel % plane;
            int64_t at = line * pixels + done;
            float bias = own.bias != NULL ? own.bias[channel] : 0;
            for (int64_t i = 0; gathered != NULL && i < run; i++) {
                gathered[at + i] = dp_load(own.dy, own.shape.type, first + i);
            }
            for (int64_t i = 0; scattered != NULL && i < run; i++) {
                float y = scattered[at + i] + bias;
                dp_store(own.y, own.shape.type, first + i, own.relu && y < 0 ? 0 : y);
            }
        }
        done += run;
    }
}

DP_VECTORISED void dp_gather_results(const dp_conv2d_args *args, dp_strip strip, float *results) {
    walk_results(args, strip, results, NULL);
}

DP_VECTORISED void dp_scatter_results(const dp_conv2d_args *args, dp_strip strip,
                                      const float *results) {
    walk_results(args, strip, NULL, results);
}
