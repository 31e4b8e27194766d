/* Placements: cpu */
/* CSV and .npy files as people save them: the same model, or a message that names the place. */
#include "tests/programs/trainer_fixture.h"

#define TRAIN "dpar-train --devices cpu --hidden 8 --epochs 2 --batch 50 --json "

/* rows.csv has the header x0,...,x6,label and 103 rows, with labels 0 to 2. */
static void fetch_rows(void) {
    fetch_fixtures();
    SUCCEEDS("cp rows.csv in");
}

static floats losses_with(const char *flags) {
    return json_column(SUCCEEDS(TRAIN "%s", flags), "loss");
}

static const struct {
    const char *filter; /* from the clean file to another */
    const char *flags;
} forms[] = {
    {"tr ,. ';,'", "--label label"},
    {"tr ,. '\\t,'", "--label label"},
    {"tr , '\\t'", "--label LABEL"},
    {"tr , '|'", "--label -1"},
    {"tr a-z A-Z", "--label label"},
    {"tr '\\n' '\\r'", "--label 8"},
    {"sed 's/$/\\r/'", "--label label"},
    {"sed -E 's/[^,]+/\"&\"/g'", "--label label"},
    {"sed -E 's/[^,]+/\"&\"/g; s/\\./,/g'", "--label label"},
    {"sed -E 's/[^,]+/ & /g'", "--label label"},
    {"sed 's/,/,\\t/g'", "--label label"},
    {"sed 's/$/,,/; s/^/,/'", "--label label"},
    {"sed 's/$/\\n\\n,,, ,,,,/'", "--label label"},
    {"sed '1s/^/\\xef\\xbb\\xbf/'", "--label label"},
    {"sed '1s/^/# /'", "--label label"},
    {"sed '1s/x0/\"a \"\"long\"\",\\nname\"/'", "--label label"},
    {"sed '1s/label/Esp\\xe8ce/'", "--label ESPÈCE"},
    {"sed '1i Trial, 2024\\n\"A\" to \"B\",,,,,,,\\n'", "--label label"},
    {"sed '1i sep=;' | tr , ';'", "--label label"},
    {"sed 1d", "--label 8"},
    {"sed '1c A title'", "--label 8"},
    {"sed '1c 0,1,2,3,4,5,6,label'", "--label label"},
    {"sed '1c 0,1,2,3,4,5,6,7'", "--label 8 --header yes"},
    {"sed '2,$s/$/.0/'", "--label label"},
    {"sed 's/,0$/,ant/; s/,1$/,Bee/; s/,2$/,cat/; 50,$s/cat/CAT/'", "--label label"},
    {"sed 's/,0$/,A/; s/,1$/,a/; s/,2$/,b/'", "--label label"},
    {"sed -E 's/(.*),(.*)/\\2,\\1/'", "--label 1"},
    {"awk '{ print (NR > 1 ? NR : \"\") \",\" $0 }'", "--label label"},
    {"sed 's/$/\\r\\r/'", "--label label"},
    {"sed 's/,/   /g; s/^/ /'", "--label label"},
    {"sed 's/,/ /g; s/ /\\t /3; 1d'", "--label -1"},
    {"tr ,. ' ,'", "--label label"},
    {"tr , ' ' | sed '1s/^/# /'", "--label label"},
    {"sed 's/,/\\t\\t/2; s/,/\\t/g; 9s/\\t\\t/\\t/'", "--label label --separator space"},
    {"awk 'NR > 1 { printf \"\\\"%d\\\",\", NR } 1'", "--label label"},
    {"awk 'NR > 1 { printf \"r%d \", NR } 1' | tr , ' '", "--label 8"},
    {"awk '{ print (NR > 1 ? NR : \"Unnamed: 0\") \",\" $0 }'", "--label label"},
    {"awk '{ print (NR > 1 ? NR : \"n\") \",\" $0 \",\" NR % 3 }'",
     "--label label --ignore n --ignore -1"},
    {"sed '1s/$/,note/; 2,$s/$/,NA/'", "--label label"},
    {"iconv -t UTF-32", "--label label"},
    {"iconv -t UTF-16", "--label label"},
    {"iconv -t UTF-16BE", "--label label"},
    {"head -c -1", "--label label"},
    {"gzip", "--label label"},
    {"cat", "--data fortran_f8.npy,labels_i2.npy"},
    {"cat", "--data fortran_f8.npy,labels_text.npy"},
    {"cat", "--label label --data <(cat in)"},
};

