/* Opening and closing a replica. */
#ifndef DP_REPLICA_SETUP_H
#define DP_REPLICA_SETUP_H

#include "runtime/replica/replica.h"

/* Refuses a device that cannot run the stage's layers at this precision. Any thread may ask. */
dp_status dp_check_stage_device(const dp_module *module, int32_t stage, dp_device device,
                                int32_t precision);

dp_status dp_replica_open(dp_replica *replica);

/* Safe however far opening and joining got, once every replica has drained. */
void dp_replica_close(dp_replica *replica);

#endif
