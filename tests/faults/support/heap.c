#include "tests/faults/support/heap.h"

#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <stdatomic.h>

static _Atomic int64_t countdown;
static _Atomic int64_t requests;
static _Atomic int64_t held;
static _Atomic int64_t ceiling = INT64_MAX;

bool heap_arm(int64_t nth) {
    return atomic_exchange(&countdown, nth) > 0;
}

void heap_limit(int64_t bytes) {
    if (bytes == HEAP_NOTHING) {
        ceiling = INT64_MIN;
    } else {
        ceiling = bytes == 0 ? INT64_MAX : held + bytes;
    }
}

int64_t heap_held_bytes(void) {
    return held;
}

int64_t heap_requests(void) {
    return requests;
}

static bool is_refused(size_t bytes) {
    requests++;
    const bool struck = countdown > 0 && atomic_fetch_sub(&countdown, 1) == 1;
    if (struck || held + (int64_t)bytes > ceiling) {
        errno = ENOMEM;
        return true;
    }
    return false;
}

static void *counted(void *memory) {
    held += (int64_t)malloc_usable_size(memory);
    return memory;
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's names. */
#define WRAP(type, name, ...)                                                                      \
    type __real_##name(__VA_ARGS__);                                                               \
    type __wrap_##name(__VA_ARGS__);                                                               \
    type __wrap_##name(__VA_ARGS__)

WRAP(void *, malloc, size_t bytes) {
    return is_refused(bytes) ? NULL : counted(__real_malloc(bytes));
}

WRAP(void *, calloc, size_t count, size_t size) {
    return is_refused(count * size) ? NULL : counted(__real_calloc(count, size));
}

WRAP(void *, realloc, void *memory, size_t bytes) {
    const size_t before = malloc_usable_size(memory);
    void *moved = is_refused(bytes) ? NULL : counted(__real_realloc(memory, bytes));
    if (moved != NULL) {
        held -= (int64_t)before;
    }
    return moved;
}

WRAP(int, posix_memalign, void **memory, size_t alignment, size_t bytes) {
    const int error = is_refused(bytes) ? ENOMEM : __real_posix_memalign(memory, alignment, bytes);
    if (error == 0) {
        (void)counted(*memory);
    }
    return error;
}

WRAP(void, free, void *memory) {
    held -= (int64_t)malloc_usable_size(memory);
    __real_free(memory);
}

WRAP(int, pthread_create, pthread_t *thread, const pthread_attr_t *attributes,
     void *(*function)(void *), void *argument) {
    return is_refused(0) ? EAGAIN : __real_pthread_create(thread, attributes, function, argument);
}
/* NOLINTEND(bugprone-reserved-identifier) */
