/* A group over NCCL. Communicators are non-blocking, since only those can be aborted safely, so any
 * call may return before it has finished and is then polled under the member's deadline. */
#include "runtime/cuda/nccl_group.h"

#include "runtime/base/memory.h"

#if DP_WITH_NCCL

#include <nccl.h>
#include <string.h>

_Static_assert(ncclSum == 0, "a new group's sums are plain ones");
_Static_assert(sizeof(dp_nccl_id) == sizeof(ncclUniqueId), "an id must fit in dp_nccl_id");

/* Urgent messages are small, and every block that a communicator may use costs it buffers. */
enum { URGENT_BLOCKS = 4 };

typedef struct nccl_rank {
    ncclComm_t communicator;
    ncclRedOp_t sum;      /* each ends with its communicator */
    ncclRedOp_t bf16_sum; /* made on first use; ncclSum until then */
} nccl_rank;

typedef struct nccl_group {
    dp_group base;
    ncclUniqueId ids[DP_MAX_COMMUNICATORS];
    bool has_urgent;
    bool plain_sums;
    nccl_rank ranks[DP_MAX_DEVICES][DP_MAX_COMMUNICATORS];
} nccl_group;

static const char *const start_advice =
    "a /dev/shm that is too small, as in a container, is a common cause; NCCL_DEBUG=INFO says more";

static nccl_rank *rank_of(const dp_member *member) {
    nccl_group *group = (nccl_group *)member->group;
    return &group->ranks[member->index][member->urgent && group->has_urgent];
}

static ncclComm_t *communicator_of(const dp_member *member) {
    return &rank_of(member)->communicator;
}

/* Makes a call for each of the member's communicators. */
static dp_status for_each(const dp_member *member, dp_status (*call)(const dp_member *member)) {
    dp_member each = *member;
    each.urgent = false;
    DP_TRY(call(&each));
    each.urgent = true;
    return ((const nccl_group *)member->group)->has_urgent ? call(&each) : DP_OK;
}

static dp_status nccl_status(const char *call, ncclResult_t result) {
    if (result == ncclSuccess || result == ncclInProgress) {
        return DP_OK;
    }
    const char *detail = ncclGetLastError(NULL);
    return DP_FAIL(DP_ERROR_COLLECTIVE, "NCCL failed in %s: %s%s%s", call,
                   ncclGetErrorString(result), detail != NULL && detail[0] != '\0' ? ": " : "",
                   detail != NULL ? detail : "");
}

static dp_status poll_communicator(void *communicator, bool *done) {
    ncclResult_t state = ncclSuccess;
    DP_TRY(nccl_status("ncclCommGetAsyncError", ncclCommGetAsyncError(communicator, &state)));
    *done = state != ncclInProgress;
    return nccl_status("the background", state);
}

static dp_status finish(const dp_member *member, const char *call, ncclResult_t result) {
    if (result != ncclInProgress) {
        return nccl_status(call, result);
    }
    return dp_poll_until(member->deadline, call, poll_communicator, *communicator_of(member));
}

static dp_status advise(dp_status status) {
    if (status != DP_OK && strstr(dp_last_error(), start_advice) == NULL) {
        dp_set_message("NCCL could not start: %s (%s)", dp_last_error(), start_advice);
    }
    return status;
}

static ncclDataType_t nccl_type(dp_dtype type) {
    return type == DP_BF16 ? ncclBfloat16 : ncclFloat32;
}

/* NCCL has no setting that keeps one communicator from NVLS, whose sums need not repeat. But NVLS
 * cannot scale its terms, so a sum that first multiplies them by 1 goes by ring or tree. */
static dp_status choose_sum(const dp_member *member, dp_dtype type, ncclRedOp_t *sum) {
    const nccl_group *group = (const nccl_group *)member->group;
    ncclRedOp_t *kept = type == DP_BF16 ? &rank_of(member)->bf16_sum : &rank_of(member)->sum;
    float one = 1;
    uint16_t bf16_one = 0x3F80;
    if (!group->plain_sums && *kept == ncclSum) {
        DP_TRY(nccl_status("ncclRedOpCreatePreMulSum",
                           ncclRedOpCreatePreMulSum(
                               kept, type == DP_BF16 ? (void *)&bf16_one : &one, nccl_type(type),
                               ncclScalarHostImmediate, *communicator_of(member))));
    }
    *sum = *kept;
    return DP_OK;
}

static dp_status start(const dp_member *member) {
    const nccl_group *group = (const nccl_group *)member->group;
    ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
    config.blocking = 0;
    config.maxCTAs = member->urgent ? URGENT_BLOCKS : config.maxCTAs;
    ncclResult_t result = ncclCommInitRankConfig(communicator_of(member), group->base.size,
                                                 group->ids[member->urgent],
                                                 group->base.first_rank + member->index, &config);
    /* Start-up can go on in the background after a call that reports success. */
    DP_TRY(advise(
        finish(member, "ncclCommInitRankConfig", result == ncclSuccess ? ncclInProgress : result)));
    ncclRedOp_t sum = ncclSum;
    return choose_sum(member, DP_F32, &sum);
}

static dp_status join(const dp_member *member) {
    return for_each(member, start);
}

