#include "tests/support/reference.h"

#include <math.h>

static double log_sum_exp(floats logits) {
    double largest = -INFINITY;
    for (int64_t i = 0; i < logits.count; i++) {
        largest = fmax(largest, logits.at[i]);
    }
    double sum = 0;
    for (int64_t i = 0; i < logits.count; i++) {
        sum += exp(logits.at[i] - largest);
    }
    return largest + log(sum);
}

static double label_weight(const dp_trainer_options *options, int64_t label) {
    if (label == (options->has_ignored_label ? options->ignored_label : -100)) {
        return 0;
    }
    return options->class_weights != NULL ? options->class_weights[label] : 1;
}

static reference_loss cross_entropy(const dp_trainer_options *options, floats logits,
                                    floats labels) {
    int64_t classes = logits.count / labels.count;
    double total_weight = 0;
    for (int64_t row = 0; row < labels.count; row++) {
        total_weight += label_weight(options, (int64_t)labels.at[row]);
    }
    reference_loss loss = {0, filled(logits.count, 0)};
    for (int64_t row = 0; row < labels.count; row++) {
        int64_t label = (int64_t)labels.at[row];
        if (label_weight(options, label) == 0) {
            continue;
        }
        double share = label_weight(options, label) / total_weight;
        floats scores = part_of(logits, row * classes, classes);
        double normaliser = log_sum_exp(scores);
        loss.mean += share * (normaliser - scores.at[label]);
        for (int64_t i = 0; i < classes; i++) {
            loss.gradient.at[row * classes + i] =
                (float)(share * (exp(scores.at[i] - normaliser) - (i == label)));
        }
    }
    return loss;
}

reference_loss loss_by_formula(const dp_trainer_options *options, floats outputs, floats targets) {
    if (options->loss == DP_LOSS_CROSS_ENTROPY) {
        return cross_entropy(options, outputs, targets);
    }
    ASSERT_EQUAL(outputs.count, targets.count);
    reference_loss loss = {0, filled(outputs.count, 0)};
    double count = (double)outputs.count;
    for (int64_t i = 0; i < outputs.count; i++) {
        double x = outputs.at[i];
        double target = targets.at[i];
        if (options->loss == DP_LOSS_MEAN_SQUARED_ERROR) {
            loss.mean += (x - target) * (x - target) / count;
            loss.gradient.at[i] = (float)(2 * (x - target) / count);
        } else {
            loss.mean += (log_sum_exp(FLOATS(0, x)) - x * target) / count;
            loss.gradient.at[i] = (float)((1 / (1 + exp(-x)) - target) / count);
        }
    }
    return loss;
}

double backward_by_formula(rig run, const dp_trainer_options *options, dp_tensor *input,
                           dp_tensor *target) {
    dp_tensor *output = forward_all(run, &input)[0];
    reference_loss loss = loss_by_formula(options, values_of(output), values_of(target));
    backward(run, tensor_of(dp_tensor_shape(output), loss.gradient));
    return loss.mean;
}
