/* From a plan's steps to kernel launches. */
#ifndef DP_REPLICA_STEPS_H
#define DP_REPLICA_STEPS_H

#include "runtime/replica/program.h"

/* Queues one step that is not a collective. */
dp_status dp_queue_step(dp_replica *replica, const dp_program *program, const dp_step *step);

#endif