TEST_EACH(another_form_gives_the_same_model, COUNT_OF(forms)) {
    fetch_rows();
    floats expected = losses_with("--data rows.csv --label label");
    SUCCEEDS("{ %s; } <rows.csv >in", forms[iteration].filter);
    ASSERT_SAME_BITS(losses_with(text("--data in %s", forms[iteration].flags)), expected);
}

/* Each command changes the file `in`, or one of the .npy files. */
static const struct {
    const char *change;
    const char *flags;
    const char *message;
} faults[] = {
    {"sed -i '5s/.$//' in", "", "in: line 5, column 8: the row has no label"},
    {"sed -i '5s/,[^,]*$//' in", "", "line 5, column 8: the row has 7 cells, but line 1 has 8"},
    {"sed -i '5s/$/,9/' in", "", "line 5, column 9: the row has 9 cells, but line 1 has 8"},
    {"sed -i '5s/,[^,]*/,12kg/' in", "", "line 5, column 2: '12kg' is not a number"},
    {"sed -i '5s/,[^,]*/,inf/' in", "", "line 5, column 2: 'inf' is not a number"},
    {"sed -i '5s/,[^,]*/,1e39/' in", "", "line 5, column 2: '1e39' is too large"},
    {"sed -i '5s/,[^,]*/,\"1,5\"/' in", "", "line 5, column 2: '1,5' has another decimal mark"},
    {"sed -i '5s/,[^,]*/,\\x1b[2J/' in", "", "'?[2J' is not a number"},
    {"sed -i '5s/,/,\"/' in", "", "line 5, column 2: a quote opens here"},
    {"sed -i '2s/^/\\n\\n/; 5s/.$/two/' in", "", "line 7, column 8: the label 'two' is text among"},
    {"sed -i '5s/$/.5/' in", "", "use --regression"},
    {"sed -i '2s/^[^,]*/oops/' in", "--label 8", "line 2, column 1: 'oops' is not a number"},
    {"sed -i '1d; 2s/^[^,]*/oops/' in", "--label 8", "line 1, column 1: 'oops' is not a number"},
    {"sed -i '1s/x1//' in", "", "line 2, column 2: '-1.805' is in a column that has no name"},
    {"sed -i '1c 0,1,2,3,4,5,6,7' in", "--label 8", "give --header yes or no"},
    {"sed -i '1s/x3/Label/' in", "--label LABEL", "line 1, column 8: a second column"},
    {"sed -i '2,$s/.$/1/' in", "", "the same label"},
    {"cat rows.csv >>in", "", "line 105, column 1: 'x0' is not a number"},
    {"printf 'a\\tlabel\\n1,234\\t0\\n5\\t1\\n' >in", "", "line 2, column 1: '1,234' may have"},
    {"sed -i 1q in", "", "no rows"},
    {": >in", "", "in has no rows"},
    {"printf 'PK\\3\\4' >in", "", "save the table as CSV"},
    {"truncate -s 17G in", "", "limit of 16 GiB"},
    {"seq -s, 1100000 >in", "", "limit of 1048576 columns"},
    {"seq -f 1,w%g 70000 >in", "--label 2", "line 65537, column 2"},
    {":", "--label kind", "no column is called 'kind'; line 1 is: x0,x1"},
    {"sed -i 's/,/\\t/g' in", "--label kind", "line 1 is: x0 x1"},
    {":", "--ignore x1,x9", "no column is called 'x9'"},
    {":", "--ignore label", "both --ignore and --label name this column"},
    {":", "--ignore 1,2,3,4,5,6,7", "no column left to learn from"},
    {":", "--patience 3", "need test rows; give --test or --holdout"},
    {":", "--data fortran_f8.npy,labels_i2.npy --ignore 1", "are for tables"},
    {":", "--label 0", "numbered from 1 to 8"},
    {":", "--holdout 0.001", "leaves none to test on"},
    {"sed -i '1s/x3/z/' in", "--data rows.csv --test in", "in lacks the model's column 'x3'"},
    {"sed -i '3s/.$/cat/' in", "--data rows.csv --test in", "line 3, column 8: the label 'cat'"},
    {":", "--save ./in", "would replace"},
    {":", "--plot absent/plot.svg", "cannot write absent/plot.svg"},
    {":", "--data fortran_f8.npy", "FEATURES.npy,LABELS.npy"},
    {":", "--data labels_text.npy,labels_i2.npy", "features must be numbers"},
    {"truncate -s 40 labels_i2.npy", "--data fortran_f8.npy,labels_i2.npy", "ends before its .npy"},
    {"truncate -s -3 labels_i2.npy", "--data fortran_f8.npy,labels_i2.npy", "it is cut short"},
    {"sed -i 's/<i2/<c8/' labels_i2.npy", "--data fortran_f8.npy,labels_i2.npy", "type '<c8'"},
    {"sed -i 's/(103, 1), }          /(99999999999, 1), }  /' labels_i2.npy",
     "--data fortran_f8.npy,labels_i2.npy", "more than the limit"},
};

