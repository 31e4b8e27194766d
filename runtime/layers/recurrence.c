/* Puts the node's operands in the order of the steps, and hands them to a route. */
#include "runtime/layers/recurrence.h"

#include "runtime/backend/kernels/convert.h"
#include "runtime/layers/recurrence_products.h"

#include <inttypes.h>

/* The node has those of these inputs that were given, in this order. */
enum { X, PARAMETERS, H = PARAMETERS + DP_RECURRENT_PARAMETERS, C, LENGTHS, ROLES };

typedef struct settings {
    int32_t cell;
    int32_t reverse;
    int32_t inputs[ROLES]; /* -1 if it was not given */
} settings;

static const dp_slot *input_of(const dp_op *op, int role) {
    static const dp_slot absent;
    int32_t input = ((const settings *)dp_op_settings(op))->inputs[role];
    return input >= 0 ? &op->inputs[input] : &absent;
}

static dp_status describe(dp_op *op) {
    const settings *given = dp_op_settings(op);
    int64_t steps = op->inputs[X].shape.dims[1];
    int64_t hidden = input_of(op, PARAMETERS + DP_WEIGHT_HH)->shape.dims[1];
    if (given->inputs[LENGTHS] >= 0) {
        op->limit =
            (dp_index_limit){.noun = "length", .is_length = true, .input = given->inputs[LENGTHS]};
        DP_REQUIRE(dp_add_sizes(steps, 1, &op->limit.count), "the time dimension, %s, is too long",
                   dp_size_label(steps).text);
    }
    DP_TRY(dp_op_add_output(op, DP_F32, DP_SHAPE(DP_BATCH, steps, hidden)));
    DP_TRY(dp_op_add_output(op, DP_F32, DP_SHAPE(DP_BATCH, 1, hidden)));
    return given->cell == DP_CELL_LSTM ? dp_op_add_output(op, DP_F32, DP_SHAPE(DP_BATCH, 1, hidden))
                                       : DP_OK;
}

typedef struct layer {
    dp_recurrence_args args;
    const dp_recurrence_route *route;
    dp_parts saved; /* these count the layer's own arrays, which come before the route's */
    dp_parts scratch;
} layer;

static dp_recurrence_args args_of(const dp_op *op) {
    const settings *given = dp_op_settings(op);
    const dp_slot *x = &op->inputs[X];
    dp_recurrence_args args = {.cell = (dp_cell)given->cell,
                               .type = x->dtype,
                               .steps = x->shape.dims[1],
                               .rows = x->shape.dims[0],
                               .in = x->shape.dims[2],
                               .hidden = dp_shape_last(op->outputs[DP_RECURRENCE_Y].shape),
                               .has_lengths = given->inputs[LENGTHS] >= 0,
                               .lengths = input_of(op, LENGTHS)->data};
    for (int role = 0; role < ROLES; role++) {
        args.has_backward |= input_of(op, role)->wants_gradient;
    }
    for (int i = 0; i < DP_RECURRENT_PARAMETERS; i++) {
        const dp_slot *parameter = input_of(op, PARAMETERS + i);
        args.parameters[i] = parameter->data;
        args.gradients[i] = parameter->gradient;
        args.accumulates[i] = parameter->accumulate;
    }
    return args;
}

static void place_gradients(const dp_op *op, layer *made) {
    dp_recurrence_args *args = &made->args;
    const size_t size = dp_dtype_size(args->type);
    const int64_t lines = args->steps * args->rows;
    args->dy = dp_next_part(&made->scratch, lines * args->hidden, size);
    args->dh = dp_next_part(&made->scratch, args->rows * args->hidden, sizeof(float));
    args->dc = dp_next_part(&made->scratch, args->rows * args->hidden, sizeof(float));
    if (op->inputs[X].wants_gradient || made->route->is_whole) {
        args->dx = dp_next_part(&made->scratch, lines * args->in, size);
    }
    if (!made->route->is_whole) {
        args->dprojected = dp_next_part(&made->scratch, lines * dp_wide(args), size);
        args->drecurrent = args->cell == DP_CELL_LSTM
                               ? args->dprojected
                               : dp_next_part(&made->scratch, lines * dp_wide(args), size);
    }
}

