/* The node for one layer of an LSTM or a GRU, in one direction. */
#ifndef DP_LAYERS_RECURRENCE_H
#define DP_LAYERS_RECURRENCE_H

#include "runtime/backend/kernels/recurrence.h"
#include "runtime/module/builder.h"

/* Its outputs: [batch, time, hidden], and the last state's parts, each [batch, 1, hidden]. */
enum { DP_RECURRENCE_Y, DP_RECURRENCE_H, DP_RECURRENCE_C };

/* The caller has checked the shapes. Only x and the weights must be given. */
typedef struct dp_recurrence {
    dp_cell cell;
    bool reverse;
    dp_value x;
    dp_value parameters[DP_RECURRENT_PARAMETERS];
    dp_value h; /* [batch, hidden] */
    dp_value c;
    dp_value lengths;
} dp_recurrence;

dp_status dp_build_recurrence(dp_module *module, const char *name, const dp_recurrence *recurrence,
                              dp_value *first_output);

#endif
