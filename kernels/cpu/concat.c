#include "runtime/backend/kernels/concat.h"

#include "kernels/cpu/loops.h"

static void copy_rows(const void *context, int64_t begin, int64_t end) {
    const dp_concat_args *args = context;
    int64_t size = (int64_t)dp_dtype_size(args->type);
    for (const dp_concat_part *part = args->parts; part < args->parts + args->part_count; part++) {
        for (int64_t row = begin; part->data != NULL && row < end; row++) {
            char *inside = (char *)args->whole + (row * args->columns + part->first_column) * size;
            char *apart = (char *)part->data + row * part->columns * size;
            memcpy(args->splits ? apart : inside, args->splits ? inside : apart,
                   (size_t)(part->columns * size));
        }
    }
}

dp_status dp_cpu_concat(const dp_queue *queue, const dp_concat_args *args) {
    dp_share_loop(queue, args->rows, dp_row_grain(args->columns), copy_rows, args);
    return DP_OK;
}
