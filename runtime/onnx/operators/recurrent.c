/* LSTM and GRU, which are one layer each. */
#include "runtime/onnx/operator.h"

enum { X, W, R, B, LENGTHS, INITIAL_H, INITIAL_C, PEEPHOLES };
enum { GRU = 3, LSTM = 4 }; /* their numbers of gates */

typedef struct layer {
    int32_t gates;
    int64_t directions;
    int64_t hidden;
    bool is_batch_first;
    dp_size batch;
} layer;

/* Part `part` of one direction's weights or biases, with its gates in PyTorch's order. */
static dp_value reordered(dp_visit *visit, const layer *cell, int32_t input, int64_t direction,
                          int64_t part) {
    static const int64_t places[][LSTM] = {[GRU] = {1, 0, 2}, [LSTM] = {0, 2, 3, 1}};
    dp_value whole =
        dp_select(visit->module, dp_value_of(visit, visit->inputs[input]), 0, direction);
    dp_value gates[LSTM];
    for (int32_t i = 0; i < cell->gates; i++) {
        int64_t begin = (part * cell->gates + places[cell->gates][i]) * cell->hidden;
        gates[i] = dp_slice(visit->module, whole, 0, begin, begin + cell->hidden, 1);
    }
    return dp_concat(visit->module, gates, cell->gates, 0);
}

static bool has_shape(dp_visit *visit, int32_t input, const dp_dims *dims) {
    const dp_term *term = dp_optional_input(visit, input);
    return term == NULL ||
           DP_NEED(visit, dp_dims_equal(&term->dims, dims), "input %d has the shape %s, not %s",
                   input, dp_dims_label(&term->dims).text, dp_dims_label(dims).text);
}

static dp_term *swap_layout(dp_visit *visit, const layer *cell, dp_term *term) {
    return cell->is_batch_first ? term : dp_swap_axes(visit, term, 0, 1);
}

static dp_value initial_state(dp_visit *visit, const layer *cell, int32_t input) {
    dp_term *state = dp_optional_input(visit, input);
    const dp_size directions = dp_fixed(cell->directions);
    if (state == NULL ||
        !has_shape(visit, input,
                   DP_DIMS(cell->is_batch_first ? cell->batch : directions,
                           cell->is_batch_first ? directions : cell->batch,
                           dp_fixed(cell->hidden))) ||
        state->is_zero) {
        return dp_no_value();
    }
    state = swap_layout(visit, cell, state);
    return state != NULL ? dp_expanded(visit, state, &state->dims, true) : dp_no_value();
}

static bool describe(dp_visit *visit, layer *cell) {
    const Onnx__NodeProto *node = visit->node;
    const dp_dims *x = &visit->inputs[X]->dims;
    const dp_dims *r = &visit->inputs[R]->dims;
    if (!DP_NEED(visit, x->rank == 3 && r->rank == 3 && dp_fixed_count(r) > 0,
                 "inputs that do not have three dimensions") ||
        !DP_NEED(visit, dp_optional_input(visit, PEEPHOLES) == NULL, "peepholes") ||
        !DP_NEED(visit, visit->variant == LSTM || dp_attribute(node, "linear_before_reset") != NULL,
                 "`linear_before_reset` = 0")) {
        return false;
    }
    *cell = (layer){visit->variant,
                    dp_attribute_is(node, "direction", "bidirectional") ? 2 : 1,
                    r->sizes[2].factor,
                    dp_integer_attribute(node, "layout", 0) != 0,
                    {0}};
    cell->batch = x->sizes[!cell->is_batch_first];
    const dp_size directions = dp_fixed(cell->directions);
    const dp_size wide = dp_fixed(cell->gates * cell->hidden);
    return DP_NEED(visit,
                   visit->inputs[X]->has_rows && dp_size_is(dp_in_one_row(cell->batch), 1) &&
                       (dp_has_batch(cell->batch) || dp_batch_axis(x) < 0),
                   "the batch of %s is not the model's", dp_dims_label(x).text) &&
           has_shape(visit, W, DP_DIMS(directions, wide, x->sizes[2])) &&
           has_shape(visit, R, DP_DIMS(directions, wide, r->sizes[2])) &&
           has_shape(visit, B, DP_DIMS(directions, dp_fixed(2 * wide.factor))) &&
           has_shape(visit, LENGTHS, DP_DIMS(cell->batch));
}

static dp_term *recur(dp_visit *visit) {
    layer cell;
    dp_term *x = describe(visit, &cell) ? swap_layout(visit, &cell, visit->inputs[X]) : NULL;
    if (x == NULL) {
        return NULL;
    }
    dp_term *lengths = dp_optional_input(visit, LENGTHS);
    dp_recurrent_options options =
        DP_INIT(dp_recurrent_options, .bidirectional = cell.directions == 2,
                .no_bias = dp_optional_input(visit, B) == NULL);
    options.lengths =
        lengths != NULL ? dp_expanded(visit, lengths, &lengths->dims, true) : dp_no_value();
    options.initial.hidden = initial_state(visit, &cell, INITIAL_H);
    options.initial.cell = initial_state(visit, &cell, INITIAL_C);
    dp_value parameters[8];
    int32_t count = 0;
    for (int64_t i = 0; i < cell.directions; i++) {
        parameters[count++] = reordered(visit, &cell, W, i, 0);
        parameters[count++] = reordered(visit, &cell, R, i, 0);
        for (int64_t part = 0; part < 2 && !options.no_bias; part++) {
            parameters[count++] = reordered(visit, &cell, B, i, part);
        }
    }
    dp_recurrent_state last;
    dp_value y = (cell.gates == LSTM ? dp_lstm_using : dp_gru_using)(
        visit->module, dp_value_of(visit, x), parameters, count, &options, &last);
    const dp_size directions = dp_fixed(cell.directions);
    const dp_size hidden = dp_fixed(cell.hidden);
    for (int32_t i = 0; i < (cell.gates == LSTM ? 2 : 1); i++) {
        dp_term *state = dp_result(visit, DP_REAL, DP_DIMS(cell.batch, directions, hidden),
                                   i == 0 ? last.hidden : last.cell, x);
        dp_set_output(visit, 1 + i, swap_layout(visit, &cell, state));
    }
    dp_term *steps =
        dp_result(visit, DP_REAL, DP_DIMS(cell.batch, x->dims.sizes[1], directions, hidden), y, x);
    return cell.is_batch_first ? steps : dp_permute_term(visit, steps, (int32_t[]){1, 2, 0, 3});
}

#define RECURRENT "direction=forward|bidirectional hidden_size layout=0|1 "

const dp_operator dp_recurrent_operators[] = {
    {"GRU", recur, 3, 6, RECURRENT "linear_before_reset=1", GRU},
    {"LSTM", recur, 3, 8, RECURRENT "input_forget=0", LSTM},
    {0}};
