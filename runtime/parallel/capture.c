#include "runtime/parallel/capture.h"

#include "runtime/replica/capture.h"

/* A plan that meets other plans of its peers at every step would be captured at every step. */
enum { MOST_CAPTURES = 8 };

dp_capture_offer dp_offer_capture(const dp_workers *workers, const dp_cached_plan *plan) {
    const dp_program *program = &plan->programs[0];
    /* A trace shows each collective, which a graph would hide. */
    if (!workers->topology->may_capture || workers->at[0].replica.trace.capacity > 0 ||
        !plan->warmed_up[DP_SECTION_MAIN]) {
        return (dp_capture_offer){0};
    }
    const dp_captured_step *step = &program->captured;
    return (dp_capture_offer){step->serial,
                              step->captures < MOST_CAPTURES &&
                                  (step->serial != 0 || dp_program_suits_capture(program))};
}

typedef struct capture_job {
    const dp_cached_plan *plan;
    int32_t serial;
} capture_job;

static dp_status capture_step(dp_worker *worker, const void *arguments) {
    const capture_job *job = arguments;
    dp_status status =
        dp_program_capture(&worker->replica, dp_program_of(job->plan, worker), job->serial);
    /* The other processes have gone on, and would wait for this one. */
    return status == DP_OK || dp_status_is_fatal(status) ? status : DP_ERROR_COLLECTIVE;
}

dp_status dp_follow_offers(dp_agreement *agreement, const dp_cached_plan *plan, bool *replays) {
    const dp_capture_offer common = agreement->common_offer;
    *replays = common.serial != 0 || common.may_capture;
    if (common.serial != 0 || !common.may_capture) {
        return DP_OK;
    }
    const capture_job job = {plan, ++agreement->last_serial};
    DP_TRY(dp_drain(agreement->workers));
    return dp_dispatch(agreement->workers, DP_JOB_WITH(capture_step, DP_JOB_SETUP, job));
}
