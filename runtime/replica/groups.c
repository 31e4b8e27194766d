#include "runtime/replica/groups.h"

#include "runtime/replica/captured_step.h"
#include "runtime/replica/confirm.h"
#include "runtime/replica/memory.h"

static dp_status check_groups(void *context) {
    const dp_replica *replica = context;
    const dp_group *group = replica->peers.group;
    DP_TRY(dp_replica_check_confirmed(replica));
    return group != NULL && group->methods->check != NULL ? group->methods->check(&replica->peers)
                                                          : DP_OK;
}

static dp_status join(dp_replica *replica, dp_member *member) {
    if (member->group == NULL) {
        return DP_OK;
    }
    member->backend = replica->backend;
    member->queue = replica->queue;
    member->queue.stream = replica->collective_stream;
    member->queue.no_early_start = true;
    member->deadline = &replica->deadline;
    return member->group->methods->join(member);
}

dp_status dp_replica_join(dp_replica *replica) {
    DP_TRY(dp_replica_prepare_confirmation(replica));
    DP_TRY(join(replica, &replica->stages));
    DP_TRY(join(replica, &replica->peers));
    replica->deadline.check = check_groups;
    replica->deadline.context = replica;
    return DP_OK;
}

dp_status dp_replica_test_group(dp_replica *replica, const dp_member *member) {
    if (member->group == NULL) {
        return DP_OK;
    }
    float *values = (float *)replica->pinned->outputs;
    for (int32_t i = 0; i < DP_PROBE_FLOATS; i++) {
        values[i] = 1;
    }
    DP_TRY(dp_replica_write(replica, replica->probe, values, DP_PROBE_FLOATS * sizeof(float)));
    DP_TRY(member->group->methods->all_reduce(member, replica->probe, DP_F32, DP_PROBE_FLOATS));
    DP_TRY(dp_replica_read(replica, values, replica->probe, DP_PROBE_FLOATS * sizeof(float)));
    for (int32_t i = 0; i < DP_PROBE_FLOATS; i++) {
        if (values[i] != (float)member->group->size) {
            return DP_FAIL(DP_ERROR_COLLECTIVE, "a trial all-reduce gave %g in place of %d",
                           values[i], member->group->size);
        }
    }
    return DP_OK;
}

/* A running graph keeps its hold on a communicator even once it is destroyed. This wait ignores the
 * alarm, and is short since the graphs' collectives have been told to end. */
static void release_graphs(void *context) {
    dp_replica *replica = context;
    dp_deadline deadline = {0};
    dp_deadline_restart(&deadline, replica->deadline.timeout);
    (void)dp_wait_for_stream(replica->backend, replica->queue.stream, &deadline);
    (void)dp_wait_for_stream(replica->backend, replica->collective_stream, &deadline);
    dp_destroy_captured_graphs(replica);
}

void dp_replica_abort_groups(dp_replica *replica) {
    if (replica->peers.backend != NULL && replica->peers.group->methods->abort != NULL) {
        replica->peers.group->methods->abort(
            &replica->peers, replica->captured_steps != NULL ? release_graphs : NULL, replica);
    }
}

static void leave(dp_member *member) {
    if (member->backend != NULL) {
        member->group->methods->leave(member);
    }
    *member = (dp_member){0};
}

void dp_replica_leave_groups(dp_replica *replica) {
    dp_destroy_captured_graphs(replica);
    leave(&replica->peers);
    leave(&replica->stages);
}
