/* Operators that reduce axes. */
#include "runtime/onnx/operator.h"

typedef enum reduction { SUM, MEAN, MAX, MIN, L1, L2, SUM_SQUARE, LOG_SUM, LOG_SUM_EXP } reduction;

static dp_dims reduced_dims(const dp_dims *from, uint32_t axes, bool keeps) {
    dp_dims dims = {0};
    for (int32_t i = 0; i < from->rank; i++) {
        if (keeps || (axes >> i & 1) == 0) {
            dims.sizes[dims.rank++] = axes >> i & 1 ? dp_fixed(1) : from->sizes[i];
        }
    }
    return dims;
}

static dp_value apply(dp_module *module, reduction how, dp_value x, const int32_t *over,
                      int32_t count) {
    const dp_reduced_dimensions keep = DP_KEEP_DIMENSIONS;
    switch (how) {
    case SUM:
        return dp_reduce_sum(module, x, over, count, keep);
    case MEAN:
        return dp_reduce_mean(module, x, over, count, keep);
    case MAX:
        return dp_reduce_max(module, x, over, count, keep);
    case MIN:
        return dp_reduce_min(module, x, over, count, keep);
    case L1:
        return dp_reduce_sum(module, dp_abs(module, x), over, count, keep);
    case L2:
        return dp_sqrt(module, dp_reduce_sum(module, dp_multiply(module, x, x), over, count, keep));
    case SUM_SQUARE:
        return dp_reduce_sum(module, dp_multiply(module, x, x), over, count, keep);
    case LOG_SUM:
        return dp_log(module, dp_reduce_sum(module, x, over, count, keep));
    case LOG_SUM_EXP:
        break;
    }
    dp_value top = dp_stop_gradient(module, dp_reduce_max(module, x, over, count, keep));
    top = dp_clamp(module, top, -0x1p127, 0x1p127);
    x = dp_exp(module, dp_subtract(module, x, top));
    return dp_add(module, dp_log(module, dp_reduce_sum(module, x, over, count, keep)), top);
}

/* Pooling reads an image in the layout that a convolution left it in. */
static bool is_global_pooling(const dp_term *x, reduction how, uint32_t axes) {
    return how == MEAN && x->element == DP_REAL && x->has_rows && x->dims.rank == 4 &&
           axes == dp_axes_from(2, 4) && dp_is_compact(&x->dims) &&
           dp_is_fixed(dp_span(&x->dims, 2, 4));
}

static dp_term *reduce_axes(dp_visit *visit, dp_term *x, reduction how, uint32_t axes, bool keeps) {
    if (x == NULL) {
        return NULL;
    }
    const dp_dims dims = reduced_dims(&x->dims, axes, keeps);
    dp_frame frame = dp_frame_of_reals(visit, x, axes);
    int32_t over[DP_MAX_RANK + 1];
    int32_t count = 0;
    for (int32_t i = 0; i < x->dims.rank; i++) {
        over[count] = i + frame.shift;
        count += (int32_t)(axes >> i & 1);
    }
    if (!DP_NEED(visit, count > 0 || how <= MIN, "a reduction over no axis")) {
        return NULL;
    }
    if (is_global_pooling(x, how, axes)) {
        frame.value = dp_avg_pool2d(visit->module, frame.value, x->dims.sizes[2].factor,
                                    x->dims.sizes[3].factor, NULL);
    } else if (count > 0) {
        frame.value = apply(visit->module, how, frame.value, over, count);
    }
    return dp_result_of_reals(visit, x->element, &dims, frame.value, x);
}

/* The axes were an attribute until opset 18. */
static dp_term *reduce(dp_visit *visit) {
    dp_term *x = visit->inputs[0];
    const dp_integers listed = dp_optional_input(visit, 1) != NULL
                                   ? dp_list_input(visit, 1)
                                   : dp_list_attribute(visit, "axes");
    uint32_t axes = dp_axes(visit, &listed, x->dims.rank);
    if (listed.count == 0 && dp_integer_attribute(visit->node, "noop_with_empty_axes", 0) == 0) {
        axes = dp_axes_from(0, x->dims.rank);
    }
    return reduce_axes(visit, x, (reduction)visit->variant, axes,
                       dp_integer_attribute(visit->node, "keepdims", 1) != 0);
}

