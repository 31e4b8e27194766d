/* Files that PyTorch wrote, files that it has read, and names that do not fit. See
 * tests/fixtures/checkpoint_cases.py. */
/* Placements: cpu */
#include "tests/support/support.h"

#include <stdlib.h>

static dp_module *network_with(const char *first_name, const char *last_name, int64_t classes) {
    dp_module *net = empty_module(1);
    dp_value x = dp_linear(net, first_name, dp_input(net, "x", DP_F32, DP_SHAPE(3)), 4);
    x = dp_relu(net, dp_batch_norm(net, "1", x, NULL));
    dp_output(net, "y", dp_linear(net, last_name, x, classes));
    return net;
}

static dp_module *network(void) {
    return network_with("0", "3", 2);
}

static dp_module *loaded(dp_module *net, const char *stem) {
    ASSERT_OK(load_from(checkpoint_fixture(stem), net, NULL));
    return net;
}

static dp_module *used(int times) {
    dp_module *net = empty_module(1);
    dp_value x = dp_input(net, "x", DP_F32, DP_SHAPE(1));
    x = dp_linear_with(net, "fc", x, 1, DP_LINEAR_OPTIONS(.no_bias = 1));
    for (int i = 1; i < times; i++) {
        x = dp_linear_using(net, x, dp_find_parameter(net, "fc.weight"), dp_no_value());
    }
    dp_output(net, "y", x);
    return net;
}

static void assert_saves_as(dp_module *net, const char *stem) {
    ASSERT_OK(dp_checkpoint_save(net, temporary_path(stem), NULL));
    ASSERT(same_bytes(read_whole(temporary_path(stem)), read_whole(checkpoint_fixture(stem))));
}

static const char *const stems[] = {"torch_f32", "torch_f16", "torch_bf16", "torch_f64",
                                    "torch_wrapped"};

TEST_EACH(a_state_dict_gives_pytorchs_output, COUNT_OF(stems)) {
    dp_checkpoint *file = open_checkpoint(checkpoint_fixture(stems[iteration]));
    dp_checkpoint_info info = DP_SIZED(dp_checkpoint_info);
    ASSERT_OK(dp_get_checkpoint_info(file, &info));
    ASSERT(info.version == 0 && !info.has_optimizer && !info.has_loader);
    ASSERT_SHAPE(dp_checkpoint_shape(file, "3.weight"), DP_SHAPE(2, 4));
    ASSERT_EQUAL(dp_checkpoint_shape(file, "2.weight").rank, -1);
    const floats expected = filled(4, 0);
    char *numbers = (char *)dp_checkpoint_metadata(file, "output");
    for (int i = 0; i < expected.count; i++) {
        expected.at[i] = strtof(numbers, &numbers);
    }

    const rig run = start(network(), 2);
    dp_tensor *x = tensor_of(DP_SHAPE(2, 3), FLOATS(1, -2, 3, 0.5, 4, -1));
    train_on(start_training(run.module, 1), (batch){x, labels_of(FLOATS(0, 1))});
    ASSERT_OK(dp_set_mode(run.parallel, DP_MODE_EVAL));
    ASSERT_OK(dp_checkpoint_load(run.module, file, NULL));
    ASSERT_CLOSE(forward(run, x), expected, ROUNDING);
    ASSERT_ALL(parameter_of(run.module, "1.num_batches_tracked"), 3);
    assert_saves_as(run.module, "dpar_network");
}

TEST(a_bare_file_loads_into_wrapped_names) {
    dp_module *net = loaded(network_with("module.0", "_orig_mod.module.3", 2), "torch_f32");
    ASSERT_SAME_BITS(all_parameters(net), all_parameters(loaded(network(), "torch_f32")));
}

TEST(one_tensor_never_stands_for_two_parameters) {
    dp_module *net = network();
    dp_parameter(net, "module.3.bias", DP_SHAPE(2), NULL);
    ASSERT_REFUSED(load_from(checkpoint_fixture("torch_f32"), net, NULL),
                   "missing: \"module.3.bias\"");
}

TEST(wrong_names_are_listed_and_nothing_changes) {
    dp_module *net = network_with("first", "3", 5);
    const floats before = all_parameters(net);
    const uint64_t version = dp_module_version(net);
    ASSERT_REFUSED(load_from(checkpoint_fixture("torch_wrapped"), net, NULL), "torch_wrapped",
                   "missing: \"first.weight\", \"first.bias\";",
                   "extra: \"module.0.bias\", \"module.0.weight\";",
                   "misshapen: \"3.weight\" is [2, 4] in the file but [5, 4] in the module",
                   "\"3.bias\" is [2]");
    ASSERT_SAME_BITS(all_parameters(net), before);
    ASSERT_EQUAL(dp_module_version(net), version);

    for (int i = 0; i < 500; i++) {
        dp_parameter(net, text("more.%d", i), DP_SCALAR, NULL);
    }
    ASSERT_REFUSED(load_from(checkpoint_fixture("torch_f32"), net, NULL), "\"more.9\"",
                   " more; extra", "\"3.bias\" is [2]");
}

