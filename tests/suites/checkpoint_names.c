/* Files whose names or orientation differ from the module's. */
/* Placements: cpu */
#include "tests/support/support.h"

#define NAMES(...) ((const char *[]){__VA_ARGS__, NULL})
#define LIST(type, field, count, ...)                                                              \
    .field = (type[]){__VA_ARGS__}, .count = COUNT_OF(((type[]){__VA_ARGS__}))
#define RENAMES(...) LIST(dp_rename, renames, rename_count, __VA_ARGS__)
#define SKIPS(...) LIST(const char *, skips, skip_count, __VA_ARGS__)
#define TRANSPOSES(...) LIST(const char *, transposes, transpose_count, __VA_ARGS__)

/* Parameter i has one element, which is (i + 1) × `unit`. */
static dp_module *module_of(const char **names, double unit) {
    dp_module *net = empty_module(1);
    for (int i = 0; names[i] != NULL; i++) {
        dp_parameter(net, names[i], DP_SHAPE(1), DP_PARAMETER_OPTIONS(.scale = (i + 1) * unit));
    }
    return net;
}

static const char *saved(dp_module *net, const dp_save_options *options) {
    const char *path = temporary_path("file");
    ASSERT_OK(dp_checkpoint_save(net, path, options));
    return path;
}

static const char *file_of(const char **names) {
    return saved(module_of(names, 1), NULL);
}

static floats loaded(const char *path, const char **names, const dp_load_options *options) {
    dp_module *net = module_of(names, 0);
    ASSERT_OK(load_from(path, net, options));
    return all_parameters(net);
}

/* Also asserts that a failure changes nothing. */
static dp_status try_load(const char *path, const char **names, const dp_load_options *options) {
    dp_module *net = module_of(names, 0);
    const dp_status status = load_from(path, net, options);
    ASSERT(status == DP_OK || largest_magnitude(all_parameters(net)) == 0);
    return status;
}

static floats read_from(const char *path, const char *name, dp_shape shape) {
    dp_tensor *tensor = NULL;
    ASSERT_OK(dp_checkpoint_read(open_checkpoint(path), name, &tensor));
    ASSERT_SHAPE(dp_tensor_shape(OWN(tensor)), shape);
    return values_of(tensor);
}

static dp_module *normalizer(void) {
    dp_module *net = empty_module(1);
    dp_output(net, "y", dp_batch_norm(net, "bn", dp_input(net, "x", DP_F32, DP_SHAPE(1)), NULL));
    return net;
}

TEST(a_batch_norm_loads_without_its_count_of_batches) {
    dp_module *net = normalizer();
    dp_load_report report = DP_SIZED(dp_load_report);
    set_parameter(net, "bn.num_batches_tracked", FLOATS(7));
    const char *path = file_of(NAMES("bn.weight", "bn.bias", "bn.running_mean", "bn.running_var"));
    ASSERT_OK(load_from(path, net, DP_LOAD_OPTIONS(.report = &report)));
    ASSERT(report.loaded == 4 && report.missing == 0);
    ASSERT_SAME_BITS(all_parameters(net), FLOATS(1, 2, 3, 4, 7));

    dp_parameter(net, "steps", DP_SCALAR, DP_PARAMETER_OPTIONS(.kind = DP_PARAMETER_COUNTER));
    ASSERT_REFUSED(load_from(path, net, NULL), "missing: \"steps\"");
    path = file_of(NAMES("bn.bias", "bn.running_mean", "bn.running_var"));
    ASSERT_REFUSED(load_from(path, normalizer(), DP_LOAD_OPTIONS(.report = &report)),
                   "missing: \"bn.weight\"");
    ASSERT_EQUAL(report.missing, 1);
}

