#include "tests/programs/command.h"
#include "tests/programs/idx_fixture.h"

TEST_IF(the_policy_learns_and_scores_its_boards, can_convolve()) {
    outcome result = SUCCEEDS("dpar-conv-policy --devices %s", devices(2));
    ASSERT_CONTAINS(result.output, "scored 10000 boards in one call");
}

TEST_IF(an_untrained_policy_is_a_failure, on_cpu()) {
    outcome result = expect_status(shell("dpar-conv-policy --devices cpu --steps 1"), 1);
    ASSERT_CONTAINS(result.errors, "below 93%");
}

TEST_IF(the_cnn_learns_a_small_problem, on_cpu()) {
    write_square_idx_folder("data");
    const char *command = "dpar-cnn --data data --devices cpu,cpu --epochs";
    ASSERT_CONTAINS(SUCCEEDS("%s 40", command).output, "test accuracy 100.00%");
    ASSERT_CONTAINS(expect_status(shell("%s 1", command), 1).errors, "below the target of 91%");
}

TEST_IF(the_cnn_refuses_unsuitable_data, on_cpu()) {
    write_idx_folder("oblong");
    assert_refused(shell("dpar-cnn --data oblong --devices cpu"), 1, "not square");
    assert_refused(shell("dpar-cnn --data absent --devices cpu"), 1, "absent");
}

SKIP_WITHOUT_CUDNN
