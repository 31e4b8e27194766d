#include "tests/support/owned.h"

#include "tests/support/assertions.h"
#include "tests/support/checkpoints.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct entry {
    struct entry *older;
    void *object;
    owned_kind kind;
    void (*destructor)(void *object); /* of OWNED_MEMORY */
} entry;

static entry *newest;

void *own(void *object, owned_kind kind) {
    entry *added = malloc(sizeof *added);
    ASSERT(added != NULL);
    *added = (entry){newest, object, kind, free};
    newest = added;
    return object;
}

void *own_with(void *object, void (*destructor)(void *object)) {
    own(object, OWNED_MEMORY);
    newest->destructor = destructor;
    return object;
}

static void destroy(entry **link) {
    entry found = **link;
    free(*link);
    *link = found.older;
    switch (found.kind) {
    case OWNED_MEMORY:
        found.destructor(found.object);
        break;
    case OWNED_TENSOR:
        dp_tensor_destroy(found.object);
        break;
    case OWNED_MODULE:
        dp_module_destroy(found.object);
        break;
    case OWNED_PARALLEL:
        dp_parallel_destroy(found.object);
        break;
    case OWNED_OPTIMIZER:
        dp_optimizer_destroy(found.object);
        break;
    case OWNED_TRAINER:
        dp_trainer_destroy(found.object);
        break;
    case OWNED_LOADER:
        dp_loader_destroy(found.object);
        break;
    case OWNED_CHECKPOINT:
        dp_checkpoint_destroy(found.object);
        break;
    case OWNED_POOL:
        dp_pool_destroy(found.object);
        break;
    case OWNED_TEMPORARY_FOLDER:
        remove_temporary_folder();
        break;
    }
}

void release(void *object) {
    for (entry **link = &newest; *link != NULL; link = &(*link)->older) {
        if ((*link)->object == object) {
            destroy(link);
            return;
        }
    }
    FAIL("the test does not own %p", object);
}

void release_owned(void) {
    while (newest != NULL) {
        destroy(&newest);
    }
}

void *allocate(size_t bytes) {
    void *memory = calloc(bytes > 0 ? bytes : 1, 1);
    ASSERT(memory != NULL);
    return own(memory, OWNED_MEMORY);
}

const char *text(const char *format, ...) {
    char *result = NULL;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&result, format, arguments);
    va_end(arguments);
    ASSERT(length >= 0);
    return own(result, OWNED_MEMORY);
}
