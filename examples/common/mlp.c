#include "examples/common/mlp.h"

#include <stdio.h>

dp_value add_linears(dp_module *module, dp_value value, const int64_t *widths, int count,
                     double dropout) {
    for (int layer = 0; layer < count; layer++) {
        if (layer > 0) {
            value = dp_relu(module, value);
        }
        if (layer > 0 && dropout > 0) {
            value = dp_dropout(module, value, dropout);
        }
        char name[16];
        snprintf(name, sizeof name, "%d", 2 * layer);
        value = dp_linear(module, name, value, widths[layer]);
    }
    return value;
}

void add_mlp(dp_module *module, const int64_t *widths, int count, double dropout) {
    dp_value x = dp_input(module, "x", DP_F32, DP_SHAPE(widths[0]));
    dp_output(module, "y", add_linears(module, x, widths + 1, count - 1, dropout));
}
