/* Handing a move or a collective to its group, on the collectives' stream. */
#ifndef DP_REPLICA_COLLECTIVES_H
#define DP_REPLICA_COLLECTIVES_H

#include "runtime/replica/program.h"

dp_status dp_call_collective(dp_replica *replica, const dp_program *program, const dp_task *task);

#endif
