/* Placements: gpu */
#include "tests/programs/command.h"

#include <stdlib.h>

TEST(the_cnn_reaches_91_percent_on_fashion_mnist) {
    const char *folder = "\"${DPAR_FASHION_MNIST:-/usr/share/datasets/fashion-mnist}\"";
    if (!can_convolve() || shell("test -d %s", folder).status != 0) {
        skip_for_want_of("cuDNN, and Fashion-MNIST from dataset-fashion-mnist");
        return;
    }
    const char *output = SUCCEEDS("dpar-cnn --devices %s --precision bf16", devices(1)).output;
    const char *label = "test accuracy ";
    ASSERT_CONTAINS(output, "epoch  8");
    ASSERT(strtod(strstr(strstr(output, "epoch  8"), label) + strlen(label), NULL) >= 91);
}
