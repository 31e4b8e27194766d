#include "runtime/cuda/spare_handles.h"

#include "runtime/base/signal.h"
#include "runtime/cuda/driver.h"

#include <stddef.h>

enum { MOST_SPARES = 4 * DP_MAX_DEVICES };

/* A context's id changes if the host program resets the GPU, which ends its handles. */
typedef struct spare {
    void *handle;
    dp_handle_kind kind;
    uint64_t context;
} spare;

static dp_lock lock;
static spare spares[MOST_SPARES];

void *dp_take_spare_handle(dp_handle_kind kind) {
    uint64_t context = 0;
    void *handle = NULL;
    if (!dp_cuda_context_id(&context)) {
        return NULL;
    }
    dp_lock_acquire(&lock);
    for (spare *each = spares; each < spares + MOST_SPARES && handle == NULL; each++) {
        if (each->kind == kind && each->context == context) {
            handle = each->handle;
            each->handle = NULL;
        }
    }
    dp_lock_release(&lock);
    return handle;
}

bool dp_keep_spare_handle(dp_handle_kind kind, void *handle) {
    uint64_t context = 0;
    bool kept = false;
    if (!dp_cuda_context_id(&context)) {
        return false;
    }
    dp_lock_acquire(&lock);
    for (spare *each = spares; each < spares + MOST_SPARES && !kept; each++) {
        if (each->handle == NULL) {
            *each = (spare){handle, kind, context};
            kept = true;
        }
    }
    dp_lock_release(&lock);
    return kept;
}
