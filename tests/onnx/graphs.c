/* What the importer makes of a graph: its refusals, parameters, rows and lengths. */
/* Placements: cpu gpu */
#include "tests/onnx/support/script.h"
#include "tests/support/checkpoints.h"

#include <string.h>

#define ASSERT_UNSUPPORTED(script, ...)                                                            \
    ASSERT_FAILS(try_import(file_from(script), NULL), DP_ERROR_UNSUPPORTED, __VA_ARGS__)

static floats result_of(const char *script, dp_shape shape, floats values) {
    return forward(start_evaluating(imported(file_from(script)), 2), tensor_of(shape, values));
}

TEST(one_message_lists_all_that_is_in_the_way) {
    ASSERT_UNSUPPORTED("input x float batch,1,4,4; mixed = Softmax x axis=0; a = Tan x; b = Tan a;"
                       "c = MaxPool b kernel_shape=2,2 dilations=1,2 colour=red; d = my.own:Relu c;"
                       "e = Resize d mode=cubic; y = Add e mixed; unused = Cosh x; output y",
                       "model.onnx", "Softmax \"mixed\": it works along axis 0 of [batch, 1, 4, 4]",
                       "Tan \"a\" and 1 more\n", "MaxPool \"c\": `dilations` = 2",
                       "MaxPool \"c\": the attribute `colour`", "my.own.Relu \"d\"",
                       "Resize \"e\": `mode` = cubic");
    ASSERT(strstr(dp_last_error(), "Cosh") == NULL);
}

TEST(a_list_too_long_for_a_message_counts_the_rest) {
    Onnx__ModelProto *model = model_from("input n0 float batch; output n200");
    for (int i = 0; i < 200; i++) {
        extend_graph(model->graph, text("n%d = Operator%03d n%d", i + 1, i, i));
    }
    ASSERT_FAILS(try_import(write_model("model.onnx", model), NULL), DP_ERROR_UNSUPPORTED,
                 "Operator000 \"n1\"");
    int listed = 0;
    for (const char *at = dp_last_error(); (at = strstr(at + 1, "Operator")) != NULL;) {
        listed++;
    }
    ASSERT(listed > 50);
    ASSERT_CONTAINS(dp_last_error(), text("and %d more nodes", 200 - listed));
}

TEST_EACH(only_opsets_13_to_23_are_taken, 4) {
    static const int versions[] = {12, 13, 23, 24};
    Onnx__ModelProto *model = model_from("input x float batch; y = Relu x; output y");
    model->opset_import[0]->version = versions[iteration];
    dp_status status = try_import(write_model("model.onnx", model), NULL);
    if (iteration == 1 || iteration == 2) {
        ASSERT_OK(status);
    } else {
        ASSERT_FAILS(status, DP_ERROR_UNSUPPORTED, text("opset \"%d\"", versions[iteration]));
    }
}

#define ROWS_OF_2 "input x float batch,2; weight zero int64 1 0; weight one int64 1 1;"

TEST(whatever_would_mix_rows_is_refused) {
    ASSERT_UNSUPPORTED(ROWS_OF_2 "y = ReduceSum x; output y", "mix rows");
    ASSERT_UNSUPPORTED(ROWS_OF_2 "y = Slice x zero one; output y", "mix rows");
    ASSERT_UNSUPPORTED(ROWS_OF_2 "y = Concat x x axis=0; output y", "mix rows");
    ASSERT_UNSUPPORTED(ROWS_OF_2 "y = Gather x zero; output y", "mix rows");
    ASSERT_UNSUPPORTED(ROWS_OF_2 "y = Gemm x x transB=1; output y", "pairs rows");
    ASSERT_UNSUPPORTED(ROWS_OF_2 "y = Gemm x x transA=1; output y", "mix rows");
    ASSERT_UNSUPPORTED(ROWS_OF_2 "weight s int64 2 2,-1; y = Reshape x s; output y", "mix rows");
    ASSERT_UNSUPPORTED(ROWS_OF_2 "weight s int64 1 -1; a = Reshape x s; t = Transpose x;"
                                 "b = Reshape t s; y = Add a b; output y",
                       "mix rows");
    ASSERT_UNSUPPORTED(ROWS_OF_2 "n = Shape x end=1; f = Cast n to=1; y = Div x f; output y",
                       "the batch's size");
    ASSERT_UNSUPPORTED(ROWS_OF_2 "n = Shape x end=1; r = Range zero n one; y = Add r one; output y",
                       "output \"y\"", "rows' places");
}

