/* Giving a program's operations their addresses, and recording its capturable segments as graphs.
 */
#ifndef DP_REPLICA_BIND_H
#define DP_REPLICA_BIND_H

#include "runtime/replica/program.h"

/* The siblings' memory must be reserved too. Bind again if the activation arena grows. `slots`
 * must outlive the program. */
dp_status dp_program_bind(dp_replica *replica, dp_program *program, dp_io_slots slots);

/* Undoes planning, reserving and binding, however far they got. */
void dp_program_release(dp_replica *replica, dp_program *program);

#endif
