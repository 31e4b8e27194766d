/* --init, --save, --resume, --predict, --plot and --trace. */
#include "tests/programs/trainer_fixture.h"

/* As in tests/fixtures/trainer_cases.py. */
static const char *const recipes[][2] = {
    {"adamw.safetensors", "--lr 0.01 --weight-decay 0.1 --no-normalize"},
    {"sgd.safetensors",
     "--optimizer sgd --momentum 0.9 --clip 0.3 --accumulate 2 --schedule cosine --warmup 3"},
};

TEST_EACH(five_epochs_end_at_pytorchs_weights, by_placement(6, 2, 1)) {
    static const int replica_counts[] = {5, 2, 1};
    const char *const *recipe = recipes[iteration % 2];
    fetch_fixtures();
    SUCCEEDS(ON_ROWS "--init start.safetensors --no-shuffle --epochs 5 --save end --devices %s %s",
             devices(on_multi_gpu() ? several() : replica_counts[iteration / 2]), recipe[1]);
    ASSERT_CLOSE(weights_in("end"), weights_in(recipe[0]), 1e-4);
}

#define BUSY_RUN                                                                                   \
    ON_ROWS "--hidden 12,8 --dropout 0.2 --accumulate 3 --holdout 0.2 --seed 3 --warmup 8 "

TEST_IF(a_resumed_run_has_the_bits_of_an_unbroken_one, !on_multi_gpu()) {
    fetch_fixtures();
    outcome whole = SUCCEEDS(BUSY_RUN "--devices %s --epochs 4 --save whole", devices(2));
    SUCCEEDS(BUSY_RUN "--devices %s --epochs 2 --save part", devices(2));
    outcome rest =
        SUCCEEDS("dpar-train --resume part --save part --epochs 4 --json --devices %s", devices(2));
    floats losses = json_column(whole, "loss");
    ASSERT_SAME_BITS(json_column(rest, "epoch"), FLOATS(3, 4));
    ASSERT_SAME_BITS(json_column(rest, "loss"), FLOATS(losses.at[2], losses.at[3]));
    ASSERT_SAME_BITS(weights_in("part"), weights_in("whole"));
}

/* The signal follows the first epoch's line, so it falls anywhere in a later epoch. */
TEST_IF(ctrl_c_saves_a_run_that_goes_on_exactly, on_cpu()) {
    fetch_fixtures();
    SUCCEEDS("for copy in $(seq 30); do sed 1d rows.csv; done >more; cat more >>rows.csv");
    outcome broken = shell("set -m; mkfifo pipe; " BUSY_RUN
                           "--batch 4 --devices cpu --epochs 100000 --save part >pipe & "
                           "{ read -r line; echo \"$line\"; kill -INT $!; cat; } <pipe; wait $!");
    ASSERT_CONTAINS(expect_status(broken, 130).errors, "--resume part");
    int epochs = (int)json_column(broken, "epoch").count + 1;
    floats rest = json_column(
        SUCCEEDS("dpar-train --resume part --save part --json --devices cpu --epochs %d", epochs),
        "loss");
    floats whole = json_column(
        SUCCEEDS(BUSY_RUN "--batch 4 --devices cpu --epochs %d --save whole", epochs), "loss");
    ASSERT_NEAR(rest.at[0], whole.at[epochs - 1], 1e-6);
    ASSERT_SAME_BITS(weights_in("part"), weights_in("whole"));
}

static const char *const misuses[][2] = {
    {"--resume model --data short.csv", "other rows"},
    {"--resume model --no-normalize", "scaled them by other options"},
    {"--resume model --regression", "cannot go on with --regression"},
    {"--resume model --ignore x1", "the model was trained on this column without --ignore"},
    {"--resume model --hidden 5", "0.weight"},
    {"--resume start.safetensors", "only --init"},
    {"--resume rows.csv", "rows.csv"},
    {"--init start.safetensors --hidden 12 --data rows.csv --label label", "4.weight"},
    {"--predict model --data labels_i2.npy", "a row has 1 values, but the model takes 7"},
    {"--resume model --epochs 3 --lr 1e30 --save model >/dev/null", "not finite"},
    {"--data rows.csv --label label --batch 999 --epochs 1 --lr 1e30 --save model >/dev/null",
     "not finite"},
};

