/* Dropout's mask. It is a function of an element's place in the whole batch, so it is the same on
 * any device list, and backward computes it again. */
#ifndef DP_BACKEND_KERNELS_DROPOUT_H
#define DP_BACKEND_KERNELS_DROPOUT_H

#include "runtime/backend/kernels/progress.h"
#include "runtime/backend/kernels/random.h"

typedef struct dp_dropout_mask {
    float probability;
    float scale;
    int32_t node;
    int64_t channels; /* these two are set if the elements come with their channels last */
    int64_t pixels;
    int64_t first_element;     /* where the shard starts in the whole batch */
    const dp_control *control; /* NULL in a plan */
} dp_dropout_mask;

/* The mask counts elements in row-major order, whatever order they come in. */
DP_SHARED_MATH int64_t dp_dropout_place(const dp_dropout_mask *dropout, int64_t element) {
    if (dropout->channels == 0) {
        return dropout->first_element + element;
    }
    int64_t pixel = element / dropout->channels;
    int64_t channel = element - pixel * dropout->channels;
    int64_t within = pixel % dropout->pixels;
    return dropout->first_element + (pixel - within) * dropout->channels +
           channel * dropout->pixels + within;
}

/* The words for elements 4 * quad to 4 * quad + 3 of the whole batch. */
DP_SHARED_MATH dp_random_words dp_dropout_words(const dp_dropout_mask *dropout, int64_t quad) {
    uint64_t sequence = (uint64_t)dropout->node << 40 ^ dropout->control->draw;
    return dp_philox(dropout->control->seed, sequence, (uint64_t)quad);
}

DP_SHARED_MATH float dp_dropout_factor(const dp_dropout_mask *dropout, uint32_t word) {
    return dp_uniform(word) < dropout->probability ? 0 : dropout->scale;
}

#endif
