/* Damaged files get an error that says how, and unusual but sound ones load. */
/* Placements: cpu */
#include "tests/support/support.h"

#include <sys/stat.h>
#include <unistd.h>

/* In `header`, ' stands for ". */
static const char *file_with(const char *header, const void *data, size_t data_bytes) {
    const uint64_t length = strlen(header);
    const size_t start = sizeof length + length;
    const byte_string bytes = {start + data_bytes, allocate(start + data_bytes)};
    memcpy(bytes.at, &length, sizeof length);
    for (size_t i = 0; i < length; i++) {
        bytes.at[sizeof length + i] = (char)(header[i] == '\'' ? '"' : header[i]);
    }
    if (data != NULL) {
        memcpy(bytes.at + start, data, data_bytes);
    }
    return write_temporary("file", bytes);
}

static dp_status try_open(const char *path) {
    dp_checkpoint *checkpoint = NULL;
    dp_status status = dp_checkpoint_open(path, &checkpoint);
    ASSERT((status == DP_OK) == (checkpoint != NULL));
    dp_checkpoint_destroy(checkpoint);
    return status;
}

#define ENTRY(name, type, shape, offsets)                                                          \
    "'" name "':{'dtype':'" type "','shape':[" shape "],'data_offsets':[" offsets "]}"

static const struct {
    const char *header;
    const char *words;
} damaged[] = {
    {"{" ENTRY("a", "F32", "3", "0,12") "}", "truncated"},
    {"{" ENTRY("a", "F32", "1099511627776", "0,4398046511104") "}", "truncated"},
    {"{" ENTRY("a", "F32", "2", "0,8") "," ENTRY("b", "F32", "1", "4,8") "}", "\"b\" overlap"},
    {"{" ENTRY("a", "F32", "2", "0,8") "," ENTRY("b", "F32", "2", "0,8") "}", "overlap"},
    {"{" ENTRY("a", "F32", "1", "4,8") "}", "4 bytes before \"a\""},
    {"{" ENTRY("a", "F32", "1", "0,4") "}", "last 4 bytes"},
    {"{" ENTRY("a", "F32", "4294967296,4294967296", "0,0") "}", "overflows"},
    {"{" ENTRY("a", "F32", "4611686018427387906", "0,8") "}", "overflows"},
    {"{" ENTRY("a", "F32", "2", "0,18446744073709551624") "}", "too big"},
    {"{" ENTRY("a", "F32", "2", "9223372036854775799,9223372036854775807") "}", "truncated"},
    {"{" ENTRY("a", "F32", "2", "8,0") "}", "span -8"},
    {"{" ENTRY("a", "F32", "2", "-8,0") "}", "data_offsets"},
    {"{" ENTRY("a", "F32", "2", "0") "}", "data_offsets"},
    {"{" ENTRY("a", "F32", "1", "0,8") "}", "need 4 bytes"},
    {"{" ENTRY("a", "F32", "-1,-2", "0,8") "}", "negative"},
    {"{" ENTRY("a", "F32", "2.0", "0,8") "}", "not an integer"},
    {"{" ENTRY("a", "F4", "17", "0,8") "}", "whole byte"},
    {"{" ENTRY("a\\u001b", "F33", "2", "0,8") "}", "\"a?\": its type \"F33\" is unknown"},
    {"{" ENTRY("a", "F32", "1", "0,4") "," ENTRY("a", "F32", "1", "4,8") "}", "duplicate"},
    {"{'a':{'dtype':'F32'}}", "shape"},
    {"{'a':7}", "dtype"},
    {"{'__metadata__':{'epoch':3}}", "\"epoch\" is not a string"},
    {"{'__metadata__':[]}", "metadata"},
    {"{'a\xff':1}", "damaged at byte"},
    {"{} x", "damaged at byte 11"},
    {"{", "damaged at byte 9"},
    {"{,}", "damaged at byte"},
    {"{7:1}", "string expected"},
    {"{'a' 1}", "byte 13: ':' expected"},
    {"{'a':}", "damaged at byte 14"},
    {"{'a\\u0000':1}", "damaged at byte"},
    {"{'__metadata__':null,}", "damaged at byte"},
    {"{'__metadata__':null", "',' or '}' expected"},
    {"{'__metadata__':{} 'a':1}", "',' or '}' expected"},
    {"{'__metadata__':{},'__metadata__':{}}", "duplicate"},
    {"{'__metadata__':{'a':'1','a':'2'}}", "duplicate"},
    {"[]", "no JSON object"},
    {"", "no JSON object"}};