TEST_EACH(a_misuse_leaves_the_model_alone, on_cpu() ? COUNT_OF(misuses) : 0) {
    fetch_fixtures();
    SUCCEEDS(ON_ROWS "--devices cpu --hidden 12,8 --epochs 1 --save model; cp model before; "
                     "sed 2d rows.csv >short.csv");
    assert_refused(shell("dpar-train --devices cpu %s", misuses[iteration][0]), 1,
                   misuses[iteration][1]);
    SUCCEEDS("cmp model before");
}

TEST_IF(predictions_use_the_saved_scaling_and_names, !on_multi_gpu()) {
    fetch_fixtures();
    SUCCEEDS("sed -i 's/,0$/,ant/; s/,1$/,bee/; s/,2$/,cat/' rows.csv; " ON_ROWS
             "--hidden 32 --lr 0.03 --epochs 40 --save model --devices %s; "
             "cut -d, -f8 rows.csv | sed 1c\\prediction >expected; "
             "cut -d, -f1-7 rows.csv >unlabelled; sed 1d rows.csv >headless",
             devices(1));
    const char *const sources[] = {"rows.csv", "unlabelled", "headless", "fortran_f8.npy"};
    for (int i = 0; i < by_placement(COUNT_OF(sources), 1, 1); i++) {
        SUCCEEDS(
            "dpar-train --predict model --data %s --devices %s | cut -d, -f1 | diff - expected",
            sources[i], devices(2));
    }
}

TEST_IF(a_regression_answers_in_the_targets_units, on_cpu()) {
    outcome fit = SUCCEEDS("seq 200 | awk '{ print $1 \",\" 5000 + 3 * $1 }' >line; "
                           "dpar-train --devices cpu --data line --label 2 --regression --json "
                           "--hidden '' --optimizer sgd --epochs 100 --holdout 0.2 --save model");
    ASSERT(json_column(fit, "loss").at[0] > 100 && json_column(fit, "test_rmse").at[99] < 0.01);
    ASSERT(isnan(json_column(fit, "test_accuracy").at[99]));
    SUCCEEDS("echo 1000 >new; dpar-train --devices cpu --predict model --data new | "
             "awk 'NR == 2 { near = ($1 - 8000) ^ 2 < 0.01 } END { exit !near }'");
}

TEST_IF(class_names_stay_text, on_cpu()) {
    SUCCEEDS("printf '%%s\\n' x,y '1,\"=SUM(1,\"\"2\"\")\"' '2,<b>&' >odd; "
             "dpar-train --devices cpu --data odd --label y --test odd --hidden '' --lr 0.5 "
             "--save model --plot plot.svg");
    outcome predicted = SUCCEEDS("dpar-train --devices cpu --predict model --data odd");
    ASSERT_CONTAINS(predicted.output, "\n\"'=SUM(1,\"\"2\"\")\",");
    ASSERT_CONTAINS(predicted.output, "\n<b>&,");
    outcome drawn = SUCCEEDS("python3 -c 'from xml.etree.ElementTree import parse\n"
                             "svg = parse(\"plot.svg\").getroot()\n"
                             "print(*svg.itertext(), [len(line.get(\"points\").split())\n"
                             "      for line in svg.findall(\".//{*}polyline\")])'");
    ASSERT_CONTAINS(drawn.output, "classes: <b>&, =SUM(1,\"2\")");
    ASSERT_CONTAINS(drawn.output, "[10, 10]");
}

TEST(a_trace_has_each_replicas_collectives) {
    fetch_fixtures();
    SUCCEEDS(ON_ROWS "--hidden 12 --epochs 2 --trace trace.json --devices %s", devices(2));
    outcome result = SUCCEEDS("python3 -BS \"$SOURCE/tests/bench/overlap.py\" trace.json | "
                              "grep -c '%% under compute'");
    ASSERT_CONTAINS(result.output, "2\n");
}

TEST_IF(overlap_is_the_share_under_compute, on_cpu()) {
    outcome result = SUCCEEDS(
        "name() { echo \"{'ph':'M','pid':1,$1'args':{'name':'$2'}},\"; }; "
        "span() { echo \"{'ph':'X','pid':1,'tid':$1,'ts':$2,'dur':$3}\"; }; "
        "echo \"{'traceEvents':[$(name '' cpu; name \"'tid':1,\" compute; "
        "name \"'tid':2,\" collectives) $(span 1 0 10), $(span 1 5 10), $(span 2 10 20)]}\" | "
        "tr \\' '\"' >trace; python3 -BS \"$SOURCE/tests/bench/overlap.py\" trace");
    ASSERT_CONTAINS(result.output, "cpu: 20 us in collectives, 25.0% under compute");
}
