#include "runtime/backend/kernels/resample.h"

#include "kernels/cpu/runs.h"

typedef struct job {
    const dp_resample_args *args;
    bool backward;
    int32_t from_rows, from_columns;
    int32_t to_rows, to_columns;
} job;

DP_SHARED_MATH int32_t term_count(const job *work, dp_axis_table table, int32_t at) {
    return work->backward ? table.readers[at].count : table.sources[at].count;
}

DP_SHARED_MATH dp_term term_of(const job *work, dp_axis_table table, int32_t at, int32_t index) {
    return work->backward ? dp_reader_term(table, at, table.readers[at], index)
                          : dp_source_term(table.sources[at], index);
}

/* `count` channels of one pixel of the result, from `channel` on. Each row of terms is summed by
 * itself, which keeps the rounding of a large window small. */
DP_SHARED_MATH void gather_run(const job *work, int64_t line, int32_t column, int64_t channel,
                               int64_t count) {
    const dp_resample_args *args = work->args;
    int64_t image = line / work->to_rows;
    int32_t row = (int32_t)(line % work->to_rows);
    int32_t rows = term_count(work, args->rows, row);
    int32_t columns = term_count(work, args->columns, column);
    bool is_filled = !work->backward && (rows == 0 || columns == 0);
    float sums[DP_RUN];
    float partial[DP_RUN];
    float values[DP_RUN];
    for (int64_t i = 0; i < count; i++) {
        sums[i] = is_filled ? args->fill : 0;
    }
    for (int32_t r = 0; r < rows; r++) {
        const dp_term down = term_of(work, args->rows, row, r);
        int64_t first = (image * work->from_rows + down.position) * work->from_columns;
        memset(partial, 0, (size_t)count * sizeof(float));
        for (int32_t c = 0; c < columns; c++) {
            const dp_term across = term_of(work, args->columns, column, c);
            dp_load_run(args->from, args->type,
                        (first + across.position) * args->channels + channel, count, values);
            for (int64_t i = 0; i < count; i++) {
                partial[i] += across.weight * values[i];
            }
        }
        for (int64_t i = 0; i < count; i++) {
            sums[i] += down.weight * partial[i];
        }
    }
    dp_store_run(args->to, args->type,
                 (line * work->to_columns + column) * args->channels + channel, count, sums);
}

DP_VECTORISED static void gather_lines(const void *context, int64_t begin, int64_t end) {
    const job *work = context;
    int64_t channels = work->args->channels;
    for (int64_t line = begin; line < end; line++) {
        for (int32_t column = 0; column < work->to_columns; column++) {
            for (int64_t channel = 0; channel < channels; channel += DP_RUN) {
                gather_run(work, line, column, channel, dp_min(DP_RUN, channels - channel));
            }
        }
    }
}

static dp_status gather(const dp_queue *queue, job work) {
    int64_t pixels =
        dp_max(work.to_columns, (int64_t)work.from_rows * work.from_columns / work.to_rows);
    dp_share_loop(queue, work.args->images * work.to_rows,
                  dp_row_grain(pixels * work.args->channels), gather_lines, &work);
    return DP_OK;
}

dp_status dp_cpu_resample_forward(const dp_queue *queue, const dp_resample_args *args) {
    for (int32_t i = 0; i < dp_table_entries(args->down) + dp_table_entries(args->across); i++) {
        dp_tabulate(args, i);
    }
    return gather(queue, (job){args, false, args->down.in, args->across.in, args->down.out,
                               args->across.out});
}

dp_status dp_cpu_resample_backward(const dp_queue *queue, const dp_resample_args *args) {
    return gather(
        queue, (job){args, true, args->down.out, args->across.out, args->down.in, args->across.in});
}
