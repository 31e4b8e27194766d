#include "tests/programs/trainer_fixture.h"

#include "tests/support/checkpoints.h"

#include <stdlib.h>

void fetch_fixtures(void) {
    SUCCEEDS("cp \"$SOURCE\"/tests/fixtures/trainer/* .");
}

void make_tables(const char *names) {
    SUCCEEDS("\"$SOURCE\"/tests/programs/make-table %s", names);
}

float last_of(outcome result, const char *key) {
    floats column = json_column(result, key);
    ASSERT(column.count > 0);
    return column.at[column.count - 1];
}

void assert_output(outcome result, const char *expected) {
    ASSERT_CONTAINS(result.output, expected);
    ASSERT_EQUAL(strlen(result.output), strlen(expected));
}

floats printed_numbers(outcome result) {
    floats numbers = filled((int64_t)strlen(result.output), 0);
    numbers.count = 0;
    for (char *at = (char *)result.output; *at != '\0'; at++) {
        numbers.at[numbers.count++] = strtof(at, &at);
        ASSERT(*at == '\n');
    }
    ASSERT(numbers.count > 0);
    return numbers;
}

floats weights_in(const char *name) {
    dp_module *net = empty_module(0);
    dp_value value = dp_linear(net, "0", dp_input(net, "x", DP_F32, DP_SHAPE(7)), 12);
    dp_output(net, "y", dp_linear(net, "4", dp_linear(net, "2", value, 8), 3));
    ASSERT_OK(load_from(scratch_path(name), net, NULL));
    return all_parameters(net);
}
