/* What the importer works out from positions gives the results that it would if they were data. */
/* Placements: cpu */
#include "tests/onnx/support/script.h"

enum { ROWS = 3 };

#define START                                                                                      \
    "input x float batch,%s; input given int64 batch,%s; weight zero int64 1 0;"                   \
    "weight one int64 1 1; weight two int64 1 2; weight last int64 1 -1; weight far int64 1 999;"  \
    "weight table float 400,1; n = Shape x start=1; all = Shape x;"
#define FROM_POSITIONS "r = Range zero n one; p = Expand r all;"
#define FROM_DATA "p = Identity given;"

/* An index that counts up takes `x` as it is, and one that never changes is looked up once. */
#define END                                                                                        \
    "ya = GatherElements x i axis=1; yb = Gather table i; yc = Squeeze yb last; y = Add ya yc;"    \
    "output y"

#define STEPS_FROM(first)                                                                          \
    "s = Slice p zero one one; f = " first "; j = Concat f p axis=1; u = Slice j zero n one;"      \
    "v = Slice j one far one; d = Sub v u; e = Equal d one; g = Not e; h = Cast g to=7;"           \
    "i = CumSum h one;"

typedef enum outcome { UNKNOWN, COUNTS_UP, UNIFORM } outcome;

static const struct {
    const char *script; /* from `p`, which is [batch, length], to `i` */
    outcome expected;
} cases[] = {
    {"i = Identity p;", COUNTS_UP},
    {"d = Mul p two; e = Add d one; f = Sub e p; i = Sub f one;", COUNTS_UP},
    {"t = Transpose p; u = Unsqueeze t one; v = Squeeze u one; i = Transpose v;", COUNTS_UP},
    {"s = Slice p zero one one; e = Add p one; j = Concat s e axis=1; i = Slice j zero n one;",
     COUNTS_UP},
    {"j = Concat p p axis=1; m = Add n one; i = Slice j one m one;", UNKNOWN},
    {"s = Slice p last far one; i = Sub s p;", UNKNOWN},
    {"s = Slice p one two one; i = Expand s all;", UNIFORM},
    {"m = Mul p p; i = Min m p;", UNKNOWN},
    {"i = Div p two;", UNKNOWN},
    {"d = Sub p p; i = Add d two;", UNIFORM},
    {"c = GreaterOrEqual p zero; i = Cast c to=7;", UNIFORM},
    {"c = Less p zero; i = Cast c to=7;", UNIFORM},
    {"c = Greater p zero; i = Cast c to=7;", UNKNOWN},
    {"c = Less p two; i = Cast c to=7;", UNKNOWN},
    {"c = Equal p one; i = Cast c to=7;", UNKNOWN},
    {"c = Cast p to=9; i = Cast c to=7;", UNKNOWN},
    {"d = Sub one p; c = GreaterOrEqual d zero; i = Cast c to=7;", UNKNOWN},
    {STEPS_FROM("Sub s one"), UNIFORM}, /* how transformers finds packed sequences */
    {STEPS_FROM("Sub s two"), UNKNOWN},
};

/* A length that varies, one that is small enough to be worked out one by one, and a longer one. */
static const struct {
    const char *name;
    int64_t count;
} lengths[] = {{"length", 5}, {"5", 5}, {"70", 70}};

TEST_EACH(results_are_those_from_data, 3 * (int)(sizeof cases / sizeof cases[0])) {
    const char *length = lengths[iteration % 3].name;
    const dp_shape shape = DP_SHAPE(ROWS, lengths[iteration % 3].count);
    floats places = filled(dp_shape_elements(shape), 0);
    for (int64_t i = 0; i < places.count; i++) {
        places.at[i] = (float)(i % shape.dims[1]);
    }
    dp_tensor *inputs[] = {random_tensor(&(rng){1}, shape),
                           tensor_on(dp_cpu(), DP_I64, shape, places)};
    const char *script = cases[iteration / 3].script;
    set_context("%s at the length %s", script, length);
    const rig plain =
        start(imported(file_from(text(START FROM_DATA "%s" END, length, length, script))), 1);
    const rig run =
        start(imported(file_from(text(START FROM_POSITIONS "%s" END, length, length, script))), 1);
    ASSERT_SAME_BITS(values_of(forward_all(run, inputs)[0]),
                     values_of(forward_all(plain, inputs)[0]));

    const char *plan = latest_plan(run);
    outcome expected = cases[iteration / 3].expected;
    ASSERT((strstr(plan, "\"take_along\"(t1,") == NULL) == (expected == COUNTS_UP));
    ASSERT((strstr(plan, "f32[1] = \"embedding\"") != NULL) == (expected == UNIFORM));
}

TEST(positions_beyond_a_table_are_still_an_error) {
    const rig run = start(imported(file_from("input x float batch,length; weight zero int64 1 0;"
                                             "weight one int64 1 1; weight w float 3;"
                                             "n = Shape x start=1; r = Range zero n one;"
                                             "t = Gather w r; y = Add x t; output y")),
                          1);
    ASSERT_CLOSE(forward(run, tensor_of(DP_SHAPE(1, 2), FLOATS(1, 2))), FLOATS(1.1, 2.2), ROUNDING);
    dp_tensor *y = NULL;
    ASSERT_REFUSED(
        dp_forward(run.parallel, TENSORS(zeros_on(dp_cpu(), DP_F32, DP_SHAPE(1, 4))), &y),
        "which has 3");
}
