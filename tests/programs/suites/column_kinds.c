/* Placements: cpu */
/* Tables with text, true and false, dates and gaps. */
#include "tests/programs/trainer_fixture.h"

#define BRIEFLY FIT "--epochs 2 --label y "

TEST(each_column_is_told_of) {
    make_tables("visits");
    outcome result = SUCCEEDS(FIT "--data visits --label y --holdout 0.2");
    ASSERT(last_of(result, "test_accuracy") > 0.95);
    ASSERT_CONTAINS(result.errors, "column 'id' is left out");
    ASSERT_CONTAINS(result.errors, "column 'team' has 3 categories: dark blue, green, red");
    ASSERT_CONTAINS(result.errors, "column 'returning' is read as true or false");
    ASSERT_CONTAINS(result.errors, "column 'spent' is read as numbers");
    ASSERT_CONTAINS(result.errors, "column 'day' is read as dates");
    ASSERT_CONTAINS(result.errors, "column 'spent' has 35 gaps");
    ASSERT_CONTAINS(result.errors, "6-16-2");
}

static const struct {
    const char *table;
    const char *flags;
    const char *widths;
    const char *notice;
    double largest_error; /* for a regression; a tenth of the target's deviation */
} public_shapes[] = {
    {"titanic", "--label Survived", "10-16-2", "'PassengerId' looks like a row number", 0},
    {"adult", "--label -1", "17-16-2", "column 2 has 102 gaps", 0},
    {"penguins", "--label species", "9-16-3", "'sex' has 2 categories: female, male", 0},
    {"california", "--label median_house_value --regression", "9-16-1", "<1H OCEAN", 10000},
    {"wisconsin", "--label -1", "4-16-2", "column 4 has 10 gaps", 0},
    {"diagnostic", "--label diagnosis", "3-16-2", "'id' looks like a row number", 0},
    {"boston", "--label -1 --regression", "7-16-1", "320 training rows", 0.8},
};

TEST_EACH(a_table_shaped_like_a_public_one_trains_as_it_is, COUNT_OF(public_shapes)) {
    const char *table = public_shapes[iteration].table;
    double largest_error = public_shapes[iteration].largest_error;
    make_tables(table);
    outcome result =
        SUCCEEDS(FIT "--data %s --holdout 0.2 --save m %s", table, public_shapes[iteration].flags);
    ASSERT_CONTAINS(result.errors, public_shapes[iteration].widths);
    ASSERT_CONTAINS(result.errors, public_shapes[iteration].notice);
    ASSERT(largest_error > 0 ? last_of(result, "test_rmse") < largest_error
                             : last_of(result, "test_accuracy") > 0.95);
    assert_output(SUCCEEDS(PREDICT_WITH("m") "%s | wc -l", table),
                  strcmp(table, "penguins") == 0 ? "345\n" : "401\n");
}

#define DATES(form) "sed -E 's/2025-(..)-(..)/" form "/'"

/* Each is a filter from the clean file to another. */
static const char *const variants[] = {
    "tr ,. ';,'",
    "tr , '\\t'",
    "sed 's/,/, /g; s/$/\\r/'",
    "sed -E 's/[^,]+/\"&\"/g'",
    "sed -E 's/dark blue/\"&\"/; s/,,/,NA,/; s/,/   /g'",
    "sed '1s/.*/\\U&/; 1i Visits, by team\\n'",
    "sed '1i id,team,returning,,,'",
    "iconv -t UTF-16",
    "sed 's/True/TRUE/; s/False/false/'",
    "sed 's/True/yes/; s/False/No/'",
    "sed 's/True/T/; s/False/F/'",
    "sed 's/True/1/; s/False/0/'",
    "sed 's/,NA,/,NaN,/; s/,?,/,null,/; s/,,/,None,/'",
    "sed '20,$s/green/Green/; 20,$s/dark blue/dark\\xc2\\xa0blue/'",
    DATES("&T00:00:00Z"),
    DATES("& 02:00:00.000+02:00"),
    DATES("2025\\/\\1\\/\\2"),
    DATES("\\2.\\1.2025"),
    DATES("\\1\\/\\2\\/2025 12:00 AM"),
    "sed -E 's/2025-01-(..)/\\1 Jan 2025/; s/2025-03-(..)/\"March \\1, 2025\"/'",
};

