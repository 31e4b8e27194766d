#include "runtime/backend/kernels/matmul.h"
#include "runtime/layers/strided.h"

#include <dpar/math.h>

enum { A, B, INPUT_COUNT };

typedef struct settings {
    int32_t transposed[INPUT_COUNT]; /* the input holds the operand's transpose */
} settings;

typedef struct factor {
    const void *data;
    bool transposed;
} factor;

static factor flipped(factor matrix) {
    return (factor){matrix.data, !matrix.transposed};
}

/* If the result is stored transposed, it is the product of the transposes, the other way round. */
static void set_product(dp_matmul_args *args, int64_t m, int64_t n, int64_t k, factor left,
                        factor right, bool transposed) {
    const factor a = transposed ? flipped(right) : left;
    const factor b = transposed ? flipped(left) : right;
    args->m = transposed ? n : m;
    args->n = transposed ? m : n;
    args->k = k;
    args->a = a.data;
    args->a_transposed = a.transposed;
    args->b = b.data;
    args->b_transposed = b.transposed;
}

/* Backward is called once for each gradient. If b is one matrix, all of a's rows make another. */
static dp_matmul_args args_of(const dp_op *op) {
    const settings *given = dp_op_settings(op);
    const dp_slot *y = &op->outputs[0];
    const dp_shape *right = &op->inputs[B].shape;
    const factor a = {op->inputs[A].data, given->transposed[A]};
    const factor b = {op->inputs[B].data, given->transposed[B]};
    const factor dy = {y->gradient, false};
    dp_matmul_args args = {.type = y->dtype,
                           .count = dp_shape_elements(dp_make_shape(right->rank - 2, right->dims)),
                           .scratch = op->scratch};
    int64_t k = right->dims[right->rank - (b.transposed ? 1 : 2)];
    int64_t n = dp_shape_last(y->shape);
    int64_t m = dp_slot_elements(y) / args.count / n;
    if (!op->backward) {
        args.c = y->data;
        set_product(&args, m, n, k, a, b, false);
    } else if (op->inputs[A].gradient != NULL) {
        args.c = op->inputs[A].gradient;
        set_product(&args, m, k, n, dy, flipped(b), a.transposed);
    } else {
        args.c = op->inputs[B].gradient;
        set_product(&args, k, n, m, flipped(a), dy, b.transposed);
    }
    return args;
}

static dp_status prepare(dp_op *op) {
    const dp_matmul_args args = args_of(op);
    DP_REQUIRE(dp_max(args.m, dp_max(args.n, args.k)) <= INT32_MAX,
               "a matrix may have at most %d rows or columns", INT32_MAX);
    return DP_OK;
}

static size_t scratch_bytes(const dp_op *op) {
    const dp_matmul_args args = args_of(op);
    return DP_KERNEL(matmul_scratch, op->queue, &args);
}

static dp_status multiply(dp_op *op) {
    const dp_matmul_args args = args_of(op);
    return DP_KERNEL(matmul, op->queue, &args);
}

static dp_shape result_shape(dp_composer *with, dp_shape a, dp_shape b) {
    if (!DP_ENSURE(with, a.rank >= 2 && b.rank >= 2,
                   "the shapes %s and %s must each have two dimensions or more",
                   dp_shape_label(a).text, dp_shape_label(b).text) ||
        !DP_ENSURE(with, b.rank > 2 || !dp_shape_has_rows(b),
                   "the product of %s and %s would sum over the batch: that would mix rows, and a "
                   "replica sees only its own",
                   dp_shape_label(a).text, dp_shape_label(b).text) ||
        !DP_ENSURE(with, dp_shape_last(a) == b.dims[b.rank - 2],
                   "the shapes %s and %s do not fit: the first's last size must be the second's "
                   "last but one",
                   dp_shape_label(a).text, dp_shape_label(b).text)) {
        return DP_SHAPE(1, 1);
    }
    a.dims[a.rank - 1] = 1;
    b.dims[b.rank - 2] = 1;
    return dp_broadcast_shapes(with, a, b);
}

/* A transposed view is turned back, and the product reads it the other way round, with no copy. */
static dp_value operand(dp_composer *with, dp_value x, dp_shape leading, bool may_transpose,
                        int32_t *transposed) {
    int32_t rank = (int32_t)dp_entry_of(with, x).shape.rank;
    *transposed = may_transpose && dp_is_transposed_view(with, x);
    x = *transposed ? dp_compose_transpose(with, x, rank - 2, rank - 1) : x;
    const dp_shape own = dp_entry_of(with, x).shape;
    for (int64_t i = dp_max(own.rank - 2, 0); i < own.rank; i++) {
        leading.dims[leading.rank++] = own.dims[i];
    }
    return dp_compose_expand(with, x, leading);
}

dp_value dp_matmul(dp_module *module, dp_value a, dp_value b) {
    static const dp_operation operation =
        DP_INIT(dp_operation, .name = "matmul", .flags = DP_OP_BACKWARD_IGNORES_OUTPUTS,
                .prepare = prepare, .forward = multiply, .backward = multiply);
    static const uint32_t gradient_reads[] = {[A] = 1 << B, [B] = 1 << A};
    static const dp_traits traits = {.bf16_inputs = 1 << A | 1 << B,
                                     .gradient_reads = gradient_reads,
                                     .scratch_bytes = scratch_bytes};
    dp_composer with = dp_compose(module, __func__);
    const dp_shape left = dp_typed_shape(&with, a, DP_F32);
    const dp_shape right = dp_typed_shape(&with, b, DP_F32);
    const dp_shape shape = result_shape(&with, left, right);
    const dp_shape leading = dp_make_shape(shape.rank - 2, shape.dims);
    bool one_matrix = right.rank == 2;
    settings given = {{0}};
    dp_value inputs[INPUT_COUNT];
    inputs[A] = operand(&with, a, leading, !one_matrix || left.rank == 2, &given.transposed[A]);
    inputs[B] = operand(&with, b, one_matrix ? DP_SCALAR : leading, true, &given.transposed[B]);
    const dp_layer_call call = {&operation, &traits, inputs, INPUT_COUNT,
                                .options = {.settings = &given, .settings_bytes = sizeof given}};
    return dp_composed(&with, dp_compose_node(&with, call, DP_F32, shape));
}
