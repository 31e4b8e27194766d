/* Which GPUs a build's machine code runs on. */
#include "runtime/cuda/compatibility.h"
#include "tests/support/support.h"

TEST(code_runs_on_later_cards_of_its_major_version) {
    ASSERT(dp_machine_code_runs_on(80, 80) && dp_machine_code_runs_on(80, 89));
    ASSERT(!dp_machine_code_runs_on(86, 80) && !dp_machine_code_runs_on(80, 90));
}

TEST(jetson_orin_runs_only_its_own) {
    ASSERT(dp_machine_code_runs_on(87, 87));
    ASSERT(!dp_machine_code_runs_on(80, 87) && !dp_machine_code_runs_on(86, 87));
    ASSERT(!dp_machine_code_runs_on(87, 89));
}
