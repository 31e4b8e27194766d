/* Each forward tensor's gradient, while the backward tasks are written. A consumer contributes its
 * part in any type and layout, and the producer asks for the sum in the form that it takes.
 *
 * A parameter's gradient has a place of its own: the first part overwrites it, and the rest add. */
#ifndef DP_PLAN_PASSES_ADJOINTS_H
#define DP_PLAN_PASSES_ADJOINTS_H

#include "runtime/plan/edit.h"

typedef struct dp_adjoints {
    dp_plan *plan;
    int32_t *of;  /* for each forward tensor: the sum of its parts so far, or none */
    int32_t node; /* that new tasks belong to */
} dp_adjoints;

static inline bool dp_has_gradient(const dp_adjoints *adjoints, int32_t tensor) {
    return adjoints->plan->tensors[tensor].has_gradient;
}

/* A new tensor for a part of a tensor's gradient. */
int32_t dp_add_part(dp_plan *plan, int32_t tensor, dp_dtype dtype);

int32_t dp_add_row_major_part(dp_plan *plan, int32_t tensor, dp_dtype dtype);

void dp_contribute(dp_adjoints *adjoints, int32_t tensor, int32_t part);

/* The same for a part in which the tensor is repeated. */
void dp_contribute_repeats(dp_adjoints *adjoints, int32_t tensor, int32_t part);

/* And for one whose shape is any that the tensor broadcasts to, its own included. */
void dp_contribute_broadcast(dp_adjoints *adjoints, int32_t tensor, int32_t part);

/* A parameter's gradient, for a task that writes its part there itself. */
dp_operand dp_claim_parameter_gradient(dp_plan *plan, int32_t parameter);

/* Whether that would be added to. */
bool dp_parameter_gradient_started(const dp_plan *plan, int32_t parameter);

/* The whole gradient, laid out like the tensor; zeros if it has no parts. */
int32_t dp_gradient_as(dp_adjoints *adjoints, int32_t tensor, dp_dtype dtype);

/* The same, in whichever type it has. */
int32_t dp_gradient_of(dp_adjoints *adjoints, int32_t tensor);

#endif
