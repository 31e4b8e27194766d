/* What a test owns is released when it ends, newest first. Whatever the support library returns is
 * owned already. Only the test's own thread may use these. */
#ifndef DPAR_TESTS_OWNED_H
#define DPAR_TESTS_OWNED_H

#include <dpar/dpar.h>

typedef enum owned_kind {
    OWNED_MEMORY,
    OWNED_TENSOR,
    OWNED_MODULE,
    OWNED_PARALLEL,
    OWNED_OPTIMIZER,
    OWNED_TRAINER,
    OWNED_LOADER,
    OWNED_CHECKPOINT,
    OWNED_POOL,
    OWNED_TEMPORARY_FOLDER
} owned_kind;

/* Takes over a tensor, a module or a handle, and returns it. */
#define OWN(object)                                                                                \
    own((object), _Generic((object), dp_tensor *                                                   \
                           : OWNED_TENSOR, dp_module *                                             \
                           : OWNED_MODULE, dp_parallel *                                           \
                           : OWNED_PARALLEL, dp_optimizer *                                        \
                           : OWNED_OPTIMIZER, dp_trainer *                                         \
                           : OWNED_TRAINER, dp_loader *                                            \
                           : OWNED_LOADER, dp_checkpoint *                                         \
                           : OWNED_CHECKPOINT, dp_pool *                                           \
                           : OWNED_POOL))
void *own(void *object, owned_kind kind);

/* The same for any other object. */
void *own_with(void *object, void (*destructor)(void *object));

/* Destroys one owned object before the test ends. */
void release(void *object);
void release_owned(void);

/* Zeroed memory and formatted text. */
void *allocate(size_t bytes);
const char *text(const char *format, ...) DP_PRINTF(1, 2);

#endif
