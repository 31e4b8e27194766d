/* Checkpoints in several files with an index, and the folders that hold them. */
/* Placements: cpu */
#include "tests/support/support.h"

#include <unistd.h>

#define INDEX "model.safetensors.index.json"

/* Each letter names a parameter, which holds its place in the alphabet times `unit`. */
static dp_module *module_of(const char *letters, double unit) {
    dp_module *net = empty_module(1);
    for (const char *at = letters; *at != '\0'; at++) {
        dp_parameter(net, text("%c", *at), DP_SHAPE(1),
                     DP_PARAMETER_OPTIONS(.scale = (*at - 'a' + 1) * unit));
    }
    return net;
}

static void write_shard(const char *name, const char *letters) {
    ASSERT_OK(dp_checkpoint_save(module_of(letters, 1), temporary_path(name), NULL));
}

/* In `json`, ' stands for ". */
static const char *write_index(const char *json) {
    const byte_string bytes = {strlen(json), allocate(strlen(json) + 1)};
    for (size_t i = 0; i < bytes.count; i++) {
        bytes.at[i] = (char)(json[i] == '\'' ? '"' : json[i]);
    }
    return write_temporary(INDEX, bytes);
}

static const char *write_all(void) {
    write_shard("1.safetensors", "ac");
    write_shard("2.safetensors", "b");
    return write_index("{\n  'metadata': {'total_size': 12, 'tied': 'b'},\n  'weight_map': {"
                       "'a': '1.safetensors', 'b': '2.safetensors', 'c': '1.safetensors'}\n}\n");
}

static floats loaded(const char *path) {
    dp_module *net = module_of("abc", 0);
    ASSERT_OK(load_from(path, net, NULL));
    return all_parameters(net);
}

static dp_status try_load(const char *path) {
    return load_from(path, module_of("abc", 0), NULL);
}

TEST(an_index_or_its_folder_opens_as_one_checkpoint) {
    const char *index = write_all();
    ASSERT_SAME_BITS(loaded(index), FLOATS(1, 2, 3));
    ASSERT_SAME_BITS(loaded(temporary_path("")), FLOATS(1, 2, 3));
    const dp_checkpoint *file = open_checkpoint(index);
    ASSERT_EQUAL(dp_checkpoint_tensor_count(file), 3);
    ASSERT_CONTAINS(dp_checkpoint_metadata(file, "format"), "pt");
    dp_tensor *tensor = NULL;
    ASSERT_OK(dp_checkpoint_read(file, "tied", &tensor));
    ASSERT_ALL(values_of(OWN(tensor)), 2);

    ASSERT_EQUAL(chdir(temporary_path("")), 0);
    ASSERT_SAME_BITS(loaded(INDEX), FLOATS(1, 2, 3));
    ASSERT_SAME_BITS(loaded("."), FLOATS(1, 2, 3));
}

TEST(an_index_may_come_from_an_editor_or_leave_a_tensor_out) {
    write_all();
    const char *starts[] = {"\xEF\xBB\xBF", "\r\n", "            "};
    for (int i = 0; i < COUNT_OF(starts); i++) {
        const char *index = write_index(text(
            "%s{'weight_map':\r\n{'a':'./1.safetensors','b':'2.safetensors'}}\r\n", starts[i]));
        ASSERT_SAME_BITS(loaded(index), FLOATS(1, 2, 3));
    }
}

TEST(a_shard_may_be_a_link_as_in_hugging_faces_cache) {
    const char *fixture = checkpoint_fixture("torch_f32");
    ASSERT_EQUAL(symlink(fixture, temporary_path("link")), 0);
    ASSERT_EQUAL(dp_checkpoint_tensor_count(
                     open_checkpoint(write_index("{'weight_map':{'0.bias':'link'}}"))),
                 9);
}

