/* How an operator is imported. Each file in operators/ has a table of them. */
#ifndef DP_ONNX_OPERATOR_H
#define DP_ONNX_OPERATOR_H

#include "runtime/onnx/attributes.h"
#include "runtime/onnx/indexing.h"

#include <dpar/dpar.h>

typedef struct dp_operator {
    const char *name; /* NULL ends a table */

    /* Returns the first output, and sets any others in the visit. */
    dp_term *(*import)(dp_visit *visit);
    int32_t required_inputs;
    int32_t most_inputs;

    /* Those that it knows, between spaces. "mode=a|b" also limits the values, or each in a list. */
    const char *attributes;
    int32_t variant;
} dp_operator;

#define DP_ANY_NUMBER INT32_MAX

/* Sets an output other than the first, if the node has it. */
static inline void dp_set_output(dp_visit *visit, int32_t index, dp_term *term) {
    if (index < visit->output_count) {
        visit->outputs[index] = term;
    }
}

#endif