TEST_EACH(a_variant_gives_the_same_model_and_predictions, COUNT_OF(variants)) {
    make_tables("visits");
    SUCCEEDS("{ %s; } <visits >in", variants[iteration]);
    ASSERT_SAME_BITS(json_column(SUCCEEDS(BRIEFLY "--data in --save other"), "loss"),
                     json_column(SUCCEEDS(BRIEFLY "--data visits --save m"), "loss"));
    const char *expected = SUCCEEDS(PREDICT_WITH("m") "visits").output;
    assert_output(SUCCEEDS(PREDICT_WITH("m") "in"), expected);
    assert_output(SUCCEEDS(PREDICT_WITH("other") "in"), expected);
}

/* A column, and the numbers that it stands for. */
static const char *const meanings[][2] = {
    {"1970-01-02 1969-12-31T12:00 2024-02-29 1970-03", "1 -0.5 19782 59"},
    {"1970-01-02T06:00-06:00 1970-01-01T00:00:01.5Z 1970-01-03", "1.5 0.00001736111111111111 2"},
    {"06:00 18:00:00 '1:30 PM'", "0.25 0.75 0.5625"},
    {"on off Y n", "1 0 1 0"},
    {"1 NA 2 '?' 6", "1 3 2 3 6"},
    {"true NA false false false", "1 0.25 0 0 0"},
};

TEST_EACH(a_column_becomes_these_numbers, COUNT_OF(meanings)) {
    floats losses[2];
    for (int i = 0; i < 2; i++) {
        losses[i] = json_column(
            SUCCEEDS("printf '%%s\\n' x %s | awk '{ print $0 \",\" (NR > 1 ? NR %% 2 : \"y\") }' "
                     ">in; " BRIEFLY "--data in --no-normalize",
                     meanings[iteration][i]),
            "loss");
    }
    ASSERT_SAME_BITS(losses[0], losses[1]);
}

TEST(categories_are_inputs_of_their_own) {
    SUCCEEDS("printf '%%s\\n' x,y b,0 a,1 b,0 ,1 b,1 >text; "
             "printf '%%s\\n' a,b,y 0,1,0 1,0,1 0,1,0 0.25,0.75,1 0,1,1 >numbers");
    ASSERT_SAME_BITS(json_column(SUCCEEDS(BRIEFLY "--data text --no-normalize"), "loss"),
                     json_column(SUCCEEDS(BRIEFLY "--data numbers --no-normalize"), "loss"));
}

static outcome hold_out_last_row(const char *row) {
    return SUCCEEDS("printf '%%s\\n' a,b,y 1,u,0 NA,u,1 3,v,0 4,v,1 %s,0 >in; " BRIEFLY
                    "--data in --holdout 0.2 --seed 3 --no-normalize",
                    row);
}

TEST(held_out_rows_fill_no_gaps_and_make_no_categories) {
    outcome odd = hold_out_last_row("900,w");
    ASSERT_CONTAINS(odd.errors, "has 1 value unseen in training");
    ASSERT_SAME_BITS(json_column(odd, "loss"), json_column(hold_out_last_row("2,u"), "loss"));
}

static const char *const odd_columns[][3] = {
    /* The values, which repeat; the flags; and what is said. */
    {"2 3 4 5more", "", "has 4 categories: 2, 3, 4, 5more"},
    {"$(seq 10) $(seq 10) A B C D A B C D A B", "", "has 14 categories"},
    {"t y t y", "", "has 2 categories: t, y"},
    {"None Na Some", "", "has 3 categories: Na, None, Some"},
    {"3 10 3.0", "--categorical x", "has 2 categories: 3, 10"},
    {"$(seq -f w%g 30)", "", "column 'x' is left out"},
    {"$(seq -f w%g 30)", "--categorical 1", "has 30 categories"},
    {"$(printf %0300dx 1) b", "", "it has long texts"},
    {"$(seq 30 -1 1)", "", "column 'x' looks like a row number"},
    {"u v", "--ignore X", "is left out, as --ignore asks"},
    {"$'\\xc3\\xa9' $'e\\xcc\\x81' b", "", "has 2 categories: b, é"},
};

static outcome train_on_column(const char *values, const char *flags) {
    return shell("values=(%s); { echo x,z,y; for i in {0..29}; do "
                 "echo ${values[i %% ${#values[@]}]},$((i %% 7)),$((i %% 2)); done; } >in; " BRIEFLY
                 "--data in %s",
                 values, flags);
}

