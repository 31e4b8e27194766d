/* Stacks recurrences into an LSTM or a GRU. What lies between them is built of other layers. */
#include "runtime/base/sized.h"
#include "runtime/layers/composer.h"
#include "runtime/layers/recurrence.h"
#include "runtime/module/names.h"

#include <dpar/layers.h>
#include <dpar/recurrent.h>
#include <dpar/views.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

enum { MOST_LAYERS = 1024, MOST_HIDDEN = INT32_MAX / DP_CELL_SLOTS };

typedef struct stack {
    dp_module *module;
    const char *function;
    const char *name;
    dp_cell cell;
    int64_t hidden;
    dp_recurrent_options options;
    bool declares;
    const dp_value *given; /* the parameters, if it does not */
    int32_t given_count;
} stack;

static int directions_of(const stack *self) {
    return self->options.bidirectional ? 2 : 1;
}

static int parameters_of_one(const stack *self) {
    return self->options.no_bias ? DP_BIAS_IH : DP_RECURRENT_PARAMETERS;
}

/* `value` may be left out. */
static dp_status check_operand(const stack *self, const char *field, dp_value value, dp_dtype dtype,
                               dp_shape shape, const char *meaning) {
    const dp_graph_value *entry = NULL;
    if (value.id == 0) {
        return DP_OK;
    }
    DP_TRY(dp_within(field, dp_build_look_up(self->module, value, &entry)));
    DP_REQUIRE(entry->dtype == dtype, "%s must hold %s", field,
               dtype == DP_F32 ? "floating-point numbers" : "integers");
    DP_REQUIRE(dp_shapes_equal(entry->shape, shape), "the shape of %s is %s, but must be %s: %s",
               field, dp_shape_label(entry->shape).text, dp_shape_label(shape).text, meaning);
    return DP_OK;
}

static dp_status check_stack(const stack *self, dp_value x) {
    const dp_recurrent_options *options = &self->options;
    const dp_graph_value *input = NULL;
    DP_TRY(dp_build_look_up(self->module, x, &input));
    DP_REQUIRE(input->dtype == DP_F32,
               "the input holds integers; dp_embedding turns them into features");
    DP_REQUIRE(input->shape.rank == 3 && dp_shape_has_rows(input->shape),
               "the input's shape is %s, but must be [batch, time, features]",
               dp_shape_label(input->shape).text);
    DP_REQUIRE(!dp_size_varies(dp_shape_last(input->shape)),
               "the last dimension of %s varies, but only the time may",
               dp_shape_label(input->shape).text);
    DP_REQUIRE(self->hidden > 0 && self->hidden <= MOST_HIDDEN,
               "`hidden` is %" PRId64 ", but must be 1 to %d", self->hidden, MOST_HIDDEN);
    DP_REQUIRE(options->layers > 0 && options->layers <= MOST_LAYERS,
               "`layers` is %" PRId64 ", but must be 1 to %d", options->layers, MOST_LAYERS);
    DP_REQUIRE(options->dropout >= 0 && options->dropout <= 1,
               "`dropout` is %g, but must be 0 to 1", options->dropout);
    DP_REQUIRE(self->cell == DP_CELL_LSTM || options->initial.cell.id == 0,
               "`initial.cell` is set, but a GRU has no cell state");
    const dp_shape state = DP_SHAPE(DP_BATCH, options->layers * directions_of(self), self->hidden);
    const char *meaning = "the batch, the layers times the directions, and `hidden`";
    DP_TRY(
        check_operand(self, "`initial.hidden`", options->initial.hidden, DP_F32, state, meaning));
    DP_TRY(check_operand(self, "`initial.cell`", options->initial.cell, DP_F32, state, meaning));
    return check_operand(self, "`lengths`", options->lengths, DP_I64, DP_SHAPE(DP_BATCH),
                         "one number for each row");
}

static dp_status measure_given(stack *self) {
    const dp_value *parameters = self->given;
    const dp_graph_value *weight = NULL;
    int each = directions_of(self) * parameters_of_one(self);
    DP_REQUIRE_POINTER(parameters);
    DP_REQUIRE(self->given_count % each == 0 && self->given_count / each == self->options.layers &&
                   self->given_count > 0,
               "`count` is %d, but these options need %d values for each layer", self->given_count,
               each);
    DP_TRY(dp_build_look_up(self->module, parameters[DP_WEIGHT_HH], &weight));
    self->hidden = weight->shape.rank == 2 ? weight->shape.dims[1] : 1;
    return DP_OK;
}

typedef struct parameter_name {
    char suffix[48]; /* after the stack's name */
    char whole[512];
} parameter_name;

