/* The processes of --cluster. Without it, the team is this process alone. */
#ifndef EXAMPLES_TRAIN_TEAM_H
#define EXAMPLES_TRAIN_TEAM_H

#include <dpar/dpar.h>

#include <stdbool.h>

typedef struct process_team {
    dp_cluster *cluster;
    dp_parallel *channel; /* passes a few numbers on the host */

    int64_t updates_between_votes; /* on whether to stop */
    int64_t updates_since_vote;
    double voted_at;
} process_team;

/* Call team_leave also after a failure, and after every other handle is gone. */
bool team_join(bool as_cluster, int64_t timeout_ms, process_team *team);
void team_leave(process_team *team);

/* Rank 0, which alone tests, prints and saves. */
bool team_leads(const process_team *team);

/* Every process makes these calls together, with no step in flight. */
bool team_any(const process_team *team, bool own, bool *any);
bool team_all_succeeded(const process_team *team, bool own_success);
bool team_has_same_data(const process_team *team, uint32_t checksum);

/* Counts an update, and says whether a vote on stopping is due. A vote drains the steps, so in a
 * cluster there are about ten a second; that is well within the second or two that a launcher
 * leaves between SIGTERM and SIGKILL. Every process gets the same answers. */
bool team_vote_is_due(process_team *team);
bool team_vote_on_interrupt(process_team *team, bool *interrupted);

#endif
