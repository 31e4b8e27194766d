/* From a plan's tasks to kernel launches. */
#ifndef DP_REPLICA_TASKS_H
#define DP_REPLICA_TASKS_H

#include "runtime/replica/program.h"

/* Queues a task of the compute stream. */
dp_status dp_queue_task(dp_replica *replica, const dp_program *program, const dp_task *task);

/* The same for a call or an element-wise task, whose first output goes to `output` instead. */
dp_status dp_queue_task_into(dp_replica *replica, const dp_program *program, const dp_task *task,
                             void *output);

/* Queues a segment of the section's `tasks`. The queue's `no_early_start` holds only for the first.
 */
dp_status dp_queue_segment(dp_replica *replica, const dp_program *program, const dp_task *tasks,
                           const dp_segment *segment);

#endif