static parameter_name name_of(const stack *self, const char *kind, int64_t layer, bool reverse) {
    parameter_name name;
    (void)snprintf(name.suffix, sizeof name.suffix, ".%s_l%" PRId64 "%s", kind, layer,
                   reverse ? "_reverse" : "");
    (void)snprintf(name.whole, sizeof name.whole, "%.255s%s", self->name, name.suffix);
    return name;
}

/* The index of a layer's parameter, or a negative number. */
static int32_t find_declared(const stack *self, const char *kind, int64_t layer, bool reverse) {
    return dp_parameter_index(self->module, name_of(self, kind, layer, reverse).whole);
}

static dp_status check_same_switch(const char *field, bool given, bool declared) {
    DP_REQUIRE(given == declared, "`reuse` is set and `%s` is %s, but it was declared %s it", field,
               given ? "on" : "off", declared ? "with" : "without");
    return DP_OK;
}

/* A smaller stack would find all its parameters, and silently use a part of the declared one. */
static dp_status check_reuse(const stack *self) {
    const dp_recurrent_options *options = &self->options;
    const dp_module *module = self->module;
    const int32_t first = find_declared(self, "weight_hh", 0, false);
    if (first < 0) {
        return DP_OK; /* obtain_parameter names what is missing */
    }
    const dp_shape shape = module->values[module->parameters[first].value].shape;
    DP_REQUIRE(shape.rank != 2 || shape.dims[1] == self->hidden,
               "`reuse` is set and `hidden` is %" PRId64 ", but it was declared with %" PRId64,
               self->hidden, shape.dims[1]);
    int64_t layers = 1;
    while (find_declared(self, "weight_hh", layers, false) >= 0) {
        layers++;
    }
    DP_REQUIRE(options->layers == layers,
               "`reuse` is set and `layers` is %" PRId64 ", but it was declared with %" PRId64,
               options->layers, layers);
    DP_TRY(check_same_switch("bidirectional", options->bidirectional != 0,
                             find_declared(self, "weight_hh", 0, true) >= 0));
    return check_same_switch("no_bias", options->no_bias != 0,
                             find_declared(self, "bias_hh", 0, false) < 0);
}

static dp_status start_stack(stack *self, dp_value x, const dp_recurrent_options *options) {
    const char *name = self->name;
    DP_TRY(DP_READ_OPTIONS(options, self->options));
    DP_REQUIRE_POINTER(name);
    self->options.layers = self->options.layers != 0 ? self->options.layers : 1;
    DP_TRY(self->declares ? DP_OK : measure_given(self));
    DP_TRY(dp_within(name, check_stack(self, x)));
    return self->declares && self->options.reuse ? dp_within(name, check_reuse(self)) : DP_OK;
}

static dp_status obtain_parameter(const stack *self, const parameter_name *wanted, dp_shape shape,
                                  dp_value *value) {
    const dp_module *module = self->module;
    const char *name = wanted->whole;
    int32_t index = dp_parameter_index(module, name);
    if (!self->options.reuse) {
        DP_REQUIRE(index < 0, "there is already a parameter \"%s\"; to share it, set `reuse`",
                   name);
        return dp_build_parameter(self->module, self->name, wanted->suffix, shape,
                                  DP_PARAMETER_OPTIONS(.initializer = DP_INITIALIZER_UNIFORM,
                                                       .scale = 1 / sqrt((double)self->hidden)),
                                  value);
    }
    DP_REQUIRE(index >= 0, "`reuse` is set, but the module has no parameter \"%s\"", name);
    int32_t found = module->parameters[index].value;
    DP_REQUIRE(dp_shapes_equal(module->values[found].shape, shape),
               "the shape of \"%s\" is %s, but this use needs %s", name,
               dp_shape_label(module->values[found].shape).text, dp_shape_label(shape).text);
    *value = (dp_value){module->serial, (uint32_t)found + 1};
    return DP_OK;
}

static dp_status add_recurrence(const stack *self, int64_t layer, dp_recurrence *recurrence,
                                dp_value *first_output) {
    static const char *const names[] = {"weight_ih", "weight_hh", "bias_ih", "bias_hh"};
    const dp_graph_value *input = NULL;
    DP_TRY(dp_build_look_up(self->module, recurrence->x, &input));
    const int64_t wide = dp_gate_count(self->cell) * self->hidden;
    const dp_shape shapes[] = {DP_SHAPE(wide, dp_shape_last(input->shape)),
                               DP_SHAPE(wide, self->hidden), DP_SHAPE(wide), DP_SHAPE(wide)};
    const int64_t first =
        (layer * directions_of(self) + recurrence->reverse) * parameters_of_one(self);
    for (int i = 0; i < parameters_of_one(self) && !self->declares; i++) {
        recurrence->parameters[i] = self->given[first + i];
        DP_REQUIRE(self->given[first + i].id != 0, "no value was given for %s", names[i]);
        DP_TRY(check_operand(self, names[i], self->given[first + i], DP_F32, shapes[i],
                             "as PyTorch has it"));
    }
    for (int i = 0; i < parameters_of_one(self) && self->declares; i++) {
        const parameter_name name = name_of(self, names[i], layer, recurrence->reverse);
        DP_TRY(obtain_parameter(self, &name, shapes[i], &recurrence->parameters[i]));
    }
    return dp_build_recurrence(self->module, self->name, recurrence, first_output);
}