#define BATCH_SECOND "input x float batch,2,3; t = Transpose x perm=2,0,1;"

TEST(an_extreme_is_found_on_either_side_of_the_batch) {
    const floats x = FLOATS(1, 5, 2, 4, 0, 3, 0, 1, 9, 7, 8, 2);
    const char *before = BATCH_SECOND "y = ArgMax t axis=0 keepdims=0; output y";
    const char *after = BATCH_SECOND "i = ArgMin t axis=2 keepdims=0; y = Transpose i; output y";
    ASSERT_SAME_BITS(result_of(before, DP_SHAPE(2, 2, 3), x), FLOATS(1, 0, 2, 1));
    ASSERT_SAME_BITS(result_of(after, DP_SHAPE(2, 2, 3), x), FLOATS(0, 1, 0, 0, 0, 1));
    ASSERT_UNSUPPORTED(BATCH_SECOND "y = ArgMax t axis=1; output y", "mix rows");
}

TEST(rows_are_followed_through_a_folded_batch) {
    /* [batch, 2, 3] to [3, batch, 2] to [3*batch, 2], a product, and all the way back. */
    const char *script =
        "input x float batch,2,3; weight flat int64 2 -1,2; weight w float 2,1 1,10;"
        "weight back int64 2 3,-1; t = Transpose x perm=2,0,1; f = Reshape t flat;"
        "p = MatMul f w; r = Reshape p back; y = Transpose r; output y";
    ASSERT_SAME_BITS(
        result_of(script, DP_SHAPE(2, 2, 3), FLOATS(1, 2, 3, 4, 5, 6, 7, 8, 9, 0, 1, 2)),
        FLOATS(41, 52, 63, 7, 18, 29));
}

#define FLAT_INDEXING(step)                                                                        \
    ROWS_OF_2 "weight places int64 2 1,0; weight step int64 . " step "; n = Shape x end=1;"        \
              "r = Range zero n one; c = Unsqueeze r one; o = Mul c step; i = Add places o;"       \
              "f = Flatten x axis=2; y = Gather f i; output y"

TEST(a_row_may_be_indexed_through_its_number) {
    ASSERT_SAME_BITS(result_of(FLAT_INDEXING("2"), DP_SHAPE(3, 2), FLOATS(1, 2, 3, 4, 5, 6)),
                     FLOATS(2, 1, 4, 3, 6, 5));
    ASSERT_UNSUPPORTED(FLAT_INDEXING("1"), "Gather \"y\"", "mix rows");
}

TEST(an_output_has_its_batch_first) {
    dp_module *module = imported(file_from("input x float batch,2,3; y = Transpose x perm=1,0,2;"
                                           "output y"));
    ASSERT_SHAPE(output_info(module, 0).shape, DP_SHAPE(DP_BATCH, 2, 1, 3));
}

TEST(a_fixed_batch_is_lifted_where_that_is_safe) {
    const floats rows = FLOATS(1, -2, 3, 4, -5, 6);
    ASSERT_SAME_BITS(result_of("input x float 8,2; y = Relu x; output y", DP_SHAPE(3, 2), rows),
                     FLOATS(1, 0, 3, 4, 0, 6));
    ASSERT_SAME_BITS(
        result_of("input x float 1,2; y = ReduceSum x; output y", DP_SHAPE(3, 2), rows),
        FLOATS(-1, 7, 1));
    ASSERT_UNSUPPORTED("input x float 8,2; weight s int64 3 8,1,2; y = Reshape x s; output y",
                       "Reshape \"y\"", "fixes the batch at 8", "dynamic_shapes");
    ASSERT_UNSUPPORTED("input x float batch,2; input w float 2; y = Add x w; output y",
                       "input \"w\"", "not the batch");
}

