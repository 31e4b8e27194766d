/* Queueing work on the weights' moving average. A parameter that has none is its own average. */
#ifndef DP_REPLICA_AVERAGE_H
#define DP_REPLICA_AVERAGE_H

#include "runtime/replica/replica.h"

/* After an update, and under its gate. */
dp_status dp_queue_average(const dp_replica *replica);

/* Has the weights and their averages change places. The bf16 weights are left as they were. */
dp_status dp_queue_average_swap(const dp_replica *replica);

/* Writes the averages over `weights`, a copy of the weights' arena. */
dp_status dp_queue_average_overlay(const dp_replica *replica, float *weights);

#endif
