#include "tests/bench/scaling/echo.h"

#include "runtime/base/hash.h"
#include "tests/bench/scaling/link/model.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A process describes its devices in a message that starts with this; see parallel/processes.c. */
static uint64_t host_identity(void) {
    static _Atomic uint64_t identity;
    if (identity == 0) {
        char name[256] = "";
        const char *stated = getenv("NCCL_HOSTID");
        (void)gethostname(name, sizeof name - 1);
        identity = dp_hash_text(DP_HASH_START, stated != NULL ? stated : name);
    }
    return identity;
}

/* A plain echo would put every process on one card, which dpar does not let NCCL join. */
static dp_status gather(void *user, const void *own, void *all, size_t bytes, int64_t timeout_ms) {
    (void)timeout_ms;
    const int32_t count = *(const int32_t *)user;
    uint64_t host = host_identity();
    const bool names_host = bytes >= sizeof host && memcmp(own, &host, sizeof host) == 0;
    memmove(all, own, bytes);
    for (int32_t rank = 1; rank < count; rank++) {
        char *echo = memcpy((char *)all + (size_t)rank * bytes, all, bytes);
        if (names_host) {
            host++;
            memcpy(echo, &host, sizeof host);
        }
    }
    return DP_OK;
}

static bool has_slots(const float *values, int64_t count, int32_t ranks) {
    bool has = link_may_have_slots(count, ranks);
    for (int64_t i = count / ranks; has && i < count; i++) {
        has = values[i] == 0;
    }
    return has;
}

static bool has_pivots(const float *values, int64_t count) {
    bool has = link_may_have_pivots(count);
    for (int64_t i = 0; has && i < count; i += 4) {
        has = link_counts_alike(values[i], values[0]);
    }
    return has;
}

/* For replicas that NCCL does not join. It gives what the modelled link does, and takes no time. */
static dp_status sum(void *user, float *values, int64_t count, int64_t timeout_ms) {
    (void)timeout_ms;
    const int32_t ranks = *(const int32_t *)user;
    const bool slots = has_slots(values, count, ranks);
    const bool pivots = has_pivots(values, count);
    for (int64_t i = 0; i < count; i++) {
        if (slots) {
            values[i] = values[i % (count / ranks)];
        } else if (!pivots || i % 4 != 1) {
            values[i] *= (float)ranks;
        }
    }
    return DP_OK;
}

dp_cluster_options echo_options(int32_t *process_count) {
    dp_cluster_options options = {.size = sizeof options,
                                  .process_count = *process_count,
                                  .all_gather = gather,
                                  .all_reduce = sum};
    options.user = process_count;
    return options;
}
