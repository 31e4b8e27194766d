/* Each process's members reduce among themselves, its first member speaks for them to the other
 * processes, and then tells them the result. */
#include "runtime/base/memory.h"
#include "runtime/collective/cluster.h"

enum { STAGING_BYTES = 4 << 20, SUM = -1 };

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

/* Sums over the processes, or takes process `root`'s. */
static dp_status exchange(const dp_member *member, char *data, size_t bytes, int32_t root) {
    const cluster_group *group = group_of(member);
    for (size_t start = 0; start < bytes; start += STAGING_BYTES) {
        size_t length = (size_t)dp_min(STAGING_BYTES, (int64_t)(bytes - start));
        DP_TRY(dp_member_download(member, group->staging, data + start, length));
        dp_time timeout = member->deadline->due - dp_now();
        DP_TRY(root == SUM
                   ? dp_cluster_sum(group->cluster, group->staging,
                                    (int64_t)(length / sizeof(float)), timeout)
                   : dp_cluster_broadcast(group->cluster, group->staging, length, root, timeout));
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

static dp_status all_reduce(const dp_member *member, float *values, int64_t count) {
    const dp_member local = locally(member);
    DP_TRY(local.group->methods->all_reduce(&local, values, count));
    return spread(member, values, (size_t)count * sizeof(float), SUM);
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
    static const dp_group_methods methods = {join, all_reduce, broadcast, NULL,
                                             NULL, leave,      destroy};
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
