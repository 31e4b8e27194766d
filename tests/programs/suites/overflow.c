/* Placements: cpu */
/* Rows whose values fit fp32, but overflow it once they are standardised or inside the model. */
#include "tests/programs/json_lines.h"

#define TRAIN "dpar-train --devices cpu --label y --data rows --epochs 1 "
#define PREDICT "dpar-train --devices cpu --predict model --data new"

/* Each column's deviation is 0.5. */
static void write_rows(const char *second_new_row) {
    SUCCEEDS("printf '%%s\\n' a,b,y 0,0,0 1,1,1 >rows; printf '%%s\\n' a,b,y 0,0,0 %s >new",
             second_new_row);
}

static const char *const kinds[] = {"", "--regression"};

TEST_EACH(a_feature_too_far_to_standardise_is_named, COUNT_OF(kinds)) {
    write_rows("0,-3e38,0");
    SUCCEEDS(TRAIN "--save model %s", kinds[iteration]);
    assert_refused(shell(PREDICT), 1, "new: row 2, feature 2: -3e+38 is so far");
    assert_refused(shell(TRAIN "--test new %s", kinds[iteration]), 1, "new: row 2, feature 2");
}

TEST(a_target_too_far_to_standardise_is_named) {
    write_rows("0,0,3e38");
    assert_refused(shell(TRAIN "--test new --regression"), 1, "new: row 2: the target 3e+38");
}

/* One update at this rate leaves weights of about 100. */
#define STEEP "--no-normalize --hidden '' --lr 100 "

TEST_EACH(a_row_that_overflows_inside_the_model_has_no_prediction, COUNT_OF(kinds)) {
    write_rows("3e38,0,0");
    SUCCEEDS(TRAIN STEEP "--save model %s", kinds[iteration]);
    assert_refused(shell(PREDICT " --batch 1"), 1, "new: row 2 overflows fp32");
}

/* Infinite outputs still have a largest, which is right for one of the two labels. */
TEST_EACH(such_a_test_row_counts_as_wrong, 2) {
    write_rows(text("3e38,0,%d", iteration));
    outcome result = SUCCEEDS("sed -i 2d new; " TRAIN STEEP "--test new --json");
    ASSERT_CONTAINS(result.errors, "test row 1 overflows fp32");
    ASSERT_SAME_BITS(json_column(result, "test_accuracy"), FLOATS(0));
}
