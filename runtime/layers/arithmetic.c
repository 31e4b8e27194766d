/* Element-wise operations. Each node is one instruction of a formula. */
#include "runtime/layers/arithmetic.h"

#include <dpar/layers.h>
#include <dpar/math.h>

typedef struct settings {
    dp_opcode opcode;
    int32_t function; /* of the kind that the opcode takes */
    float constant;
} settings;

static dp_instruction instruction(const void *bytes) {
    const settings *given = bytes;
    dp_instruction made = {given->opcode, .constant = given->constant};
    if (given->opcode == DP_OPCODE_UNARY) {
        made.unary = (dp_unary_function)given->function;
    } else {
        made.binary = (dp_binary_function)given->function;
    }
    return made;
}

static const dp_traits plain = {.instruction = instruction};
static const dp_traits in_fp32 = {.instruction = instruction, .keeps_fp32 = true};
static const dp_traits by_a_constant = {.instruction = instruction, .constant_inputs = 2};
static const dp_traits no_gradient = {.instruction = instruction, .constant_inputs = 3};

/* The fp32 ones are those of PyTorch's autocast, and the square root that goes with a power. */
static const dp_traits *unary_traits(dp_unary_function function) {
    switch (function) {
    case DP_UNARY_EXP:
    case DP_UNARY_LOG:
    case DP_UNARY_SQRT:
    case DP_UNARY_SOFTPLUS:
        return &in_fp32;
    case DP_UNARY_NEGATE:
    case DP_UNARY_ABS:
    case DP_UNARY_HARD_SWISH:
    case DP_UNARY_SIN:
    case DP_UNARY_COS:
    case DP_UNARY_SIGN:
    case DP_UNARY_HARD_SWISH_SLOPE:
        break;
    }
    return &plain;
}

static const dp_traits *binary_traits(dp_binary_function function) {
    switch (function) {
    case DP_BINARY_POWER:
        return &in_fp32;
    case DP_BINARY_SUBTRACT:
    case DP_BINARY_DIVIDE:
    case DP_BINARY_MAXIMUM:
    case DP_BINARY_MINIMUM:
        return &plain;
    case DP_BINARY_AT_LEAST:
    case DP_BINARY_AT_MOST:
    case DP_BINARY_LEAKY_RELU:
    case DP_BINARY_KEEP_IF:
    case DP_BINARY_KEEP_UNLESS:
        return &by_a_constant;
    case DP_BINARY_LESS:
    case DP_BINARY_LESS_EQUAL:
    case DP_BINARY_EQUAL:
    case DP_BINARY_NOT_EQUAL:
    case DP_BINARY_SHARE:
    case DP_BINARY_LEAKY_SLOPE:
    case DP_BINARY_POWER_SLOPE:
    case DP_BINARY_EXPONENT_SLOPE:
        break;
    }
    return &no_gradient;
}

static dp_layer_call call_of(const dp_traits *traits, const settings *given,
                             const dp_value *inputs) {
    return (dp_layer_call){.traits = traits,
                           .inputs = inputs,
                           .input_count = dp_source_count(given->opcode),
                           .options = {.settings = given, .settings_bytes = sizeof *given}};
}

static dp_value apply(dp_composer *with, const dp_traits *traits, settings given, dp_value a,
                      dp_value b) {
    const dp_value inputs[] = {a, b};
    dp_shape shape = DP_SCALAR;
    for (int32_t i = 0; i < dp_source_count(given.opcode); i++) {
        shape = dp_broadcast_shapes(with, shape, dp_typed_shape(with, inputs[i], DP_F32));
    }
    return dp_compose_node(with, call_of(traits, &given, inputs), DP_F32, shape);
}

dp_value dp_compose_scalar(dp_composer *with, double value) {
    const settings fill = {DP_OPCODE_CONSTANT, .constant = (float)value};
    return apply(with, &plain, fill, dp_no_value(), dp_no_value());
}

