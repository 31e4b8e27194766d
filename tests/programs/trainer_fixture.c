#include "tests/programs/trainer_fixture.h"

#include "tests/support/checkpoints.h"

void fetch_fixtures(void) {
    SUCCEEDS("cp \"$SOURCE\"/tests/fixtures/trainer/* .");
}

floats weights_in(const char *name) {
    dp_module *net = empty_module(0);
    dp_value value = dp_linear(net, "0", dp_input(net, "x", DP_F32, DP_SHAPE(7)), 12);
    dp_output(net, "y", dp_linear(net, "4", dp_linear(net, "2", value, 8), 3));
    ASSERT_OK(load_from(scratch_path(name), net, NULL));
    return all_parameters(net);
}
