/* Cutting tensors up, and joining them. */
#include "runtime/base/memory.h"
#include "runtime/onnx/operator.h"

enum { DATA, STARTS, ENDS, AXES, STEPS };

static dp_term *slice_backwards(dp_visit *visit, dp_term *x, int32_t axis, dp_size begin,
                                dp_size end, int64_t step) {
    int64_t size = x->dims.sizes[axis].factor;
    if (!DP_NEED(visit, dp_is_fixed(x->dims.sizes[axis]) && dp_is_fixed(begin) && dp_is_fixed(end),
                 "a negative step with a size that varies")) {
        return NULL;
    }
    step = dp_max(step, -size - 1);
    int64_t first = dp_min(dp_max(begin.factor + (begin.factor < 0 ? size : 0), 0), size - 1);
    int64_t last = dp_min(dp_max(end.factor + (end.factor < 0 ? size : 0), -1), size - 1);
    dp_term *steps = dp_count_up(visit, dp_fixed(first > last ? 1 + (last - first + 1) / step : 0));
    steps = dp_combine_with(visit, DP_MULTIPLY, steps, step);
    return dp_take_listed(visit, x, dp_combine_with(visit, DP_ADD, steps, first), axis);
}

static dp_term *slice(dp_visit *visit) {
    dp_term *x = visit->inputs[DATA];
    const dp_dims starts = dp_dims_input(visit, STARTS);
    const dp_dims ends = dp_dims_input(visit, ENDS);
    const dp_integers axes = dp_list_input(visit, AXES);
    const dp_integers steps = dp_list_input(visit, STEPS);
    if (!DP_NEED(visit,
                 ends.rank == starts.rank && (axes.count == 0 || axes.count == starts.rank) &&
                     (steps.count == 0 || steps.count == starts.rank),
                 "lists of different lengths")) {
        return NULL;
    }
    for (int32_t i = 0; x != NULL && i < starts.rank; i++) {
        int32_t axis = dp_axis(visit, axes.count > 0 ? axes.at[i] : i, x->dims.rank);
        int64_t step = steps.count > 0 ? steps.at[i] : 1;
        if (!DP_NEED(visit, step != 0, "a step of 0")) {
            return NULL;
        }
        x = (step > 0 ? dp_slice_term : slice_backwards)(visit, x, axis, starts.sizes[i],
                                                         ends.sizes[i], step);
    }
    return x;
}

/* Either a list of sizes, or one size for all the parts but a shorter last. */
typedef struct cuts {
    int32_t axis;
    int64_t size;
    dp_integers sizes;
    int64_t each;
    int64_t count;
} cuts;

static cuts cuts_of(dp_visit *visit, const Onnx__NodeProto *node, const dp_term *x) {
    cuts made = {.axis = dp_axis(visit, dp_integer_attribute(node, "axis", 0), x->dims.rank)};
    if (dp_keeps_rows_apart(visit, x, 1U << made.axis) &&
        DP_NEED(visit, dp_is_fixed(x->dims.sizes[made.axis]), "splitting a size that varies")) {
        made.size = x->dims.sizes[made.axis].factor;
    }
    return made;
}

static bool sizes_add_up(dp_visit *visit, const cuts *made) {
    int64_t left = made->size;
    for (int32_t i = 0; i < made->sizes.count && left >= 0; i++) {
        left = made->sizes.at[i] >= 0 ? left - made->sizes.at[i] : -1;
    }
    return DP_NEED(visit, made->each > 0 || left == 0, "sizes that do not add up to the axis's");
}

static dp_term *part_of(dp_visit *visit, dp_term *x, const cuts *made, int64_t index) {
    int64_t begin = index * made->each;
    for (int64_t i = 0; made->each == 0 && i < index; i++) {
        begin += made->sizes.at[i];
    }
    int64_t end = begin + (made->each > 0 ? made->each : made->sizes.at[index]);
    return dp_slice_term(visit, x, made->axis, dp_fixed(begin), dp_fixed(end), 1);
}

