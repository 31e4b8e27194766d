/* With --recover, dpar-train and dpar-lm go on when a device fails. */
#include "tests/programs/idx_fixture.h"
#include "tests/programs/json_lines.h"

#include <stdlib.h>
#include <string.h>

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

#define TINY "$SOURCE/tests/fixtures/transformers"
#define LM_FLAGS                                                                                   \
    " --json --model m --tokens " TINY "/tokens.npy --length 10 --batch 4 --accumulate 2 "         \
    "--steps 4 --lr 0.01 --schedule cosine --save-every 2 "

static outcome run_lm_with(const char *breakdown, int replicas, const char *flags) {
    SUCCEEDS("mkdir -p m && sed 's/pdrop\": 0.0/pdrop\": 0.2/' " TINY "/gpt2/config.json "
             ">m/config.json");
    return shell("BREAKDOWN='%s' '" BREAKABLE_LM "'" LM_FLAGS "--save broken --devices %s %s",
                 breakdown, devices(replicas), flags);
}

/* A step takes 2 runs, and the probe before a save 1. So these strike in an accumulation, before an
 * update, after it, in the probe and in the validation. */
static const char *const lm_breakdowns[] = {"1 2", "0 6", "1 3 after", "0 4", "1 10"};

static float validation_loss(outcome result) {
    ASSERT_CONTAINS(result.output, "validation_loss");
    return strtof(strchr(strstr(result.output, "validation_loss"), ' '), NULL);
}

TEST_EACH(a_language_model_has_the_losses_of_an_unbroken_run,
          by_placement(COUNT_OF(lm_breakdowns), 3, 1)) {
    const outcome result =
        expect_status(run_lm_with(lm_breakdowns[iteration], several(), "--recover"), 0);
    ASSERT_CONTAINS(result.errors, "the planted breakdown");
    ASSERT_CONTAINS(result.errors, "going on from update");
    const outcome unbroken = SUCCEEDS("dpar-lm" LM_FLAGS "--save whole --devices %s", devices(1));
    ASSERT_CLOSE(json_column(result, "loss"), json_column(unbroken, "loss"), ROUNDING);
    ASSERT_CLOSE(FLOATS(validation_loss(result)), FLOATS(validation_loss(unbroken)), ROUNDING);
}

TEST_IF(a_sample_goes_on_too, on_cpu()) {
    const outcome result = SUCCEEDS("BREAKDOWN='0 20' '" BREAKABLE_LM "' --steps 1 --length 1 "
                                    "--batch 2 --holdout 0 --devices cpu,cpu --recover");
    ASSERT_CONTAINS(result.errors, "going on from update 1 on cpu\n");
}

TEST_IF(a_language_model_ends_when_it_cannot_go_on, on_cpu()) {
    assert_refused(run_lm_with("1 1", 2, ""), 1, "the planted breakdown");
    assert_refused(run_lm_with("0 1", 1, "--recover"), 1, "no device remains");
    assert_refused(run_lm_with("0 1 link", 2, "--recover"), 1, "failed twice");
    assert_refused(run_lm_with("0 1", 2, "--recover --cluster"), 2, "--cluster");
}
