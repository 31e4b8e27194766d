/* Placements: gpu */
#include "tests/programs/command.h"

#include <stdio.h>
#include <stdlib.h>

/* CTest reports a run that prints "Skipped:" as skipped. */
TEST(the_cnn_reaches_91_percent_on_fashion_mnist) {
    const char *folder = "\"${DPAR_FASHION_MNIST:-/usr/share/datasets/fashion-mnist}\"";
    if (!can_convolve() || shell("test -d %s", folder).status != 0) {
        const char *required = getenv("DPAR_REQUIRE_GPUS");
        if (required != NULL && required[0] != '\0' && required[0] != '0') {
            FAIL("DPAR_REQUIRE_GPUS forbids skipping, but cuDNN or Fashion-MNIST is missing");
        }
        puts("Skipped: this needs cuDNN, and Fashion-MNIST from dataset-fashion-mnist");
        fflush(stdout);
        return;
    }
    const char *output = SUCCEEDS("dpar-cnn --devices %s --precision bf16", devices(1)).output;
    const char *label = "test accuracy ";
    ASSERT_CONTAINS(output, "epoch  8");
    ASSERT(strtod(strstr(strstr(output, "epoch  8"), label) + strlen(label), NULL) >= 91);
}