TEST(wrappers_are_ignored_anywhere_and_on_either_side) {
    const char **bare = NAMES("features.0.weight", "a.b.c", "x.module", "submodule.w");
    const char **wrapped = NAMES("features.module.0.weight", "module.a._orig_mod.module.b.module.c",
                                 "x.module.module", "submodule.module.w");
    ASSERT_SAME_BITS(loaded(file_of(bare), wrapped, NULL), FLOATS(1, 2, 3, 4));
    ASSERT_SAME_BITS(loaded(file_of(wrapped), bare, NULL), FLOATS(1, 2, 3, 4));
    ASSERT_ALL(read_from(file_of(wrapped), "a.b.c", DP_SHAPE(1)), 2);
    ASSERT_REFUSED(try_load(file_of(NAMES("a.submodule.w")), NAMES("a.w"), NULL), "missing");
    ASSERT_SAME_BITS(loaded(file_of(NAMES("w", "a.module.head.old")), NAMES("w", "a.head.new"),
                            DP_LOAD_OPTIONS(.skip = "a.head")),
                     FLOATS(1, 0));
}

TEST(a_child_that_is_really_called_module_keeps_its_own_tensor) {
    const char *path = file_of(NAMES("module.a.module.w", "module.a.w"));
    ASSERT_SAME_BITS(loaded(path, NAMES("a.w", "a.module.w"), NULL), FLOATS(2, 1));
}

TEST(names_that_collide_are_refused) {
    const dp_load_options *lenient =
        DP_LOAD_OPTIONS(.allow = DP_LOAD_ALLOW_EXTRA | DP_LOAD_ALLOW_MISSING);
    const char *path = file_of(NAMES("a.module.b.w", "a.b.module.w", "c"));
    ASSERT_REFUSED(try_load(path, NAMES("a.b.w", "c"), lenient), "collide", "\"a.module.b.w\"",
                   "\"a.b.module.w\"");
    dp_tensor *tensor = NULL;
    ASSERT_REFUSED(dp_checkpoint_read(open_checkpoint(path), "a.b.w", &tensor), "collide");
    ASSERT_EQUAL(dp_checkpoint_shape(open_checkpoint(path), "a.b.w").rank, -1);
    ASSERT_SAME_BITS(loaded(path, NAMES("a.b.w", "c"), DP_LOAD_OPTIONS(.skip = "a")), FLOATS(0, 3));
    ASSERT_ALL(
        loaded(path, NAMES("a.b.w"),
               DP_LOAD_OPTIONS(.allow = DP_LOAD_ALLOW_EXTRA, RENAMES({"a.b", "a.b.module"}))),
        2);

    ASSERT_REFUSED(
        try_load(file_of(NAMES("a.b.w")), NAMES("a.module.b.w", "a.b.module.w"), lenient),
        "collide");
    ASSERT_REFUSED(try_load(file_of(NAMES("a.w", "a.module.w")), NAMES("a.w"), NULL),
                   "\"a.module.w\" collides with \"a.w\"");
}

TEST(the_first_rename_that_selects_a_parameter_names_it) {
    const char **own =
        NAMES("blocks.0.qkv.w", "blocks.11.qkv.b", "blocks.0.norm.gain", "body.x", "y", "z");
    const char **stored =
        NAMES("h.0.attn.c_attn.w", "h.11.attn.c_attn.b", "h.0.norm.weight", "x", "t.z", "t.y");
    const dp_rename renames[] = {{"blocks.*.qkv", "h.*.attn.c_attn"},
                                 {"blocks.*.*.gain", "h.*.*.weight"},
                                 {"body.*", "*"},
                                 {"y", "t.z"},
                                 {"y", "never"},
                                 {"*z", "*t.y"},
                                 {"*", "t.*"}};
    ASSERT_SAME_BITS(loaded(file_of(stored), own,
                            DP_LOAD_OPTIONS(.renames = renames, .rename_count = COUNT_OF(renames))),
                     FLOATS(1, 2, 3, 4, 5, 6));
    const byte_string expected = read_whole(file_of(stored));
    ASSERT(same_bytes(
        read_whole(saved(module_of(own, 1),
                         DP_SAVE_OPTIONS(.renames = renames, .rename_count = COUNT_OF(renames)))),
        expected));
}

