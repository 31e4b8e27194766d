#include "examples/common/random.h"

#include <math.h>

static uint64_t next_bits(random_stream *stream) {
    stream->state += 0x9e3779b97f4a7c15U;
    uint64_t bits = stream->state;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 31);
}

random_stream random_start(uint64_t seed, uint64_t purpose) {
    random_stream stream = {seed};
    stream.state = next_bits(&stream) ^ purpose;
    stream.state = next_bits(&stream);
    return stream;
}

int64_t random_below(random_stream *stream, int64_t limit) {
    return (int64_t)(next_bits(stream) % (uint64_t)limit);
}

float random_uniform(random_stream *stream) {
    return (float)(next_bits(stream) >> 40) * 0x1p-24F;
}

/* The Box-Muller transform. */
float random_normal(random_stream *stream) {
    float radius = sqrtf(-2 * logf(1 - random_uniform(stream)));
    return radius * cosf(2 * (float)M_PI * random_uniform(stream));
}