/* Without memory, it only counts the bytes. */
static layer layer_of(const dp_op *op, bool has_memory) {
    layer made = {args_of(op), .saved = {has_memory ? op->saved : NULL, 0},
                  .scratch = {has_memory ? op->scratch : NULL, 0}};
    dp_recurrence_args *args = &made.args;
    const dp_recurrence_route *own = DP_KERNEL(recurrence_route, op->queue, args);
    made.route = own != NULL ? own : &dp_stepwise_route;
    const size_t size = dp_dtype_size(args->type);
    const int64_t units = args->rows * args->hidden;
    const bool keeps_steps = args->has_backward && !made.route->is_whole;
    args->x = dp_next_part(&made.saved, args->steps * args->rows * args->in, size);
    args->h = dp_next_part(&made.saved, (args->steps + 1) * units, size);
    args->c_pitch = keeps_steps ? units : 0;
    args->c = dp_next_part(&made.saved, args->steps * args->c_pitch + units, sizeof(float));
    args->slots =
        dp_next_part(&made.saved, (keeps_steps ? args->steps : 1) * DP_CELL_SLOTS * units, size);
    if (op->backward) {
        place_gradients(op, &made);
    } else if (!made.route->is_whole) {
        const float *zeros = dp_next_part(&made.scratch, dp_wide(args), sizeof(float));
        const float *bias = args->parameters[DP_BIAS_HH];
        args->recurrent_bias = bias != NULL ? bias : zeros;
        args->projected =
            dp_next_part(&made.scratch, args->steps * args->rows * dp_wide(args), size);
    }
    args->saved = dp_next_part(&made.saved, 0, 1);
    args->scratch = dp_next_part(&made.scratch, 0, 1);
    return made;
}

static dp_status prepare(dp_op *op) {
    const dp_recurrence_args sizes = args_of(op);
    const int64_t lines = sizes.steps * sizes.rows;
    DP_REQUIRE(dp_max(lines, dp_max(sizes.in, dp_wide(&sizes))) <= INT32_MAX,
               "a product of %" PRId64 " x %" PRId64 " x %" PRId64 " overflows BLAS's 32-bit sizes",
               lines, dp_wide(&sizes), sizes.in);
    const layer made = layer_of(op, false);
    dp_recurrence_needs needs;
    DP_TRY(made.route->prepare(op->queue, &made.args, &needs));
    dp_op_reserve_saved(op, made.saved.bytes + needs.saved_bytes);
    dp_op_reserve_scratch(op, needs.scratch_bytes);
    return DP_OK;
}

/* The op has what `prepare` reserved for the route. */
static size_t scratch_bytes(const dp_op *op) {
    const layer made = layer_of(op, false);
    size_t products = made.route->is_whole
                          ? 0
                          : dp_recurrent_products_scratch(op->queue, &made.args, op->backward);
    return made.scratch.bytes + (products > op->scratch_bytes ? products : op->scratch_bytes);
}

static dp_status reorder(const dp_op *op, const dp_recurrence_args *layer_args, const void *from,
                         void *to, int64_t width, bool to_steps) {
    const dp_reorder_steps_args args = {
        .from = from,
        .to = to,
        .rows = layer_args->rows,
        .steps = layer_args->steps,
        .line_bytes = width * (int64_t)dp_dtype_size(layer_args->type),
        .lengths = layer_args->lengths,
        .to_steps = to_steps,
        .reverse = ((const settings *)dp_op_settings(op))->reverse != 0,
        .progress = to_steps && !op->backward ? op->progress : NULL,
        .node = op->node_index};
    return DP_KERNEL(reorder_steps, op->queue, &args);
}

/* Some [rows, hidden] of a state, or of its gradient. */
typedef struct state_part {
    void *data;
    dp_dtype type;
} state_part;

static state_part value_in(const dp_slot *slot) {
    return (state_part){slot->data, slot->data != NULL ? slot->dtype : DP_F32};
}

static state_part gradient_in(const dp_slot *slot) {
    return (state_part){slot->gradient, slot->gradient != NULL ? slot->dtype : DP_F32};
}

/* Copies both parts of a state. One with no source becomes zeros, and one with no place is left. */
static dp_status copy_state(const dp_op *op, const state_part from[2], const state_part to[2]) {
    const int64_t units = dp_slot_elements(&op->outputs[DP_RECURRENCE_H]);
    dp_convert_args args = {0};
    for (int i = 0; i < 2; i++) {
        if (to[i].data != NULL) {
            args.items[args.item_count++] =
                (dp_conversion){from[i].data, to[i].data, units, from[i].type, to[i].type, false};
        }
    }
    return args.item_count > 0 ? DP_KERNEL(convert, op->queue, &args) : DP_OK;
}

static void *h_after(const dp_recurrence_args *args, int64_t steps) {
    return (char *)args->h +
           (size_t)(steps * args->rows * args->hidden) * dp_dtype_size(args->type);
}

