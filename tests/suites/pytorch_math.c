/* Maths and views against PyTorch. tests/fixtures/math_cases.py has the other side. */
#include "tests/support/fixture.h"
#include "tests/support/support.h"

#include <math.h>

static dp_value times(dp_module *net, double factor, dp_value x) {
    return dp_multiply(net, dp_scalar(net, factor), x);
}

/* With ties, and with the gradient of 2x. */
static dp_value whole_numbers(dp_module *net, dp_value x) {
    dp_value doubled = times(net, 2, x);
    dp_value whole = dp_cast(net, dp_cast(net, doubled, DP_I64), DP_F32);
    return dp_add(net, doubled, dp_stop_gradient(net, dp_subtract(net, whole, doubled)));
}

BUILDER(add, dp_add(net, x[0], x[1]))
BUILDER(multiply, dp_multiply(net, x[0], x[1]))
BUILDER(subtract, dp_subtract(net, x[0], x[1]))
BUILDER(divide, dp_divide(net, x[0], x[1]))
BUILDER(power, dp_power(net, dp_abs(net, x[0]), x[1]))
BUILDER(maximum, dp_maximum(net, whole_numbers(net, x[0]), whole_numbers(net, x[1])))
BUILDER(minimum, dp_minimum(net, whole_numbers(net, x[0]), whole_numbers(net, x[1])))
BUILDER(exp, dp_exp(net, x[0]))
BUILDER(log, dp_log(net, dp_abs(net, x[0])))
BUILDER(sqrt, dp_sqrt(net, dp_abs(net, x[0])))
BUILDER(clamp, dp_clamp(net, whole_numbers(net, times(net, 2, x[0])), -1, 2))
BUILDER(silu, dp_silu(net, times(net, 5, x[0])))
BUILDER(gelu_tanh, dp_gelu_tanh(net, times(net, 5, x[0])))
BUILDER(leaky_relu, dp_leaky_relu(net, x[0], 0.2))
BUILDER(hard_swish, dp_hard_swish(net, times(net, 5, x[0])))
BUILDER(softplus, dp_softplus(net, times(net, 5, x[0])))
BUILDER(sin, dp_sin(net, times(net, 5, x[0])))
BUILDER(cos, dp_cos(net, times(net, 5, x[0])))
BUILDER(where, dp_where(net, dp_greater(net, x[0], x[1]), x[0], times(net, 2, x[1])))
BUILDER(stop_gradient, dp_multiply(net, x[0], dp_stop_gradient(net, x[0])))
BUILDER(sum, dp_reduce_sum(net, x[0], (int32_t[]){1, 3}, 2, DP_DROP_DIMENSIONS))
BUILDER(mean, dp_subtract(net, x[0],
                          dp_reduce_mean(net, x[0], (int32_t[]){-1, -2}, 2, DP_KEEP_DIMENSIONS)))
BUILDER(max, dp_reduce_max(net, whole_numbers(net, x[0]), (int32_t[]){1, 3}, 2, DP_DROP_DIMENSIONS))
BUILDER(min, dp_reduce_min(net, x[0], (int32_t[]){2}, 1, DP_KEEP_DIMENSIONS))
BUILDER(take_along, dp_take_along(net, x[0], x[1], 2))
BUILDER(take_along_stretched, dp_take_along(net, x[0], dp_slice(net, x[1], 1, 1, INT64_MAX, 2), 1))
BUILDER(log_softmax, dp_log_softmax(net, times(net, 50, x[0])))
BUILDER(l2_normalize, dp_l2_normalize(net, x[0], 1))
BUILDER(rms_norm, dp_rms_norm(net, "layer", x[0], DP_RMS_NORM_OPTIONS(.epsilon = 0.01)))
BUILDER(rms_norm_plain, dp_rms_norm(net, "layer", build_add(net, x),
                                    DP_RMS_NORM_OPTIONS(.dimensions = 2, .no_affine = 1)))
BUILDER(matmul, dp_matmul(net, x[0], x[1]))
BUILDER(matmul_transposed,
        dp_matmul(net, dp_transpose(net, x[0], 1, 2), dp_transpose(net, x[1], -1, -2)))
BUILDER(matmul_rows, dp_matmul(net, x[0], dp_transpose(net, x[1], 0, 1)))
BUILDER(permute, dp_permute(net, x[0], (int32_t[]){0, 3, 1, 2}, 4))
BUILDER(slice, dp_multiply(net, dp_slice(net, x[0], 1, 1, -1, 2), dp_slice(net, x[0], 1, 0, 3, 1)))
BUILDER(slice_shared, dp_add(net, x[0], dp_slice(net, x[1], 0, 1, 3, 1)))
BUILDER(select, dp_softmax(net, dp_select(net, x[0], 2, -1)))
BUILDER(expand,
        dp_concat(net, (dp_value[]){dp_expand(net, x[0], DP_SHAPE(DP_BATCH, 2, 3)), x[1]}, 2, 1))