static dp_term *split(dp_visit *visit) {
    cuts made = cuts_of(visit, visit->node, visit->inputs[DATA]);
    made.sizes = dp_list_input(visit, 1);
    made.each = made.sizes.count > 0 ? 0 : dp_divide_up(made.size, visit->output_count);
    if (!DP_NEED(visit, made.each > 0 || made.sizes.count == visit->output_count,
                 "other than one size for each output") ||
        !sizes_add_up(visit, &made)) {
        return NULL;
    }
    for (int32_t i = 0; i < visit->output_count; i++) {
        visit->outputs[i] = part_of(visit, visit->inputs[DATA], &made, i);
    }
    return visit->outputs[0];
}

static dp_term *split_to_sequence(dp_visit *visit) {
    dp_term *sequence = dp_new_term(visit, visit->inputs[DATA]->element, &(dp_dims){0});
    if (sequence != NULL) {
        sequence->is_sequence = true;
    }
    return sequence;
}

static dp_term *sequence_at(dp_visit *visit) {
    const dp_term *sequence = visit->inputs[0];
    dp_term *x = sequence->sources[0];
    dp_term *sizes = sequence->sources[1];
    int64_t index = dp_integer_input(visit, 1, 0);
    cuts made = cuts_of(visit, sequence->node, x);
    visit->inputs[1] = sizes; /* to be read like an input */
    made.sizes = dp_list_input(visit, 1);
    if (sizes == NULL || sizes->dims.rank == 0) {
        made.each = sizes == NULL ? 1 : dp_min(made.sizes.at[0], made.size);
        (void)DP_NEED(visit, made.each > 0, "parts with no elements");
    }
    made.count = made.each > 0 ? dp_divide_up(made.size, made.each) : made.sizes.count;
    if (!sizes_add_up(visit, &made) ||
        !DP_NEED(visit, index >= -made.count && index < made.count, "a position out of range")) {
        return NULL;
    }
    dp_term *part = part_of(visit, x, &made, index < 0 ? index + made.count : index);
    if (sizes != NULL || dp_integer_attribute(sequence->node, "keepdims", 1) != 0) {
        return part;
    }
    dp_dims dims = {.rank = x->dims.rank - 1};
    for (int32_t i = 0; i < dims.rank; i++) {
        dims.sizes[i] = x->dims.sizes[i + (i >= made.axis)];
    }
    return dp_reshape_term(visit, part, &dims);
}

/* Indices for GatherND, of which the first is the row's own number. */
static bool starts_with_row_numbers(const dp_visit *visit, int32_t axis) {
    const dp_term *first = visit->inputs[0];
    bool starts = first->numbering == DP_ROW_NUMBERS && axis == first->dims.rank - 1 &&
                  dp_size_is(first->dims.sizes[axis], 1);
    for (int32_t i = 1; starts && i < visit->input_count; i++) {
        starts = visit->inputs[i]->numbering == DP_NO_ROW_NUMBERS;
    }
    return starts;
}

static dp_term *concat(dp_visit *visit) {
    int32_t axis =
        dp_axis(visit, dp_integer_attribute(visit->node, "axis", 0), visit->inputs[0]->dims.rank);
    dp_term *whole = dp_join_terms(visit, visit->inputs, visit->input_count, axis);
    if (whole != NULL && whole != visit->inputs[0] && starts_with_row_numbers(visit, axis)) {
        whole->numbering = DP_ROW_NUMBERS_FIRST;
        visit->used_row_numbers = true;
    }
    return whole;
}

const dp_operator dp_slicing_operators[] = {
    {"Concat", concat, 1, DP_ANY_NUMBER, "axis", 0},
    {"SequenceAt", sequence_at, 2, 2, "", 0},
    {"Slice", slice, 3, 5, "", 0},
    {"Split", split, 1, 2, "axis num_outputs", 0},
    {"SplitToSequence", split_to_sequence, 1, 2, "axis keepdims", 0},
    {0}};