TEST(a_length_may_be_data_and_a_bound) {
    const rig run = start_evaluating(
        imported(file_from("input x float batch,length; weight one int64 1 1; n = Shape x start=1;"
                           "m = Sub n one; weight zero int64 1 0; cut = Slice x zero m one;"
                           "sum = ReduceSum cut one; f = Cast n to=1; y = Div sum f; output y")),
        1);
    ASSERT_SAME_BITS(forward(run, tensor_of(DP_SHAPE(1, 4), FLOATS(1, 2, 3, 100))), FLOATS(1.5));
    ASSERT_SAME_BITS(forward(run, tensor_of(DP_SHAPE(2, 2), FLOATS(1, 9, 3, 9))), FLOATS(0.5, 1.5));
}

TEST(the_longest_length_is_an_option) {
    dp_module *module = empty_module(0);
    const dp_onnx *onnx = open_model(file_from("input x float batch,n; y = Relu x; output y"));
    ASSERT_REFUSED(dp_onnx_import(module, onnx, DP_ONNX_IMPORT_OPTIONS(.longest = -1)),
                   "`longest`");
    ASSERT_OK(dp_onnx_import(module, onnx, DP_ONNX_IMPORT_OPTIONS(.longest = 3)));
    dp_tensor *y = NULL;
    ASSERT_REFUSED(dp_forward(start(module, 1).parallel,
                              TENSORS(zeros_on(dp_cpu(), DP_F32, DP_SHAPE(1, 4))), &y),
                   "3");
}

TEST(integers_stay_exact_at_bf16) {
    dp_module *module = imported(file_from("input x int64 batch,2; weight c int64 1 1001;"
                                           "s = Add x c; y = Concat x s axis=1; output y"));
    const rig run = start_with(
        module, DP_PARALLEL_OPTIONS(.devices = devices(1), .precision = DP_PRECISION_BF16));
    ASSERT_SAME_BITS(forward(run, tensor_on(dp_cpu(), DP_I64, DP_SHAPE(1, 2), FLOATS(257, 50001))),
                     FLOATS(257, 50001, 1258, 51002));
}

TEST(rotary_angles_stay_fp32_at_bf16) {
    dp_module *module =
        imported(file_from("input x int64 batch,1,2; weight rates float 2,1 1,0.5; p = Cast x to=1;"
                           "a = MatMul rates p; both = Concat a a axis=1; y = Sin both; output y"));
    const rig run = start_with(
        module, DP_PARALLEL_OPTIONS(.devices = devices(1), .precision = DP_PRECISION_BF16));
    const floats once = FLOATS(sinf(1001), sinf(4003), sinf(500.5F), sinf(2001.5F));
    ASSERT_CLOSE(forward(run, tensor_on(dp_cpu(), DP_I64, DP_SHAPE(1, 1, 2), FLOATS(1001, 4003))),
                 joined(once, once), ROUNDING);
}

TEST(a_small_file_cannot_ask_for_a_huge_constant) {
    ASSERT_UNSUPPORTED(ROWS_OF_2 "weight n int64 . 1000000000000; y = Range zero n one; output y",
                       "Range \"y\"", "2^24");
}

TEST(initializers_become_parameters_but_scalars_do_not) {
    dp_module *module = imported(
        file_from("input x float batch,2; weight fc.weight float 1,2; weight fc.bias float 1 3;"
                  "weight half float . 0.5; weight spare float 4; c = Constant value_float=2.0;"
                  "h = Gemm x fc.weight fc.bias transB=1; a = Mul h half; y = Add a c; output y"));
    ASSERT_EQUAL(dp_parameter_count(module), 2);
    ASSERT_SHAPE(parameter_info(module, 0).shape, DP_SHAPE(1, 2));
    ASSERT_OK(dp_set_frozen(module, "fc.weight", 1));
    rig run = start(module, 1);
    use_plain_sgd(&run, 1);
    ASSERT_CLOSE(forward(run, tensor_of(DP_SHAPE(1, 2), FLOATS(10, 10))), FLOATS(5), ROUNDING);
    backward(run, column_of(FLOATS(1)));
    ASSERT_OK(dp_optimizer_step(run.optimizer));
    ASSERT_SAME_BITS(all_parameters(module), FLOATS(0.1, 0.2, 2.5));
}

