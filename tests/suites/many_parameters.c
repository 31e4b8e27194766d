/* Names and ties in modules large enough for their indexes to grow and to collide. */
/* Placements: cpu */
#include "tests/support/support.h"

enum { COUNT = 1000 };

/* Parameter i is named `prefix`i, holds i, and is used `uses` times. */
static void add_weights(dp_module *net, const char *prefix, int uses) {
    dp_value x = dp_input(net, prefix, DP_F32, DP_SHAPE(1));
    for (int i = 0; i < COUNT; i++) {
        const char *name = text("%s%d", prefix, i);
        const dp_value weight = dp_parameter(net, name, DP_SHAPE(1, 1), NULL);
        set_parameter(net, name, filled(1, (float)i));
        for (int use = 0; use < uses; use++) {
            x = dp_linear_using(net, x, weight, dp_no_value());
        }
    }
    dp_output(net, prefix, x);
    ASSERT_OK(dp_module_status(net));
}

static dp_module *weights_used(int uses) {
    dp_module *net = empty_module(1);
    add_weights(net, "w", uses);
    return net;
}

TEST(every_name_finds_its_own_parameter) {
    dp_module *net = weights_used(1);
    const floats all = all_parameters(net);
    for (int i = 0; i < COUNT; i++) {
        ASSERT_CONTAINS(parameter_info(net, i).name, text("w%d", i));
        ASSERT(all.at[i] == (float)i);
    }
    float value = 0;
    ASSERT_REFUSED(dp_get_parameter(net, text("w%d", COUNT), &value, 1), "no parameter");
    dp_parameter(net, "w0", DP_SHAPE(1), NULL);
    ASSERT_REFUSED(dp_module_status(net), "already a parameter");
}

TEST(only_true_copies_of_tied_weights_are_not_extra) {
    const char *path = temporary_path("copies");
    dp_module *saved = weights_used(1);
    add_weights(saved, "copy", 1);
    set_parameter(saved, "copy617", filled(1, -1));
    ASSERT_OK(dp_checkpoint_save(saved, path, NULL));

    dp_load_report report = DP_SIZED(dp_load_report);
    const dp_load_options *options =
        DP_LOAD_OPTIONS(.allow = DP_LOAD_ALLOW_EXTRA, .report = &report);
    ASSERT_OK(load_from(path, weights_used(2), options));
    ASSERT(report.loaded == COUNT && report.extra == 1);
    ASSERT_CONTAINS(report.names, "copy617");
    ASSERT_OK(load_from(path, weights_used(1), options));
    ASSERT_EQUAL(report.extra, COUNT);

    set_context("nor is the copy of a skipped weight");
    ASSERT_OK(
        load_from(path, weights_used(2),
                  DP_LOAD_OPTIONS(.allow = DP_LOAD_ALLOW_EXTRA, .skip = "w5", .report = &report)));
    ASSERT(report.loaded == COUNT - 1 && report.extra == 1);
}

TEST(each_name_in_the_metadata_finds_the_weight_that_it_is_tied_to) {
    dp_metadata *ties = allocate((COUNT + 1) * sizeof *ties);
    for (int i = 0; i < COUNT; i++) {
        ties[i] = (dp_metadata){text("module.tied%d", i), text("w%d", COUNT - 1 - i)};
    }
    ties[COUNT] = (dp_metadata){"tied0", "w0"}; /* the earlier entry counts */
    const char *path = temporary_path("ties");
    ASSERT_OK(dp_checkpoint_save(weights_used(1), path,
                                 DP_SAVE_OPTIONS(.metadata = ties, .metadata_count = COUNT + 1)));

    dp_module *net = empty_module(1);
    add_weights(net, "tied", 1);
    ASSERT_OK(load_from(path, net, NULL));
    const floats all = all_parameters(net);
    for (int i = 0; i < COUNT; i++) {
        ASSERT(all.at[i] == (float)(COUNT - 1 - i));
    }
}
