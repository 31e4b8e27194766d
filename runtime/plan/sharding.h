/* Which replica updates what, under a sharded optimizer. The gradients' arena is cut into chunks,
 * whatever parameters lie there, and each chunk into equal parts, one for each replica. A replica's
 * moments are those of its parts, one after another. */
#ifndef DP_PLAN_SHARDING_H
#define DP_PLAN_SHARDING_H

#include "runtime/base/memory.h"

#include <stdbool.h>

/* All zeros means that every replica has everything. */
typedef struct dp_sharding {
    int32_t rank;
    int32_t parts;
    int64_t chunk; /* in elements; the last may be shorter */
} dp_sharding;

static inline bool dp_is_sharded(const dp_sharding *sharding) {
    return sharding->parts > 1;
}

/* Rounds a length up, so that every part is aligned. */
static inline int64_t dp_padded_length(const dp_sharding *sharding, int64_t elements) {
    const int64_t unit = sharding->parts * (int64_t)(DP_ALIGNMENT / sizeof(float));
    return dp_is_sharded(sharding) ? dp_divide_up(elements, unit) * unit : elements;
}

static inline dp_sharding dp_make_sharding(int32_t rank, int32_t parts, int64_t bucket_bytes) {
    dp_sharding sharding = {rank, parts, 0};
    int64_t wanted = dp_divide_up(dp_min(bucket_bytes, DP_MAX_ELEMENTS), sizeof(float));
    sharding.chunk = dp_padded_length(&sharding, wanted);
    return parts > 1 ? sharding : (dp_sharding){0};
}

/* What a replica owns of one parameter in one chunk. */
typedef struct dp_owned_piece {
    int64_t first; /* within the parameter */
    int64_t count;
    int64_t kept_at; /* in the replica's moments */
} dp_owned_piece;

/* Moves `piece`, which starts as zeros, to the next of a parameter that has `count` elements from
 * `offset` on, in an arena of `length`. False if there is none. */
static inline bool dp_next_piece(const dp_sharding *sharding, int64_t length, int64_t offset,
                                 int64_t count, dp_owned_piece *piece) {
    const int64_t end = offset + count;
    int64_t at = offset + piece->first + piece->count;
    if (!dp_is_sharded(sharding) && at < end) {
        *piece = (dp_owned_piece){0, count, offset};
        return true;
    }
    while (at < end) {
        int64_t chunk = at / sharding->chunk * sharding->chunk;
        int64_t part = dp_min(sharding->chunk, length - chunk) / sharding->parts;
        int64_t own = chunk + sharding->rank * part;
        int64_t from = dp_max(at, own);
        int64_t to = dp_min(end, own + part);
        if (from < to) {
            *piece =
                (dp_owned_piece){from - offset, to - from, chunk / sharding->parts + from - own};
            return true;
        }
        at = chunk + sharding->chunk;
    }
    return false;
}

#endif
