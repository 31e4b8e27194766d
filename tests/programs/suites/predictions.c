/* Placements: cpu */
/* Later files are read as the model's training file was, with one answer for each row. */
#include "tests/programs/trainer_fixture.h"

#define PREDICT PREDICT_WITH("m") "new "

static void fit(const char *table, const char *flags) {
    make_tables(table);
    SUCCEEDS(FIT "--data %s --label y --save m %s", table, flags);
}

static outcome predict(const char *rows, const char *flags) {
    return shell("printf -- '%s' >new; " PREDICT "%s", rows, flags);
}

static outcome classes_of(const char *rows) {
    return expect_status(predict(rows, "| sed 1d | cut -d, -f1 | xargs"), 0);
}

static const char *const later_files[][4] = {
    /* The training table, its flags, the rows to predict, and their classes. */
    {"bands", "", "520,500\\n0.9,0.1\\n0.1,0.9\\n", "low high\n"},
    {"bands", "", "Bands\\n520,500\\n0.9,0.1\\n0.1,0.9\\n", "low high\n"},
    {"bands", "", "0.1,0.9\\n0.9,0.1\\n", "low high\n"},
    {"price", "--decimal comma", "price\\tcount\\n1.250\\t2\\n8.123\\t2\\n", "low high\n"},
    {"price", "--decimal comma", "price\\tcount\\n1250,5\\t2\\n8.123\\t2\\n", "low high\n"},
    {"price", "--decimal comma", "price,count\\n1250.5,2\\n8123,2\\n", "low high\n"},
    {"price", "", "price;count\\n1,250;2\\n8,123;2\\n", "low high\n"},
    {"plain", "", "B,extra,A\\n0.5,x,0.1\\n\\n0.5,x,0.9\\n,,\\n", "low high\n"},
    {"plain", "", "0.1,,low\\n0.9,,low\\n", "low high\n"},
    {"plain", "", "A title,\\n,\\n0.1,0.5\\n0.9,0.5\\n", "low high\n"},
    {"plain", "", "0,1;0,9\\n0,9;0,1\\n", "low high\n"},
    {"plain", "", "\\ta\\tnote\\tb\\n0\\t0.9\\t\\t0.1\\t\\n1\\t0.1\\t\\t0.9\\t\\n", "high low\n"},
    {"plain", "", "0.9,\\n", "high\n"},
    {"visits", "", "V1,red,True,,2025-01-01\\nV2,red,False,,2025-01-01\\n", "stay go\n"},
    {"visits", "", "red,True,NA,2025-01-01\\nred,False,NA,2025-01-01\\n", "stay go\n"},
};

TEST_EACH(a_later_file_is_read_by_the_saved_description, COUNT_OF(later_files)) {
    const char *const *given = later_files[iteration];
    fit(given[0], given[1]);
    assert_output(classes_of(given[2]), given[3]);
}

static const char *const lone_columns[] = {"0,75\\n2,99\\n", "x\\n0,75\\n2,99\\n", "0.75\\n2.99\\n",
                                           "0,75;0\\n2,99;0\\n"};

TEST_EACH(a_lone_column_is_not_cut_at_its_commas, COUNT_OF(lone_columns)) {
    fit("line", "--regression --hidden '' --optimizer sgd --lr 0.1");
    ASSERT_WITHIN(printed_numbers(predict(lone_columns[iteration], "| sed 1d")), FLOATS(0.75, 2.99),
                  0.001);
}

TEST(a_row_of_empty_cells_keeps_its_place) {
    fit("plain", "");
    assert_output(predict("a,b\\n0.1,0.5\\n,\\n0.9,0.5\\n", "| cut -d, -f1 | sed -n '2p;4p;$='"),
                  "low\nhigh\n4\n");
    fit("line", "--regression --hidden '' --optimizer sgd --lr 0.1");
    float mean =
        printed_numbers(SUCCEEDS("tr , . <line | awk 'NR > 1 { s += $1 } END { print s / 120 }'"))
            .at[0];
    ASSERT_WITHIN(printed_numbers(predict("x\\n1\\n\\n2\\n\\n", "| sed 1d")), FLOATS(1, mean, 2),
                  0.001);
}

#define VISITS "team,returning,spent,day\\n"

