/* Matrix products. */
#include "runtime/onnx/layers.h"
#include "runtime/onnx/operator.h"
#include "runtime/onnx/patterns.h"

static dp_term *matmul(dp_visit *visit) {
    dp_term *a = visit->inputs[0];
    dp_term *b = visit->inputs[1];
    return a->has_rows && dp_is_weight_matrix(b)
               ? dp_linear_term(visit, a, dp_swap_axes(visit, b, 0, 1), NULL)
               : dp_recognise(visit, dp_multiply_matrices(visit, a, b));
}

static dp_term *gemm(dp_visit *visit) {
    const Onnx__NodeProto *node = visit->node;
    dp_term *a = visit->inputs[0];
    dp_term *b = visit->inputs[1];
    dp_term *c = dp_optional_input(visit, 2);
    double alpha = dp_real_attribute(node, "alpha", 1);
    if (!DP_NEED(visit, a->dims.rank == 2 && b->dims.rank == 2, "other than two matrices")) {
        return NULL;
    }
    a = dp_integer_attribute(node, "transA", 0) != 0 ? dp_swap_axes(visit, a, 0, 1) : a;
    if (c != NULL) {
        c = dp_combine(visit, DP_MULTIPLY, c,
                       dp_known_real(visit, dp_real_attribute(node, "beta", 1)));
    }
    bool is_linear = dp_integer_attribute(node, "transB", 0) != 0;
    if (!is_linear && a != NULL && a->has_rows && dp_is_weight_matrix(b)) {
        b = dp_swap_axes(visit, b, 0, 1);
        is_linear = true;
    }
    if (is_linear && alpha == 1) {
        return dp_linear_term(visit, a, b, c);
    }
    dp_term *product =
        is_linear ? dp_linear_term(visit, a, b, NULL) : dp_multiply_matrices(visit, a, b);
    return dp_scale_and_shift(visit, product, dp_known_real(visit, alpha), c);
}

const dp_operator dp_product_operators[] = {
    {"Gemm", gemm, 2, 3, "alpha beta transA transB", 0}, {"MatMul", matmul, 2, 2, "", 0}, {0}};