static dp_value build_scalars(dp_module *net, const dp_value *x) {
    dp_value rest = dp_subtract(net, dp_scalar(net, 1), dp_power(net, x[0], dp_scalar(net, 3)));
    return dp_add(net, dp_divide(net, rest, dp_scalar(net, 4)),
                  dp_power(net, dp_scalar(net, 2), x[0]));
}

static dp_value build_comparisons(dp_module *net, const dp_value *x) {
    static dp_value (*const comparisons[])(dp_module *, dp_value, dp_value) = {
        dp_equal, dp_not_equal, dp_less, dp_less_equal, dp_greater, dp_greater_equal};
    dp_value bits = dp_scalar(net, 0);
    for (int i = 0; i < COUNT_OF(comparisons); i++) {
        bits = dp_add(net, bits, times(net, 1 << i, comparisons[i](net, x[1], x[2])));
    }
    return dp_multiply(net, x[0], bits);
}

static dp_value build_constant(dp_module *net, const dp_value *x) {
    dp_value table = dp_constant(net, DP_SHAPE(2, 3), (float[]){0.5F, -1, 2, 3, 0.25F, -4}, 6);
    return dp_add(net, dp_multiply(net, x[0], table), dp_cast(net, dp_positions(net, 3), DP_F32));
}

static dp_value build_integer_constant(dp_module *net, const dp_value *x) {
    dp_value indices = dp_integer_constant(net, DP_SHAPE(1, 1, 4), (int64_t[]){2, 0, 2, 1}, 4);
    return dp_take_along(net, x[0], indices, -1);
}

static dp_value build_rotated(dp_module *net, const dp_value *x) {
    dp_value halves[2];
    dp_split(net, x[0], -1, (int64_t[]){2, 2}, 2, halves);
    return dp_add(net, x[0],
                  dp_concat(net, (dp_value[]){dp_negate(net, halves[1]), halves[0]}, 2, -1));
}

static dp_value build_attention(dp_module *net, const dp_value *x) {
    dp_value qkv[3];
    dp_split(net, x[0], -1, (int64_t[]){4, 4, 4}, 3, qkv);
    for (int i = 0; i < 3; i++) {
        qkv[i] = dp_transpose(net, dp_reshape(net, qkv[i], DP_SHAPE(3, 2, 2)), 1, 2);
    }
    dp_value scores =
        times(net, sqrt(0.5), dp_matmul(net, qkv[0], dp_transpose(net, qkv[1], 2, 3)));
    dp_value keys = dp_positions(net, 3);
    dp_value seen = dp_less_equal(net, keys, dp_reshape(net, keys, DP_SHAPE(3, 1)));
    dp_value weights = dp_softmax(net, dp_where(net, seen, scores, dp_scalar(net, -INFINITY)));
    return dp_reshape(net, dp_transpose(net, dp_matmul(net, weights, qkv[2]), 1, 2),
                      DP_SHAPE(3, 4));
}

#define CASE(name)                                                                                 \
    { #name, .build = build_##name }

static const fixture_case cases[] = {
    {"add_stretched", .build = build_add},
    {"multiply_channels", .build = build_multiply},
    {"add_one_row", .build = build_add},
    {"matmul_one_matrix", .build = build_matmul},
    {"matmul_stretched", .build = build_matmul},
    CASE(subtract),
    CASE(divide),
    CASE(power),
    CASE(scalars),
    CASE(maximum),
    CASE(minimum),
    CASE(exp),
    CASE(log),
    CASE(sqrt),
    CASE(clamp),
    CASE(silu),
    CASE(gelu_tanh),
    CASE(leaky_relu),
    CASE(hard_swish),
    CASE(softplus),
    CASE(sin),
    CASE(cos),
    CASE(comparisons),
    CASE(where),
    CASE(constant),
    CASE(integer_constant),
    CASE(stop_gradient),
    CASE(sum),
    CASE(mean),
    CASE(max),
    CASE(min),
    CASE(take_along),
    CASE(take_along_stretched),
    CASE(log_softmax),
    CASE(l2_normalize),
    CASE(rms_norm),
    CASE(rms_norm_plain),
    CASE(matmul),
    CASE(matmul_transposed),
    CASE(matmul_rows),
    CASE(permute),
    CASE(slice),
    CASE(slice_shared),
    CASE(select),
    CASE(rotated),
    CASE(expand),
    CASE(attention),
};

TEST_EACH(one_replica_agrees_with_pytorch, COUNT_OF(cases)) {
    check_fixture("math", &cases[iteration], 1);
}

TEST_EACH(several_replicas_agree_with_pytorch, COUNT_OF(cases)) {
    check_fixture("math", &cases[iteration], several());
}
