#include "runtime/onnx/origins.h"

#include "runtime/onnx/attributes.h"

#include <math.h>
#include <string.h>

enum { MOST_FACTORS = 4 };

dp_term *dp_source(const dp_term *term, const char *type, int32_t index) {
    return term != NULL && term->node != NULL && strcmp(term->node->op_type, type) == 0
               ? term->sources[index]
               : NULL;
}

double dp_scalar_of(const dp_term *term) {
    return term != NULL && dp_is_known(term) && term->element == DP_REAL &&
                   dp_fixed_count(&term->dims) == 1
               ? term->numbers[0].real
               : NAN;
}

bool dp_is_about(double actual, double expected) {
    return fabs(actual - expected) <= 1e-6 * fabs(expected);
}

dp_term *dp_beside_scalar(const dp_term *term, const char *type, double *scalar) {
    for (int32_t i = 0; i < 2; i++) {
        dp_term *other = dp_source(term, type, 1 - i);
        *scalar = dp_scalar_of(dp_source(term, type, i));
        if (!isnan(*scalar) && dp_dims_equal(&other->dims, &term->dims)) {
            return other;
        }
    }
    return NULL;
}

dp_term *dp_unscaled(dp_term *term, double *factor) {
    for (int32_t i = 0; i < MOST_FACTORS; i++) {
        double scalar = 1;
        dp_term *rest = dp_beside_scalar(term, "Mul", &scalar);
        if (rest == NULL) {
            rest = dp_source(term, "Div", 0);
            scalar = 1 / dp_scalar_of(dp_source(term, "Div", 1));
        }
        if (rest == NULL || !isfinite(scalar) || !dp_dims_equal(&rest->dims, &term->dims)) {
            break;
        }
        *factor *= scalar;
        term = rest;
    }
    return term;
}

dp_term *dp_untransposed(const dp_term *term, const int64_t *order, size_t rank) {
    dp_term *source = dp_source(term, "Transpose", 0);
    if (source == NULL || (size_t)source->dims.rank != rank) {
        return NULL;
    }
    const Onnx__AttributeProto *given = dp_attribute(term->node, "perm");
    for (size_t i = 0; i < rank; i++) {
        if (order[i] !=
            (given != NULL && i < given->n_ints ? given->ints[i] : (int64_t)(rank - 1 - i))) {
            return NULL;
        }
    }
    return source;
}