TEST_EACH(a_fault_is_named_with_its_place, COUNT_OF(faults)) {
    fetch_rows();
    SUCCEEDS("%s", faults[iteration].change);
    assert_refused(shell(TRAIN "--data in --label label %s", faults[iteration].flags), 1,
                   faults[iteration].message);
}

TEST(decimal_settles_what_a_file_leaves_open) {
    SUCCEEDS("printf 'a\\ty\\n1,234\\t0\\n5\\t1\\n' >in; sed s/,// in >grouped; tr , . <in >point");
    const char *flags = "--label y --no-normalize --data";
    ASSERT_SAME_BITS(losses_with(text("%s in --decimal point", flags)),
                     losses_with(text("%s grouped", flags)));
    ASSERT_SAME_BITS(losses_with(text("%s in --decimal comma", flags)),
                     losses_with(text("%s point", flags)));
}

/* 1.5, -2.25 and the smallest subnormal number. A saved model has a checksum of its rows. */
TEST(an_array_of_halves_is_read_exactly) {
    SUCCEEDS(
        "npy() { printf '\\x93NUMPY\\1\\0\\x46\\0%%-70s' "
        "\"{'descr': '$1', 'fortran_order': False, 'shape': (3,), }\"; printf $2; }; "
        "npy '<f2' '\\0\\x3e\\x80\\xc0\\1\\0' >x.npy; npy '|u1' '\\0\\1\\0' >y.npy; "
        "npy '<f2' '\\0\\x3e\\0\\x7c\\1\\0' >bad.npy; "
        "printf '%%s\\n' 1.5,0 -2.25,1 5.9604644775390625e-8,0 >in; "
        "for rows in x.npy,y.npy in; do " TRAIN "--label 2 --data $rows --save $rows.model; done; "
        "for model in *.model; do grep -aoE 'data_checksum[^,]*' $model; done | uniq -d | grep .");
    assert_refused(shell(TRAIN "--data bad.npy,y.npy"), 1, "row 2, column 1: inf is not a finite");
}

TEST(a_test_file_is_matched_by_its_column_names) {
    fetch_rows();
    SUCCEEDS("sed -E 's/([^,]*),([^,]*),(.*)/\\3,id,\\2,\\1/' rows.csv >in");
    const char *command = TRAIN "--data rows.csv --label label --lr 0.05 --test";
    ASSERT_SAME_BITS(json_column(SUCCEEDS("%s in", command), "test_accuracy"),
                     json_column(SUCCEEDS("%s rows.csv", command), "test_accuracy"));
}

