/* Threads share out the rows of what they write, and take a run of channels at a time. */
#include "runtime/backend/kernels/pool2d.h"

#include "kernels/cpu/runs.h"

#include <math.h>

typedef struct place {
    int64_t image;
    int32_t row;
    int32_t column;
    int64_t channel;
    int64_t count; /* of channels */
} place;

DP_SHARED_MATH int64_t input_at(const dp_pool2d_args *args, place at, int32_t row, int32_t column) {
    const dp_window *window = &args->window;
    return ((at.image * window->down.in + row) * window->across.in + column) * args->channels +
           at.channel;
}

DP_SHARED_MATH int64_t output_at(const dp_pool2d_args *args, place at, int32_t row,
                                 int32_t column) {
    const dp_window *window = &args->window;
    return ((at.image * window->down.out + row) * window->across.out + column) * args->channels +
           at.channel;
}

DP_SHARED_MATH void store_winner(const dp_pool2d_args *args, int64_t output, int32_t tap) {
    if (dp_winner_bytes(args->window) == 1) {
        ((uint8_t *)args->winners)[output] = (uint8_t)tap;
    } else {
        ((uint16_t *)args->winners)[output] = (uint16_t)tap;
    }
}

DP_SHARED_MATH int32_t load_winner(const dp_pool2d_args *args, int64_t output) {
    return dp_winner_bytes(args->window) == 1 ? ((const uint8_t *)args->winners)[output]
                                              : ((const uint16_t *)args->winners)[output];
}

DP_SHARED_MATH void store_maxima(const dp_pool2d_args *args, place at, float *values,
                                 const int32_t *taps) {
    int64_t output = output_at(args, at, at.row, at.column);
    if (args->chosen != NULL) {
        dp_store_run(args->chosen, args->type, output, at.count, values);
    }
    for (int64_t i = 0; args->maps != NULL && i < at.count; i++) {
        values[i] = dp_normalize(args->maps[at.channel + i], values[i]);
    }
    for (int64_t i = 0; args->winners != NULL && i < at.count; i++) {
        bool passes = !args->relu || dp_passes_relu(values[i]);
        store_winner(args, output + i, passes ? taps[i] : DP_NO_WINNER);
    }
    for (int64_t i = 0; args->relu && i < at.count; i++) {
        values[i] = dp_passes_relu(values[i]) ? values[i] : 0;
    }
    dp_store_run(args->y, args->type, output, at.count, values);
}

/* Of equal values the first wins, and of NaNs the last. */
DP_SHARED_MATH void take_maxima(const dp_pool2d_args *args, place at, dp_reach down,
                                dp_reach across) {
    float signs[DP_RUN];
    float best[DP_RUN] = {0};
    int32_t taps[DP_RUN] = {0};
    dp_load_run(args->x, args->type, input_at(args, at, down.begin, across.begin), at.count, best);
    for (int64_t i = 0; i < at.count; i++) {
        float scale = args->maps != NULL ? args->maps[at.channel + i].scale : 1;
        signs[i] = scale < 0 ? -1.0F : scale == 0 ? 0.0F : 1.0F;
        taps[i] = dp_tap_at(args->window, down, across, down.begin, across.begin);
    }
    for (int32_t row = down.begin; row < down.end; row++) {
        for (int32_t column = across.begin; column < across.end; column++) {
            int32_t tap = dp_tap_at(args->window, down, across, row, column);
            float values[DP_RUN];
            dp_load_run(args->x, args->type, input_at(args, at, row, column), at.count, values);
            for (int64_t i = 0; i < at.count; i++) {
                bool wins = values[i] * signs[i] > best[i] * signs[i] || isnan(values[i]);
                best[i] = wins ? values[i] : best[i];
                taps[i] = wins ? tap : taps[i];
            }
        }
    }
    store_maxima(args, at, best, taps);
}

DP_SHARED_MATH void take_means(const dp_pool2d_args *args, place at, dp_reach down,
                               dp_reach across) {
    float sums[DP_RUN] = {0};
    for (int32_t row = down.begin; row < down.end; row++) {
        for (int32_t column = across.begin; column < across.end; column++) {
            float values[DP_RUN];
            dp_load_run(args->x, args->type, input_at(args, at, row, column), at.count, values);
            for (int64_t i = 0; i < at.count; i++) {
                sums[i] += values[i];
            }
        }
    }
    for (int64_t i = 0; i < at.count; i++) {
        sums[i] /= dp_pool_divisor(down, across);
    }
    dp_store_run(args->y, args->type, output_at(args, at, at.row, at.column), at.count, sums);
}

