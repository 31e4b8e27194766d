/* Reading an optimizer's state from the replicas that have outlived their handle. */
#include "runtime/parallel/rescue.h"

#include <stdio.h>
#include <string.h>

#define UNREADABLE (-1)

/* How far each replica has got: the updates that its gates have decided on, or UNREADABLE. */
typedef struct survey {
    int64_t updates[DP_MAX_DEVICES];
    bool whole[DP_MAX_DEVICES]; /* it can be read, and every stage has finished the same update */
} survey;

/* A want of memory says nothing about the device, and the caller can try again. */
static dp_status survey_replica(const dp_workers *workers, int32_t replica, survey *found) {
    found->whole[replica] = true;
    for (int32_t stage = 0; stage < workers->config->module->stage_count; stage++) {
        const dp_worker *worker = dp_worker_at(workers, replica, stage);
        dp_update_stats stats;
        dp_status status = dp_salvage_stats(worker, &stats);
        if (status != DP_OK) {
            found->updates[replica] = UNREADABLE;
            found->whole[replica] = false;
            return status == DP_ERROR_OUT_OF_MEMORY ? status : DP_OK;
        }
        int64_t updates = stats.updates + stats.skipped_updates;
        found->whole[replica] &=
            stage == 0 || (updates == found->updates[replica] &&
                           worker->replica.uses_average == worker[-1].replica.uses_average);
        found->whole[replica] &= !dp_state_is_sharded(workers) || stats.adopted == stats.updates;
        found->updates[replica] = updates;
    }
    return DP_OK;
}

/* In millionths, the smallest share, and with a point that no locale changes. */
static size_t print_share(char *text, size_t room, double share) {
    const long long million = 1000000;
    long long parts = llround(share * (double)million);
    if (parts == million) {
        return 0;
    }
    size_t length = (size_t)snprintf(text, room, "=%lld.%06lld", parts / million, parts % million);
    while (text[length - 1] == '0') {
        length--;
    }
    length -= text[length - 1] == '.';
    text[length] = '\0';
    return length;
}

static void list_remaining(const dp_workers *workers, const survey *found, dp_rescue *rescue) {
    const dp_device_list *list = &workers->config->devices;
    char *text = rescue->devices;
    size_t used = 0;
    for (int32_t i = 0; i < list->count; i++) {
        int32_t replica = dp_replica_of(&workers->at[i]);
        if (found->updates[replica] != UNREADABLE && !dp_replica_is_suspect(workers, replica)) {
            used += (size_t)snprintf(text + used, sizeof rescue->devices - used, "%s%.16s",
                                     used > 0 ? "," : "", dp_device_label(list->devices[i]).text);
            used += print_share(text + used, sizeof rescue->devices - used, list->shares[i]);
        }
    }
}

/* The first that is whole, preferring those that are not suspect, as for the weights. */
static dp_status choose_replica(const dp_parallel *parallel, const survey *found, int32_t *chosen) {
    const dp_workers *workers = &parallel->workers;
    *chosen = -1;
    for (int32_t i = parallel->config.replica_count - 1; i >= 0; i--) {
        bool better = *chosen < 0 || !dp_replica_is_suspect(workers, i) ||
                      dp_replica_is_suspect(workers, *chosen);
        *chosen = found->whole[i] && better ? i : *chosen;
    }
    if (*chosen < 0) {
        return DP_FAIL(DP_ERROR_STATE, "no replica can be read that holds the whole of one update; "
                                       "resume from a checkpoint");
    }
    bool needs_all = parallel->weights.in_parts || dp_state_is_sharded(workers);
    for (int32_t i = 0; needs_all && i < parallel->config.replica_count; i++) {
        if (!found->whole[i] || found->updates[i] != found->updates[*chosen]) {
            return DP_FAIL(DP_ERROR_STATE,
                           "the replicas shared the last update, and the part of replica %d is "
                           "lost; resume from a checkpoint",
                           i);
        }
    }
    return DP_OK;
}

static dp_status settle(dp_optimizer *optimizer) {
    dp_parallel *parallel = optimizer->parallel;
    dp_workers *workers = &parallel->workers;
    dp_status status = dp_sync_and_report(&parallel->sync);
    DP_TRY(dp_alarm_raised(&workers->alarm) ? DP_OK : status);
    dp_await_stragglers(workers);
    if (dp_state_spans_processes(workers)) {
        return DP_FAIL(DP_ERROR_UNSUPPORTED, "other processes hold parts of the sharded optimizer; "
                                             "resume from a checkpoint");
    }
    if (parallel->holdings.half_written) {
        return DP_FAIL(DP_ERROR_STATE, "the handle failed while its state was being replaced; "
                                       "resume from a checkpoint");
    }
    return DP_OK;
}

static dp_status fill(dp_rescue *rescue, dp_optimizer *optimizer) {
    dp_parallel *parallel = optimizer->parallel;
    const dp_workers *workers = &parallel->workers;
    const dp_module *module = parallel->module;
    survey found = {0};
    int32_t chosen = 0;
    DP_TRY(settle(optimizer));
    for (int32_t i = 0; i < parallel->config.replica_count; i++) {
        DP_TRY(survey_replica(workers, i, &found));
    }
    DP_TRY(choose_replica(parallel, &found, &chosen));
    list_remaining(workers, &found, rescue);
    rescue->policy = optimizer->policy;
    rescue->uses_average = dp_worker_at(workers, chosen, 0)->replica.uses_average;
    DP_NEW(rescue->settings, module->parameter_count);
    memcpy(rescue->settings, parallel->settings.values,
           (size_t)module->parameter_count * sizeof *rescue->settings);
    DP_TRY(dp_training_state_create(module, &rescue->state));
    DP_TRY(dp_training_state_prepare(optimizer, chosen, rescue->state));
    for (int32_t i = 0; i < parallel->config.worker_count; i++) {
        bool is_chosen = dp_replica_of(&workers->at[i]) == chosen;
        if (is_chosen || dp_state_is_sharded(workers)) {
            DP_TRY(dp_salvage_state(&workers->at[i], is_chosen, rescue->state));
        }
    }
    return dp_alarm_raised(&workers->alarm) ? dp_salvage_from(&parallel->weights, chosen) : DP_OK;
}

static dp_status create(dp_optimizer *optimizer, dp_rescue **rescue) {
    DP_TRY(DP_CLEAR_RESULT(rescue));
    DP_REQUIRE_POINTER(optimizer);
    dp_module *module = optimizer->parallel->module;
    DP_TRY(dp_module_enter(module));
    dp_rescue *made = dp_allocate(1, sizeof *made);
    dp_status status =
        dp_module_leave(module, made != NULL ? fill(made, optimizer) : DP_ERROR_OUT_OF_MEMORY);
    if (status != DP_OK || made == NULL) {
        dp_rescue_destroy(made);
        return status;
    }
    made->module = dp_module_retain(module);
    *rescue = made;
    return DP_OK;
}

dp_status dp_rescue_create(dp_optimizer *optimizer, dp_rescue **rescue) {
    return DP_PUBLIC(create(optimizer, rescue));
}

void dp_rescue_destroy(dp_rescue *rescue) {
    if (rescue != NULL) {
        dp_training_state_destroy(rescue->state);
        dp_module_destroy(rescue->module);
        free(rescue->settings);
        free(rescue);
    }
}

const char *dp_rescue_devices(const dp_rescue *rescue) {
    return rescue != NULL ? rescue->devices : "";
}