TEST(bad_lists_are_refused) {
    const char **names = NAMES("a.w", "b.w");
    const char *path = file_of(names);
    const struct {
        const dp_load_options *options;
        const char *words;
    } cases[] = {{DP_LOAD_OPTIONS(RENAMES({"a", "b"})), "\"a.w\" and \"b.w\" collide"},
                 {DP_LOAD_OPTIONS(RENAMES({"a", "c"})), "missing: \"a.w\" as \"c.w\""},
                 {DP_LOAD_OPTIONS(RENAMES({"c", "a"})), "`renames`: \"c\" selects no parameter"},
                 {DP_LOAD_OPTIONS(RENAMES({"*.w", "w"})), "same number of `*`"},
                 {DP_LOAD_OPTIONS(RENAMES({"a", "*"})), "same number of `*`"},
                 {DP_LOAD_OPTIONS(RENAMES({"", "a"})), "empty"},
                 {DP_LOAD_OPTIONS(RENAMES({"a", text("%2000s", "")})), "longer than"},
                 {DP_LOAD_OPTIONS(RENAMES({NULL, "a"})), "entry 0 is NULL"},
                 {DP_LOAD_OPTIONS(RENAMES({"a", NULL})), "is NULL"},
                 {DP_LOAD_OPTIONS(.rename_count = 1), "`renames` is NULL"},
                 {DP_LOAD_OPTIONS(.transpose_count = -1), "transpose_count"},
                 {DP_LOAD_OPTIONS(TRANSPOSES("a", "*.x")), "`transposes`: \"*.x\" selects no"},
                 {DP_LOAD_OPTIONS(.skips = names, .skip_count = 1000001), "skip_count"},
                 {DP_LOAD_OPTIONS(SKIPS("a", NULL)), "`skips`: entry 1 is NULL"},
                 {DP_LOAD_OPTIONS(SKIPS("a", "haed")), "\"haed\" selects no"},
                 {DP_LOAD_OPTIONS(SKIPS("a", "b")), "no parameter to load"}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        ASSERT_REFUSED(try_load(path, names, cases[i].options), cases[i].words);
    }
    const char *stars[257];
    for (int i = 0; i < COUNT_OF(stars); i++) {
        stars[i] = "a*";
    }
    ASSERT_OK(try_load(path, names, DP_LOAD_OPTIONS(.skips = stars, .skip_count = 256)));
    ASSERT_REFUSED(try_load(path, names, DP_LOAD_OPTIONS(.skips = stars, .skip_count = 257)),
                   "more than 256");

    const byte_string before = read_whole(path);
    dp_module *net = module_of(names, 0);
    ASSERT_REFUSED(dp_checkpoint_save(net, path, DP_SAVE_OPTIONS(RENAMES({"a", "b"}))), "collide");
    ASSERT_REFUSED(dp_checkpoint_save(net, path, DP_SAVE_OPTIONS(RENAMES({"a", "dpar"}))),
                   "the library's");
    dp_parameter(net, "cube", DP_SHAPE(2, 2, 2), NULL);
    ASSERT_REFUSED(dp_checkpoint_save(net, path, DP_SAVE_OPTIONS(TRANSPOSES(""))), "\"cube\"",
                   "only a matrix");
    ASSERT(same_bytes(read_whole(path), before));
}

TEST(several_patterns_skip_parameters_and_tensors) {
    const char *path = file_of(NAMES("h.0.w", "h.0.mask", "h.1.mask", "head.w", "old.w"));
    const char **names = NAMES("h.0.w", "head.w", "h.0.adapter", "new.w");
    ASSERT_SAME_BITS(
        loaded(path, names,
               DP_LOAD_OPTIONS(.skip = "head", SKIPS("h.*.mask", "*.adapter", "head.w", "head.w"),
                               RENAMES({"new", "old"}))),
        FLOATS(1, 0, 0, 5));
    set_context("a renamed parameter is skipped by its own name");
    ASSERT_REFUSED(try_load(path, names, DP_LOAD_OPTIONS(SKIPS("old"), RENAMES({"new", "old"}))),
                   "\"old\" selects no parameter");
}