TEST_EACH(an_odd_column_is_told_of, COUNT_OF(odd_columns)) {
    const char *const *given = odd_columns[iteration];
    ASSERT_CONTAINS(expect_status(train_on_column(given[0], given[1]), 0).errors, given[2]);
}

static const char *const faulty_columns[][2] = {
    {"01/02/2024 03/04/2024", "line 2, column 1: the order of day, month and year in '01/02/2024'"},
    {"31/01/24 28/02/24", "line 2, column 1: the order of day, month and year in '31/01/24'"},
    {"31/01/2024 02/28/2024", "line 3, column 1: '02/28/2024' is not a date"},
    {"$(seq -f 2024-02-%02g 30)", "line 31, column 1: '2024-02-30' is not a date"},
    {"$(seq 20) twelve", "line 22, column 1: 'twelve' is not a number"},
    {"$(seq 20) true", "line 22, column 1: 'true' is not a number"},
    {"$(seq -f '%g.5 unknown' 15)", "line 3, column 1: 'unknown' is not a number"},
    {"$(seq 22) A B C D A B C D", "line 24, column 1: 'A' is not a number"},
    {"$(seq 10) $(seq 10) $(seq 6) 1O 2x l 3-", "line 28, column 1: '1O' is not a number"},
    {"$(seq -f %g.5 10) $(seq -f %g.5 10) A B C D A B C D A B", "line 22, column 1: 'A' is not"},
    {"0.5 1.5 oops", "line 4, column 1: 'oops' is not a number"},
    {"'$5' '$7.50'", "line 2, column 1: '$5' is not a number; save numbers without currency"},
    {"5 '(7)'", "line 3, column 1: '(7)' is not a number; save numbers without"},
};

TEST_EACH(a_faulty_column_is_refused, COUNT_OF(faulty_columns)) {
    assert_refused(train_on_column(faulty_columns[iteration][0], ""), 1,
                   faulty_columns[iteration][1]);
}

TEST(a_table_of_text_alone_keeps_its_first_row) {
    SUCCEEDS("printf '%%s\\n' p,x,s e,b,s p,x,k e,b,k >rows; sed '1i class,cap,skin' rows >in");
    ASSERT_CONTAINS(SUCCEEDS(BRIEFLY "--data rows --label 1").errors, "4 training rows");
    ASSERT_CONTAINS(SUCCEEDS(BRIEFLY "--data in --label 1").errors, "4 training rows");
}

TEST(a_name_in_the_header_may_also_be_a_class) {
    SUCCEEDS("printf '%%s\\n' x,y 1,y 2,n 3,y >in");
    ASSERT_CONTAINS(SUCCEEDS(BRIEFLY "--data in --label 2").errors, "3 training rows");
}

TEST(the_rounding_of_fp32_is_no_feature) {
    make_tables("shares");
    SUCCEEDS("sed -E '2,$s/,.*,/,0.99999,/' shares >test");
    ASSERT(last_of(SUCCEEDS(FIT "--data shares --label y --test test"), "test_accuracy") > 0.95);
}

static const char *const close_values[] = {"1700000000 + $1", "1700000000 + $1 / 100",
                                           "16000000 + int($1 / 10)", "47.6 + $1 / 1e7"};

TEST_EACH(values_as_close_together_still_count, COUNT_OF(close_values)) {
    SUCCEEDS("seq 0 59 | awk '{ printf \"%%.7f,%%d\\n\", %s, ($1 >= 30) }' >in",
             close_values[iteration]);
    ASSERT(last_of(SUCCEEDS(FIT "--data in --test in --label 2"), "test_accuracy") > 0.95);
}

TEST(nan_in_an_array_is_a_gap) {
    SUCCEEDS("npy() { printf '\\x93NUMPY\\1\\0\\x46\\0%%-70s' "
             "\"{'descr': '$1', 'fortran_order': False, 'shape': (3,), }\"; printf $2; }; "
             "npy '<f2' '\\0\\x3c\\0\\x7e\\0\\x42' >x.npy; npy '|u1' '\\0\\1\\0' >y.npy; "
             "printf '%%s\\n' x,y 1,0 2,1 3,0 >in");
    outcome result = SUCCEEDS(BRIEFLY "--data x.npy,y.npy --no-normalize");
    ASSERT_CONTAINS(result.errors, "x.npy has 1 NaN");
    ASSERT_SAME_BITS(json_column(result, "loss"),
                     json_column(SUCCEEDS(BRIEFLY "--data in --no-normalize"), "loss"));
}