TEST(a_class_of_one_row_is_pointed_out) {
    outcome result = SUCCEEDS("printf '%%s\\n' 1,cat 2,dog 3,cat. 4,cat 5,Dog >in; " TRAIN
                              "--data in --label 2");
    ASSERT_CONTAINS(result.errors, "line 3, column 2: the label 'cat.' is in no other row");
    ASSERT_CONTAINS(result.errors, "line 5, column 2: the label 'Dog' is taken for another");
    ASSERT_CONTAINS(result.errors, "1-8-3 in fp32");
    ASSERT(strstr(result.errors, "--header yes") == NULL);
}

TEST(a_header_of_numbers_that_is_taken_for_a_row_gets_advice) {
    make_tables("bands");
    ASSERT_CONTAINS(SUCCEEDS(TRAIN "--data bands --label -1").errors, "give --header yes");
    ASSERT_CONTAINS(SUCCEEDS(TRAIN "--data bands --label -1 --header yes").errors, "120 training");
}

TEST(only_a_holdout_takes_rows_from_training) {
    fetch_rows();
    outcome all = SUCCEEDS(TRAIN "--data in --label label");
    ASSERT_CONTAINS(all.errors, "103 training rows, 0 test rows");
    ASSERT_CONTAINS(all.output, "\"test_accuracy\": null");
    outcome split = SUCCEEDS(TRAIN "--data in --label label --holdout 0.25 --lr 0.05 --epochs 30");
    ASSERT_CONTAINS(split.errors, "77 training rows, 26 test rows");
    float accuracy = json_column(split, "test_accuracy").at[29];
    ASSERT(accuracy > 0.8); /* guessing gives a third */
    ASSERT_NEAR(26 * accuracy, round(26.0 * accuracy), 1e-6);
}

static const char *const unclear_labels[][3] = {
    {"1,0 2,1 3,NaN 4,NaN", "", "line 3, column 2: the label 'NaN' is text among numbers"},
    {"1,0.5 2,1.5 3,2.5 4,x 5,x", "", "line 4, column 2: the label 'x' is text among numbers"},
    {"1,1 2,2 '3,\"1,000\"'", "", "line 3, column 2: the label '1,000' may have decimals"},
    {"1,cat 2,dog 3,NA", "", "line 3, column 2: the label 'NA' marks a missing value"},
    {"1,cat 2,dog '3,?'", "", "line 3, column 2: the label '?' marks a missing value"},
    {"1,0.5 2,1.5 3,NA", "--regression", "line 3, column 2: the row has no label"},
    {"1,0 2,1 3,0", "--test <(echo 1,-1)", "the label '-1' is not among the training rows"},
};

TEST_EACH(an_unclear_label_is_refused, COUNT_OF(unclear_labels)) {
    const char *const *given = unclear_labels[iteration];
    assert_refused(
        shell("printf '%%s\\n' %s >in; " TRAIN "--data in --label 2 %s", given[0], given[1]), 1,
        given[2]);
}

TEST(what_is_taken_for_a_header_or_a_title_is_pointed_out) {
    outcome header =
        SUCCEEDS("printf '%%s\\n' 5kg,6kg,cat 1,2,cat 3,4,dog >in; " TRAIN "--data in --label 3");
    ASSERT_CONTAINS(header.errors, "line 1 is taken for a header");
    outcome title =
        SUCCEEDS("printf '%%s\\n' 'Iris, exported' a,y 1,0 2,1 >in; " TRAIN "--data in --label y");
    ASSERT_CONTAINS(title.errors, "what stands above line 2 is taken for a title");
    ASSERT_CONTAINS(title.errors, "2 training rows");
}

static const char *const odd_classes[][2] = {
    {"1,EU 2,NA 3,AS", ""},
    {"1,cat 2,none 3,Na", ""},
    {"1,cat 2,dog 3,NA", "--categorical 2"},
    {"1,0.5 2,1.5 3,x", "--categorical 2"},
};

TEST_EACH(a_label_that_only_looks_like_a_mistake_is_a_class, COUNT_OF(odd_classes)) {
    outcome result = SUCCEEDS("printf '%%s\\n' %s >in; " TRAIN "--data in --label 2 %s",
                              odd_classes[iteration][0], odd_classes[iteration][1]);
    ASSERT_CONTAINS(result.errors, "1-8-3 in fp32");
}
