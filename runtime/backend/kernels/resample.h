/* Upsampling, adaptive pooling and padding of channels-last images. Along each axis, an output is a
 * weighted sum of neighbouring inputs. Forward lists those in a table, and also each input's
 * readers, so backward gathers too: it needs no atomics, and is forward's exact transpose. */
#ifndef DP_BACKEND_KERNELS_RESAMPLE_H
#define DP_BACKEND_KERNELS_RESAMPLE_H

#include "runtime/backend/queue.h"

typedef enum dp_resampling {
    DP_RESAMPLE_NEAREST,
    DP_RESAMPLE_LINEAR,
    DP_RESAMPLE_AVERAGE,
    DP_RESAMPLE_FILL,
    DP_RESAMPLE_REFLECT,
    DP_RESAMPLE_REPLICATE
} dp_resampling;

typedef struct dp_resampled_axis {
    dp_resampling kind;
    int32_t in;
    int32_t out;
    int32_t before; /* the padding ahead of input 0 */
    float scale;    /* inputs to an output, in fp32 so that positions round as PyTorch's do */
    float centre;   /* where a pixel's sample lies in it: 0.5, or 0 with aligned corners */
} dp_resampled_axis;

/* The inputs behind an output. With none, the output is the fill value. */
typedef struct __attribute__((aligned(16))) dp_sources {
    int32_t first;
    int32_t count;
    float first_weight;
    float weight; /* of each of the others */
} dp_sources;

/* The outputs that read an input: a range of them, and then its mirror images. */
typedef struct __attribute__((aligned(16))) dp_readers {
    int32_t first;
    int32_t count; /* with the mirror images */
    int32_t last;  /* the last two, which need not be in the range */
    int32_t next_to_last;
} dp_readers;

typedef struct dp_axis_table {
    dp_sources *sources; /* [out] */
    dp_readers *readers; /* [in] */
} dp_axis_table;

typedef struct dp_resample_args {
    dp_dtype type;
    int64_t images;
    int32_t channels;
    dp_resampled_axis down;
    dp_resampled_axis across;
    float fill;
    dp_axis_table rows; /* forward writes these two, and backward reads them */
    dp_axis_table columns;
    const void *from; /* x, or in backward dy */
    void *to;
} dp_resample_args;

DP_DECLARE_KERNEL(dp_status, resample_forward, dp_resample_args)
DP_DECLARE_KERNEL(dp_status, resample_backward, dp_resample_args)

DP_SHARED_MATH int32_t dp_clamp_position(int32_t position, int32_t size) {
    return position < 0 ? 0 : position < size ? position : size - 1;
}

DP_SHARED_MATH dp_sources dp_linear_sources(dp_resampled_axis axis, int32_t output) {
    float position = axis.scale * ((float)output + axis.centre) - axis.centre;
    position = position > 0 ? position : 0;
    int32_t first = dp_clamp_position((int32_t)position, axis.in);
    float fraction = position - (float)first;
    dp_sources both = {first, 2, 1 - fraction, fraction};
    dp_sources edge = {first, 1, 1, 1};
    return first + 1 < axis.in ? both : edge;
}

DP_SHARED_MATH dp_sources dp_sources_of(dp_resampled_axis axis, int32_t output) {
    int32_t position = output - axis.before;
    dp_sources sources = {dp_clamp_position(position, axis.in), 1, 1, 1};
    switch (axis.kind) {
    case DP_RESAMPLE_NEAREST:
        sources.first = dp_clamp_position((int32_t)((float)output * axis.scale), axis.in);
        break;
    case DP_RESAMPLE_LINEAR:
        return dp_linear_sources(axis, output);
    case DP_RESAMPLE_AVERAGE:
        sources.first = (int32_t)((int64_t)output * axis.in / axis.out);
        sources.count =
            (int32_t)((((int64_t)output + 1) * axis.in + axis.out - 1) / axis.out) - sources.first;
        sources.first_weight = sources.weight = 1 / (float)sources.count;
        break;
    case DP_RESAMPLE_FILL:
        sources.count = sources.first == position;
        break;
    case DP_RESAMPLE_REFLECT:
        sources.first = 2 * sources.first - position;
        break;
    case DP_RESAMPLE_REPLICATE:
        break;
    }
    return sources;
}

/* The first output whose sources start after `input` or, with `by_end`, end after it. Sources must
 * not move backwards. */
DP_SHARED_MATH int32_t dp_first_output_past(dp_resampled_axis axis, int32_t input, bool by_end) {
    int32_t low = 0;
    int32_t high = axis.out;
    while (low < high) {
        int32_t middle = (low + high) / 2;
        dp_sources sources = dp_sources_of(axis, middle);
        if (sources.first + (by_end ? sources.count : 0) > input) {
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    return low;
}

DP_SHARED_MATH void dp_add_reader(dp_readers *readers, dp_resampled_axis axis, int32_t position) {
    int32_t output = position + axis.before;
    if (output >= 0 && output < axis.out) {
        readers->first = readers->count++ == 0 ? output : readers->first;
        readers->next_to_last = readers->last;
        readers->last = output;
    }
}

DP_SHARED_MATH dp_readers dp_readers_of(dp_resampled_axis axis, int32_t input) {
    dp_readers readers = {0, 0, 0, 0};
    if (axis.kind != DP_RESAMPLE_FILL && axis.kind != DP_RESAMPLE_REFLECT) {
        int32_t first = dp_first_output_past(axis, input, true);
        int32_t end = dp_first_output_past(axis, input, false);
        dp_readers range = {first, end - first, end - 1, end - 2};
        return range;
    }
    dp_add_reader(&readers, axis, input);
    if (axis.kind == DP_RESAMPLE_REFLECT && input > 0) {
        dp_add_reader(&readers, axis, -input);
    }
    if (axis.kind == DP_RESAMPLE_REFLECT && input < axis.in - 1) {
        dp_add_reader(&readers, axis, 2 * (axis.in - 1) - input);
    }
    return readers;
}

DP_SHARED_MATH int32_t dp_table_entries(dp_resampled_axis axis) {
    return axis.out + axis.in;
}

/* Writes one of the entries of both axes' tables. */
DP_SHARED_MATH void dp_tabulate(const dp_resample_args *args, int32_t entry) {
    bool is_row = entry < dp_table_entries(args->down);
    const dp_resampled_axis axis = is_row ? args->down : args->across;
    const dp_axis_table table = is_row ? args->rows : args->columns;
    entry -= is_row ? 0 : dp_table_entries(args->down);
    if (entry < axis.out) {
        table.sources[entry] = dp_sources_of(axis, entry);
    } else {
        table.readers[entry - axis.out] = dp_readers_of(axis, entry - axis.out);
    }
}

/* One term of a sum along an axis. */
typedef struct dp_term {
    int32_t position;
    float weight;
} dp_term;

DP_SHARED_MATH dp_term dp_source_term(dp_sources sources, int32_t index) {
    dp_term term = {sources.first + index, index == 0 ? sources.first_weight : sources.weight};
    return term;
}

DP_SHARED_MATH dp_term dp_reader_term(dp_axis_table table, int32_t input, dp_readers readers,
                                      int32_t index) {
    int32_t output = index == readers.count - 1   ? readers.last
                     : index == readers.count - 2 ? readers.next_to_last
                                                  : readers.first + index;
    const dp_sources sources = table.sources[output];
    dp_term term = {output, input == sources.first ? sources.first_weight : sources.weight};
    return term;
}

#endif