/* Adds what the output at `row` and `column` owes to the input at `at`. */
DP_SHARED_MATH void credit(const dp_pool2d_args *args, place at, int32_t row, int32_t column,
                           float *sums) {
    dp_reach down = dp_reach_of(args->window.down, row, args->exclude_padding);
    dp_reach across = dp_reach_of(args->window.across, column, args->exclude_padding);
    int32_t tap = dp_tap_at(args->window, down, across, at.row, at.column);
    int64_t output = output_at(args, at, row, column);
    float dy[DP_RUN];
    dp_load_run(args->dy, args->type, output, at.count, dy);
    for (int64_t i = 0; args->average && i < at.count; i++) {
        sums[i] += dy[i] / dp_pool_divisor(down, across);
    }
    for (int64_t i = 0; !args->average && i < at.count; i++) {
        sums[i] += load_winner(args, output + i) == tap ? dy[i] : 0;
    }
}

DP_SHARED_MATH void gather_gradients(const dp_pool2d_args *args, place at) {
    dp_span rows = dp_outputs_over(args->window.down, at.row, at.row);
    dp_span columns = dp_outputs_over(args->window.across, at.column, at.column);
    int64_t input = input_at(args, at, at.row, at.column);
    float sums[DP_RUN] = {0};
    for (int32_t row = rows.begin; row < rows.end; row++) {
        for (int32_t column = columns.begin; column < columns.end; column++) {
            credit(args, at, row, column, sums);
        }
    }
    if (args->maps != NULL) {
        float x[DP_RUN];
        dp_load_run(args->x, args->type, input, at.count, x);
        for (int64_t i = 0; i < at.count; i++) {
            sums[i] = dp_normalize_gradient(args->maps[at.channel + i],
                                            args->slopes[at.channel + i], x[i], sums[i]);
        }
    }
    dp_store_run(args->dx, args->type, input, at.count, sums);
}

DP_SHARED_MATH void visit(const dp_pool2d_args *args, bool backward, place at) {
    if (backward) {
        gather_gradients(args, at);
        return;
    }
    dp_reach down = dp_reach_of(args->window.down, at.row, args->exclude_padding);
    dp_reach across = dp_reach_of(args->window.across, at.column, args->exclude_padding);
    if (args->average) {
        take_means(args, at, down, across);
    } else {
        take_maxima(args, at, down, across);
    }
}

DP_SHARED_MATH void visit_rows(const dp_pool2d_args args, bool backward, int64_t begin,
                               int64_t end) {
    int32_t height = backward ? args.window.down.in : args.window.down.out;
    int32_t width = backward ? args.window.across.in : args.window.across.out;
    for (int64_t row = begin; row < end; row++) {
        for (place at = {row / height, .row = (int32_t)(row % height)}; at.column < width;
             at.column++) {
            for (at.channel = 0; at.channel < args.channels; at.channel += DP_RUN) {
                at.count = dp_min(DP_RUN, args.channels - at.channel);
                visit(&args, backward, at);
            }
        }
    }
}

DP_VECTORISED static void forward_rows(const void *context, int64_t begin, int64_t end) {
    visit_rows(*(const dp_pool2d_args *)context, false, begin, end);
}

DP_VECTORISED static void backward_rows(const void *context, int64_t begin, int64_t end) {
    visit_rows(*(const dp_pool2d_args *)context, true, begin, end);
}

static dp_status share_rows(const dp_queue *queue, const dp_pool2d_args *args, int32_t height,
                            dp_range_body body) {
    int64_t row_work = dp_divide_up(dp_input_pixels(args->window) * args->channels, height);
    dp_share_loop(queue, args->images * height, dp_row_grain(row_work), body, args);
    return DP_OK;
}

dp_status dp_cpu_pool2d_forward(const dp_queue *queue, const dp_pool2d_args *args) {
    return share_rows(queue, args, args->window.down.out, forward_rows);
}

dp_status dp_cpu_pool2d_backward(const dp_queue *queue, const dp_pool2d_args *args) {
    return share_rows(queue, args, args->window.down.in, backward_rows);
}