TEST(batch_norm_and_dropout_follow_the_mode) {
    dp_module *module = imported(file_from(
        "input x float batch,1; weight g float 1 2; weight b float 1 1; weight m float 1 10;"
        "weight v float 1 4; weight p float . 0.5; y = BatchNormalization x g b m v epsilon=0.0 "
        "momentum=0.75; z = Dropout x p; output y; output z"));
    const rig run = start_evaluating(module, 2);
    floats rows = filled(64, 2);
    for (int i = 0; i < 32; i++) {
        rows.at[i] = 6;
    }
    dp_tensor **outputs = forward_all(run, TENSORS(column_of(rows)));
    ASSERT_CLOSE(part_of(values_of(outputs[0]), 31, 2), FLOATS(-3, -7), ROUNDING);
    ASSERT_SAME_BITS(values_of(outputs[1]), rows);
    ASSERT_OK(dp_set_mode(run.parallel, DP_MODE_TRAIN));
    outputs = forward_all(run, TENSORS(column_of(rows)));
    ASSERT_CLOSE(part_of(values_of(outputs[0]), 31, 2), FLOATS(3, -1), ROUNDING);
    ASSERT_EQUAL(largest_magnitude(values_of(outputs[1])), 12);
    ASSERT_CLOSE(parameter_of(module, "m"), FLOATS(8.5), ROUNDING);
    ASSERT_SAME_BITS(parameter_of(module, "m.num_batches_tracked"), FLOATS(1));
}

TEST(a_model_can_be_a_part_of_a_module) {
    const dp_onnx *onnx = open_model(file_from("input x float batch,n,2; y = Neg x; output y"));
    dp_entry_info info = DP_SIZED(dp_entry_info);
    ASSERT_OK(dp_get_onnx_input_info(onnx, 0, &info));
    ASSERT(strcmp(info.name, "x") == 0 && info.dtype == DP_F32);
    ASSERT_SHAPE(info.shape, DP_SHAPE(DP_BATCH, 0, 2));

    dp_module *net = empty_module(0);
    dp_value x = dp_input(net, "flat", DP_F32, DP_SHAPE(4));
    dp_value y = dp_no_value();
    dp_onnx_import_options options = DP_INIT(dp_onnx_import_options, .inputs = &x, .input_count = 1,
                                             .outputs = &y, .output_count = 2);
    ASSERT_REFUSED(dp_onnx_import(net, onnx, &options), "`output_count` is 2");
    options.output_count = 1;
    ASSERT_REFUSED(dp_onnx_import(net, onnx, &options), "input \"x\"", "another shape");
    x = dp_reshape(net, x, DP_SHAPE(2, 2));
    ASSERT_OK(dp_onnx_import(net, onnx, &options));
    dp_output(net, "positive", dp_relu(net, y));
    ASSERT_EQUAL(dp_input_count(net) + dp_output_count(net), 2);
    const floats result = forward(start(net, 1), tensor_of(DP_SHAPE(1, 4), FLOATS(1, -2, 3, -4)));
    ASSERT_WITHIN(result, FLOATS(0, 2, 0, 4), 0);
    ASSERT_FAILS(dp_onnx_import(net, onnx, NULL), DP_ERROR_STATE, "cannot change");
}

TEST(a_name_that_the_module_has_is_refused_before_anything_is_added) {
    const char *path = file_from("input x float batch,2; weight w float 2; y = Mul x w; output y");
    const dp_onnx *onnx = open_model(path);
    dp_module *net = imported(path);
    dp_value other = dp_input(net, "other", DP_F32, DP_SHAPE(2));
    dp_value result = dp_no_value();
    dp_onnx_import_options options = DP_INIT(dp_onnx_import_options, .longest = 8);
    ASSERT_REFUSED(dp_onnx_import(net, onnx, &options), "already has an input \"x\"");
    options.inputs = &other;
    options.input_count = 1;
    ASSERT_REFUSED(dp_onnx_import(net, onnx, &options), "already has an output \"y\"");
    options.outputs = &result;
    options.output_count = 1;
    ASSERT_REFUSED(dp_onnx_import(net, onnx, &options), "already has a parameter \"w\"");
    ASSERT_OK(dp_module_status(net));
    ASSERT_EQUAL(dp_parameter_count(net), 1);
}
