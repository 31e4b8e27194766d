/* Placements: cpu */
/* --init, from a saved model and from another program's weights. */
#include "tests/programs/trainer_fixture.h"

/* With the weights still, the accuracy is that of the model as it was loaded. */
#define STILL                                                                                      \
    "dpar-train --devices cpu --json --init m --lr 0 --epochs 1 --data in --test in --save tuned "

static void start_with_penguins(const char *filter) {
    make_tables("penguins");
    SUCCEEDS(FIT "--data penguins --label species --save m; { %s; } <penguins >in", filter);
}

static const char *const changes[][4] = {
    /* The filter, the flags, the notice, and the classes afterwards. */
    {"sed s/Adelie/Pygoscelis/", "", "class 'Adelie' has no rows here; the new class 'Pygoscelis'",
     "Pygoscelis Chinstrap Gentoo\n"},
    {"awk -F, -v OFS=, '{ print $7, $6, $5, $4, $3, $2, $1 }'", "--label species", "",
     "Adelie Chinstrap Gentoo\n"},
    {"grep -v Adelie", "", "class 'Adelie' has no rows here; it keeps its place",
     "Adelie Chinstrap Gentoo\n"},
    {"grep -v 'Adelie\\|Gentoo'", "", "column 'bill_length_mm' has the mean",
     "Adelie Chinstrap Gentoo\n"},
    {"sed 1s/bill_length_mm/beak/", "",
     "column 'beak' takes the place of the model's 'bill_length_mm'", "Adelie Chinstrap Gentoo\n"},
    {"sed '$s/^[^,]*/Aardvark/'", "", "class 'Aardvark' is new to the model",
     "Adelie Chinstrap Gentoo Aardvark\n"},
    {"cat", "--no-normalize", "was trained without --no-normalize", "Adelie Chinstrap Gentoo\n"},
};

TEST_EACH(the_saved_columns_and_classes_apply, COUNT_OF(changes)) {
    const char *const *given = changes[iteration];
    start_with_penguins(given[0]);
    outcome result = SUCCEEDS(STILL "%s", given[1]);
    ASSERT_CONTAINS(result.errors, given[2]);
    ASSERT(last_of(result, "test_accuracy") > 0.95);
    assert_output(SUCCEEDS(PREDICT_WITH("tuned") "in --probabilities | sed 1q | cut -d, -f3- | "
                                                 "sed 's/probability_//g; s/,/ /g'"),
                  given[3]);
    SUCCEEDS("dpar-train --devices cpu --resume tuned --epochs 2");
}

TEST(the_saved_scaling_applies_to_rows_with_other_means) {
    start_with_penguins("awk -F, -v OFS=, 'NR > 1 && $5 != \"NA\" { $5 += 5000 } 1'");
    ASSERT_CONTAINS(SUCCEEDS(STILL).errors, "column 'body_mass_g' has the mean");
    assert_output(SUCCEEDS(PREDICT_WITH("tuned") "penguins"),
                  SUCCEEDS(PREDICT_WITH("m") "penguins").output);
}

/* Writes start.safetensors's weights under other names, and with any further tensor. */
static void rename_layers(const char *const names[3], const char *extra) {
    dp_checkpoint *file = NULL;
    ASSERT_OK(dp_checkpoint_open(scratch_path("start.safetensors"), &file));
    OWN(file);
    dp_module *start = empty_module(0);
    dp_module *renamed = empty_module(0);
    for (int i = 0; i < 6; i++) {
        const char *kind = i % 2 == 0 ? "weight" : "bias";
        dp_shape shape = dp_checkpoint_shape(file, text("%d.%s", i / 2 * 2, kind));
        dp_parameter(start, text("%d.%s", i / 2 * 2, kind), shape, NULL);
        dp_parameter(renamed, text("%s.%s", names[i / 2], kind), shape, NULL);
    }
    if (extra) {
        dp_parameter(renamed, extra, DP_SHAPE(12), NULL);
    }
    ASSERT_OK(dp_checkpoint_load(start, file, NULL));
    for (int i = 0; i < 6; i++) {
        const char *kind = i % 2 == 0 ? "weight" : "bias";
        floats values = parameter_of(start, text("%d.%s", i / 2 * 2, kind));
        ASSERT_OK(
            dp_set_parameter(renamed, text("%s.%s", names[i / 2], kind), values.at, values.count));
    }
    ASSERT_OK(dp_checkpoint_save(renamed, scratch_path("renamed"), NULL));
}

static const char *const layer_names[][3] = {
    {"0", "3", "6"}, /* with Dropout after each ReLU */
    {"model.net.0", "model.net.2", "model.net.10"},
    {"module.fc1", "module.fc2", "module.fc3"},
    {"input", "hidden", "head"},
};

TEST_EACH(layers_load_under_any_names, COUNT_OF(layer_names)) {
    fetch_fixtures();
    rename_layers(layer_names[iteration], NULL);
    outcome result = SUCCEEDS(ON_ROWS "--devices cpu --init renamed --lr 0 --epochs 1 --save end");
    ASSERT_CONTAINS(result.errors,
                    text("with ReLU between them: %s.weight", layer_names[iteration][0]));
    ASSERT_SAME_BITS(weights_in("end"), weights_in("start.safetensors"));
}

TEST(a_layer_of_another_kind_is_not_passed_over) {
    fetch_fixtures();
    rename_layers(layer_names[0], "1.running_mean");
    assert_refused(shell(ON_ROWS "--devices cpu --init renamed"), 1, "1.running_mean");
}