TEST(an_unseen_category_is_reported_and_missing) {
    fit("visits", "--epochs 1");
    outcome unseen = predict(VISITS "red,True,9,2025-01-01\\nmauve,True,9,2025-01-01\\n", "");
    ASSERT_CONTAINS(unseen.errors, "the first is 'mauve' in line 3");
    assert_output(predict(VISITS "red,True,9,2025-01-01\\n,True,9,2025-01-01\\n", ""),
                  unseen.output);
}

TEST(the_saved_order_of_dates_settles_a_later_file) {
    fit("visits", "--epochs 1");
    assert_refused(predict(VISITS "red,True,9,01/12/2025\\n", ""), 1, "is ambiguous");
    const char *expected = predict(VISITS "red,True,9,2025-01-12\\n", "").output;
    SUCCEEDS("sed -E 's|2025-(..)-(..)|\\1/\\2/2025|' visits >in; " FIT
             "--data in --label y --save m --epochs 1");
    assert_output(expect_status(predict(VISITS "red,True,9,01/12/2025\\n", ""), 0), expected);
}

TEST(columns_that_share_a_name_go_by_their_order) {
    make_tables("plain");
    SUCCEEDS("sed -i '1s/b/a/' plain; " FIT "--data plain --label y --save m");
    assert_output(classes_of("a,a\\n0.1,0.9\\n0.9,0.1\\n"), "low high\n");
    assert_refused(predict("a,z,w,a\\n1,2,3,4\\n", ""), 1, "a second column is called 'a'");
    SUCCEEDS("sed -i '1s/a/A/' plain; " FIT "--data plain --label y --save m");
    assert_output(classes_of("a,A\\n0.1,0.9\\n0.9,0.1\\n"), "high low\n");
}

static const char *const faults[][3] = {
    {"a,c\\n1,2\\n", "", "new lacks the model's column 'b'"},
    {"1,2,3,4\\n", "", "a row has 4 columns, but the model takes 2"},
    {"a,b\\n1,2\\n3\\n", "", "line 3, column 2: the row has 1 cell"},
    {"a,b\\n1,5,2\\n", "", "line 2, column 3: the row has 3 cells"},
    {"a,b\\n1,2\\n3,many\\n", "", "line 3, column 2: 'many' is not a number"},
    {"b,a\\n1,2,x\\n3,4,x\\n", "", "line 2, column 3: the row has 3 cells"},
    {"a,b\\n1,2\\n", "--id name", "no column is called 'name'"},
};

TEST_EACH(a_faulty_file_gets_no_answers, COUNT_OF(faults)) {
    fit("plain", "--epochs 1");
    assert_refused(predict(faults[iteration][0], faults[iteration][1]), 1, faults[iteration][2]);
}

TEST(an_id_stays_text_beside_its_answer) {
    fit("plain", "");
    assert_output(
        predict("a,=who,b\\n0.1,007,0\\n0.9,\"x, \"\"y\"\"\",0\\n0.1,@SUM(1),0\\n0.9,-5,0\\n",
                "--id =WHO | sed 's/,[^,]*$//'"),
        "'=who,prediction\n007,low\n\"x, \"\"y\"\"\",high\n'@SUM(1),low\n-5,high\n");
    assert_output(predict(",a,b\\nr1,0.9,0\\n", "--id 0 | cut -d, -f1,2"),
                  "id,prediction\nr1,high\n");
}

TEST(each_class_has_its_probability) {
    make_tables("penguins");
    SUCCEEDS(FIT "--data penguins --label species --save m --epochs 1; head -n 4 penguins >new");
    assert_output(SUCCEEDS(PREDICT "--probabilities | sed 1q"),
                  "prediction,probability,probability_Adelie,probability_Chinstrap,"
                  "probability_Gentoo\n");
    floats sums = printed_numbers(
        SUCCEEDS(PREDICT "--probabilities | awk -F, 'NR > 1 { print $3 + $4 + $5 }'"));
    ASSERT_WITHIN(sums, filled(3, 1), 1e-5);
    floats chosen = printed_numbers(SUCCEEDS(
        PREDICT
        "--probabilities | awk -F, 'NR > 1 { print $1 ~ /^A/ ? $3 : $1 ~ /^C/ ? $4 : $5 }'"));
    ASSERT_SAME_BITS(chosen, printed_numbers(SUCCEEDS(PREDICT "| sed 1d | cut -d, -f2")));

    fit("line", "--regression --epochs 1");
    assert_refused(predict("1\\n", "--probabilities"), 1, "is a regression");
}
