/* An LSTM reads a row of digits, and a GRU then says from its outputs which digit came first. With
 * each in a stage of its own, two replicas and micro-batches, it must train as on one device. */
#include <dpar/dpar.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { ROWS = 24, LONGEST = 6, DIGITS = 4, HIDDEN = 8, STEPS = 60 };

static void check(dp_status status) {
    if (status != DP_OK) {
        fprintf(stderr, "%s\n", dp_last_error());
        exit(1);
    }
}

static dp_module *build_net(int stages) {
    dp_module *net;
    check(dp_module_create(NULL, &net));
    dp_value digits = dp_input(net, "digits", DP_I64, DP_SHAPE(dp_variable_length(net, LONGEST)));
    dp_value lengths = dp_input(net, "lengths", DP_I64, DP_SCALAR);
    dp_value x = dp_embedding(net, "table", digits, DIGITS, HIDDEN, NULL);
    x = dp_lstm(net, "reader", x, HIDDEN,
                DP_RECURRENT_OPTIONS(.layers = 2, .dropout = 0.1, .lengths = lengths), NULL);

    dp_set_stage(net, stages - 1);
    dp_recurrent_state last;
    dp_gru(net, "summary", x, HIDDEN, DP_RECURRENT_OPTIONS(.bidirectional = 1, .lengths = lengths),
           &last);
    dp_output(net, "logits", dp_linear(net, "head", dp_flatten(net, last.hidden), DIGITS));
    return net;
}

/* The inputs are the digits, of which a row has 2 to LONGEST, and the rows' lengths. */
static void make_data(dp_tensor *inputs[2], dp_tensor **labels) {
    check(dp_tensor_create(dp_cpu(), DP_I64, DP_SHAPE(ROWS, LONGEST), &inputs[0]));
    check(dp_tensor_create(dp_cpu(), DP_I64, DP_SHAPE(ROWS), &inputs[1]));
    check(dp_tensor_create(dp_cpu(), DP_I64, DP_SHAPE(ROWS), labels));
    int64_t(*digits)[LONGEST] = dp_tensor_data(inputs[0]);
    int64_t *lengths = dp_tensor_data(inputs[1]);
    int64_t *first = dp_tensor_data(*labels);
    for (int row = 0; row < ROWS; row++) {
        lengths[row] = 2 + row % (LONGEST - 1);
        for (int t = 0; t < lengths[row]; t++) {
            digits[row][t] = (row + t * (row / DIGITS)) % DIGITS;
        }
        first[row] = digits[row][0];
    }
}

/* Trains a new model, and returns its loss in eval mode. */
static double train(const char *devices, int stages, int64_t micro_batches,
                    dp_tensor *const *inputs, dp_tensor *labels) {
    dp_module *net = build_net(stages);
    dp_parallel *parallel;
    dp_optimizer *adamw;
    dp_trainer *trainer;
    check(dp_parallel_create(net, DP_PARALLEL_OPTIONS(.devices = devices), &parallel));
    check(dp_optimizer_create(parallel, DP_OPTIMIZER_OPTIONS(.learning_rate = 0.02), &adamw));
    check(dp_trainer_create(adamw, DP_TRAINER_OPTIONS(.micro_batches = micro_batches), &trainer));
    for (int step = 0; step < STEPS; step++) {
        check(dp_train_step(trainer, inputs, &labels));
    }
    double loss;
    check(dp_evaluate(trainer, inputs, &labels));
    check(dp_get_evaluation(trainer, "loss", &loss));

    dp_trainer_destroy(trainer);
    dp_optimizer_destroy(adamw);
    dp_parallel_destroy(parallel);
    dp_module_destroy(net);
    return loss;
}

int main(void) {
    dp_tensor *inputs[2];
    dp_tensor *labels;
    make_data(inputs, &labels);

    double alone = train("cpu", 1, 1, inputs, labels);
    double staged = train("cpu,cpu,cpu,cpu", 2, 3, inputs, labels);
    printf("loss %.6f on one device, and %.6f in stages\n", alone, staged);

    dp_tensor_destroy(labels);
    dp_tensor_destroy(inputs[1]);
    dp_tensor_destroy(inputs[0]);
    return alone < 0.1 && fabs(staged - alone) < 1e-3 * alone ? 0 : 1;
}
