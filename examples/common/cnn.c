#include "examples/common/cnn.h"

#include "examples/common/mlp.h"

#include <stdio.h>

void add_cnn(dp_module *module, int64_t side, const int64_t channels[CNN_BLOCKS],
             const int64_t *widths, int count, double dropout) {
    dp_value x = dp_input(module, "x", DP_F32, DP_SHAPE(side * side));
    x = dp_reshape(module, x, DP_SHAPE(1, side, side));
    for (int block = 0; block < CNN_BLOCKS; block++) {
        char name[24];
        snprintf(name, sizeof name, "conv%d", block + 1);
        /* BatchNorm would subtract a bias again. */
        x = dp_conv2d(module, name, x, channels[block], 3, 3,
                      DP_CONV2D_OPTIONS(.padding = {1, 1}, .no_bias = 1));
        snprintf(name, sizeof name, "norm%d", block + 1);
        x = dp_relu(module, dp_batch_norm(module, name, x, NULL));
        x = dp_max_pool2d(module, x, 2, 2, NULL);
    }
    dp_output(module, "y", add_linears(module, dp_flatten(module, x), widths, count, dropout));
}
