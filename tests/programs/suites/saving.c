/* Placements: cpu */
/* Which model --save keeps, and how the run's files are written and found again. */
#include "tests/programs/trainer_fixture.h"

#define RUN ON_ROWS "--devices cpu --hidden 12,8 "
#define RESUME "dpar-train --devices cpu --json --resume "

/* A third of the training labels are wrong, so the test results rise and then fall. */
#define OVERFIT RUN "--data noisy --test rows.csv --lr 0.02 "

static void fetch_noisy_rows(void) {
    fetch_fixtures();
    SUCCEEDS("awk -F, -v OFS=, 'NR %% 3 == 0 { $8 = ($8 + 1) %% 3 } 1' rows.csv >noisy");
}

/* The first with the largest, from 1. */
static int best_epoch(floats scores) {
    int best = 0;
    for (int i = 0; i < scores.count; i++) {
        best = scores.at[i] > scores.at[best] ? i : best;
    }
    return best + 1;
}

TEST(keep_best_saves_the_epoch_that_tests_best) {
    fetch_noisy_rows();
    outcome result = SUCCEEDS(OVERFIT "--epochs 60 --keep-best --save best");
    int best = best_epoch(json_column(result, "test_accuracy"));
    ASSERT(best > 1 && best < 50);
    ASSERT_CONTAINS(result.errors, text("best holds epoch %d,", best));
    SUCCEEDS(OVERFIT "--epochs %d --save plain", best);
    ASSERT_SAME_BITS(weights_in("best"), weights_in("plain"));

    SUCCEEDS(RESUME "best --save again");
    ASSERT_SAME_BITS(weights_in("again"), weights_in("plain"));
}

TEST(the_best_regression_has_the_least_error) {
    fetch_noisy_rows();
    outcome result = SUCCEEDS(OVERFIT "--regression --epochs 60 --keep-best --save best");
    int best = best_epoch(scaled(json_column(result, "test_rmse"), -1));
    ASSERT_CONTAINS(result.errors, text("best holds epoch %d,", best));
}

TEST(patience_counts_from_the_best_epoch_also_after_resuming) {
    fetch_noisy_rows();
    floats scores = json_column(SUCCEEDS(OVERFIT "--epochs 999 --patience 6"), "test_accuracy");
    ASSERT_EQUAL(scores.count, best_epoch(scores) + 6);
    SUCCEEDS(OVERFIT "--epochs %d --patience 6 --save part", (int)scores.count - 2);
    ASSERT_EQUAL(json_column(SUCCEEDS(RESUME "part --epochs 999"), "epoch").count, 2);
}

#define WILD "--optimizer sgd --lr 300 --hidden '' "

static const char *const wild_runs[] = {
    RESUME "m --lr 300 --epochs 12", RUN WILD "--epochs 2",
    RUN WILD "--epochs 1 --batch 999", /* only its last update goes wrong */
};

TEST_EACH(a_diverged_run_leaves_a_good_model_alone, COUNT_OF(wild_runs)) {
    fetch_noisy_rows();
    SUCCEEDS("mv noisy rows.csv; " RUN WILD "--lr 0.1 --save m; cp m before");
    outcome result = expect_status(shell("%s --save m", wild_runs[iteration]), 1);
    ASSERT(isfinite(last_of(result, "loss")));
    ASSERT_CONTAINS(result.errors, "has diverged");
    ASSERT_CONTAINS(result.errors, "m holds an earlier model");
    SUCCEEDS("cmp m before");
}

TEST(with_nothing_to_lose_a_diverged_run_is_saved_with_a_warning) {
    fetch_noisy_rows();
    ASSERT_CONTAINS(SUCCEEDS(RUN WILD "--data noisy --save m").errors, "has diverged");
    SUCCEEDS(PREDICT_WITH("m") "rows.csv");
}

static const char *const moves[] = {
    "cd elsewhere; " RESUME "../project/models/m",
    "mv project/models/m elsewhere; cd elsewhere; " RESUME "m",
    "mv project moved; cd elsewhere; " RESUME "../moved/models/m",
    "mv project/*.npy project/rows.csv elsewhere; cd elsewhere; " RESUME "../project/models/m",
};

