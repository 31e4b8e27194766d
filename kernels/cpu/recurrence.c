#include "kernels/cpu/loops.h"
#include "kernels/cpu/simd_maths.h"

#include "runtime/backend/kernels/cell.h"

static void move_lines(const void *context, int64_t begin, int64_t end) {
    const dp_reorder_steps_args *args = context;
    for (int64_t line = begin; line < end; line++) {
        const dp_line_move move = dp_move_of_line(args, line);
        if (move.from != NULL) {
            memcpy(move.to, move.from, (size_t)args->line_bytes);
        } else {
            memset(move.to, 0, (size_t)args->line_bytes);
        }
    }
}

dp_status dp_cpu_reorder_steps(const dp_queue *queue, const dp_reorder_steps_args *args) {
    dp_share_loop(queue, args->rows * args->steps, dp_row_grain(args->line_bytes / 2), move_lines,
                  args);
    return DP_OK;
}

DP_SHARED_MATH void run_unit(const dp_cell_step_args *args, dp_unit at, int64_t unit,
                             bool backward) {
    at.unit = unit;
    if (backward) {
        dp_cell_backward_unit(args, at);
    } else {
        dp_cell_forward_unit(args, at);
    }
}

/* The cell and the type are constants here, so that the loop can be vectorised. */
DP_SHARED_MATH void run_row(dp_cell_step_args args, dp_cell cell, dp_dtype type, int64_t row,
                            bool backward) {
    const dp_unit at = {cell, type, args.step, row, 0, dp_length_of(&args.layer, row)};
#pragma omp simd
    for (int64_t unit = 0; unit < args.layer.hidden; unit++) {
        run_unit(&args, at, unit, backward);
    }
}

DP_SHARED_MATH void run_rows(const dp_cell_step_args *args, int64_t begin, int64_t end,
                             bool backward) {
    const bool lstm = args->layer.cell == DP_CELL_LSTM;
    const bool fp32 = args->layer.type == DP_F32;
    for (int64_t row = begin; row < end; row++) {
        if (lstm && fp32) {
            run_row(*args, DP_CELL_LSTM, DP_F32, row, backward);
        } else if (lstm) {
            run_row(*args, DP_CELL_LSTM, DP_BF16, row, backward);
        } else if (fp32) {
            run_row(*args, DP_CELL_GRU, DP_F32, row, backward);
        } else {
            run_row(*args, DP_CELL_GRU, DP_BF16, row, backward);
        }
    }
}

DP_VECTORISED static void forward_rows(const void *args, int64_t begin, int64_t end) {
    run_rows(args, begin, end, false);
}

DP_VECTORISED static void backward_rows(const void *args, int64_t begin, int64_t end) {
    run_rows(args, begin, end, true);
}

dp_status dp_cpu_cell_forward(const dp_queue *queue, const dp_cell_step_args *args) {
    dp_share_loop(queue, args->layer.rows, dp_row_grain(dp_wide(&args->layer)), forward_rows, args);
    return DP_OK;
}

dp_status dp_cpu_cell_backward(const dp_queue *queue, const dp_cell_step_args *args) {
    dp_share_loop(queue, args->layer.rows, dp_row_grain(dp_wide(&args->layer)), backward_rows,
                  args);
    return DP_OK;
}

/* A call costs little here, so nothing is gained by joining a step's two. */
const dp_recurrence_route *dp_cpu_recurrence_route(const dp_queue *queue,
                                                   const dp_recurrence_args *args) {
    (void)queue;
    (void)args;
    return NULL;
}
