/* Damaged, hostile and oversized files, and external data. */
/* Placements: cpu */
#include "tests/onnx/support/script.h"
#include "tests/support/checkpoints.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define SCALING "input x float batch,2; weight w float 2; y = Mul x w; output y"

#define ASSERT_DAMAGED(path, ...) ASSERT_FAILS(try_import(path, NULL), DP_ERROR_FORMAT, __VA_ARGS__)

static const char *file_of(const char *bytes, size_t count) {
    return write_temporary("bytes.onnx", (byte_string){count, (char *)bytes});
}

TEST(a_file_cut_anywhere_is_refused) {
    const byte_string whole = read_whole(file_from(SCALING));
    ASSERT_DAMAGED(file_of("", 0), "bytes.onnx", "empty");
    for (size_t count = 1; count < whole.count; count++) {
        set_context("%zu bytes", count);
        ASSERT_DAMAGED(file_of(whole.at, count), "truncated");
    }
}

TEST(other_kinds_of_file_are_named) {
    static const char pointer[] = "version https://git-lfs.github.com/spec/v1\n";
    ASSERT_DAMAGED(file_of(pointer, strlen(pointer)), "git lfs pull");
    ASSERT_DAMAGED(file_of("PK\3\4", 4), "torch.save");
    ASSERT_DAMAGED(file_of("<!DOCTYPE html>", 15), "web page");
    ASSERT_DAMAGED(checkpoint_fixture("torch_f32"), "safetensors");
    ASSERT_DAMAGED(file_of("a,b\n1,2\n3,4\n", 12), "no ONNX file");
    ASSERT_FAILS(try_import(temporary_path("none.onnx"), NULL), DP_ERROR_FILE, "No such file");
    ASSERT_FAILS(try_import(temporary_path("."), NULL), DP_ERROR_FILE, "directory");
    ASSERT_EQUAL(mkfifo(temporary_path("pipe"), 0600), 0);
    ASSERT_FAILS(try_import(temporary_path("pipe"), NULL), DP_ERROR_FILE, "not a regular file");
}

TEST(an_oversized_file_is_refused_unread) {
    const char *path = file_from(SCALING);
    ASSERT_EQUAL(truncate(path, INT64_C(1) << 31), 0);
    ASSERT_DAMAGED(path, "2147483648 bytes", "2 GiB");
}

/* A key, and a length in four bytes. */
static char *put_header(char *at, int key, size_t length) {
    *at++ = (char)key;
    for (int i = 0; i < 4; i++) {
        *at++ = (char)((length >> (7 * i) & 0x7F) | (i < 3 ? 0x80 : 0));
    }
    return at;
}

/* Model.graph, and then Graph.node, Node.attribute and Attribute.g in turn. */
TEST(deep_nesting_is_refused) {
    enum { LEVELS = 300000 };
    static const int keys[] = {0x32, 0x0A, 0x2A};
    char *bytes = allocate(5 * LEVELS);
    for (size_t i = 0; i < LEVELS; i++) {
        put_header(bytes + 5 * i, i == 0 ? 0x3A : keys[i % 3], 5 * (LEVELS - 1 - i));
    }
    ASSERT_DAMAGED(file_of(bytes, 5 * LEVELS), "nest", "32");
}

static const char *graph_of_empty_nodes(size_t count) {
    char *bytes = allocate(2 * count + 7);
    char *at = put_header(bytes + 2, 0x3A, 2 * count);
    bytes[0] = 0x42; /* an opset */
    for (size_t i = 0; i < count; i++) {
        at[2 * i] = 0x0A;
    }
    return file_of(bytes, 2 * count + 7);
}

TEST(too_many_parts_are_refused) {
    ASSERT_DAMAGED(graph_of_empty_nodes(100001), "100001 nodes", "100000");
    ASSERT_DAMAGED(graph_of_empty_nodes(1 << 21), "messages", "2097152");
    ASSERT_DAMAGED(file_of("\x3A\0\x3A\0", 4), "a second `graph`");
}

TEST(names_must_be_defined_once_and_in_order) {
    ASSERT_DAMAGED(file_from("input x float batch; a = Add x b; b = Relu a; output b"), "cycle",
                   "\"b\"");
    ASSERT_DAMAGED(file_from("input x float batch; a = Add x a; output a"), "cycle");
    ASSERT_DAMAGED(file_from("input x float batch; a = Relu z; output a"), "\"z\"", "nothing");
    ASSERT_DAMAGED(file_from("input x float batch; output z"), "\"z\"", "nothing");
    ASSERT_DAMAGED(file_from("input x float batch; x = Relu x; output x"), "\"x\"", "twice");
}

