/* The examples of stages and of a caller's operation learn, and say so when they do not. */
#include "tests/programs/command.h"

#include <stdlib.h>

static double number_after(outcome result, const char *label) {
    ASSERT_CONTAINS(result.output, label);
    return strtod(strstr(result.output, label) + strlen(label), NULL);
}

TEST(the_encoder_and_decoder_reverse_unseen_sequences) {
    outcome result = SUCCEEDS("dpar-encoder-decoder --devices %s --steps %d",
                              devices(by_placement(4, 4, 2)), by_placement(600, 1000, 1000));
    ASSERT(number_after(result, "exactly reversed: ") >= 95);
}

static double encoder_spans_in_step(int micro_batches) {
    expect_status(shell("dpar-encoder-decoder --devices %s --steps 5 --micro-batches %d --trace t",
                        devices(2), micro_batches),
                  1);
    SUCCEEDS("grep -q 'replica 0, stage 1' t && ! grep -q 'step.:4' t");
    return strtod(SUCCEEDS("grep -c 'and backward.,.pid.:1,.*step.:5' t").output, NULL);
}

TEST_IF(a_trace_has_each_micro_batch_of_the_warm_steps, on_cpu()) {
    ASSERT(encoder_spans_in_step(4) == 4 * encoder_spans_in_step(1));
}

TEST(the_custom_operation_is_checked_and_fits_a_wave) {
    outcome result = SUCCEEDS("dpar-custom-op --devices %s", devices(2));
    ASSERT(number_after(result, "finite differences: largest error ") < 1e-2);
    ASSERT(number_after(result, "one CPU replica: largest error ") < 1e-4);
    ASSERT(number_after(result, "mean squared error: ") < 0.005);
}

TEST_IF(a_model_that_did_not_learn_is_a_failure, on_cpu()) {
    ASSERT_CONTAINS(expect_status(shell("dpar-encoder-decoder --steps 3"), 1).errors,
                    "did not learn");
    ASSERT_CONTAINS(expect_status(shell("dpar-custom-op --devices cpu --steps 3"), 1).errors,
                    "did not learn");
}

TEST_IF(two_stages_need_two_devices, on_cpu()) {
    assert_refused(shell("dpar-encoder-decoder --devices cpu"), 1, "2 stages");
}
