#include "runtime/backend/kernels/accuracy.h"
#include "runtime/backend/kernels/loss.h"
#include "runtime/base/memory.h"
#include "runtime/layers/loss_node.h"

#include <inttypes.h>

enum { LOGITS, LABELS, CLASS_WEIGHTS };
enum { PYTORCH_IGNORED_LABEL = -100 };

static int64_t ignored_label_of(const dp_op *op) {
    return *(const int64_t *)dp_op_settings(op);
}

static dp_status check_labels(dp_op *op, dp_shape labels, int64_t classes) {
    DP_REQUIRE(op->inputs[LABELS].dtype == DP_I64,
               "the labels must be of an integer type (i32 or i64), not f32 or bf16");
    op->limit = (dp_index_limit){.noun = "label",
                                 .input = LABELS,
                                 .count = classes,
                                 .has_exception = true,
                                 .exception = ignored_label_of(op)};
    DP_REQUIRE(dp_shapes_equal(op->inputs[LABELS].shape, labels),
               "the labels' shape is %s, but logits of shape %s need %s",
               dp_shape_label(op->inputs[LABELS].shape).text,
               dp_shape_label(op->inputs[LOGITS].shape).text, dp_shape_label(labels).text);
    return DP_OK;
}

static dp_shape without_second(dp_shape shape) {
    dp_shape rest = dp_make_shape(shape.rank - 1, shape.dims + 1);
    rest.dims[0] = shape.dims[0];
    return rest;
}

static dp_status describe(dp_op *op) {
    dp_shape logits = op->inputs[LOGITS].shape;
    dp_shape labels = dp_make_shape(logits.rank - 1, logits.dims);
    DP_REQUIRE(dp_shapes_equal(op->inputs[LABELS].shape, labels) ||
                   !dp_shapes_equal(op->inputs[LABELS].shape, without_second(logits)),
               "the labels' shape is %s, but logits of shape %s need %s; if their classes are in "
               "dimension 1, set `classes_second`",
               dp_shape_label(op->inputs[LABELS].shape).text, dp_shape_label(logits).text,
               dp_shape_label(labels).text);
    DP_TRY(check_labels(op, labels, dp_shape_last(logits)));
    DP_TRY(dp_op_add_output(op, DP_F32, labels));
    return dp_op_add_output(op, DP_F32, labels);
}

/* In memory the classes are always last. */
static dp_status score(const dp_op *op, void *losses, void *weights) {
    const dp_slot *logits = &op->inputs[LOGITS];
    int64_t rows = dp_slot_elements(&op->inputs[LABELS]);
    int64_t classes = op->node->limit.count;
    const dp_cross_entropy_args args = {.type = logits->dtype,
                                        .rows = rows,
                                        .classes = classes,
                                        .padding = dp_slot_elements(logits) / rows - classes,
                                        .logits = logits->data,
                                        .labels = op->inputs[LABELS].data,
                                        .class_weights = op->inputs[CLASS_WEIGHTS].data,
                                        .ignored_label = ignored_label_of(op),
                                        .losses = losses,
                                        .weights = weights,
                                        .gradient = logits->gradient,
                                        .progress = op->progress,
                                        .node = op->node_index};
    DP_TRY(DP_KERNEL(cross_entropy, op->queue, &args));
    const dp_accuracy_args accuracy = {
        args.type,   args.rows,          args.classes,        args.padding,       args.logits,
        args.labels, args.ignored_label, op->outputs[2].data, op->outputs[3].data};
    return accuracy.hits != NULL ? DP_KERNEL(accuracy, op->queue, &accuracy) : DP_OK;
}

static dp_status forward(dp_op *op) {
    return score(op, op->outputs[0].data, op->outputs[1].data);
}

/* The gate adds losses up in one block of threads, which millions of pixels would hold up. So with
 * the classes second it gets the sums of runs of pixels. */
