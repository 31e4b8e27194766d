/* Placements: cpu */
/* Columns that vary only in digits that fp32 does not hold train as if they had no offset. */
#include "tests/programs/json_lines.h"

#include <stdio.h>
#include <stdlib.h>

enum { ROWS = 60 };

#define TIMESTAMP INT64_C(1700000000000)
#define TRAIN "dpar-train --devices cpu --hidden 16 --lr 0.05 --epochs 30 --holdout 0.2 --json "

static FILE *create(const char *name) {
    FILE *file = fopen(scratch_path(name), "w");
    ASSERT(file != NULL);
    return file;
}

/* `y` is 0 in the first half of the rows and 1 in the second, plus the offset in a regression. */
static void write_table(const char *name, int64_t offset, bool regression) {
    FILE *file = create(name);
    (void)fputs("time,y\n", file);
    for (int row = 0; row < ROWS; row++) {
        (void)fprintf(file, "%.0f,%.0f\n", (double)(offset + row),
                      (double)((regression ? offset : 0) + (row >= ROWS / 2)));
    }
    ASSERT_EQUAL(fclose(file), 0);
}

static void write_array(const char *name, int64_t offset, bool is_target) {
    FILE *file = create(name);
    const char *header = text("{'descr': '<i8', 'fortran_order': False, 'shape': (%d,), }", ROWS);
    (void)fprintf(file, "\x93NUMPY\x01%c%c%c%-117s\n", 0, 118, 0, header);
    for (int row = 0; row < ROWS; row++) {
        int64_t value = offset + (is_target ? row >= ROWS / 2 : row);
        ASSERT_EQUAL(fwrite(&value, sizeof value, 1, file), 1);
    }
    ASSERT_EQUAL(fclose(file), 0);
}

static floats losses_on(const char *data, bool regression) {
    return json_column(SUCCEEDS(TRAIN "--data %s %s", data, regression ? "--regression" : ""),
                       "loss");
}

TEST_EACH(an_offset_changes_no_loss, 2) {
    bool regression = iteration == 1;
    write_table("plain", 0, regression);
    write_table("shifted", TIMESTAMP, regression);
    write_array("x.npy", TIMESTAMP, false);
    write_array("y.npy", regression ? TIMESTAMP : 0, true);
    floats expected = losses_on("plain --label y", regression);
    ASSERT(expected.at[expected.count - 1] < expected.at[0] / 4);
    ASSERT_CLOSE(losses_on("shifted --label y", regression), expected, 1e-2);
    ASSERT_CLOSE(losses_on("x.npy,y.npy", regression), expected, 1e-2);
}

/* The row far from the others must not cost them their digits. */
TEST(predictions_keep_the_small_differences) {
    write_table("shifted", TIMESTAMP, true);
    SUCCEEDS(TRAIN "--data shifted --label y --regression --save model");
    SUCCEEDS("printf '%%s\\n' time 0 %.0f %.0f >new", (double)TIMESTAMP + 10,
             (double)TIMESTAMP + 50);
    char *rest = NULL;
    const char *output =
        SUCCEEDS("dpar-train --devices cpu --predict model --data new | tail -n 2").output;
    ASSERT(fabs(strtod(output, &rest) - (double)TIMESTAMP) < 0.25);
    ASSERT(fabs(strtod(rest, NULL) - (double)TIMESTAMP - 1) < 0.25);
}

TEST(a_constant_stays_one_through_the_rounding_of_doubles) {
    SUCCEEDS("printf '%%s\\n' a,b,y 0.3,0,0 0.3,1,1 0.3,2,1 >exact");
    SUCCEEDS("printf '%%s\\n' a,b,y 0.3,0,0 0.300000000000002,1,1 0.299999999999998,2,1 >noisy");
    const char *command = "dpar-train --devices cpu --label y --json --data";
    ASSERT_CLOSE(json_column(SUCCEEDS("%s noisy", command), "loss"),
                 json_column(SUCCEEDS("%s exact", command), "loss"), 1e-5);
}
