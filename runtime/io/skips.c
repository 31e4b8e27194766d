#include "runtime/io/skips.h"

#include "runtime/base/memory.h"
#include "runtime/io/wrappers.h"
#include "runtime/module/module.h"

static dp_status add(dp_skips *skips, const dp_module *module, const char *text) {
    DP_TRY(dp_pattern_list_add(&skips->parameters, module, text));
    return dp_pattern_list_add(&skips->tensors, module, dp_skip_wrappers(text));
}

dp_status dp_read_skips(const dp_module *module, const dp_load_options *options, dp_skips *skips) {
    DP_TRY(dp_check_list("skips", (const void *)options->skips, "skip_count", options->skip_count));
    for (int64_t i = 0; i < options->skip_count; i++) {
        DP_TRY(dp_within("`skips`", add(skips, module, options->skips[i])));
    }
    if (options->skip != NULL) {
        dp_pattern pattern;
        DP_TRY(dp_within("`skip`", dp_read_pattern(module, options->skip, &pattern)));
        DP_TRY(dp_within("`skips`", add(skips, module, options->skip)));
    }
    dp_pattern_list_sort(&skips->parameters);
    dp_pattern_list_sort(&skips->tensors);
    return DP_OK;
}

void dp_skips_release(dp_skips *skips) {
    dp_pattern_list_release(&skips->parameters);
    dp_pattern_list_release(&skips->tensors);
}

bool dp_skips_parameter(dp_skips *skips, const char *name) {
    return dp_pattern_list_select(&skips->parameters, name) != NULL;
}

dp_status dp_skips_tensor(dp_skips *skips, const char *name, bool *skipped) {
    char *bare = NULL;
    DP_TRY(dp_copy_bare_name(name, &bare));
    *skipped = dp_pattern_list_select(&skips->tensors, dp_skip_wrappers(name)) != NULL;
    *skipped |= dp_pattern_list_select(&skips->tensors, bare) != NULL;
    free(bare);
    return DP_OK;
}

dp_status dp_check_skips_used(const dp_skips *skips, const dp_load_options *options) {
    bool *used = NULL;
    DP_NEW(used, options->skip_count + 1);
    dp_pattern_list_mark_used(&skips->parameters, used);
    dp_pattern_list_mark_used(&skips->tensors, used);
    int64_t first = 0;
    while (first < options->skip_count && used[first]) {
        first++;
    }
    free(used);
    DP_REQUIRE(first == options->skip_count,
               "`skips`: \"%.200s\" selects no parameter, and no tensor that is left over",
               options->skips[first]);
    return DP_OK;
}