TEST(damaged_headers_are_refused) {
    for (int i = 0; i < COUNT_OF(damaged); i++) {
        set_context("%s", damaged[i].header);
        const char *path = file_with(damaged[i].header, NULL, 8);
        ASSERT_FAILS(try_open(path), DP_ERROR_FORMAT, path, damaged[i].words);
    }
    ASSERT_FAILS(try_open(file_with("{'__metadata__':{'dpar.version':'3'}}", NULL, 0)),
                 DP_ERROR_UNSUPPORTED, "version 3");
}

TEST(a_file_cut_anywhere_is_refused) {
    const byte_string whole = read_whole(checkpoint_fixture("torch_f32"));
    const char *path = write_temporary("cut", whole);
    dp_checkpoint *opened = open_checkpoint(path);
    for (off_t count = (off_t)whole.count - 1; count >= 0; count--) {
        ASSERT_EQUAL(truncate(path, count), 0);
        ASSERT_FAILS(try_open(path), DP_ERROR_FORMAT, "truncated");
    }
    dp_module *net = empty_module(1);
    dp_parameter(net, "0.bias", DP_SHAPE(4), NULL);
    ASSERT_FAILS(dp_checkpoint_load(net, opened, DP_LOAD_OPTIONS(.allow = DP_LOAD_ALLOW_EXTRA)),
                 DP_ERROR_FORMAT, "truncated since");
}

TEST(other_kinds_of_file_are_named) {
    ASSERT_FAILS(try_open(write_temporary("a.pt", (byte_string){9, "PK\3\4\0\0\b\b\0"})),
                 DP_ERROR_FORMAT, "torch.save");
    ASSERT_FAILS(try_open(write_temporary("lfs", (byte_string){13, "version https"})),
                 DP_ERROR_FORMAT, "Git LFS");
    ASSERT_FAILS(try_open(temporary_path("absent")), DP_ERROR_FILE, "absent", "No such file");
    ASSERT_FAILS(try_open(temporary_path(".")), DP_ERROR_FILE, "directory");
    ASSERT_EQUAL(mkfifo(temporary_path("pipe"), S_IRWXU), 0);
    ASSERT_FAILS(try_open(temporary_path("pipe")), DP_ERROR_FILE, "not a regular file");
}

static dp_module *holder_of(int64_t count) {
    dp_module *net = empty_module(1);
    dp_parameter(net, "w", DP_SHAPE(count), NULL);
    return net;
}

TEST(a_header_may_have_spaces_between_any_of_its_parts) {
    const float data = 3;
    const char *header = "{\n\t'__metadata__' : null ,\r\n 'w'\t:\n"
                         "{ 'dtype' : 'F32' , 'shape' : [ 1 ] , 'data_offsets' : [ 0 , 4 ] } }\n ";
    dp_module *net = holder_of(1);
    ASSERT_OK(load_from(file_with(header, &data, sizeof data), net, NULL));
    ASSERT_ALL(all_parameters(net), 3);
    ASSERT_OK(try_open(file_with("{ }", NULL, 0)));
}

