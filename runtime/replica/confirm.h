/* An aborted NCCL kernel stops copying but goes on signalling its peers, who then finish with
 * whatever their buffers held. Within a process the halt flags tell them. Across processes, each
 * replica follows its collectives with a stamp that names the round and says that it had not been
 * halted, and the stamps are summed. Stale stamps have the wrong sum. */
#ifndef DP_REPLICA_CONFIRM_H
#define DP_REPLICA_CONFIRM_H

#include "runtime/replica/replica.h"

/* These do nothing unless the replica `confirms`. The first loads the kernel, which could hang
 * during a collective. */
dp_status dp_replica_prepare_confirmation(dp_replica *replica);

/* Queues that behind the peers' collectives. If it fails, `summary`, unless NULL, gets a fault, and
 * the replica's next drain fails. */
dp_status dp_replica_confirm(dp_replica *replica, dp_step_summary *summary);

/* The same whatever joins the replicas; see dp_replica_may_confirm. */
dp_status dp_replica_exchange_stamps(dp_replica *replica, dp_step_summary *summary);

#endif