static dp_status forward(dp_op *op) {
    const layer made = layer_of(op, true);
    const dp_recurrence_args *args = &made.args;
    const dp_slot *outputs = op->outputs;
    const state_part given[] = {value_in(input_of(op, H)),
                                value_in(input_of(op, args->cell == DP_CELL_LSTM ? C : H))};
    const state_part first[] = {{args->h, args->type}, {args->c, DP_F32}};
    const state_part last[] = {{h_after(args, args->steps), args->type},
                               {args->c + args->steps * args->c_pitch, DP_F32}};
    const state_part results[] = {value_in(&outputs[DP_RECURRENCE_H]),
                                  value_in(&outputs[DP_RECURRENCE_C])};
    DP_TRY(reorder(op, args, op->inputs[X].data, args->x, args->in, true));
    DP_TRY(copy_state(op, given, first));
    if (!made.route->is_whole) {
        DP_TRY(dp_project_steps(op->queue, args));
    }
    DP_TRY(made.route->forward(op->queue, args));
    DP_TRY(copy_state(op, last, results));
    return reorder(op, args, h_after(args, 1), outputs[DP_RECURRENCE_Y].data, args->hidden, false);
}

static dp_status backward(dp_op *op) {
    const layer made = layer_of(op, true);
    const dp_recurrence_args *args = &made.args;
    const dp_slot *outputs = op->outputs;
    const state_part given[] = {gradient_in(&outputs[DP_RECURRENCE_H]),
                                gradient_in(&outputs[DP_RECURRENCE_C])};
    const state_part carried[] = {{args->dh, DP_F32}, {args->dc, DP_F32}};
    const state_part results[] = {gradient_in(input_of(op, H)), gradient_in(input_of(op, C))};
    DP_TRY(reorder(op, args, outputs[DP_RECURRENCE_Y].gradient, args->dy, args->hidden, true));
    DP_TRY(copy_state(op, given, carried));
    DP_TRY(made.route->backward(op->queue, args));
    if (!made.route->is_whole) {
        DP_TRY(dp_finish_recurrent_gradients(op->queue, args));
    }
    DP_TRY(copy_state(op, carried, results));
    void *dx = op->inputs[X].gradient;
    return dx != NULL ? reorder(op, args, args->dx, dx, args->in, false) : DP_OK;
}

dp_status dp_build_recurrence(dp_module *module, const char *name, const dp_recurrence *recurrence,
                              dp_value *first_output) {
    static const dp_operation operation =
        DP_INIT(dp_operation, .name = "recurrence", .flags = DP_OP_BACKWARD_IGNORES_OUTPUTS,
                .describe = describe, .prepare = prepare, .forward = forward, .backward = backward);
    enum {
        WEIGHTS = 1 << (PARAMETERS + DP_WEIGHT_IH) | 1 << (PARAMETERS + DP_WEIGHT_HH),
        OTHERS = ((1 << ROLES) - 1) & ~(1 << X | WEIGHTS),
        BIASES = 1 << (PARAMETERS + DP_BIAS_IH) | 1 << (PARAMETERS + DP_BIAS_HH)
    };
    /* The places of the others vary. A state has rows, so it is never a parameter to add to. */
    static const dp_traits traits = {.bf16_inputs = 1 << X | WEIGHTS,
                                     .either_type_inputs = OTHERS,
                                     .fp32_gradients = WEIGHTS,
                                     .accumulates = WEIGHTS | OTHERS,
                                     .scratch_bytes = scratch_bytes};
    /* A bias that was computed may be in bf16, but the kernels read fp32. */
    static const dp_traits with_biases = {.bf16_inputs = 1 << X | WEIGHTS,
                                          .either_type_inputs = OTHERS & ~BIASES,
                                          .fp32_gradients = WEIGHTS,
                                          .accumulates = WEIGHTS | OTHERS,
                                          .scratch_bytes = scratch_bytes};
    dp_value roles[ROLES] = {[X] = recurrence->x,
                             [H] = recurrence->h,
                             [C] = recurrence->c,
                             [LENGTHS] = recurrence->lengths};
    for (int i = 0; i < DP_RECURRENT_PARAMETERS; i++) {
        roles[PARAMETERS + i] = recurrence->parameters[i];
    }
    settings given = {(int32_t)recurrence->cell, recurrence->reverse, {0}};
    dp_value inputs[ROLES];
    dp_layer_call call = {&operation,
                          recurrence->parameters[DP_BIAS_IH].id != 0 ? &with_biases : &traits,
                          inputs,
                          0,
                          {.name = name, .settings = &given, .settings_bytes = sizeof given}};
    for (int role = 0; role < ROLES; role++) {
        given.inputs[role] = roles[role].id != 0 ? call.input_count : -1;
        if (roles[role].id != 0) {
            inputs[call.input_count++] = roles[role];
        }
    }
    return dp_build_node(module, &call, first_output);
}