TEST(every_half_precision_number_is_read_exactly) {
    enum { COUNT = 65536, INFINITE = 0x7C00, NEGATIVE = 0x8000 };
    uint16_t *halves = allocate(COUNT * sizeof(uint16_t));
    for (int i = 0; i < COUNT; i++) {
        halves[i] = (uint16_t)i;
    }
    dp_module *net = holder_of(COUNT);
    ASSERT_OK(load_from(
        file_with("{" ENTRY("w", "F16", "65536", "0,131072") "}", halves, COUNT * sizeof(uint16_t)),
        net, NULL));
    const floats read = all_parameters(net);
    /* From zero, the step is 2^-24 for 2048 numbers, and then doubles after each 1024. */
    const floats expected = filled(INFINITE + 1, 0);
    for (int i = 1; i < INFINITE; i++) {
        const int doublings = i <= 2048 ? 0 : (i - 1) / 1024 - 1;
        expected.at[i] = expected.at[i - 1] + ldexpf(1, doublings - 24);
    }
    expected.at[INFINITE] = INFINITY;
    ASSERT(read.at[0x3C00] == 1 && read.at[INFINITE - 1] == 65504 && isnan(read.at[INFINITE + 1]));
    ASSERT(same_bits(part_of(read, 0, INFINITE + 1), expected));
    ASSERT(same_bits(part_of(read, NEGATIVE, INFINITE + 1), scaled(expected, -1)));
}

TEST(numbers_that_a_weight_cannot_hold_are_refused) {
    const double numbers[] = {1, 1e300};
    dp_module *net = holder_of(2);
    ASSERT_REFUSED(
        load_from(file_with("{" ENTRY("w", "F64", "2", "0,16") "}", numbers, 16), net, NULL),
        "element 1", "too large");
    ASSERT_REFUSED(
        load_from(file_with("{" ENTRY("w", "I64", "2", "0,16") "}", numbers, 16), net, NULL),
        "\"w\" is I64");
    ASSERT_ALL(all_parameters(net), 0);
}

TEST(tensors_of_other_types_and_ranks_can_be_passed_over) {
    const float data[] = {1, 2};
    const char *mask = ENTRY("mask", "BOOL", "1,1,1,1,1,1,1,1,4", "0,4");
    const char *path =
        file_with(text("{'__metadata__':null,%s,%s,%s}   ", ENTRY("w", "F32", "1", "4,8"),
                       ENTRY("none", "F16", "0,5", "4,4"), mask),
                  data, sizeof data);
    dp_module *net = holder_of(1);
    ASSERT_OK(load_from(path, net, DP_LOAD_OPTIONS(.allow = DP_LOAD_ALLOW_EXTRA)));
    ASSERT_ALL(all_parameters(net), 2);
}

static dp_tensor *read_from(const dp_checkpoint *file, const char *name, dp_dtype dtype) {
    dp_tensor *tensor = NULL;
    ASSERT_OK(dp_checkpoint_read(file, name, &tensor));
    ASSERT_EQUAL(dp_tensor_dtype(OWN(tensor)), dtype);
    ASSERT_SHAPE(dp_tensor_shape(tensor), dp_checkpoint_shape(file, name));
    return tensor;
}

