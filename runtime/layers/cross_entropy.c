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

static dp_status describe(dp_op *op) {
    dp_shape logits = op->inputs[LOGITS].shape;
    dp_shape labels = dp_make_shape(logits.rank - 1, logits.dims);
    DP_REQUIRE(op->inputs[LABELS].dtype == DP_I64,
               "the labels must be of an integer type (i32 or i64), not f32 or bf16");
    DP_REQUIRE(dp_shapes_equal(op->inputs[LABELS].shape, labels),
               "the labels' shape is %s, but logits of shape %s need %s",
               dp_shape_label(op->inputs[LABELS].shape).text, dp_shape_label(logits).text,
               dp_shape_label(labels).text);
    op->limit =
        (dp_index_limit){"label", LABELS, dp_shape_last(logits), true, ignored_label_of(op)};
    DP_TRY(dp_op_add_output(op, DP_F32, labels));
    return dp_op_add_output(op, DP_F32, labels);
}

static dp_status forward(dp_op *op) {
    const dp_slot *logits = &op->inputs[LOGITS];
    const dp_cross_entropy_args args = {.type = logits->dtype,
                                        .rows = dp_slot_elements(&op->inputs[LABELS]),
                                        .classes = dp_shape_last(logits->shape),
                                        .logits = logits->data,
                                        .labels = op->inputs[LABELS].data,
                                        .class_weights = op->inputs[CLASS_WEIGHTS].data,
                                        .ignored_label = ignored_label_of(op),
                                        .losses = op->outputs[0].data,
                                        .weights = op->outputs[1].data,
                                        .gradient = logits->gradient,
                                        .progress = op->progress,
                                        .node = op->node_index};
    DP_TRY(DP_KERNEL(cross_entropy, op->queue, &args));
    const dp_accuracy_args accuracy = {args.type,           args.rows,          args.classes,
                                       args.logits,         args.labels,        args.ignored_label,
                                       op->outputs[2].data, op->outputs[3].data};
    return accuracy.hits != NULL ? DP_KERNEL(accuracy, op->queue, &accuracy) : DP_OK;
}

static dp_status copy_class_weights(const dp_trainer_options *options, int64_t classes,
                                    dp_loss *loss) {
    DP_REQUIRE(options->class_weights != NULL, "`class_weights` is NULL, but has a count");
    DP_REQUIRE(options->class_weight_count == classes,
               "`class_weight_count` is %" PRId64 ", but the output has %" PRId64 " classes",
               options->class_weight_count, classes);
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
    static const dp_traits traits = {.bf16_inputs = 1 << LOGITS};
    DP_REQUIRE(logits.rank >= 2,
               "cross-entropy needs a dimension of classes, but the output's shape is %s",
               dp_shape_label(logits).text);
    DP_REQUIRE(options->has_ignored_label || options->ignored_label == 0 ||
                   options->ignored_label == PYTORCH_IGNORED_LABEL,
               "`ignored_label` is set, but `has_ignored_label` is not");
    if (options->class_weights != NULL || options->class_weight_count != 0) {
        DP_TRY(copy_class_weights(options, dp_shape_last(logits), loss));
    }
    int64_t ignored = options->has_ignored_label ? options->ignored_label : PYTORCH_IGNORED_LABEL;
    DP_TRY(dp_copy_bytes(&ignored, sizeof ignored, &loss->node.settings));
    return dp_node_define(&loss->node, &operation, &traits, NULL);
}
