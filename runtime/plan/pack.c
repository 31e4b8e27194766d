/* The largest buffer is placed first, each in the lowest gap that is free for its whole life. */
#include "runtime/base/memory.h"
#include "runtime/plan/plan.h"

#include <string.h>

static int compare_sizes(const void *first, const void *second, void *context) {
    const dp_buffer *buffers = context;
    int32_t a = *(const int32_t *)first;
    int32_t b = *(const int32_t *)second;
    if (buffers[a].bytes != buffers[b].bytes) {
        return buffers[a].bytes > buffers[b].bytes ? -1 : 1;
    }
    return a - b;
}

/* `placed` is sorted by offset. */
static size_t lowest_gap(const dp_buffer *buffers, const int32_t *placed, int32_t count,
                         const dp_buffer *buffer) {
    size_t offset = 0;
    for (int32_t i = 0; i < count; i++) {
        const dp_buffer *other = &buffers[placed[i]];
        if (other->last_use < buffer->first_use || buffer->last_use < other->first_use) {
            continue;
        }
        if (offset + buffer->bytes <= other->offset) {
            break;
        }
        size_t end = dp_align(other->offset + other->bytes);
        offset = end > offset ? end : offset;
    }
    return offset;
}

dp_status dp_pack_buffers(dp_buffer *buffers, int32_t count, size_t *bytes) {
    int32_t *order = NULL;
    int32_t used = 0;
    DP_NEW(order, count);
    for (int32_t i = 0; i < count; i++) {
        if (buffers[i].space == DP_SPACE_ACTIVATIONS && buffers[i].first_use >= 0) {
            order[used++] = i;
        }
    }
    qsort_r(order, (size_t)used, sizeof order[0], compare_sizes, buffers);
    *bytes = 0;
    for (int32_t placed = 0; placed < used; placed++) {
        int32_t index = order[placed];
        dp_buffer *buffer = &buffers[index];
        buffer->offset = lowest_gap(buffers, order, placed, buffer);
        size_t end = dp_align(buffer->offset + buffer->bytes);
        *bytes = end > *bytes ? end : *bytes;
        int32_t place = placed;
        for (; place > 0 && buffers[order[place - 1]].offset > buffer->offset; place--) {
            order[place] = order[place - 1];
        }
        order[place] = index;
    }
    free(order);
    return DP_OK;
}
