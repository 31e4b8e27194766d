/* An embedding's gradient at scale, its padding, and indices out of range. */
#include "tests/support/support.h"

static dp_module *table_model(int64_t entries, int64_t features,
                              const dp_embedding_options *options) {
    dp_module *net = empty_module(1);
    dp_value indices = dp_input(net, "indices", DP_I64, DP_SCALAR);
    dp_output(net, "y", dp_embedding(net, "table", indices, entries, features, options));
    return net;
}

static floats gradient_from(rig run, floats indices, dp_tensor *dy) {
    ASSERT_OK(dp_zero_gradients(run.parallel));
    forward(run, labels_of(indices));
    backward(run, dy);
    return gradient_of(run, "table.weight");
}

/* Half of the uses are of three entries, one of them the padding; the rest are spread out. */
TEST_EACH(crowded_and_rare_entries_get_their_sums, by_placement(4, 4, 0)) {
    enum { FEATURES = 5, PADDING = 1 };
    static const int sizes[][2] = {{33, 4}, {1024, 300}, {1025, 40}, {21001, 100003}};
    int count = sizes[iteration][0];
    int entries = sizes[iteration][1];
    rng random = {1};
    floats indices = filled(count, 0);
    floats dy = filled(count * FEATURES, 0);
    floats expected = filled(entries * FEATURES, 0);
    for (int i = 0; i < count; i++) {
        int index = random_between(&random, 0, i % 2 == 0 ? 2 : entries - 1);
        indices.at[i] = (float)index;
        for (int feature = 0; feature < FEATURES; feature++) {
            float whole_number = (float)random_between(&random, -9, 9);
            dy.at[i * FEATURES + feature] = whole_number;
            expected.at[index * FEATURES + feature] += index == PADDING ? 0 : whole_number;
        }
    }
    rig run =
        start(table_model(entries, FEATURES,
                          DP_EMBEDDING_OPTIONS(.has_padding_index = 1, .padding_index = PADDING)),
              1);
    dp_shape shape = DP_SHAPE(count, FEATURES);
    ASSERT_WITHIN(gradient_from(run, indices, tensor_of(shape, dy)), expected, 0);

    set_context("sums that round");
    dp_tensor *fractions = random_tensor(&random, shape);
    ASSERT_SAME_BITS(gradient_from(run, indices, fractions),
                     gradient_from(run, indices, fractions));
}

TEST_IF(the_padding_starts_as_zeros_and_may_count_from_the_end, on_cpu()) {
    rig run = start(
        table_model(3, 2, DP_EMBEDDING_OPTIONS(.has_padding_index = 1, .padding_index = -1)), 2);
    floats table = parameter_of(run.module, "table.weight");
    ASSERT(largest_magnitude(part_of(table, 2, 2)) > 0);
    ASSERT_ALL(part_of(table, 4, 2), 0);
    ASSERT_WITHIN(gradient_from(run, FLOATS(2, 0, 2), tensor_of(DP_SHAPE(3, 2), filled(6, 1))),
                  FLOATS(1, 1, 0, 0, 0, 0), 0);
}

static dp_status step_and_wait(rig run, dp_tensor *indices) {
    dp_status status = dp_train_step(run.trainer, &indices, TENSORS(labels_of(FLOATS(0, 1, 2))));
    return status == DP_OK ? dp_synchronize(run.parallel) : status;
}

TEST_REPLICAS(a_bad_index_is_an_error_that_changes_nothing) {
    static const double bad[] = {7, -1, 0x1p32};
    rig run = start_training(table_model(7, 4, NULL), replicas);
    floats before = all_parameters(run.module);
    for (int i = 0; i < 2 * COUNT_OF(bad); i++) {
        dp_device device = i % 2 == 0 ? dp_cpu() : device_at(0);
        const char *index = text("index %.0f", bad[i / 2]);
        set_context("%s on %s", index, label_of(device));
        dp_tensor *indices = moved_to(labels_of(FLOATS(0, 6, bad[i / 2])), device);
        dp_tensor *output = NULL;
        ASSERT_REFUSED(dp_forward(run.parallel, &indices, &output), "table", index, "0 to 6");
        ASSERT(output == NULL);
        ASSERT_REFUSED(step_and_wait(run, indices), "table", index, "0 to 6");
        ASSERT_SAME_BITS(all_parameters(run.module), before);
    }
    ASSERT_OK(step_and_wait(run, labels_of(FLOATS(0, 6, 3))));
    ASSERT_EQUAL(metrics_of(run).updates, 1);
    ASSERT_REPLICAS_AGREE(run);
}
