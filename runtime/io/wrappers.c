#include "runtime/io/wrappers.h"

#include "runtime/base/memory.h"

#include <string.h>

const char *dp_skip_wrappers(const char *name) {
    while ((name[0] == 'm' && strncmp(name, "module.", strlen("module.")) == 0) ||
           (name[0] == '_' && strncmp(name, "_orig_mod.", strlen("_orig_mod.")) == 0)) {
        name = strchr(name, '.') + 1;
    }
    return name;
}

static const char *next_bare(const char *at) {
    return *at == '.' ? dp_skip_wrappers(at + 1) : at + 1;
}

dp_status dp_copy_bare_name(const char *name, char **bare) {
    DP_NEW(*bare, strlen(name) + 1);
    char *end = *bare;
    for (const char *at = dp_skip_wrappers(name); *at != '\0'; at = next_bare(at)) {
        *end++ = *at;
    }
    return DP_OK;
}

static int compare_bare(const char *a, const char *b) {
    while (*a == *b && *a != '\0') {
        a = next_bare(a);
        b = next_bare(b);
    }
    return (unsigned char)*a - (unsigned char)*b;
}

int dp_compare_names(const char *a, const char *b, dp_likeness likeness) {
    const char *inner_a = dp_skip_wrappers(a);
    const char *inner_b = dp_skip_wrappers(b);
    int order = compare_bare(inner_a, inner_b);
    if (order != 0 || likeness == DP_SAME_BUT_FOR_WRAPPERS) {
        return order;
    }
    order = strcmp(inner_a, inner_b);
    return order != 0 || likeness == DP_SAME_BUT_FOR_LEADING_WRAPPERS ? order : strcmp(a, b);
}
