/* The headers, their macros included, compile and link as C++. */
#include "tests/cplusplus/fit_line.h"
#include "tests/support/support.h"

/* At this problem's rate of 0.2, one step lands on the answer. */
TEST(a_cplusplus_program_trains) {
    float slope = fit_line();
    set_context("the last error \"%s\"", dp_last_error());
    ASSERT_NEAR(slope, 3, 1e-6);
}
