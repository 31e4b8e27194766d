/* Placements: cpu */
#include "tests/programs/idx_fixture.h"
#include "tests/programs/json_lines.h"

#define TRAIN "dpar-train --devices cpu --hidden 8 --epochs 2 --json --data"
#define IMAGES "train-images-idx3-ubyte"
#define LABELS "train-labels-idx1-ubyte"

/* `put FILE OFFSET BYTES` overwrites part of a file. */
static void change_data(const char *command) {
    SUCCEEDS("put() { printf \"$3\" | dd of=\"$1\" bs=1 seek=\"$2\" conv=notrunc; }; cd data; %s",
             command);
}

static floats losses_on(const char *folder) {
    return json_column(SUCCEEDS(TRAIN " %s", folder), "loss");
}

static const char *const harmless_changes[] = {
    "gzip *",
    "gzip " LABELS,
    "mv " IMAGES " " IMAGES ".gz", /* some browsers unpack a download and keep its name */
    "gzip " IMAGES " && mv " IMAGES ".gz " IMAGES,
    "for name in *; do mv $name ${name/-idx/.idx}; done",
};

TEST_EACH(other_packaging_gives_the_same_model, COUNT_OF(harmless_changes)) {
    write_idx_folder("data");
    floats expected = losses_on("data");
    change_data(harmless_changes[iteration]);
    ASSERT_SAME_BITS(losses_on("data/"), expected);
}

TEST(other_types_give_the_same_model) {
    write_idx_folder("bytes");
    write_wide_idx_folder("wide");
    ASSERT_SAME_BITS(losses_on("wide"), losses_on("bytes"));
}

/* The wide folder's images have a 16-byte header and 48 bytes a row; its labels, 8 and 4. */
static const struct {
    const char *change;
    const char *message;
} faults[] = {
    {"cd ..; rm -r data", "data: No such file"},
    {"mv " IMAGES " ../images; put ../images 2 '\\x08'; cd ..; rm -r data; mv images data",
     "give the folder that holds it"},
    {"rm t10k-labels*", "data has no t10k-labels-idx1-ubyte"},
    {"rm " IMAGES "; mkdir " IMAGES, IMAGES ": cannot be read: Is a directory"},
    {"truncate -s 0 " IMAGES, IMAGES ": the file ends before its IDX header"},
    {"truncate -s 10 " IMAGES, IMAGES ": the file ends before its IDX header"},
    {"truncate -s -1 " IMAGES, "declares 4800 bytes of values, and 4799 follow"},
    {"echo >>" LABELS, LABELS ": it is too long"},
    {"echo '<html>Not found</html>' >" IMAGES, IMAGES ": not an IDX file"},
    {"put " IMAGES " 2 '\\x0a'", "not an IDX file"},
    {"put " IMAGES " 3 '\\x00'", "not an IDX file"},
    {"put " IMAGES " 4 '\\0\\0\\0\\0'", "dimension 1 is 0"},
    {"put " IMAGES " 4 '\\xff\\xff\\xff\\xff\\xff\\xff\\xff\\xff'", "more than the limit"},
    {"put " IMAGES " 4 '\\x04'", "it is cut short"},
    {"put " IMAGES " 64 '\\x7f\\xc0\\0\\0'", IMAGES ": row 2, column 1: nan"},
    {"put " LABELS " 16 '\\xff\\xff\\xff\\xff'", LABELS ": row 3: the label '-1'"},
    {"put " LABELS " 8 '\\x7f'", LABELS ": row 1: the label '2130706432'"},
    {"cp t10k-labels* " LABELS, "has 100 rows, but data/" LABELS " has 31"},
    {"cp " IMAGES " " LABELS, "12 values in a row, where one label is expected"},
    {"cp t10k-labels* t10k-images-idx3-ubyte", "a row has 1 values, but the model takes 12"},
    {"gzip " IMAGES "; truncate -s 300 " IMAGES ".gz", "the gzip data is cut short"},
    {"gzip " IMAGES "; truncate -s -2 " IMAGES ".gz", "the gzip data is cut short"},
    {"gzip " IMAGES "; put " IMAGES ".gz $(($(wc -c <" IMAGES ".gz) - 8)) sum!",
     "the gzip data is damaged"},
};

TEST_EACH(a_bad_file_is_named_with_its_fault, COUNT_OF(faults)) {
    write_wide_idx_folder("data");
    change_data(faults[iteration].change);
    assert_refused(shell(TRAIN " data"), 1, faults[iteration].message);
}
