#include "runtime/module/builder.h"

#include <dpar/layers.h>

static dp_status describe(dp_op *op) {
    double probability = *(const double *)dp_op_settings(op);
    DP_REQUIRE(probability >= 0 && probability <= 1, "the probability is %g, but must be 0 to 1",
               probability);
    return dp_describe_like_input(op);
}

static dp_instruction instruction(const void *settings) {
    double probability = *(const double *)settings;
    float scale = probability < 1 ? (float)(1 / (1 - probability)) : 0;
    return (dp_instruction){DP_OPCODE_DROPOUT,
                            .dropout = {.probability = (float)probability, .scale = scale}};
}

dp_value dp_dropout(dp_module *module, dp_value x, double probability) {
    static const dp_operation operation =
        DP_INIT(dp_operation, .name = "dropout", .describe = describe);
    static const dp_traits traits = {.instruction = instruction, .is_identity_in_eval = true};
    const dp_layer_call call = {&operation,
                                &traits,
                                &x,
                                1,
                                {.settings = &probability, .settings_bytes = sizeof probability}};
    return dp_build_layer(module, __func__, &call);
}