TEST(a_missing_or_damaged_shard_is_named_and_nothing_changes) {
    const char *index = write_all();
    const dp_checkpoint *opened = open_checkpoint(index);
    dp_module *net = module_of("abc", 0);
    ASSERT_EQUAL(truncate(temporary_path("2.safetensors"), 20), 0);
    ASSERT_FAILS(dp_checkpoint_load(net, opened, NULL), DP_ERROR_FORMAT, "shard \"2.safetensors\"",
                 "truncated since");
    ASSERT_ALL(all_parameters(net), 0);
    ASSERT_FAILS(try_load(index), DP_ERROR_FORMAT, "shard \"2.safetensors\"", "truncated");
    ASSERT_EQUAL(unlink(temporary_path("2.safetensors")), 0);
    ASSERT_FAILS(try_load(temporary_path("")), DP_ERROR_FILE, INDEX, "shard \"2.safetensors\"",
                 "No such file");
}

TEST(bad_indexes_are_refused) {
    write_all();
    write_shard("3.safetensors", "bc");
    const char *cases[][2] = {
        {"{'weight_map':{'a':'../1.safetensors'}}", "outside the index's folder"},
        {"{'weight_map':{'a':'x//../../1.safetensors'}}", "outside the index's folder"},
        {"{'weight_map':{'a':'..'}}", "outside the index's folder"},
        {text("{'weight_map':{'a':'%s'}}", temporary_path("1.safetensors")), "outside"},
        {"{'weight_map':{'a':'1.safetensors','b':'1.safetensors'}}", "lacks \"b\""},
        {"{'weight_map':{'a':'1.safetensors','b':'3.safetensors'}}",
         "shard \"3.safetensors\": it has \"c\", which belongs to \"1.safetensors\""},
        {"{'weight_map':{'a':'1.safetensors','c':'./1.safetensors'}}", "belongs to"},
        {"{'weight_map':{'a':'" INDEX "'}}", "not a safetensors file"},
        {"{'weight_map':{'a':'1.safetensors','a':'2.safetensors'}}", "duplicate"},
        {"{'weight_map':{'a':1}}", "no file for \"a\""},
        {"{'weight_map':{'a':''}}", "no file for \"a\""},
        {"{'weight_map':{'a':'1.safetensors\\u0000'}}", "damaged"},
        {"{'weight_map':{}}", "lists no tensor"},
        {"{'model_type':'gpt2'}", "weight_map"},
        {"{'weight_map':\n{'a'", "damaged at line 2"}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        set_context("%s", cases[i][0]);
        ASSERT_FAILS(try_load(write_index(cases[i][0])), DP_ERROR_FORMAT, INDEX, cases[i][1]);
    }
}

TEST(an_index_past_the_limits_is_refused) {
    const char *entries = "'a':'a'";
    for (int i = 0; i < 1000; i++) {
        entries = text("%s,'%d':'%d'", entries, i, i);
    }
    const char *index = write_index(text("{'weight_map':{%s}}", entries));
    ASSERT_FAILS(try_load(index), DP_ERROR_FORMAT, "limit of 1000");
    ASSERT_EQUAL(truncate(index, 100000001), 0);
    ASSERT_FAILS(try_load(index), DP_ERROR_FORMAT, "limit for an index");
}

TEST(a_folder_gives_its_one_checkpoint_or_says_why_not) {
    const char *folder = temporary_path("");
    write_shard("pytorch_model.bin", "a");
    ASSERT_FAILS(try_load(folder), DP_ERROR_FILE, "no safetensors file", "torch.save");
    write_shard("adapter.safetensors", "abc");
    ASSERT_SAME_BITS(loaded(folder), FLOATS(1, 2, 3));
    write_shard("other.safetensors", "abc");
    ASSERT_FAILS(try_load(folder), DP_ERROR_FILE, "adapter.safetensors", "other.safetensors");
    write_all();
    ASSERT_OK(dp_checkpoint_save(module_of("abc", 2), temporary_path("model.safetensors"), NULL));
    ASSERT_SAME_BITS(loaded(folder), FLOATS(2, 4, 6));
}

TEST(a_safetensors_file_is_no_index_whatever_its_name) {
    write_shard(INDEX, "abc");
    ASSERT_SAME_BITS(loaded(temporary_path(INDEX)), FLOATS(1, 2, 3));
}
