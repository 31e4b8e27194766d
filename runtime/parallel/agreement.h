/* How the processes of a cluster make sure that they are all in the same call, and that none has
 * failed in it. With no cluster these functions do nothing.
 *
 * A call that all make together starts with dp_agreement_begin. They exchange proposals once their
 * arguments are checked, and a last time just before the work is queued. A process whose call fails
 * before the last exchange sends its failure as it leaves, so no other goes on to a collective that
 * it would never join. A training step whose processes all keep their numbers of rows makes the two
 * exchanges in one; see step_agreement.h. */
#ifndef DP_PARALLEL_AGREEMENT_H
#define DP_PARALLEL_AGREEMENT_H

#include "runtime/parallel/workers.h"

typedef enum dp_call_kind {
    DP_CALL_NONE,
    DP_CALL_CREATE,
    DP_CALL_FORWARD,
    DP_CALL_BACKWARD,
    DP_CALL_OPTIMIZER_STEP,
    DP_CALL_TRAIN_STEP,
    DP_CALL_FLUSH,
    DP_CALL_EVALUATE,
    DP_CALL_BROADCAST,
    DP_CALL_ALL_REDUCE,
    DP_CALL_USE_AVERAGE,
    DP_CALL_TAKE_OVER,
    DP_CALL_SAVE
} dp_call_kind;

/* See capture.h. */
typedef struct dp_capture_offer {
    int32_t serial; /* of the capture that the step's plan has, or 0 */
    int32_t may_capture;
} dp_capture_offer;

/* What each process sends in an exchange, as it lies. */
typedef struct dp_proposal {
    int32_t call_kind;
    int32_t status;
    int16_t weights_set;
    int16_t
        guessed; /* it has the last exchange's fingerprint, for a batch placed as the last was */
    int16_t cleared_fault;
    int16_t dropped_gradients;
    int64_t rows;
    uint64_t fingerprint;
    uint64_t seed;
    uint64_t draws;
    dp_capture_offer offer;
} dp_proposal;

typedef struct dp_agreement {
    dp_workers *workers;
    dp_call_kind call_kind;        /* the call that this process owes an exchange for */
    uint64_t agreed_version;       /* the module's, when all last held the same weights */
    bool cleared_fault;            /* since the last exchange */
    bool dropped_gradients;        /* because of it */
    bool guessing;                 /* the call has put off its first exchange */
    const dp_proposal *unread;     /* that exchange's, if it has shown the guess to be wrong */
    dp_capture_offer offer;        /* this process's, for the next exchange */
    dp_capture_offer common_offer; /* what all had in common in the last */
    int32_t last_serial;
} dp_agreement;

void dp_agreement_begin(dp_agreement *agreement, dp_call_kind call_kind);

/* Ends a call: makes the exchange that is still owed, if any, and passes `status` on. */
dp_status dp_agreement_end(dp_agreement *agreement, dp_status status);

static inline bool dp_agreement_is_owed(const dp_agreement *agreement) {
    return agreement->call_kind != DP_CALL_NONE;
}

/* For what must follow the first exchange. No caller sees the failure: the step starts again. */
static inline dp_status dp_refuse_while_guessing(const dp_agreement *agreement) {
    return agreement->guessing ? DP_ERROR_STATE : DP_OK;
}

/* Fails on every process unless all give the same fingerprint. `subject` says what it covers. */
dp_status dp_agree_on(dp_agreement *agreement, uint64_t fingerprint, const char *subject,
                      bool last);

/* Only waits until every process has got this far without failing. */
static inline dp_status dp_agree_ready(dp_agreement *agreement, bool last) {
    return dp_agree_on(agreement, 0, "how far they have got", last);
}

/* These two need a cluster, and `*all` lasts until the next call. The first is one exchange; if it
 * fails, none is owed any more. The second is dp_cluster_gather under the call's deadline; if it
 * fails, so does the handle. */
dp_status dp_agreement_exchange(dp_agreement *agreement, dp_proposal own, const dp_proposal **all);
dp_status dp_agreement_gather(dp_agreement *agreement, const void *own, size_t bytes,
                              const void **all);

/* Likewise dp_cluster_sum and dp_cluster_broadcast. */
dp_status dp_agreement_sum(dp_agreement *agreement, float *values, int64_t count);
dp_status dp_agreement_broadcast(dp_agreement *agreement, void *data, size_t bytes, int32_t root);

#endif
