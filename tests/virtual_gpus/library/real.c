/* Finds the functions that the library stands in for. It links to none of them, so it costs
 * nothing in the shells and launchers that inherit LD_PRELOAD. */
#include "tests/virtual_gpus/library/internal.h"

#include <string.h>

static any_function as_function(void *symbol, const char *name) {
    if (symbol == NULL) {
        give_up("cannot find the real %s", name);
    }
    any_function function;
    memcpy((void *)&function, (const void *)&symbol, sizeof function);
    return function;
}

any_function find_function(void *library, const char *name) {
    return as_function(dlsym(library, name), name);
}

any_function find_real(_Atomic(any_function) *cache, const char *name) {
    if (*cache == NULL) {
        *cache = find_function(RTLD_NEXT, name);
    }
    return *cache;
}

any_function find_in_driver(_Atomic(any_function) *cache, const char *name) {
    if (*cache == NULL) {
        void *symbol = NULL;
        (void)REAL(cudaGetDriverEntryPointByVersion)(name, &symbol, CUDART_VERSION,
                                                     cudaEnableDefault, NULL);
        *cache = as_function(symbol, name);
    }
    return *cache;
}
