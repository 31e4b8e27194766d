/* Each process's members reduce among themselves, its first member speaks for them to the other
 * processes, and then tells them the result. */
#include "runtime/backend/kernels/convert.h"
#include "runtime/base/memory.h"
#include "runtime/collective/cluster.h"

enum { STAGING_BYTES = 4 << 20, SUM = -1, BF16_SUM = -2 };

typedef struct cluster_group {
    dp_group base;
    dp_cluster *cluster;
    const int32_t *first_ranks;
    dp_group *local;
    void *staging;
} cluster_group;

static cluster_group *group_of(const dp_member *member) {
    return (cluster_group *)member->group;
}

static dp_member locally(const dp_member *member) {
    dp_member local = *member;
    local.group = group_of(member)->local;
    return local;
}

/* A transport sums only fp32, so the values are widened behind themselves, in the staging. */
static dp_status sum_staged_bf16(const cluster_group *group, size_t bytes, dp_time timeout) {
    const dp_queue host = {.device = dp_cpu(), .processors = 1};
    const int64_t count = (int64_t)(bytes / sizeof(uint16_t));
    float *wide = (float *)((char *)group->staging + STAGING_BYTES / 2);
    dp_convert_args args = {.item_count = 1,
                            .items = {{group->staging, wide, count, DP_BF16, DP_F32, false}}};
    DP_TRY(dp_cpu_convert(&host, &args));
    DP_TRY(dp_cluster_sum(group->cluster, wide, count, timeout));
    args.items[0] = (dp_conversion){wide, group->staging, count, DP_F32, DP_BF16, false};
    return dp_cpu_convert(&host, &args);
}

static dp_status exchange_staged(const cluster_group *group, size_t bytes, int32_t root,
                                 dp_time timeout) {
    if (root == BF16_SUM) {
        return sum_staged_bf16(group, bytes, timeout);
    }
    return root == SUM ? dp_cluster_sum(group->cluster, group->staging,
                                        (int64_t)(bytes / sizeof(float)), timeout)
                       : dp_cluster_broadcast(group->cluster, group->staging, bytes, root, timeout);
}

/* Sums over the processes, or takes process `root`'s. */
static dp_status exchange(const dp_member *member, char *data, size_t bytes, int32_t root) {
    const cluster_group *group = group_of(member);
    const int64_t piece = root == BF16_SUM ? STAGING_BYTES / 4 : STAGING_BYTES;
    for (size_t start = 0; start < bytes; start += (size_t)piece) {
        size_t length = (size_t)dp_min(piece, (int64_t)(bytes - start));
        DP_TRY(dp_member_download(member, group->staging, data + start, length));
        DP_TRY(exchange_staged(group, length, root, member->deadline->due - dp_now()));
        DP_TRY(dp_member_upload(member, data + start, group->staging, length));
    }
    return DP_OK;
}

static dp_status spread(const dp_member *member, void *data, size_t bytes, int32_t root) {
    const dp_member local = locally(member);
    if (member->index == 0) {
        DP_TRY(exchange(member, data, bytes, root));
    }
    return local.group->methods->broadcast(&local, data, bytes, 0);
}

static dp_status all_reduce(const dp_member *member, void *values, dp_dtype type, int64_t count) {
    const dp_member local = locally(member);
    DP_TRY(local.group->methods->all_reduce(&local, values, type, count));
    return spread(member, values, (size_t)count * dp_dtype_size(type),
                  type == DP_BF16 ? BF16_SUM : SUM);
}

static dp_status broadcast(const dp_member *member, void *data, size_t bytes, int32_t root) {
    const cluster_group *group = group_of(member);
    const dp_member local = locally(member);
    int32_t process = 0;
    while (group->first_ranks[process + 1] <= root) {
        process++;
    }
    if (process == dp_cluster_rank(group->cluster)) {
        DP_TRY(local.group->methods->broadcast(&local, data, bytes, root - group->base.first_rank));
    }
    return spread(member, data, bytes, process);
}

static dp_status join(const dp_member *member) {
    const dp_member local = locally(member);
    DP_TRY(local.group->methods->join(&local));
    return member->index == 0
               ? member->backend->allocate_pinned(STAGING_BYTES, &group_of(member)->staging)
               : DP_OK;
}

static void leave(const dp_member *member) {
    const dp_member local = locally(member);
    local.group->methods->leave(&local);
    if (member->index == 0) {
        member->backend->release_pinned(group_of(member)->staging);
    }
}

static void destroy(dp_group *group) {
    dp_group *local = ((cluster_group *)group)->local;
    local->methods->destroy(local);
    free(group);
}

dp_status dp_cluster_group_create(dp_cluster *cluster, const int32_t *first_ranks, dp_group *local,
                                  dp_group **group) {
    static const dp_group_methods methods = {.join = join,
                                             .all_reduce = all_reduce,
                                             .broadcast = broadcast,
                                             .leave = leave,
                                             .destroy = destroy};
    cluster_group *made = dp_allocate(1, sizeof *made);
    if (made == NULL) {
        local->methods->destroy(local);
        return DP_ERROR_OUT_OF_MEMORY;
    }
    const dp_group base = {&methods, first_ranks[dp_cluster_process_count(cluster)],
                           first_ranks[dp_cluster_rank(cluster)]};
    *made = (cluster_group){base, cluster, first_ranks, local, NULL};
    *group = &made->base;
    return DP_OK;
}
