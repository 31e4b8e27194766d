/* The tasks that end a step. */
#ifndef DP_REPLICA_UPDATE_TASKS_H
#define DP_REPLICA_UPDATE_TASKS_H

#include "runtime/replica/program.h"

dp_status dp_queue_gate(dp_replica *replica, const dp_program *program, const dp_task *task);
dp_status dp_queue_norm(dp_replica *replica, const dp_program *program, const dp_task *task);
dp_status dp_queue_adopt(dp_replica *replica, const dp_program *program, const dp_task *task);
dp_status dp_queue_update(dp_replica *replica, const dp_program *program, const dp_task *task);

/* For a call that updates the parameter itself. */
dp_update_target dp_update_target_of(const dp_replica *replica, int32_t parameter);

#endif
