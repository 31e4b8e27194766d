/* Placements: cpu */
/* dpar-train with less memory than its file has bytes. */
#include "tests/programs/trainer_fixture.h"

#include <stdio.h>
#include <unistd.h>

/* 420 MB of doubles, and half that as floats. */
enum { ROWS = 3200, COLUMNS = 16384, HEADER_BYTES = 128 };

/* The limit is on what can be written to, so a file's mapping does not count. */
#define WITHIN "export OMP_NUM_THREADS=1; ulimit -d %s; "
#define TRAIN                                                                                      \
    "dpar-train --devices cpu --json --data x.npy,y.npy --hidden '' --lr 0.05 --batch 50 "         \
    "--epochs 1 --holdout 0.1 "

/* Only each row's first value is written, so the file takes little disk. */
static void write_array(const char *name, int columns, double low, double high) {
    FILE *file = fopen(scratch_path(name), "w");
    ASSERT(file != NULL);
    const char *header =
        text("{'descr': '<f8', 'fortran_order': False, 'shape': (%d, %d), }", ROWS, columns);
    (void)fprintf(file, "\x93NUMPY\x01%c%c%c%-117s\n", 0, 118, 0, header);
    long row_bytes = columns * (long)sizeof(double);
    for (long row = 0; row < ROWS; row++) {
        ASSERT_EQUAL(fseek(file, HEADER_BYTES + row * row_bytes, SEEK_SET), 0);
        ASSERT_EQUAL(fwrite(row % 3 == 0 ? &high : &low, sizeof(double), 1, file), 1);
    }
    ASSERT_EQUAL(fclose(file), 0);
    ASSERT_EQUAL(truncate(scratch_path(name), HEADER_BYTES + ROWS * row_bytes), 0);
}

static void write_arrays(void) {
    write_array("x.npy", COLUMNS, -1.1, 1.1); /* more digits than fp32 has */
    write_array("y.npy", 1, 0, 1);
}

TEST(an_array_larger_than_memory_trains_and_predicts) {
    write_arrays();
    outcome mapped = SUCCEEDS(WITHIN TRAIN "--save m", "350000");
    ASSERT_CONTAINS(mapped.errors, "too large to keep in memory");
    ASSERT(last_of(mapped, "test_accuracy") == 1);
    assert_output(SUCCEEDS(WITHIN PREDICT_WITH(
                               "m") "x.npy | awk -F, 'NR > 1 && $1 == (NR %% 3 == 2)' | wc -l",
                           "350000"),
                  "3200\n");
    SUCCEEDS(WITHIN TRAIN "--save whole && cmp m whole", "$(ulimit -Hd)");
}

TEST(features_in_memory_take_four_bytes_each) {
    write_arrays();
    /* This process has the same libraries, whose data counts too. */
    const char *room = text("$(awk '/^VmData/ { print $2 + 415000 }' /proc/%d/status)", getpid());
    outcome result = SUCCEEDS(WITHIN TRAIN "--no-normalize", room);
    ASSERT(strstr(result.errors, "too large") == NULL);
    ASSERT(last_of(result, "test_accuracy") == 1);
}

TEST(what_the_libraries_take_is_not_counted_as_room) {
    write_arrays();
    ASSERT(last_of(SUCCEEDS(WITHIN TRAIN "--no-normalize", "415000"), "test_accuracy") == 1);
}

/* With less room than the libraries take, the loader itself refuses. */
TEST_EACH(in_a_small_address_space_it_works_or_says_why_not, 4) {
    const int kib = 50000 << iteration;
    fetch_fixtures();
    const char *const commands[] = {"dpar-train --help", ON_ROWS "--devices cpu --epochs 1"};
    for (int i = 0; i < COUNT_OF(commands); i++) {
        outcome result = shell("ulimit -v %d; timeout -s KILL 20 %s", kib, commands[i]);
        if (result.status != 0) {
            ASSERT(result.status == 1 || result.status == 127);
            ASSERT_CONTAINS(result.errors, result.status == 1 ? "memory" : "shared libraries");
        }
    }
}
