/* A gather of new weights that outlasts its step, on the collectives' stream; see
 * runtime/plan/passes/prefetch.c. Only the same trainer's next step may run beside it. */
#ifndef DP_REPLICA_OVERLAPPED_GATHER_H
#define DP_REPLICA_OVERLAPPED_GATHER_H

#include "runtime/replica/program.h"

/* Has the compute stream wait for it, if there is one. */
dp_status dp_join_gather(dp_replica *replica);

/* Before a run. If the plan reads gathered weights and none are coming, copies the weights there.
 */
dp_status dp_meet_gather(dp_replica *replica, const dp_plan *plan);

/* After this batch of gathers: widens the weights that the plan reads in fp32. */
dp_status dp_widen_gathered(const dp_replica *replica, const dp_plan *plan, const dp_task *first,
                            const dp_task *last);

/* After that, or the adoption: marks how far the next step may read. No graph can hold this. */
dp_status dp_note_gathered(dp_replica *replica, const dp_plan *plan, const dp_task *first,
                           const dp_task *last);

/* For a DP_TASK_AWAIT. */
dp_status dp_await_gather_part(dp_replica *replica, int32_t part);

#endif
