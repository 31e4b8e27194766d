/* Marking the blocks that backward computes again. */
#include "runtime/module/builder.h"

static dp_status set_open(dp_module *module, bool open) {
    DP_REQUIRE(module->is_in_recomputed_block != open, "%s",
               open ? "the block before has not been ended, and blocks cannot be nested"
                    : "no block has been begun");
    module->is_in_recomputed_block = open;
    module->recomputed_block_count += open;
    return DP_OK;
}

void dp_begin_recomputed_block(dp_module *module) {
    if (dp_build_begin(module, __func__)) {
        dp_build_end(module, __func__, set_open(module, true));
    }
}

void dp_end_recomputed_block(dp_module *module) {
    if (dp_build_begin(module, __func__)) {
        dp_build_end(module, __func__, set_open(module, false));
    }
}
