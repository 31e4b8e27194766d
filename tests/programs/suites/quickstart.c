/* Placements: cpu gpu */
#include "tests/programs/command.h"

#include <stdlib.h>

TEST(the_quickstart_learns) {
    outcome result = SUCCEEDS("%s quickstart", on_cpu() ? "CUDA_VISIBLE_DEVICES=" : "");
    const char *last = "step 300: loss ";
    ASSERT_CONTAINS(result.output, last);
    double loss = strtod(strstr(result.output, last) + strlen(last), NULL);
    ASSERT(loss > 0 && loss < 0.1);
}

TEST_IF(the_readme_shows_the_quickstart, on_cpu()) {
    SUCCEEDS("awk 'on && /^```/ { exit } on; /^```c$/ { on = 1 }' \"$SOURCE/README.md\" | "
             "diff - \"$SOURCE/examples/quickstart.c\"");
}
