/* Writing weights back. The suite `onnx_exports` does so after training. */
/* Placements: cpu */
#include "runtime/base/half.h"
#include "tests/onnx/support/script.h"
#include "tests/support/checkpoints.h"

#include <math.h>
#include <string.h>
#include <sys/resource.h>

#define SCALING                                                                                    \
    "input x float batch,2; weight w float 2; weight unused float 2; y = Mul x w; output y"

TEST(only_the_weights_change) {
    /* Field 99, which no ONNX has yet. */
    const byte_string plain = read_whole(file_from(SCALING));
    char *bytes = memcpy(allocate(plain.count + 3), plain.at, plain.count);
    memcpy(bytes + plain.count, (const char[]){'\x98', 6, 42}, 3);
    const char *path = write_temporary("model.onnx", (byte_string){plain.count + 3, bytes});
    dp_module *module = imported(path);
    set_parameter(module, "w", FLOATS(5, -6));
    ASSERT_OK(dp_onnx_save(module, open_model(path), path, NULL));
    ASSERT_SAME_BITS(parameter_of(imported(path), "w"), FLOATS(5, -6));
    const Onnx__ModelProto *saved = parse_model(path);
    ASSERT_EQUAL(saved->graph->n_initializer, 2);
    ASSERT(saved->graph->initializer[1]->float_data[1] == 0.2F);
    ASSERT(saved->base.n_unknown_fields == 1 && saved->base.unknown_fields[0].data[0] == 42);
}

TEST_EACH(an_added_parameter_is_left_out_only_if_allowed, 2) {
    const char *path = file_from(SCALING);
    const byte_string before = read_whole(path);
    const dp_onnx *onnx = open_model(path);
    dp_module *module = imported(path);
    const int32_t kind = iteration == 0 ? DP_PARAMETER_WEIGHT : DP_PARAMETER_BUFFER;
    dp_parameter(module, "head", DP_SHAPE(3), DP_PARAMETER_OPTIONS(.kind = kind));
    set_parameter(module, "w", FLOATS(5, -6));
    ASSERT_REFUSED(dp_onnx_save(module, onnx, path, NULL), "\"head\"",
                   "DP_ONNX_SAVE_ALLOW_MISSING");
    ASSERT(same_bytes(read_whole(path), before));

    const dp_onnx_save_options *partial = DP_ONNX_SAVE_OPTIONS(.allow = DP_ONNX_SAVE_ALLOW_MISSING);
    ASSERT_REFUSED(dp_onnx_save(mlp(), onnx, path, partial), "no parameter");
    ASSERT_OK(dp_onnx_save(module, onnx, path, partial));
    ASSERT_SAME_BITS(all_parameters(imported(path)), FLOATS(5, -6));
}

TEST(the_options_are_checked_and_may_grow) {
    const char *path = file_from(SCALING);
    const dp_onnx *onnx = open_model(path);
    dp_module *module = imported(path);
    ASSERT_REFUSED(dp_onnx_save(module, onnx, path, DP_ONNX_SAVE_OPTIONS(.allow = 2)), "`allow`");
    ASSERT_REFUSED(dp_onnx_save(module, onnx, path, &(dp_onnx_save_options){0}), "DP_SIZED");
    struct {
        dp_onnx_save_options known;
        uint64_t added;
    } newer = {.known.size = sizeof newer};
    ASSERT_OK(dp_onnx_save(module, onnx, path, &newer.known));
    newer.added = 1;
    ASSERT_FAILS(dp_onnx_save(module, onnx, path, &newer.known), DP_ERROR_UNSUPPORTED,
                 "newer than dpar");
}

TEST(a_saved_model_is_in_eval_mode) {
    const char *path = file_from(
        SCALING "; weight p float . 0.5; weight one int64 . 1;"
                "on = Cast one to=9; z = Dropout y p on; weight m float 2; weight v float 2;"
                "n,m2,v2 = BatchNormalization z w w m v training_mode=1 epsilon=0.5; output n");
    ASSERT_OK(dp_onnx_save(imported(path), open_model(path), path, NULL));
    Onnx__NodeProto *const *nodes = parse_model(path)->graph->node;
    ASSERT_EQUAL(nodes[2]->n_input, 2);
    ASSERT(nodes[3]->n_output == 1 && nodes[3]->n_attribute == 1 &&
           nodes[3]->attribute[0]->f == 0.5F);
}

static const char *with_type(int32_t type, size_t element_bytes) {
    Onnx__ModelProto *model = model_from(SCALING);
    Onnx__TensorProto *weight = model->graph->initializer[0];
    weight->data_type = type;
    weight->n_float_data = 0;
    weight->has_raw_data = true;
    weight->raw_data = (ProtobufCBinaryData){2 * element_bytes, allocate(2 * element_bytes)};
    return write_model("model.onnx", model);
}