static dp_status describe_pixels(dp_op *op) {
    const int64_t run = 8192;
    dp_shape logits = op->inputs[LOGITS].shape;
    DP_TRY(check_labels(op, without_second(logits), logits.dims[1]));
    int64_t pixels = dp_shape_elements(dp_make_shape(logits.rank - 2, logits.dims + 2));
    const dp_shape sums = DP_SHAPE(DP_BATCH, dp_divide_up(pixels, run));
    DP_TRY(dp_op_add_output(op, DP_F32, sums));
    return dp_op_add_output(op, DP_F32, sums);
}

static dp_status prepare_pixels(dp_op *op) {
    dp_op_reserve_scratch(op, 2 * (size_t)dp_slot_elements(&op->inputs[LABELS]) * sizeof(float));
    return DP_OK;
}

static dp_status forward_pixels(dp_op *op) {
    int64_t count = dp_slot_elements(&op->inputs[LABELS]);
    float *losses = op->scratch;
    DP_TRY(score(op, losses, losses + count));
    const dp_sum_losses_args args = {.rows = op->shard.rows,
                                     .columns = count / op->shard.rows,
                                     .parts = op->outputs[0].shape.dims[1],
                                     .terms = {losses, losses + count},
                                     .sums = {op->outputs[0].data, op->outputs[1].data}};
    return DP_KERNEL(sum_losses, op->queue, &args);
}

static dp_status copy_class_weights(const dp_trainer_options *options, int64_t classes,
                                    dp_loss *loss) {
    DP_REQUIRE(options->class_weights != NULL, "`class_weights` is NULL, but has a count");
    DP_REQUIRE(options->class_weight_count == classes && classes > 0,
               "`class_weight_count` is %" PRId64 ", but the output has %s classes",
               options->class_weight_count, dp_size_label(classes).text);
    DP_NEW(loss->constants, classes);
    loss->constant_count = classes;
    for (int64_t i = 0; i < classes; i++) {
        float weight = options->class_weights[i];
        DP_REQUIRE(weight >= 0 && isfinite(weight),
                   "class_weights[%" PRId64 "] is %g, but must be finite and not negative", i,
                   weight);
        loss->constants[i] = weight;
    }
    return DP_OK;
}

dp_status dp_define_cross_entropy(const dp_trainer_options *options, dp_shape logits,
                                  dp_loss *loss) {
    static const dp_operation operation =
        DP_INIT(dp_operation, .name = "cross-entropy", .describe = describe, .forward = forward);
    static const dp_traits traits = {.bf16_inputs = 1 << LOGITS, .is_class_loss = true};
    static const dp_operation pixels =
        DP_INIT(dp_operation, .name = "cross-entropy with the classes second",
                .describe = describe_pixels, .prepare = prepare_pixels, .forward = forward_pixels);
    static const dp_traits pixel_traits = {.bf16_inputs = 1 << LOGITS,
                                           .channels_last_inputs = 1 << LOGITS};
    bool has_pixels = options->classes_second && logits.rank > 2;
    DP_REQUIRE(logits.rank >= 2,
               "cross-entropy needs a dimension of classes, but the output's shape is %s",
               dp_shape_label(logits).text);
    DP_REQUIRE(options->has_ignored_label || options->ignored_label == 0 ||
                   options->ignored_label == PYTORCH_IGNORED_LABEL,
               "`ignored_label` is set, but `has_ignored_label` is not");
    if (options->class_weights != NULL || options->class_weight_count != 0) {
        DP_TRY(
            copy_class_weights(options, has_pixels ? logits.dims[1] : dp_shape_last(logits), loss));
    }
    int64_t ignored = options->has_ignored_label ? options->ignored_label : PYTORCH_IGNORED_LABEL;
    DP_TRY(dp_copy_bytes(&ignored, sizeof ignored, &loss->node.settings));
    return has_pixels ? dp_node_define(&loss->node, &pixels, &pixel_traits, NULL)
                      : dp_node_define(&loss->node, &operation, &traits, NULL);
}