dp_value dp_compose_add(dp_composer *with, dp_value a, dp_value b) {
    return apply(with, &plain, (settings){.opcode = DP_OPCODE_ADD}, a, b);
}

dp_value dp_compose_multiply(dp_composer *with, dp_value a, dp_value b) {
    return apply(with, &plain, (settings){.opcode = DP_OPCODE_MULTIPLY}, a, b);
}

dp_value dp_compose_unary(dp_composer *with, dp_unary_function function, dp_value x) {
    const settings given = {DP_OPCODE_UNARY, .function = (int32_t)function};
    return apply(with, unary_traits(function), given, x, dp_no_value());
}

dp_value dp_compose_binary(dp_composer *with, dp_binary_function function, dp_value a, dp_value b) {
    const settings given = {DP_OPCODE_BINARY, .function = (int32_t)function};
    return apply(with, binary_traits(function), given, a, b);
}

dp_value dp_compose_cast(dp_composer *with, dp_value x, dp_dtype dtype) {
    static const settings copy = {.opcode = DP_OPCODE_COPY};
    const dp_graph_value entry = dp_entry_of(with, x);
    return entry.dtype == DP_I64 && dtype == DP_I64
               ? x
               : dp_compose_node(with, call_of(&in_fp32, &copy, &x), dtype, entry.shape);
}

dp_value dp_compose_floats(dp_composer *with, dp_value x) {
    return dp_entry_of(with, x).dtype == DP_F32 ? x : dp_compose_cast(with, x, DP_F32);
}

dp_value dp_compose_where(dp_composer *with, dp_value condition, dp_value a, dp_value b) {
    condition = dp_compose_floats(with, condition);
    a = dp_compose_binary(with, DP_BINARY_KEEP_IF, a, condition);
    return dp_compose_add(with, a, dp_compose_binary(with, DP_BINARY_KEEP_UNLESS, b, condition));
}

static dp_value unary(dp_module *module, const char *name, dp_unary_function function, dp_value x) {
    dp_composer with = dp_compose(module, name);
    return dp_composed(&with, dp_compose_unary(&with, function, x));
}

static dp_value binary(dp_module *module, const char *name, dp_binary_function function, dp_value a,
                       dp_value b) {
    dp_composer with = dp_compose(module, name);
    return dp_composed(&with, dp_compose_binary(&with, function, a, b));
}

static dp_value compare(dp_module *module, const char *name, dp_binary_function function,
                        dp_value a, dp_value b) {
    dp_composer with = dp_compose(module, name);
    a = dp_compose_floats(&with, a);
    return dp_composed(&with, dp_compose_binary(&with, function, a, dp_compose_floats(&with, b)));
}

dp_value dp_scalar(dp_module *module, double value) {
    dp_composer with = dp_compose(module, __func__);
    return dp_composed(&with, dp_compose_scalar(&with, value));
}

dp_value dp_cast(dp_module *module, dp_value x, dp_dtype dtype) {
    dp_composer with = dp_compose(module, __func__);
    (void)DP_ENSURE(&with, dtype == DP_F32 || dtype == DP_I64,
                    "a value is DP_F32 or DP_I64, not %s; the handle's precision chooses how "
                    "floating-point ones are stored",
                    dp_dtype_name(dtype));
    return dp_composed(&with, dp_compose_cast(&with, x, dtype));
}

dp_value dp_add(dp_module *module, dp_value a, dp_value b) {
    dp_composer with = dp_compose(module, __func__);
    return dp_composed(&with, dp_compose_add(&with, a, b));
}

dp_value dp_multiply(dp_module *module, dp_value a, dp_value b) {
    dp_composer with = dp_compose(module, __func__);
    return dp_composed(&with, dp_compose_multiply(&with, a, b));
}

dp_value dp_clamp(dp_module *module, dp_value x, double lowest, double highest) {
    dp_composer with = dp_compose(module, __func__);
    (void)DP_ENSURE(&with, lowest <= highest, "the bounds %g and %g hold no number", lowest,
                    highest);
    x = dp_compose_binary(&with, DP_BINARY_AT_LEAST, x, dp_compose_scalar(&with, lowest));
    x = dp_compose_binary(&with, DP_BINARY_AT_MOST, x, dp_compose_scalar(&with, highest));
    return dp_composed(&with, x);
}

