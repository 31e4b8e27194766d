/* dpar-train --recover goes on when a device fails. */
#include "tests/programs/idx_fixture.h"
#include "tests/programs/json_lines.h"

#define FLAGS                                                                                      \
    " --json --data data --hidden 16,8 --batch 16 --accumulate 2 --epochs 3 --lr 0.02 "            \
    "--dropout 0.2 --schedule cosine --save model "

static outcome run_with(const char *breakdown, int replicas, const char *flags) {
    write_idx_folder("data");
    return shell("BREAKDOWN='%s' '" BREAKABLE_TRAINER "'" FLAGS "--devices %s %s", breakdown,
                 devices(replicas), flags);
}

/* A probe of the loss takes 7 runs, before the first epoch and after each. An epoch has 7 steps, a
 * flush and a test. So these strike in an accumulation, the flush, the test and the probe. */
static const char *const breakdowns[] = {"1 10", "0 14 after", "0 15", "1 20", "0 7", "1 30 after"};

TEST_EACH(the_losses_are_those_of_an_unbroken_run, by_placement(COUNT_OF(breakdowns), 2, 1)) {
    const outcome result =
        expect_status(run_with(breakdowns[iteration], several(), "--recover --trace trace"), 0);
    ASSERT_CONTAINS(result.errors, "the planted breakdown");
    ASSERT_CONTAINS(result.errors, "going on from update");
    const outcome unbroken = SUCCEEDS("dpar-train" FLAGS "--devices %s", devices(1));
    ASSERT_CLOSE(json_column(result, "loss"), json_column(unbroken, "loss"), ROUNDING);
    ASSERT_SAME_BITS(json_column(result, "test_accuracy"), json_column(unbroken, "test_accuracy"));
}

TEST_IF(it_ends_when_it_cannot_go_on, on_cpu()) {
    assert_refused(run_with("1 10", 2, ""), 1, "the planted breakdown");
    assert_refused(run_with("0 10", 1, "--recover"), 1, "no device remains");
    assert_refused(run_with("0 10 link", 2, "--recover"), 1, "failed twice");
    assert_refused(run_with("0 10", 2, "--recover --cluster"), 2, "--cluster");
}
