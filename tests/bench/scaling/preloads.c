#include "tests/bench/scaling/preloads.h"

#include "examples/common/program.h"

#include <dlfcn.h>
#include <string.h>

static bool find(const char *name, void *function) {
    void *symbol = dlsym(RTLD_DEFAULT, name);
    memcpy(function, (const void *)&symbol, sizeof symbol);
    return symbol != NULL;
}

bool link_is_preloaded(void) {
    return dlsym(RTLD_DEFAULT, "modelled_link_switch") != NULL;
}

bool switch_link(const char *text, link_tally *tally) {
    __typeof__(&modelled_link_switch) function = NULL;
    return find("modelled_link_switch", (void *)&function)
               ? function(text, tally)
               : FAIL("the modelled link is not preloaded");
}

uint64_t cuda_calls_so_far(void) {
    uint64_t (*function)(void) = NULL;
    return find("counted_cuda_calls", (void *)&function) ? function() : 0;
}
