/* The modelled link's arithmetic, for the host and the device. docs/scaling.md describes it. */
#ifndef TESTS_BENCH_SCALING_LINK_MODEL_H
#define TESTS_BENCH_SCALING_LINK_MODEL_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __CUDACC__
#define LINK_MATH __host__ __device__ inline
#else
#define LINK_MATH static inline
#endif

#define LINK_BYTES_FOR_A_BLOCK INT64_C(65536)

typedef struct link_settings {
    /* These set the time alone. The values follow the communicator's own size. */
    int32_t ranks;
    int32_t blocks;  /* that it takes to reach the bandwidth */
    float bandwidth; /* of the bus, in GB/s, which is bytes a nanosecond */
    float latency_us;
} link_settings;

typedef enum link_collective {
    LINK_ALL_REDUCE,
    LINK_REDUCE_SCATTER,
    LINK_ALL_GATHER,
    LINK_BROADCAST
} link_collective;

/* All that a collective's time depends on. */
typedef struct link_message {
    link_collective collective;
    int64_t bytes;       /* of all the ranks' parts together */
    int32_t most_blocks; /* the communicator's maxCTAs */
    bool shares_latency; /* with an earlier call of its group, as they would be one kernel */
} link_message;

LINK_MATH int32_t link_block_limit(const link_settings *link, const link_message *message) {
    return message->most_blocks < link->blocks ? message->most_blocks : link->blocks;
}

LINK_MATH int32_t link_blocks(const link_settings *link, const link_message *message) {
    const int64_t wanted = (message->bytes + LINK_BYTES_FOR_A_BLOCK - 1) / LINK_BYTES_FOR_A_BLOCK;
    const int32_t limit = link_block_limit(link, message);
    return wanted < limit ? (int32_t)wanted : limit;
}

/* A communicator that is held to fewer blocks loses bandwidth in proportion. */
LINK_MATH float link_nanoseconds(const link_settings *link, const link_message *message) {
    const float others = (float)(link->ranks - 1) / (float)link->ranks;
    const float passes = message->collective == LINK_BROADCAST    ? 1
                         : message->collective == LINK_ALL_REDUCE ? 2 * others
                                                                  : others;
    const float bandwidth =
        link->bandwidth * (float)link_block_limit(link, message) / (float)link->blocks;
    return (message->shares_latency ? 0 : 1000 * link->latency_us) +
           (float)message->bytes * passes / bandwidth;
}

/* Every rank is taken to hold the same data, so a sum is a multiple. But in two sums of BatchNorm's
 * the ranks' terms differ even then, and multiples would wreck the network. Each is known by its
 * size and then by its values. The least sizes rule out a step's summary and dpar's trial sum.
 *
 * In the first, each rank fills only a slot of its own. If all else is zero, that is copied. */
LINK_MATH bool link_may_have_slots(int64_t floats, int32_t ranks) {
    const int64_t slot = floats / ranks;
    return slot * ranks == floats && slot % 4 == 0 && slot >= 32 && slot <= 16384;
}

/* In the second, a channel has four floats: a count, a pivot that only one rank brings, and two
 * sums around that. If all the counts are alike, the pivots stay as they are. */
LINK_MATH bool link_may_have_pivots(int64_t floats) {
    return floats % 4 == 0 && floats >= 128 && floats * 4 <= LINK_BYTES_FOR_A_BLOCK;
}

LINK_MATH bool link_counts_alike(float count, float first) {
    return count == first && count >= 1;
}

#endif