TEST_EACH(each_type_is_kept, 3) {
    static const struct {
        int32_t type;
        size_t bytes;
        double third;
    } types[] = {{ONNX__TENSOR_PROTO__DATA_TYPE__FLOAT16, 2, 0x1.554p-2},
                 {ONNX__TENSOR_PROTO__DATA_TYPE__BFLOAT16, 2, 0x1.56p-2},
                 {ONNX__TENSOR_PROTO__DATA_TYPE__DOUBLE, 8, 1.0 / 3}};
    const char *path = with_type(types[iteration].type, types[iteration].bytes);
    dp_module *module = imported(path);
    set_parameter(module, "w", FLOATS(1.0 / 3, -2));
    ASSERT_OK(dp_onnx_save(module, open_model(path), path, NULL));
    ASSERT_EQUAL(parse_model(path)->graph->initializer[0]->data_type, types[iteration].type);
    ASSERT_SAME_BITS(parameter_of(imported(path), "w"), FLOATS(types[iteration].third, -2));
}

TEST(halves_round_to_the_nearest_even) {
    for (uint16_t half = 0; half < 0x7BFF; half++) {
        float middle = (dp_widen_half(half) + dp_widen_half((uint16_t)(half + 1))) / 2;
        if (dp_narrow_to_half(-dp_widen_half(half)) != (half | 0x8000) ||
            dp_narrow_to_half(middle) != half + half % 2 ||
            dp_narrow_to_half(nextafterf(middle, INFINITY)) != half + 1) {
            FAIL("around %#x", half);
        }
    }
    ASSERT(isnan(dp_widen_half(dp_narrow_to_half(NAN))));
}

TEST(a_failed_save_leaves_the_file) {
    const char *path = with_type(ONNX__TENSOR_PROTO__DATA_TYPE__FLOAT16, 2);
    const byte_string before = read_whole(path);
    const dp_onnx *onnx = open_model(path);
    dp_module *module = imported(path);
    set_parameter(module, "w", FLOATS(1, 65520));
    ASSERT_REFUSED(dp_onnx_save(module, onnx, path, NULL), "w: ", "65520", "float16");
    ASSERT_REFUSED(dp_onnx_save(mlp(), onnx, path, NULL), "no parameter");
    dp_module *other = empty_module(0);
    dp_parameter(other, "w", DP_SHAPE(1, 2), NULL);
    ASSERT_REFUSED(dp_onnx_save(other, onnx, path, NULL), "w: ", "another shape");

    set_parameter(module, "w", FLOATS(1, 2));
    struct rlimit limit;
    ASSERT_EQUAL(getrlimit(RLIMIT_FSIZE, &limit), 0);
    int limited = setrlimit(RLIMIT_FSIZE, &(struct rlimit){16, limit.rlim_max});
    dp_status status = dp_onnx_save(module, onnx, path, NULL);
    ASSERT_EQUAL(setrlimit(RLIMIT_FSIZE, &limit) | limited, 0);
    ASSERT_FAILS(status, DP_ERROR_FILE, "cannot write");
    ASSERT(same_bytes(read_whole(path), before));
    ASSERT_EQUAL(temporary_file_count(), 1);
}

TEST(null_arguments_are_refused) {
    const dp_onnx *onnx = open_model(file_from(SCALING));
    dp_onnx *none = NULL;
    dp_entry_info info = DP_SIZED(dp_entry_info);
    ASSERT_REFUSED(dp_onnx_open(NULL, &none), "dp_onnx_open", "`path`");
    ASSERT_REFUSED(dp_onnx_open("", NULL), "`onnx`");
    ASSERT_REFUSED(dp_onnx_import(NULL, onnx, NULL), "`module`");
    ASSERT_REFUSED(dp_onnx_import(mlp(), NULL, NULL), "`onnx`");
    ASSERT_REFUSED(dp_onnx_save(NULL, onnx, "", NULL), "`module`");
    ASSERT_REFUSED(dp_onnx_save(mlp(), NULL, "", NULL), "`onnx`");
    ASSERT_REFUSED(dp_onnx_save(mlp(), onnx, NULL, NULL), "`path`");
    ASSERT_REFUSED(dp_get_onnx_input_info(NULL, 0, &info), "`onnx`");
    ASSERT_REFUSED(dp_get_onnx_input_info(onnx, 1, &info), "index 1");
    ASSERT_REFUSED(dp_get_onnx_input_info(onnx, 0, NULL), "NULL");
    ASSERT_EQUAL(dp_onnx_input_count(NULL) + dp_onnx_output_count(NULL), 0);
    dp_onnx_destroy(NULL);
}