TEST_EACH(a_skipped_head_keeps_its_values_whatever_the_file_holds, 2) {
    const char *path = checkpoint_fixture("torch_f32");
    dp_module *whole = loaded(network(), "torch_f32");
    dp_module *net = network_with("0", "3", iteration == 0 ? 2 : 5);
    const floats before = all_parameters(net);
    const floats head = parameter_of(net, "3.weight");
    ASSERT_REFUSED(load_from(path, net, DP_LOAD_OPTIONS(.skip = "head")), "`skip`", "\"head\"");
    ASSERT_REFUSED(load_from(path, net, DP_LOAD_OPTIONS(.skip = "")), "no parameter to load");
    ASSERT_SAME_BITS(all_parameters(net), before);

    dp_load_report report = DP_SIZED(dp_load_report);
    ASSERT_OK(load_from(path, net, DP_LOAD_OPTIONS(.skip = "3", .report = &report)));
    ASSERT(report.loaded == 7 && report.missing + report.extra + report.misshapen == 0);
    ASSERT_SAME_BITS(parameter_of(net, "3.weight"), head);
    ASSERT_SAME_BITS(parameter_of(net, "0.weight"), parameter_of(whole, "0.weight"));
}

TEST_EACH(a_skipped_head_may_have_other_tensors_in_the_file, 2) {
    const char *path = checkpoint_fixture(iteration == 0 ? "torch_f32" : "torch_wrapped");
    dp_module *net = network_with("0", "3.new", 5);
    ASSERT_REFUSED(load_from(path, net, DP_LOAD_OPTIONS(.skip = "3.new")), "extra", "3.bias");
    ASSERT_OK(load_from(path, net, DP_LOAD_OPTIONS(.skip = "3")));
    ASSERT_SAME_BITS(parameter_of(net, "0.weight"),
                     parameter_of(loaded(network(), "torch_f32"), "0.weight"));
}

TEST(a_file_s_tensors_can_be_listed) {
    const dp_checkpoint *file = open_checkpoint(checkpoint_fixture("torch_f32"));
    dp_module *net = network();
    int64_t elements = 0;
    ASSERT_EQUAL(dp_checkpoint_tensor_count(file), 9);
    for (int32_t i = 0; i < 9; i++) {
        elements +=
            dp_shape_elements(dp_checkpoint_shape(file, dp_checkpoint_tensor_name(file, i)));
    }
    ASSERT_EQUAL(elements, all_parameters(net).count);
    ASSERT_CONTAINS(dp_checkpoint_tensor_name(file, 0), "0.bias");
    ASSERT(dp_checkpoint_tensor_name(file, -1) == NULL &&
           dp_checkpoint_tensor_name(file, 9) == NULL);
    ASSERT(dp_checkpoint_tensor_count(NULL) == 0 && dp_checkpoint_tensor_name(NULL, 0) == NULL);
}

TEST(a_partial_load_allows_just_what_was_asked) {
    enum { ALL = DP_LOAD_ALLOW_MISSING | DP_LOAD_ALLOW_EXTRA | DP_LOAD_ALLOW_MISSHAPEN };
    const char *path = checkpoint_fixture("torch_f32");
    dp_module *net = network_with("first", "3", 5);
    const floats head = parameter_of(net, "3.weight");
    for (uint64_t allow = 0; allow < ALL; allow++) {
        ASSERT_REFUSED(load_from(path, net, DP_LOAD_OPTIONS(.allow = allow)), "does not fit");
    }
    dp_load_report report = DP_SIZED(dp_load_report);
    ASSERT_OK(load_from(path, net, DP_LOAD_OPTIONS(.allow = ALL, .report = &report)));
    ASSERT(report.loaded == 5 && report.missing == 2 && report.extra == 2 && report.misshapen == 2);
    ASSERT_CONTAINS(report.names, "first.bias");
    ASSERT_SAME_BITS(parameter_of(net, "3.weight"), head);
    ASSERT_SAME_BITS(parameter_of(net, "1.running_var"),
                     parameter_of(loaded(network(), "torch_f32"), "1.running_var"));
    ASSERT_REFUSED(load_from(path, mlp(), DP_LOAD_OPTIONS(.allow = ALL)), "none of it fits");
    ASSERT_REFUSED(load_from(path, net, DP_LOAD_OPTIONS(.allow = ALL + 1)), "allow");
}

TEST(a_tied_weight_loads_under_either_name_or_both) {
    ASSERT_ALL(all_parameters(loaded(used(2), "torch_tied_once")), 2);
    assert_saves_as(loaded(used(2), "torch_tied_twice"), "dpar_tied");

    set_context("the module does not tie them");
    const char *twice = checkpoint_fixture("torch_tied_twice");
    ASSERT_REFUSED(load_from(twice, used(1), NULL), "extra: \"again.weight\"");

    set_context("the file does not");
    const byte_string untied = read_whole(twice);
    untied.at[untied.count - 1] ^= 1;
    ASSERT_REFUSED(load_from(write_temporary("untied", untied), used(2), NULL),
                   "extra: \"again.weight\"");
}