TEST(a_list_may_name_every_layer) {
    enum { COUNT = 2000 };
    const char **own = allocate((COUNT + 1) * sizeof *own);
    const char **stored = allocate((COUNT + 1) * sizeof *stored);
    dp_rename *renames = allocate(COUNT * sizeof *renames);
    const floats expected = filled(COUNT, 0);
    for (int i = 0; i < COUNT; i++) {
        own[i] = text("layer.%d.w", i);
        stored[i] = text("h%d.w", i);
        renames[i] = (dp_rename){text("layer.%d", i), text("h%d", COUNT - 1 - i)};
        expected.at[i] = i < COUNT / 2 ? 0 : (float)(COUNT - i);
    }
    ASSERT_SAME_BITS(loaded(file_of(stored), own,
                            DP_LOAD_OPTIONS(.renames = renames, .rename_count = COUNT, .skips = own,
                                            .skip_count = COUNT / 2)),
                     expected);
}

TEST_EACH(a_matrix_is_saved_and_loaded_transposed, 3) {
    const int64_t rows = (int64_t[]){70, 33, 1}[iteration];
    const int64_t columns = 33;
    dp_module *net = mlp_with(columns, rows, 2);
    const floats weight = parameter_of(net, "fc1.weight");
    const floats before = all_parameters(net);
    const char *path = saved(net, DP_SAVE_OPTIONS(TRANSPOSES("fc1")));
    const floats stored = read_from(path, "fc1.weight", DP_SHAPE(columns, rows));
    for (int64_t i = 0; i < weight.count; i++) {
        ASSERT(stored.at[i % columns * rows + i / columns] == weight.at[i]);
    }
    ASSERT_SAME_BITS(read_from(path, "fc1.bias", DP_SHAPE(rows)), parameter_of(net, "fc1.bias"));

    set_parameter(net, "fc1.weight", filled(weight.count, 0));
    if (rows != columns) {
        ASSERT_REFUSED(load_from(path, net, NULL), "misshapen", "see `transposes`");
    }
    ASSERT_REFUSED(load_from(path, net, DP_LOAD_OPTIONS(TRANSPOSES("*.weight"))), "\"fc2.weight\"",
                   "leave it out of `transposes`");
    ASSERT_OK(load_from(path, net, DP_LOAD_OPTIONS(TRANSPOSES("fc1.weight"))));
    ASSERT_SAME_BITS(all_parameters(net), before);
}

TEST(a_run_resumes_exactly_from_a_renamed_and_transposed_file) {
    const rig first = start_training(mlp(), 2);
    const rig second = start_training(mlp(), 2);
    train_on(first, mlp_batch(1, 8));
    const floats moment =
        read_from(saved(first.module, DP_SAVE_OPTIONS(.optimizer = first.optimizer)),
                  "dpar.first_moment.fc1.weight", DP_SHAPE(MLP_HIDDEN, MLP_INPUTS));
    const char *path =
        saved(first.module, DP_SAVE_OPTIONS(.optimizer = first.optimizer, RENAMES({"fc*", "h.*"}),
                                            TRANSPOSES("")));
    ASSERT(
        read_from(path, "dpar.first_moment.h.1.weight", DP_SHAPE(MLP_INPUTS, MLP_HIDDEN)).at[1] ==
        moment.at[MLP_INPUTS]);
    ASSERT_REFUSED(load_from(path, second.module,
                             DP_LOAD_OPTIONS(.optimizer = second.optimizer, SKIPS("fc1"))),
                   "cannot resume");
    ASSERT_OK(load_from(
        path, second.module,
        DP_LOAD_OPTIONS(.optimizer = second.optimizer, RENAMES({"fc*", "h.*"}), TRANSPOSES(""))));
    train_on(first, mlp_batch(2, 8));
    train_on(second, mlp_batch(2, 8));
    ASSERT_SAME_BITS(all_parameters(second.module), all_parameters(first.module));
}