TEST(data_must_fill_its_shape) {
    ASSERT_DAMAGED(file_from(SCALING "; weight v float 1000000,1000000 1,2"), "\"v\"",
                   "4000000000000 bytes", "has 8");
    ASSERT_DAMAGED(file_from(SCALING "; weight v float 4000000000,4000000000 1"), "2^44");
    ASSERT_DAMAGED(file_from(SCALING "; weight v float -1 1"), "negative");
}

static void make_external(Onnx__TensorProto *tensor, const char *location, const char *offset) {
    const char *const entries[][2] = {{"location", location}, {"offset", offset}};
    for (int i = 0; i < COUNT_OF(entries); i++) {
        Onnx__StringStringEntryProto *entry = allocate(sizeof *entry);
        onnx__string_string_entry_proto__init(entry);
        entry->key = (char *)entries[i][0];
        entry->value = (char *)entries[i][1];
        APPEND(tensor->external_data, tensor->n_external_data, entry);
    }
    tensor->n_float_data = 0;
    tensor->has_data_location = true;
    tensor->data_location = ONNX__TENSOR_PROTO__DATA_LOCATION__EXTERNAL;
}

static const char *with_external_data(const char *location, const char *offset) {
    static const float stored[] = {7, 8, 9};
    Onnx__ModelProto *model = model_from(SCALING);
    make_external(model->graph->initializer[0], location, offset);
    write_temporary("data", (byte_string){sizeof stored, (char *)stored});
    return write_model("model.onnx", model);
}

TEST(external_data_is_read_from_its_offset) {
    ASSERT_SAME_BITS(parameter_of(imported(with_external_data("./data", "4")), "w"), FLOATS(8, 9));
    ASSERT_DAMAGED(with_external_data("data", "8"), "\"w\"", "\"data\"", "truncated");
    ASSERT_DAMAGED(with_external_data("data", "-4"), "`offset`");
    ASSERT_FAILS(try_import(with_external_data("lost", "0"), NULL), DP_ERROR_FILE, "\"lost\"",
                 "No such file");
}

TEST(external_data_stays_within_the_folder) {
    ASSERT_DAMAGED(with_external_data("../data", "0"), "outside the model's folder");
    ASSERT_DAMAGED(with_external_data(temporary_path("data"), "0"), "outside the model's folder");
    ASSERT_EQUAL(symlink(checkpoint_fixture("torch_f32"), temporary_path("link")), 0);
    ASSERT_DAMAGED(with_external_data("link", "0"), "link", "outside the model's folder");
}

/* As in Hugging Face's cache. */
TEST(a_linked_model_finds_its_linked_data) {
    with_external_data("data", "0");
    ASSERT_EQUAL(mkdir(temporary_path("snapshot"), 0700), 0);
    const char *const links[] = {temporary_path("snapshot/m.onnx"),
                                 temporary_path("snapshot/data")};
    ASSERT_EQUAL(symlink("../model.onnx", links[0]) | symlink("../data", links[1]), 0);
    ASSERT_SAME_BITS(parameter_of(imported(links[0]), "w"), FLOATS(7, 8));
    ASSERT_EQUAL(unlink(links[0]) | unlink(links[1]) | rmdir(temporary_path("snapshot")), 0);
}

TEST(a_small_data_file_cannot_fill_the_memory) {
    with_external_data("data", "0");
    Onnx__ModelProto *model = model_from(SCALING);
    for (int i = 1; i <= 5; i++) {
        extend_graph(model->graph, text("weight w%d float 3", i));
        make_external(model->graph->initializer[i], i % 2 ? "data" : "./data", "0");
    }
    ASSERT_DAMAGED(write_model("model.onnx", model), "overlap");
}

TEST(a_saved_model_needs_no_data_file) {
    const char *path = with_external_data("data", "0");
    const dp_onnx *onnx = open_model(path);
    dp_module *module = imported(path);
    ASSERT_EQUAL(unlink(temporary_path("data")), 0);
    ASSERT_OK(dp_onnx_save(module, onnx, path, NULL));
    ASSERT_SAME_BITS(parameter_of(imported(path), "w"), FLOATS(7, 8));
}