TEST(a_tensor_can_be_read_with_no_module) {
    const uint32_t data[] = {1, 1U << 30, UINT32_MAX, 0xC0003C00, 0x0100, 0};
    const char *header = text(
        "{%s,%s,%s,%s,%s,%s,%s}", ENTRY("long", "I64", "", "0,8"), ENTRY("int", "I32", "1", "8,12"),
        ENTRY("half", "F16", "2,1", "12,16"), ENTRY("mask", "BOOL", "4", "16,20"),
        ENTRY("none", "F32", "0,3", "20,20"), ENTRY("fp8", "F8_E4M3", "3", "20,23"),
        ENTRY("deep", "U8", "1,1,1,1,1,1,1,1,1", "23,24"));
    const dp_checkpoint *file = open_checkpoint(file_with(header, data, sizeof data));
    ASSERT_EQUAL(*(int64_t *)dp_tensor_data(read_from(file, "long", DP_I64)), (1LL << 62) + 1);
    ASSERT_ALL(values_of(read_from(file, "int", DP_I32)), -1);
    ASSERT_SAME_BITS(values_of(read_from(file, "half", DP_F32)), FLOATS(1, -2));
    ASSERT_SAME_BITS(values_of(read_from(file, "mask", DP_U8)), FLOATS(0, 1, 0, 0));
    dp_tensor *tensor = read_from(file, "none", DP_F32);
    ASSERT_FAILS(dp_checkpoint_read(file, "fp8", &tensor), DP_ERROR_UNSUPPORTED, "F8_E4M3");
    ASSERT(tensor == NULL);
    ASSERT_FAILS(dp_checkpoint_read(file, "deep", &tensor), DP_ERROR_UNSUPPORTED, "dimensions");
    ASSERT_REFUSED(dp_checkpoint_read(file, "absent", &tensor), "no tensor \"absent\"");
    ASSERT_REFUSED(dp_checkpoint_read(file, NULL, &tensor), "`name` is NULL");
    ASSERT_REFUSED(dp_checkpoint_read(file, "int", NULL), "`tensor` is NULL");
    ASSERT_REFUSED(dp_checkpoint_read(NULL, "int", &tensor), "`checkpoint` is NULL");
}

static dp_status save_with(dp_metadata first, dp_metadata second) {
    const dp_metadata both[] = {first, second};
    return dp_checkpoint_save(mlp(), temporary_path("noted"),
                              DP_SAVE_OPTIONS(.metadata = both, .metadata_count = 2));
}

TEST(metadata_comes_back_as_it_was_given) {
    const dp_metadata note = {"classes", "[\"Größe\", \"a\\b\"]\n\t🙂"};
    ASSERT_OK(save_with(note, (dp_metadata){"", ""}));
    ASSERT_REFUSED(save_with(note, note), "classes", "twice");
    ASSERT_REFUSED(save_with(note, (dp_metadata){"dpar.version", "9"}), "the library's");
    ASSERT_REFUSED(save_with(note, (dp_metadata){"name", "\xf6"}), "name", "UTF-8");
    ASSERT_REFUSED(save_with(note, (dp_metadata){"name", NULL}), "entry 1", "NULL");
    ASSERT_REFUSED(save_with(note, (dp_metadata){"long", text("%*s", 100000000, "")}), "limit");
    dp_checkpoint *file = open_checkpoint(temporary_path("noted"));
    ASSERT(strcmp(dp_checkpoint_metadata(file, "classes"), note.value) == 0);
    ASSERT(strcmp(dp_checkpoint_metadata(file, ""), "") == 0);
    ASSERT(dp_checkpoint_metadata(file, "absent") == NULL);
}

TEST(what_a_file_cannot_hold_is_refused) {
    const char *path = temporary_path("refused");
    const char *names[] = {"dpar.mine", "__metadata__", "count"};
    for (int i = 0; i < COUNT_OF(names); i++) {
        dp_module *net = empty_module(1);
        dp_parameter(net, names[i], DP_SCALAR,
                     DP_PARAMETER_OPTIONS(.kind = DP_PARAMETER_COUNTER, .scale = i == 2 ? 0.5 : 0));
        ASSERT_REFUSED(dp_checkpoint_save(net, path, NULL), names[i]);
    }
    ASSERT_REFUSED(dp_checkpoint_save(NULL, path, NULL), "`module` is NULL");
    ASSERT_REFUSED(dp_checkpoint_save(mlp(), NULL, NULL), "`path` is NULL");
    ASSERT_REFUSED(try_open(NULL), "`path` is NULL");
    ASSERT_REFUSED(dp_checkpoint_load(mlp(), NULL, NULL), "`checkpoint` is NULL");
    ASSERT(dp_checkpoint_metadata(NULL, "key") == NULL &&
           dp_checkpoint_shape(NULL, "w").rank == -1);
    ASSERT_EQUAL(temporary_file_count(), 0);
}
