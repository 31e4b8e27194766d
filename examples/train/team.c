#include "examples/train/team.h"

#include "examples/common/program.h"

#ifdef TRAIN_WITH_MPI
#include <dpar/mpi.h>
#else
static dp_status dp_mpi_cluster_create(dp_cluster **cluster) {
    (void)cluster;
    return dp_callback_error(
        "--cluster needs a build with MPI; install libopenmpi-dev and rebuild");
}
#endif

bool team_join(bool as_cluster, process_team *team) {
    *team = (process_team){0};
    return !as_cluster ||
           (succeeded(dp_mpi_cluster_create(&team->cluster)) &&
            succeeded(dp_parallel_create(
                NULL,
                DP_PARALLEL_OPTIONS(.devices = "cpu", .cpu_threads = 1, .cluster = team->cluster),
                &team->ballot)));
}

void team_leave(process_team *team) {
    dp_parallel_destroy(team->ballot);
    dp_cluster_destroy(team->cluster);
}

bool team_leads(const process_team *team) {
    return dp_cluster_rank(team->cluster) == 0;
}

/* Sums an fp32 number, or replaces an integer with rank 0's. */
static bool exchange(const process_team *team, dp_dtype dtype, void *number) {
    dp_tensor *tensor = NULL;
    bool exchanged = !team->ballot ||
                     (succeeded(dp_tensor_wrap(dp_cpu(), dtype, DP_SHAPE(1), number, &tensor)) &&
                      succeeded(dtype == DP_F32 ? dp_all_reduce(team->ballot, &tensor)
                                                : dp_broadcast(team->ballot, &tensor, 0)));
    dp_tensor_destroy(tensor);
    return exchanged;
}

bool team_any(const process_team *team, bool own, bool *any) {
    float votes = own ? 1 : 0;
    bool counted = exchange(team, DP_F32, &votes);
    *any = votes > 0;
    return counted;
}

bool team_all_succeeded(const process_team *team, bool own_success) {
    bool failure = false;
    return team_any(team, !own_success, &failure) && own_success &&
           (!failure ||
            FAIL("rank %d stops because another process failed", dp_cluster_rank(team->cluster)));
}

bool team_has_same_data(const process_team *team, uint32_t checksum) {
    uint32_t leaders = checksum;
    return exchange(team, DP_I32, &leaders) &&
           team_all_succeeded(team, leaders == checksum ||
                                        FAIL("rank %d has other training rows than rank 0",
                                             dp_cluster_rank(team->cluster)));
}