static dp_value part_of(const stack *self, dp_value state, int64_t index) {
    return state.id != 0 ? dp_select(self->module, state, 1, index) : state;
}

static dp_value add_direction(const stack *self, dp_value x, int64_t layer, int direction) {
    const int64_t index = layer * directions_of(self) + direction;
    dp_recurrence recurrence = {self->cell, direction == 1, x, .lengths = self->options.lengths};
    recurrence.h = part_of(self, self->options.initial.hidden, index);
    recurrence.c = part_of(self, self->options.initial.cell, index);
    dp_value result = dp_no_value();
    if (dp_build_begin(self->module, self->function)) {
        dp_build_end(self->module, self->function,
                     add_recurrence(self, layer, &recurrence, &result));
    }
    return result;
}

/* Values to be joined along one dimension, however many there are. */
typedef struct pieces {
    int32_t dimension;
    int32_t count;
    dp_value values[DP_MAX_OP_INPUTS];
} pieces;

static dp_value joined(dp_module *module, const pieces *list) {
    return list->count > 1 ? dp_concat(module, list->values, list->count, list->dimension)
                           : list->values[0];
}

static void append(dp_module *module, pieces *list, dp_value value) {
    if (list->count == DP_MAX_OP_INPUTS) {
        list->values[0] = joined(module, list);
        list->count = 1;
    }
    list->values[list->count++] = value;
}

static dp_value add_stack(stack self, dp_value x, const dp_recurrent_options *options,
                          dp_recurrent_state *last) {
    dp_module *module = self.module;
    dp_composer with = dp_compose(module, self.function);
    if (with.status == DP_OK) {
        dp_compose_keep(&with, start_stack(&self, x, options));
    }
    x = dp_composed(&with, x);
    pieces h = {.dimension = 1};
    pieces c = {.dimension = 1};
    for (int64_t layer = 0; layer < self.options.layers && x.id != 0; layer++) {
        pieces y = {.dimension = 2};
        if (layer > 0 && self.options.dropout > 0) {
            x = dp_dropout(module, x, self.options.dropout);
        }
        for (int direction = 0; direction < directions_of(&self); direction++) {
            dp_value outputs = add_direction(&self, x, layer, direction);
            append(module, &y, outputs);
            if (last != NULL) {
                append(module, &h, dp_nth_output(module, outputs, DP_RECURRENCE_H));
            }
            if (last != NULL && self.cell == DP_CELL_LSTM) {
                append(module, &c, dp_nth_output(module, outputs, DP_RECURRENCE_C));
            }
        }
        x = joined(module, &y);
    }
    if (last != NULL) {
        last->hidden = x.id != 0 ? joined(module, &h) : x;
        last->cell = x.id != 0 ? joined(module, &c) : x;
    }
    return x;
}

dp_value dp_lstm(dp_module *module, const char *name, dp_value x, int64_t hidden,
                 const dp_recurrent_options *options, dp_recurrent_state *last) {
    return add_stack(
        (stack){module, __func__, name, DP_CELL_LSTM, .hidden = hidden, .declares = true}, x,
        options, last);
}

dp_value dp_gru(dp_module *module, const char *name, dp_value x, int64_t hidden,
                const dp_recurrent_options *options, dp_recurrent_state *last) {
    return add_stack(
        (stack){module, __func__, name, DP_CELL_GRU, .hidden = hidden, .declares = true}, x,
        options, last);
}

dp_value dp_lstm_using(dp_module *module, dp_value x, const dp_value *parameters, int32_t count,
                       const dp_recurrent_options *options, dp_recurrent_state *last) {
    return add_stack(
        (stack){module, __func__, "lstm", DP_CELL_LSTM, .given = parameters, .given_count = count},
        x, options, last);
}

dp_value dp_gru_using(dp_module *module, dp_value x, const dp_value *parameters, int32_t count,
                      const dp_recurrent_options *options, dp_recurrent_state *last) {
    return add_stack(
        (stack){module, __func__, "gru", DP_CELL_GRU, .given = parameters, .given_count = count}, x,
        options, last);
}
