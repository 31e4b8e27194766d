#include "runtime/backend/kernels/pool2d.h"

#include "kernels/cpu/loops.h"

/* One output, and the part of its plane that it covers. */
typedef struct patch {
    int64_t output;
    int64_t plane; /* the index of its first input */
    dp_reach down;
    dp_reach across;
} patch;

DP_SHARED_MATH int64_t input_at(const dp_pool2d_args *args, const patch *at, int32_t row,
                                int32_t column) {
    return at->plane + (int64_t)row * args->window.across.in + column;
}

DP_SHARED_MATH void take_maximum(const dp_pool2d_args *args, const patch *at) {
    dp_leader leader = {
        -INFINITY, dp_tap_at(args->window, at->down, at->across, at->down.begin, at->across.begin)};
    for (int32_t row = at->down.begin; row < at->down.end; row++) {
        for (int32_t column = at->across.begin; column < at->across.end; column++) {
            dp_challenge(&leader, dp_load(args->x, args->type, input_at(args, at, row, column)),
                         dp_tap_at(args->window, at->down, at->across, row, column));
        }
    }
    dp_store(args->y, args->type, at->output, leader.value);
    if (args->winners != NULL) {
        args->winners[at->output] = dp_winner_of(leader, args->mask_dx);
    }
}

DP_SHARED_MATH void take_mean(const dp_pool2d_args *args, const patch *at) {
    float sum = 0;
    for (int32_t row = at->down.begin; row < at->down.end; row++) {
        for (int32_t column = at->across.begin; column < at->across.end; column++) {
            sum += dp_load(args->x, args->type, input_at(args, at, row, column));
        }
    }
    dp_store(args->y, args->type, at->output, sum / dp_pool_divisor(at->down, at->across));
}

DP_SHARED_MATH void add_to_dx(const dp_pool2d_args *args, int64_t i, float term) {
    dp_store(args->dx, args->type, i, dp_load(args->dx, args->type, i) + term);
}

DP_SHARED_MATH void credit_winner(const dp_pool2d_args *args, const patch *at) {
    int32_t tap = args->winners[at->output];
    if (tap != DP_NO_WINNER) {
        int32_t row = at->down.origin + tap / args->window.across.taps;
        int32_t column = at->across.origin + tap % args->window.across.taps;
        add_to_dx(args, input_at(args, at, row, column), dp_load(args->dy, args->type, at->output));
    }
}

DP_SHARED_MATH void credit_all(const dp_pool2d_args *args, const patch *at) {
    float share = dp_load(args->dy, args->type, at->output) / dp_pool_divisor(at->down, at->across);
    for (int32_t row = at->down.begin; row < at->down.end; row++) {
        for (int32_t column = at->across.begin; column < at->across.end; column++) {
            add_to_dx(args, input_at(args, at, row, column), share);
        }
    }
}

DP_SHARED_MATH void visit_plane(const dp_pool2d_args *args, int64_t plane, bool backward) {
    const dp_window window = args->window;
    patch at = {.output = plane * dp_output_pixels(window),
                .plane = plane * dp_input_pixels(window)};
    for (int32_t row = 0; row < window.down.out; row++) {
        at.down = dp_reach_of(window.down, row, args->exclude_padding);
        for (int32_t column = 0; column < window.across.out; column++, at.output++) {
            at.across = dp_reach_of(window.across, column, args->exclude_padding);
            if (backward && args->average) {
                credit_all(args, &at);
            } else if (backward) {
                credit_winner(args, &at);
            } else if (args->average) {
                take_mean(args, &at);
            } else {
                take_maximum(args, &at);
            }
        }
    }
}

static void forward_planes(const void *context, int64_t begin, int64_t end) {
    const dp_pool2d_args args = *(const dp_pool2d_args *)context;
    for (int64_t plane = begin; plane < end; plane++) {
        visit_plane(&args, plane, false);
    }
}

static void backward_planes(const void *context, int64_t begin, int64_t end) {
    const dp_pool2d_args args = *(const dp_pool2d_args *)context;
    size_t bytes = (size_t)dp_input_pixels(args.window) * dp_dtype_size(args.type);
    for (int64_t plane = begin; plane < end; plane++) {
        memset((char *)args.dx + (size_t)plane * bytes, 0, bytes);
        visit_plane(&args, plane, true);
    }
}

dp_status dp_cpu_pool2d_forward(const dp_queue *queue, const dp_pool2d_args *args) {
    dp_share_loop(queue, args->planes, dp_row_grain(dp_input_pixels(args->window)), forward_planes,
                  args);
    return DP_OK;
}

dp_status dp_cpu_pool2d_backward(const dp_queue *queue, const dp_pool2d_args *args) {
    dp_share_loop(queue, args->planes, dp_row_grain(dp_input_pixels(args->window)), backward_planes,
                  args);
    return DP_OK;
}
