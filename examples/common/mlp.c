#include "examples/common/mlp.h"

#include <stdio.h>

void add_mlp(dp_module *module, const int64_t *widths, int count, double dropout) {
    dp_value value = dp_input(module, "x", DP_F32, DP_SHAPE(widths[0]));
    for (int layer = 0; layer < count - 1; layer++) {
        if (layer > 0) {
            value = dp_relu(module, value);
        }
        if (layer > 0 && dropout > 0) {
            value = dp_dropout(module, value, dropout);
        }
        char name[16];
        snprintf(name, sizeof name, "%d", 2 * layer);
        value = dp_linear(module, name, value, widths[layer + 1]);
    }
    dp_output(module, "y", value);
}
