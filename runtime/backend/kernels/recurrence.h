/* One layer of an LSTM or a GRU, in one direction. Its arrays are in the order of the steps, so
 * that each step's rows lie together and both directions run the same way. */
#ifndef DP_BACKEND_KERNELS_RECURRENCE_H
#define DP_BACKEND_KERNELS_RECURRENCE_H

#include "runtime/backend/kernels/progress.h"
#include "runtime/base/memory.h"

typedef enum dp_cell { DP_CELL_LSTM, DP_CELL_GRU } dp_cell;

/* Backward needs this many numbers of each unit at each step, and no cell has more gates. */
#define DP_CELL_SLOTS 4

DP_SHARED_MATH int dp_gate_count(dp_cell cell) {
    return cell == DP_CELL_LSTM ? 4 : 3;
}

/* Copies between [rows, steps, line] and [steps, rows, line], with zeros beyond each row's length.
 */
typedef struct dp_reorder_steps_args {
    const void *from;
    void *to;
    int64_t rows;
    int64_t steps;
    int64_t line_bytes;     /* even; the arrays are aligned to its factors, up to 16 */
    const int64_t *lengths; /* NULL if every row is full */
    bool to_steps;
    bool reverse;          /* a row's first step is the last of its length */
    dp_progress *progress; /* if set, a length out of range is reported */
    int32_t node;
} dp_reorder_steps_args;

DP_DECLARE_KERNEL(dp_status, reorder_steps, dp_reorder_steps_args)

typedef struct dp_line_move {
    const char *from; /* NULL for zeros */
    char *to;
} dp_line_move;

/* `line` counts over [rows, steps]. A length out of range counts as 0. */
DP_SHARED_MATH dp_line_move dp_move_of_line(const dp_reorder_steps_args *args, int64_t line) {
    const int64_t row = line / args->steps;
    const int64_t time = line - row * args->steps;
    int64_t length = args->lengths != NULL ? args->lengths[row] : args->steps;
    if (length < 0 || length > args->steps) {
        if (args->progress != NULL && time == 0) {
            dp_report_fault(args->progress, DP_FAULT_INDEX, args->node, length, args->steps + 1);
        }
        length = 0;
    }
    const int64_t step = args->reverse && time < length ? length - 1 - time : time;
    const int64_t by_rows = line * args->line_bytes;
    const int64_t by_steps = (step * args->rows + row) * args->line_bytes;
    const char *from = (const char *)args->from + (args->to_steps ? by_rows : by_steps);
    const dp_line_move move = {time < length ? from : NULL,
                               (char *)args->to + (args->to_steps ? by_steps : by_rows)};
    return move;
}

typedef enum dp_recurrent_parameter {
    DP_WEIGHT_IH,
    DP_WEIGHT_HH,
    DP_BIAS_IH,
    DP_BIAS_HH,
    DP_RECURRENT_PARAMETERS
} dp_recurrent_parameter;

/* A `void *` array holds `type`, but for the biases, which are fp32 or NULL. "Wide" is gates ·
 * hidden. Beyond its length a row keeps its state, so the last step has every row's last. */
typedef struct dp_recurrence_args {
    dp_cell cell;
    dp_dtype type;
    int64_t steps;
    int64_t rows;
    int64_t in;
    int64_t hidden;
    bool has_lengths;
    bool has_backward;
    const int64_t *lengths;
    const void *parameters[DP_RECURRENT_PARAMETERS];

    void *x;         /* [steps, rows, in] */
    void *projected; /* [steps, rows, wide]: x·weight_ihᵀ + bias_ih */
    void *h;         /* [steps + 1, rows, hidden], starting with the initial state */
    float *c;        /* likewise an LSTM's cell state, or a GRU's h before it is rounded */
    int64_t c_pitch; /* from step to step; 0 if each overwrites the last */
    void *slots;     /* [steps, rows, DP_CELL_SLOTS, hidden]; if c_pitch is 0, one step */
    const float *recurrent_bias; /* bias_hh, or zeros */

    void *dy;         /* [steps, rows, hidden] */
    float *dh;        /* [rows, hidden]: the last state's gradient, and then the earlier ones' */
    float *dc;        /* likewise */
    void *dprojected; /* like `projected` */
    void *drecurrent; /* the same of h·weight_hhᵀ + bias_hh; for an LSTM, the same array */
    void *dx;         /* like x */
    float *gradients[DP_RECURRENT_PARAMETERS]; /* NULL if not wanted */
    bool accumulates[DP_RECURRENT_PARAMETERS];

    void *saved; /* these two are the route's own */
    void *scratch;
} dp_recurrence_args;

DP_SHARED_MATH int64_t dp_wide(const dp_recurrence_args *args) {
    return dp_gate_count(args->cell) * args->hidden;
}

/* One step's element-wise work, between two products. Forward's is h·weight_hhᵀ, [rows, wide].
 * Backward's is the next step's drecurrent·weight_hh, [rows, hidden], which `dh` does not hold. */
typedef struct dp_cell_step_args {
    dp_recurrence_args layer;
    int64_t step;
    const void *product;
    void *operand; /* gets an aligned copy of what the next product reads */
} dp_cell_step_args;

DP_DECLARE_KERNEL(dp_status, cell_forward, dp_cell_step_args)
DP_DECLARE_KERNEL(dp_status, cell_backward, dp_cell_step_args)

typedef struct dp_recurrence_needs {
    size_t saved_bytes;
    size_t scratch_bytes;
} dp_recurrence_needs;

/* A way through all the steps. It goes from `projected` to h, c and the slots, and back to
 * dprojected, drecurrent, dh and dc, leaving out of dh the first step's product.
 *
 * A whole one does the other products too, and needs none of those four arrays of gates: it goes
 * from x to h and the last c, and back to dx, the parameters' gradients and the complete dh. */
typedef struct dp_recurrence_route {
    bool is_whole;
    dp_status (*prepare)(const dp_queue *queue, const dp_recurrence_args *args,
                         dp_recurrence_needs *needs);
    dp_status (*forward)(const dp_queue *queue, const dp_recurrence_args *args);
    dp_status (*backward)(const dp_queue *queue, const dp_recurrence_args *args);
} dp_recurrence_route;

/* The device's own route, or NULL for a product and a kernel at each step. It reads no pointer. */
DP_DECLARE_KERNEL(const dp_recurrence_route *, recurrence_route, dp_recurrence_args)

/* Hands out aligned parts of a block. With no block it only counts, and its parts are not NULL. */
typedef struct dp_parts {
    char *block;
    size_t bytes;
} dp_parts;

static inline void *dp_next_part(dp_parts *parts, int64_t count, size_t size) {
    char *part = parts->block != NULL ? parts->block + parts->bytes : (char *)"";
    parts->bytes += dp_align((size_t)count * size);
    return part;
}

#endif
