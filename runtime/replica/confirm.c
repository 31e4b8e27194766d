#include "runtime/replica/confirm.h"

#include "runtime/backend/kernels/confirm.h"

_Static_assert(DP_STAMP_FLOATS <= DP_PROBE_FLOATS, "the stamp lies in the probe");

static dp_confirm_args stamp_of(dp_replica *replica) {
    return (dp_confirm_args){.stamp = replica->probe,
                             .round = &replica->counters->confirmations,
                             .replica_count = replica->peers.group->size,
                             .halt = (const volatile int32_t *)&replica->pinned->halt,
                             .unconfirmed = (volatile int32_t *)&replica->pinned->unconfirmed};
}

dp_status dp_replica_prepare_confirmation(dp_replica *replica) {
    if (!dp_replica_may_confirm(replica)) {
        return DP_OK;
    }
    const dp_confirm_args args = stamp_of(replica);
    DP_TRY(DP_KERNEL(confirm, &replica->queue, &args));
    return dp_replica_drain(replica);
}

dp_status dp_replica_exchange_stamps(dp_replica *replica, dp_step_summary *summary) {
    const dp_member *peers = &replica->peers;
    dp_confirm_args args = stamp_of(replica);
    DP_TRY(DP_KERNEL(confirm, &peers->queue, &args));
    DP_TRY(peers->group->methods->all_reduce(peers, args.stamp, DP_F32, DP_STAMP_FLOATS));
    args.checks = true;
    args.summary = summary;
    return DP_KERNEL(confirm, &peers->queue, &args);
}

dp_status dp_replica_confirm(dp_replica *replica, dp_step_summary *summary) {
    return replica->confirms ? dp_replica_exchange_stamps(replica, summary) : DP_OK;
}
