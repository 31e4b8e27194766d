#include "examples/train/team.h"

#include "examples/common/program.h"
#include "examples/train/interrupt.h"

#include <math.h>

#define SECONDS_BETWEEN_VOTES 0.1

#ifdef TRAIN_WITH_MPI
#include <dpar/mpi.h>
#else
static dp_status dp_mpi_cluster_create(dp_cluster **cluster) {
    (void)cluster;
    return dp_callback_error(
        "--cluster needs a build with MPI; install libopenmpi-dev and rebuild");
}
#endif

bool team_join(bool as_cluster, int64_t timeout_ms, process_team *team) {
    *team = (process_team){0};
    return !as_cluster ||
           (succeeded(dp_mpi_cluster_create(&team->cluster)) &&
            succeeded(dp_parallel_create(
                NULL,
                DP_PARALLEL_OPTIONS(.devices = "cpu", .cpu_threads = 1, .timeout_ms = timeout_ms,
                                    .setup_timeout_ms = timeout_ms, .cluster = team->cluster),
                &team->channel)));
}

void team_leave(process_team *team) {
    dp_parallel_destroy(team->channel);
    dp_cluster_destroy(team->cluster);
}

bool team_leads(const process_team *team) {
    return dp_cluster_rank(team->cluster) == 0;
}

/* Sums fp32 numbers, or replaces integers with rank 0's. */
static bool exchange(const process_team *team, dp_dtype dtype, void *numbers, int64_t count) {
    dp_tensor *tensor = NULL;
    bool exchanged =
        !team->channel ||
        (succeeded(dp_tensor_wrap(dp_cpu(), dtype, DP_SHAPE(count), numbers, &tensor)) &&
         succeeded(dtype == DP_F32 ? dp_all_reduce(team->channel, &tensor)
                                   : dp_broadcast(team->channel, &tensor, 0)));
    dp_tensor_destroy(tensor);
    return exchanged;
}

bool team_any(const process_team *team, bool own, bool *any) {
    float votes = own ? 1 : 0;
    bool counted = exchange(team, DP_F32, &votes, 1);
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
    return exchange(team, DP_I32, &leaders, 1) &&
           team_all_succeeded(team, leaders == checksum ||
                                        FAIL("rank %d has other training rows than rank 0",
                                             dp_cluster_rank(team->cluster)));
}

bool team_vote_is_due(process_team *team) {
    return ++team->updates_since_vote >= team->updates_between_votes;
}

bool team_vote_on_interrupt(process_team *team, bool *interrupted) {
    double elapsed = team->voted_at > 0 ? seconds_now() - team->voted_at : 0;
    float sums[2] = {interrupt_signal() != 0 ? 1 : 0, team_leads(team) ? (float)elapsed : 0};
    bool counted = exchange(team, DP_F32, sums, 2);
    *interrupted = sums[0] > 0;
    if (team->cluster) {
        /* By the leader's clock, and at most doubling, since the first steps may be no guide. */
        double fitting =
            SECONDS_BETWEEN_VOTES * (double)team->updates_since_vote / fmax(sums[1], 1e-6);
        team->updates_between_votes =
            (int64_t)fmax(1, fmin(fitting, 2 * (double)team->updates_between_votes));
        team->updates_since_vote = 0;
        team->voted_at = seconds_now();
    }
    if (counted && *interrupted) {
        note_agreed_to_stop();
    }
    return counted;
}