dp_value dp_leaky_relu(dp_module *module, dp_value x, double negative_slope) {
    dp_composer with = dp_compose(module, __func__);
    (void)DP_ENSURE(&with, isfinite(negative_slope), "`negative_slope` is not finite");
    dp_value slope = dp_compose_scalar(&with, negative_slope);
    return dp_composed(&with, dp_compose_binary(&with, DP_BINARY_LEAKY_RELU, x, slope));
}

dp_value dp_where(dp_module *module, dp_value condition, dp_value a, dp_value b) {
    dp_composer with = dp_compose(module, __func__);
    return dp_composed(&with, dp_compose_where(&with, condition, a, b));
}

dp_value dp_subtract(dp_module *module, dp_value a, dp_value b) {
    return binary(module, __func__, DP_BINARY_SUBTRACT, a, b);
}

dp_value dp_divide(dp_module *module, dp_value a, dp_value b) {
    return binary(module, __func__, DP_BINARY_DIVIDE, a, b);
}

dp_value dp_maximum(dp_module *module, dp_value a, dp_value b) {
    return binary(module, __func__, DP_BINARY_MAXIMUM, a, b);
}

dp_value dp_minimum(dp_module *module, dp_value a, dp_value b) {
    return binary(module, __func__, DP_BINARY_MINIMUM, a, b);
}

dp_value dp_power(dp_module *module, dp_value base, dp_value exponent) {
    return binary(module, __func__, DP_BINARY_POWER, base, exponent);
}

dp_value dp_negate(dp_module *module, dp_value x) {
    return unary(module, __func__, DP_UNARY_NEGATE, x);
}

dp_value dp_exp(dp_module *module, dp_value x) {
    return unary(module, __func__, DP_UNARY_EXP, x);
}

dp_value dp_log(dp_module *module, dp_value x) {
    return unary(module, __func__, DP_UNARY_LOG, x);
}

dp_value dp_sqrt(dp_module *module, dp_value x) {
    return unary(module, __func__, DP_UNARY_SQRT, x);
}

dp_value dp_abs(dp_module *module, dp_value x) {
    return unary(module, __func__, DP_UNARY_ABS, x);
}

dp_value dp_sin(dp_module *module, dp_value x) {
    return unary(module, __func__, DP_UNARY_SIN, x);
}

dp_value dp_cos(dp_module *module, dp_value x) {
    return unary(module, __func__, DP_UNARY_COS, x);
}

dp_value dp_softplus(dp_module *module, dp_value x) {
    return unary(module, __func__, DP_UNARY_SOFTPLUS, x);
}

dp_value dp_hard_swish(dp_module *module, dp_value x) {
    return unary(module, __func__, DP_UNARY_HARD_SWISH, x);
}

dp_value dp_equal(dp_module *module, dp_value a, dp_value b) {
    return compare(module, __func__, DP_BINARY_EQUAL, a, b);
}

dp_value dp_not_equal(dp_module *module, dp_value a, dp_value b) {
    return compare(module, __func__, DP_BINARY_NOT_EQUAL, a, b);
}

dp_value dp_less(dp_module *module, dp_value a, dp_value b) {
    return compare(module, __func__, DP_BINARY_LESS, a, b);
}

dp_value dp_less_equal(dp_module *module, dp_value a, dp_value b) {
    return compare(module, __func__, DP_BINARY_LESS_EQUAL, a, b);
}

dp_value dp_greater(dp_module *module, dp_value a, dp_value b) {
    return compare(module, __func__, DP_BINARY_LESS, b, a);
}

dp_value dp_greater_equal(dp_module *module, dp_value a, dp_value b) {
    return compare(module, __func__, DP_BINARY_LESS_EQUAL, b, a);
}
