#include "runtime/replica/io_slot.h"

#include <string.h>

dp_status dp_io_slots_open(dp_io_slots *slots, const dp_backend *backend, int32_t count) {
    size_t bytes = (size_t)count * sizeof(dp_io_slot);
    void *pinned = NULL;
    DP_TRY(backend->allocate_pinned(bytes, &pinned));
    *slots = (dp_io_slots){memset(pinned, 0, bytes), count};
    return DP_OK;
}

void dp_io_slots_close(dp_io_slots *slots, const dp_backend *backend) {
    if (slots->at != NULL) {
        backend->release_pinned(slots->at);
    }
    *slots = (dp_io_slots){0};
}
