#include "runtime/collective/cluster.h"

#include "runtime/base/memory.h"
#include "runtime/base/sized.h"

#include <string.h>

struct dp_cluster {
    _Atomic int32_t references;
    dp_cluster_options transport;
    char *gathered;
    dp_error failure;
    atomic_bool suspect;
};

static dp_status create(const dp_cluster_options *options, dp_cluster **cluster) {
    enum { MOST_PROCESSES = 65536 };
    dp_cluster_options transport;
    DP_TRY(DP_CLEAR_RESULT(cluster));
    DP_TRY(DP_READ_OPTIONS(options, transport));
    DP_REQUIRE(transport.process_count >= 1 && transport.process_count <= MOST_PROCESSES,
               "`process_count` is %d, but must be 1 to %d", transport.process_count,
               MOST_PROCESSES);
    DP_REQUIRE(transport.rank >= 0 && transport.rank < transport.process_count,
               "`rank` is %d, but must be 0 to %d", transport.rank, transport.process_count - 1);
    DP_REQUIRE(transport.all_gather != NULL, "`all_gather` is NULL");
    dp_cluster *made = NULL;
    DP_NEW(made, 1);
    made->gathered = dp_allocate((size_t)transport.process_count, DP_GATHER_BYTES);
    if (made->gathered == NULL) {
        free(made);
        return DP_ERROR_OUT_OF_MEMORY;
    }
    made->references = 1;
    made->transport = transport;
    *cluster = made;
    return DP_OK;
}

dp_status dp_cluster_create(const dp_cluster_options *options, dp_cluster **cluster) {
    return DP_PUBLIC(create(options, cluster));
}

dp_cluster *dp_cluster_retain(dp_cluster *cluster) {
    cluster->references++;
    return cluster;
}

void dp_cluster_suspect(dp_cluster *cluster) {
    cluster->suspect = true;
}

void dp_cluster_destroy(dp_cluster *cluster) {
    if (cluster == NULL || --cluster->references > 0) {
        return;
    }
    if (cluster->transport.release != NULL) {
        dp_time grace = cluster->suspect ? 3 * DP_SECOND : DP_DEFAULT_TIMEOUT;
        cluster->transport.release(cluster->transport.user, grace / DP_MILLISECOND);
    }
    free(cluster->gathered);
    free(cluster);
}

int32_t dp_cluster_rank(const dp_cluster *cluster) {
    return cluster != NULL ? cluster->transport.rank : 0;
}

int32_t dp_cluster_process_count(const dp_cluster *cluster) {
    return cluster != NULL ? cluster->transport.process_count : 1;
}

static int64_t milliseconds(dp_time timeout) {
    return dp_max(1, timeout / DP_MILLISECOND);
}

static dp_status conclude(dp_cluster *cluster, dp_status status, dp_time timeout) {
    if (status == DP_OK) {
        return DP_OK;
    }
    if (status == DP_ERROR_TIMEOUT) {
        dp_set_message(
            "timed out after %g s, waiting for the other processes; one may have died or stalled",
            (double)timeout / DP_SECOND);
    } else {
        dp_prefix_message("the other processes cannot be reached");
        status = DP_ERROR_COLLECTIVE;
    }
    dp_error_keep(&cluster->failure, status);
    return status;
}

dp_status dp_cluster_gather(dp_cluster *cluster, const void *own, size_t bytes, dp_time timeout,
                            const void **all) {
    const dp_cluster_options *transport = &cluster->transport;
    DP_TRY(dp_error_raise(&cluster->failure));
    *all = cluster->gathered;
    return conclude(cluster,
                    transport->all_gather(transport->user, own, cluster->gathered, bytes,
                                          milliseconds(timeout)),
                    timeout);
}

dp_status dp_cluster_broadcast(dp_cluster *cluster, void *data, size_t bytes, int32_t root,
                               dp_time timeout) {
    for (size_t start = 0; start < bytes; start += DP_GATHER_BYTES) {
        size_t length = (size_t)dp_min(DP_GATHER_BYTES, (int64_t)(bytes - start));
        const void *all = NULL;
        DP_TRY(dp_cluster_gather(cluster, (char *)data + start, length, timeout, &all));
        memcpy((char *)data + start, (const char *)all + (size_t)root * length, length);
    }
    return DP_OK;
}

static dp_status sum_by_gathering(dp_cluster *cluster, float *values, int64_t count,
                                  dp_time timeout) {
    const int64_t piece = DP_GATHER_BYTES / sizeof(float);
    for (int64_t start = 0; start < count; start += piece) {
        int64_t length = dp_min(piece, count - start);
        const void *all = NULL;
        DP_TRY(dp_cluster_gather(cluster, values + start, (size_t)length * sizeof(float), timeout,
                                 &all));
        const float *terms = all;
        for (int64_t i = 0; i < length; i++) {
            float sum = terms[i];
            for (int32_t rank = 1; rank < cluster->transport.process_count; rank++) {
                sum += terms[rank * length + i];
            }
            values[start + i] = sum;
        }
    }
    return DP_OK;
}

dp_status dp_cluster_sum(dp_cluster *cluster, float *values, int64_t count, dp_time timeout) {
    const dp_cluster_options *transport = &cluster->transport;
    if (transport->all_reduce == NULL) {
        return sum_by_gathering(cluster, values, count, timeout);
    }
    DP_TRY(dp_error_raise(&cluster->failure));
    return conclude(cluster,
                    transport->all_reduce(transport->user, values, count, milliseconds(timeout)),
                    timeout);
}
