/* Giving buffers offsets in one arena, so that those never alive together may overlap. */
#ifndef DP_PLAN_PACK_H
#define DP_PLAN_PACK_H

#include "runtime/base/error.h"

#include <stddef.h>
#include <stdint.h>

typedef struct dp_buffer {
    size_t bytes;
    int32_t begin; /* it is alive from this time until just before `end` */
    int32_t end;
    size_t offset;
} dp_buffer;

/* The buffers come in the order of their beginnings. */
dp_status dp_pack_buffers(dp_buffer *buffers, int32_t count, size_t *bytes);

#endif