static dp_status all_reduce(const dp_member *member, void *values, dp_dtype type, int64_t count) {
    ncclRedOp_t sum = ncclSum;
    DP_TRY(choose_sum(member, type, &sum));
    return finish(member, "ncclAllReduce",
                  ncclAllReduce(values, values, (size_t)count, nccl_type(type), sum,
                                *communicator_of(member), member->queue.stream));
}

/* NCCL works in place when a rank's part lies at its own place in the whole. */
static void *own_part(const dp_member *member, void *values, dp_dtype type, int64_t part) {
    int64_t rank = member->group->first_rank + member->index;
    return (char *)values + (size_t)(rank * part) * dp_dtype_size(type);
}

static dp_status reduce_scatter(const dp_member *member, void *values, dp_dtype type,
                                int64_t part) {
    ncclRedOp_t sum = ncclSum;
    DP_TRY(choose_sum(member, type, &sum));
    return finish(member, "ncclReduceScatter",
                  ncclReduceScatter(values, own_part(member, values, type, part), (size_t)part,
                                    nccl_type(type), sum, *communicator_of(member),
                                    member->queue.stream));
}

static dp_status all_gather(const dp_member *member, void *values, dp_dtype type, int64_t part) {
    return finish(member, "ncclAllGather",
                  ncclAllGather(own_part(member, values, type, part), values, (size_t)part,
                                nccl_type(type), *communicator_of(member), member->queue.stream));
}

static dp_status start_batch(const dp_member *member) {
    (void)member;
    return nccl_status("ncclGroupStart", ncclGroupStart());
}

static dp_status end_batch(const dp_member *member, dp_status status) {
    const ncclResult_t result = ncclGroupEnd();
    return status != DP_OK ? status : finish(member, "ncclGroupEnd", result);
}

static dp_status broadcast(const dp_member *member, void *data, size_t bytes, int32_t root) {
    return finish(member, "ncclBroadcast",
                  ncclBroadcast(data, data, bytes, ncclUint8, root, *communicator_of(member),
                                member->queue.stream));
}

static dp_status check_one(const dp_member *member) {
    bool done = false;
    ncclComm_t communicator = *communicator_of(member);
    return communicator != NULL ? poll_communicator(communicator, &done) : DP_OK;
}

static dp_status check(const dp_member *member) {
    return for_each(member, check_one);
}

static dp_status abort_one(const dp_member *member) {
    ncclComm_t *communicator = communicator_of(member);
    if (*communicator != NULL) {
        (void)ncclCommAbort(*communicator);
        *communicator = NULL;
    }
    return DP_OK;
}

/* An abort frees memory, which waits for the other communicator's kernels, and for every graph that
 * captured it. In a group, all kernels are told to stop before anything is freed. */
static void abort_member(const dp_member *member, void (*release_graphs)(void *context),
                         void *context) {
    const nccl_rank *ranks = ((const nccl_group *)member->group)->ranks[member->index];
    bool grouped = ranks[0].communicator != NULL &&
                   (ranks[1].communicator != NULL || release_graphs != NULL) &&
                   ncclGroupStart() == ncclSuccess;
    (void)for_each(member, abort_one);
    if (grouped && release_graphs != NULL) {
        release_graphs(context);
    }
    if (grouped) {
        (void)ncclGroupEnd();
    }
}

static dp_status finalize(const dp_member *member) {
    ncclComm_t *communicator = communicator_of(member);
    if (*communicator != NULL) {
        DP_TRY(dp_deadline_check(member->deadline, "NCCL"));
        DP_TRY(finish(member, "ncclCommFinalize", ncclCommFinalize(*communicator)));
        (void)ncclCommDestroy(*communicator);
        *communicator = NULL;
    }
    return DP_OK;
}

static void leave(const dp_member *member) {
    (void)for_each(member, finalize);
    abort_member(member, NULL, NULL);
}

static void destroy(dp_group *group) {
    free(group);
}

int32_t dp_nccl_version(void) {
    int version = 0;
    return ncclGetVersion(&version) == ncclSuccess ? version : 0;
}

dp_status dp_nccl_make_id(dp_nccl_id *id) {
    ncclUniqueId made;
    DP_TRY(advise(nccl_status("ncclGetUniqueId", ncclGetUniqueId(&made))));
    memcpy(id, &made, sizeof made);
    return DP_OK;
}

dp_status dp_nccl_group_create(const dp_nccl_id *ids, int32_t id_count, int32_t size,
                               int32_t first_rank, bool allow_nvls, dp_group **group) {
    static const dp_group_methods methods = {.join = join,
                                             .all_reduce = all_reduce,
                                             .reduce_scatter = reduce_scatter,
                                             .all_gather = all_gather,
                                             .start_batch = start_batch,
                                             .end_batch = end_batch,
                                             .broadcast = broadcast,
                                             .check = check,
                                             .abort = abort_member,
                                             .leave = leave,
                                             .destroy = destroy};
    nccl_group *made = NULL;
    DP_NEW(made, 1);
    made->base = (dp_group){&methods, size, first_rank};
    /* The algorithms that the user has named may have no other kind. */
    made->plain_sums = allow_nvls || secure_getenv("NCCL_ALGO") != NULL;
    made->has_urgent = id_count > 1;
    memcpy(made->ids, ids, (size_t)id_count * sizeof *ids);
    *group = &made->base;
    return DP_OK;
}

#endif