TEST_EACH(a_run_resumes_from_another_folder, COUNT_OF(moves)) {
    fetch_fixtures();
    const char *flags = "--data fortran_f8.npy,labels_i2.npy --test rows.csv";
    outcome whole = SUCCEEDS(RUN "%s --epochs 2", flags);
    SUCCEEDS("mkdir -p project/models elsewhere; sed 9q rows.csv >elsewhere/rows.csv; "
             "mv rows.csv *.npy project; cd project; " RUN "%s --epochs 1 --save models/m",
             flags);
    outcome rest = SUCCEEDS("%s --epochs 2", moves[iteration]);
    ASSERT(last_of(rest, "loss") == last_of(whole, "loss"));
    ASSERT_CONTAINS(rest.errors, "103 test rows");
}

/* The second would be the whole header of a table with any other separator. */
static const char *const titles[] = {"size,x", "x"};

TEST_EACH(a_title_that_names_the_features_is_no_header_on_resuming, 2 * COUNT_OF(titles)) {
    SUCCEEDS("printf '%%s\\n' %s id,x,y r1,1,0 r2,2,1 r3,3,1 r4,3,1 | tr , '%c' >in; " FIT
             "--data in --label -1 --save m",
             titles[iteration / 2], ",;"[iteration % 2]);
    ASSERT_CONTAINS(SUCCEEDS(RESUME "m --epochs 31").errors, "4 training rows");
}

TEST(the_flags_of_training_may_be_given_again) {
    const char *flags = "--data in --label y --ignore n --categorical x,empty";
    SUCCEEDS("printf '%%s\\n' n,x,empty,y 1,1,,0 2,2,,1 >in; " FIT "%s --save m", flags);
    ASSERT(last_of(SUCCEEDS(RESUME "m --epochs 31 %s", flags), "epoch") == 31);
}

TEST(a_plot_is_replaced_whole_or_not_at_all) {
    fetch_fixtures();
    SUCCEEDS("mkdir out; ln -s out/plot.svg link; " RUN "--epochs 1 --plot out/plot.svg; "
             "chmod 640 out/plot.svg; cp out/plot.svg before");
    assert_refused(
        shell("trap '' XFSZ; ulimit -f 1; " RUN "--test rows.csv --plot link >/dev/null"), 1,
        "cannot write link");
    assert_output(SUCCEEDS("cmp before out/plot.svg && ls -A out"), "plot.svg\n");
    assert_output(SUCCEEDS(RUN "--plot link >/dev/null; ! cmp -s before link && stat -c %%a out/*"),
                  "640\n");
}

static float size_of(const char *name) {
    return printed_numbers(SUCCEEDS("wc -c <%s", name)).at[0];
}

TEST(a_long_runs_files_do_not_grow) {
    fetch_fixtures();
    SUCCEEDS(RUN "--batch 999 --lr 0 --epochs 500 --save short --plot short.svg >/dev/null; " RESUME
                 "short --epochs 1100 --save long --plot long.svg >/dev/null");
    ASSERT(size_of("long") < 1.1 * size_of("short"));
    ASSERT(size_of("long.svg") < 1.1 * size_of("short.svg"));
    ASSERT_SAME_BITS(json_column(SUCCEEDS(RESUME "long --epochs 1101"), "epoch"), FLOATS(1101));
}

/* Three rows, with the labels 1, 0 and 1. */
static void write_wide_table(int columns, const char *name_format) {
    SUCCEEDS("awk 'BEGIN { for (r = 0; r <= 3; r++) { for (c = 1; c <= %d; c++) "
             "if (r) printf \"%%d,\", r * c %% 7; else printf \"%s,\", c; print r ? r %% 2 : \"y\" "
             "} }' >wide",
             columns, name_format);
}

#define WIDE "dpar-train --devices cpu --json --data wide --label y --hidden '' --epochs 1 --save m"

TEST(a_table_of_300000_columns_is_saved) {
    write_wide_table(300000, "gene_%d");
    SUCCEEDS(WIDE " --optimizer sgd --lr 1e-4");
    assert_output(SUCCEEDS(PREDICT_WITH("m") "wide | cut -d, -f1 | xargs"), "prediction 1 0 1\n");
}

/* In the file's header, each of these control characters takes seven bytes. */
TEST(a_table_that_could_not_be_saved_is_refused_before_training) {
    char name[1024] = "%d";
    for (size_t i = 0; i < 245; i++) {
        memcpy(name + 2 + 4 * i, "\\001", sizeof "\\001");
    }
    write_wide_table(60000, name);
    assert_refused(shell(WIDE), 1, "m could not be saved");
}
