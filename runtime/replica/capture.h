/* Records a program's captured step. */
#ifndef DP_REPLICA_CAPTURE_H
#define DP_REPLICA_CAPTURE_H

#include "runtime/replica/program.h"

/* Whether it is a whole training step that has collectives, and only operations that graphs hold.
 */
bool dp_program_suits_capture(const dp_program *program);

/* On a drained replica, once the program has run, and together with its peers. */
dp_status dp_program_capture(dp_replica *replica, dp_program *program, int32_t serial);

#endif
