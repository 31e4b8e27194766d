/* What the host knows about the gradients that lie on a handle's devices. */
#ifndef DP_PARALLEL_GRADIENT_STATE_H
#define DP_PARALLEL_GRADIENT_STATE_H

#include "runtime/module/graph.h"

typedef enum dp_gradient_state {
    DP_GRADIENTS_NONE,
    DP_GRADIENTS_GATHERED,     /* reduced sums, from dp_backward or dp_set_gradient */
    DP_GRADIENTS_ACCUMULATING, /* each replica's own sums, from a trainer's steps */
    DP_GRADIENTS_USED,         /* by an update, and still there */
    DP_GRADIENTS_CONSUMED      /* by an update that did not keep them */
} dp_gradient_state;

typedef struct dp_gradients {
    const dp_module *module;
    dp_gradient_state state;
    int64_t last_step;                    /* that added to them */
    int64_t count;                        /* the steps or backward passes in them */
    bool *reached;                        /* for each parameter: it has a gradient */
    bool *marks;                          /* for each value: scratch for dp_mark_reached */
    const struct dp_trainer *accumulator; /* whose steps are accumulating */
} dp_gradients;

/* Close them even if opening failed. */
dp_status dp_gradients_open(dp_gradients *gradients, const dp_module *module);
void dp_gradients_close(dp_gradients *gradients);

/* Whether there are gradients that await an update. */
bool dp_is_gathering(const dp_gradients *gradients);

/* Readies the state for more gradients. True if they start a new gathering. */
bool dp_begin_gathering(dp_gradients *gradients);

/* The steps or backward passes whose gradients await an update. */
int64_t dp_gathered_count(const dp_gradients *gradients);

dp_status dp_refuse_while_accumulating(const dp_gradients *gradients);

#endif
