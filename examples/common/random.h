/* A small seeded generator (SplitMix64) that gives the same numbers on every machine. */
#ifndef EXAMPLES_COMMON_RANDOM_H
#define EXAMPLES_COMMON_RANDOM_H

#include <stdint.h>

typedef struct random_stream {
    uint64_t state;
} random_stream;

/* Different values of `purpose` give unrelated streams from one seed. */
random_stream random_start(uint64_t seed, uint64_t purpose);

int64_t random_below(random_stream *stream, int64_t limit); /* 0 to limit - 1 */
float random_uniform(random_stream *stream);                /* from 0 up to 1, which is left out */
float random_normal(random_stream *stream);                 /* mean 0, variance 1 */

#endif