static dp_term *pool_globally(dp_visit *visit) {
    dp_term *x = visit->inputs[0];
    return DP_NEED(visit, x->dims.rank >= 2, "fewer than two dimensions")
               ? reduce_axes(visit, x, (reduction)visit->variant, dp_axes_from(2, x->dims.rank),
                             true)
               : NULL;
}

static dp_term *place_of_extreme(dp_visit *visit) {
    dp_term *x = visit->inputs[0];
    int32_t rank = x->dims.rank;
    int32_t axis = dp_axis(visit, dp_integer_attribute(visit->node, "axis", 0), rank);
    const dp_dims dims =
        reduced_dims(&x->dims, 1U << axis, dp_integer_attribute(visit->node, "keepdims", 1) != 0);
    const dp_frame frame = dp_frame_of_reals(visit, x, 1U << axis);
    if (!dp_visit_ok(visit)) {
        return NULL;
    }
    dp_value value = visit->variant == MIN ? dp_negate(visit->module, frame.value) : frame.value;
    return dp_result(visit, DP_WHOLE, &dims, dp_argmax(visit->module, value, axis + frame.shift),
                     x);
}

/* Each place sums the elements that count for it. Models use this on masks, which are short. */
static dp_term *running_sum(dp_visit *visit) {
    static const dp_combination counts[2][2] = {{DP_AT_MOST, DP_LESS}, {DP_AT_LEAST, DP_GREATER}};
    dp_term *x = visit->inputs[0];
    int32_t rank = x->dims.rank;
    int32_t axis = dp_axis(visit, dp_integer_input(visit, 1, 0), rank);
    if (!dp_keeps_rows_apart(visit, x, 1U << axis)) {
        return NULL;
    }
    if (dp_is_filled_with(x, 0)) {
        return x;
    }
    dp_term *places = dp_count_up(visit, x->dims.sizes[axis]);
    dp_term *counted = dp_combine(visit,
                                  counts[dp_integer_attribute(visit->node, "reverse", 0) != 0]
                                        [dp_integer_attribute(visit->node, "exclusive", 0) != 0],
                                  dp_add_axes(visit, places, 0, 1), places);
    dp_term *zero = dp_convert(visit, dp_known_whole(visit, dp_fixed(0)), x->element);
    x = dp_add_axes(visit, dp_swap_axes(visit, x, axis, rank - 1), 0, 1);
    x = reduce_axes(visit, dp_choose(visit, counted, x, zero), SUM, 1U << (rank - 1), false);
    return dp_swap_axes(visit, x, axis, rank - 1);
}

#define REDUCTION(name, how)                                                                       \
    { name, reduce, 1, 2, "axes keepdims noop_with_empty_axes", how }

const dp_operator dp_reduction_operators[] = {
    {"ArgMax", place_of_extreme, 1, 1, "axis keepdims select_last_index=0", MAX},
    {"ArgMin", place_of_extreme, 1, 1, "axis keepdims select_last_index=0", MIN},
    {"CumSum", running_sum, 2, 2, "exclusive reverse", 0},
    {"GlobalAveragePool", pool_globally, 1, 1, "", MEAN},
    {"GlobalMaxPool", pool_globally, 1, 1, "", MAX},
    REDUCTION("ReduceL1", L1),
    REDUCTION("ReduceL2", L2),
    REDUCTION("ReduceLogSum", LOG_SUM),
    REDUCTION("ReduceLogSumExp", LOG_SUM_EXP),
    REDUCTION("ReduceMax", MAX),
    REDUCTION("ReduceMean", MEAN),
    REDUCTION("ReduceMin", MIN),
    REDUCTION("ReduceSum", SUM),
    REDUCTION("ReduceSumSquare", SUM_SQUARE),
    {0}};
