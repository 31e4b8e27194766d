/* Placements: cpu */
/* Models that earlier versions saved. tests/fixtures/trainer_release_cases tells how. */
#include "tests/programs/trainer_fixture.h"

#define FOLDER "\"$SOURCE\"/tests/fixtures/trainer_0_1"

static const char *const cases[][2] = {
    {"words", "words.csv"},
    {"regression", "regression.csv"},
    {"headless", "headless.csv"},
    {"cyrillic", "cyrillic.csv"},
    {"arrays", "../trainer/fortran_f8.npy"},
};

#define CLASSES "sed -E '2,$s/[^,]*$//' "
#define NUMBERS "sed '1d; s/.*,//' "

/* The classes are the same, and the numbers up to rounding. */
static void assert_predicts(const char *model, const char *rows, const char *expected) {
    SUCCEEDS("cp " FOLDER "/%s expected; " PREDICT_WITH("%s") FOLDER "/%s >got", expected, model,
             rows);
    assert_output(SUCCEEDS(CLASSES "got"), SUCCEEDS(CLASSES "expected").output);
    ASSERT_CLOSE(printed_numbers(SUCCEEDS(NUMBERS "got")),
                 printed_numbers(SUCCEEDS(NUMBERS "expected")), ROUNDING);
}

TEST_EACH(a_model_of_release_0_1_predicts_and_resumes_as_it_did, COUNT_OF(cases)) {
    const char *name = cases[iteration][0];
    const char *model = text(FOLDER "/%s.safetensors", name);
    assert_predicts(model, cases[iteration][1], text("%s.predicted", name));

    /* By way of today's format. */
    outcome third =
        SUCCEEDS("dpar-train --devices cpu --json --resume %s --epochs 3 --save m", model);
    outcome fourth =
        SUCCEEDS("dpar-train --devices cpu --json --resume m --epochs 4 --save m --plot p");
    outcome expected = SUCCEEDS("cat " FOLDER "/%s.epochs", name);
    ASSERT_CLOSE(joined(json_column(third, "loss"), json_column(fourth, "loss")),
                 json_column(expected, "loss"), ROUNDING);
    assert_predicts("m", cases[iteration][1], text("%s.resumed", name));
    assert_output(SUCCEEDS("grep -m1 -o \"points='[^']*\" p | wc -w"), "4\n");
}

TEST(a_gap_needs_the_means_that_an_old_model_may_lack) {
    SUCCEEDS("printf '1,2,3\\n1,,3\\n' >new");
    assert_refused(shell(PREDICT_WITH(FOLDER "/headless.safetensors") "new"), 1,
                   "row 2, feature 2 is a gap");
}

/* Saved after `make-table visits`, with FIT's options and --data visits --label y --hidden 8. */
TEST(a_model_of_version_2_still_predicts_and_resumes) {
    make_tables("visits");
    fetch_fixtures();
    assert_output(SUCCEEDS(PREDICT_WITH("version_2.safetensors") "visits | sed 1d | cut -d, -f1"),
                  SUCCEEDS("sed 1d visits | cut -d, -f6").output);
    outcome next =
        SUCCEEDS("dpar-train --devices cpu --json --resume version_2.safetensors --epochs 31");
    ASSERT(last_of(next, "epoch") == 31 && last_of(next, "loss") < 0.05);
}

#define LM_FOLDER "\"$SOURCE\"/tests/fixtures/lm_version_1"

/* tests/fixtures/lm_saved_run wrote it. The tokens have moved since. */
TEST(a_run_of_dpar_lm_of_version_1_resumes_as_it_did) {
    outcome rest = SUCCEEDS("dpar-lm --devices cpu --json --steps 6 --resume " LM_FOLDER
                            " --tokens \"$SOURCE\"/tests/fixtures/transformers/tokens.npy");
    outcome expected = SUCCEEDS("cat " LM_FOLDER "/resumed.losses");
    ASSERT_SAME_BITS(json_column(rest, "step"), FLOATS(4, 5, 6));
    ASSERT_CLOSE(json_column(rest, "loss"), json_column(expected, "loss"), ROUNDING);
    ASSERT(strstr(rest.errors, "other tokens") == NULL);
}
