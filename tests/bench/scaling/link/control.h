/* What the modelled link exports beside NCCL's functions. */
#ifndef TESTS_BENCH_SCALING_LINK_CONTROL_H
#define TESTS_BENCH_SCALING_LINK_CONTROL_H

#include <stdbool.h>
#include <stdint.h>

#define LINK_EXPORT __attribute__((visibility("default")))

typedef struct link_tally {
    uint64_t collectives;
    uint64_t modelled_ns;
    uint64_t late_ns; /* by which reading and writing their buffers outlasted that */
} link_tally;

/* Moves to the link "RANKS,GB/S,LATENCY_US,BLOCKS", and takes the tally since the last call. Graphs
 * that were captured earlier follow it too. The first link is $MODELLED_LINK, and no later one may
 * have more blocks. Call it between steps. A failure is explained on standard error. */
LINK_EXPORT bool modelled_link_switch(const char *text, link_tally *tally);

#endif
