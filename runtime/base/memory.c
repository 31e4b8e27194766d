#include "runtime/base/memory.h"

#include <string.h>

static dp_status out_of_memory(double bytes) {
    return DP_FAIL(DP_ERROR_OUT_OF_MEMORY, "out of memory on cpu: could not allocate %.0f bytes",
                   bytes);
}

void *dp_allocate(size_t count, size_t size) {
    void *memory = calloc(count > 0 ? count : 1, size);
    if (memory == NULL) {
        out_of_memory((double)count * (double)size);
    }
    return memory;
}

dp_status dp_allocate_aligned(size_t bytes, void **memory) {
    if (posix_memalign(memory, DP_ALIGNMENT, bytes > 0 ? bytes : 1) != 0) {
        *memory = NULL;
        return out_of_memory((double)bytes);
    }
    return DP_OK;
}

dp_status dp_copy_bytes(const void *bytes, size_t count, void **copy) {
    *copy = dp_allocate(count, 1);
    if (*copy == NULL) {
        return DP_ERROR_OUT_OF_MEMORY;
    }
    memcpy(*copy, bytes, count);
    return DP_OK;
}

dp_status dp_copy_text(const char *text, char **copy) {
    void *bytes = NULL;
    dp_status status = dp_copy_bytes(text, strlen(text) + 1, &bytes);
    *copy = bytes;
    return status;
}

void *dp_grow(void *items, int32_t count, size_t size) {
    /* The capacity is the next power of two, so it need not be stored. */
    bool full = (count & (count - 1)) == 0;
    if (full) {
        size_t bytes = (count == 0 ? 1 : 2 * (size_t)count) * size;
        items = count < INT32_MAX / 2 ? realloc(items, bytes) : NULL;
        if (items == NULL) {
            out_of_memory((double)bytes);
            return NULL;
        }
    }
    memset((char *)items + (size_t)count * size, 0, size);
    return items;
}
