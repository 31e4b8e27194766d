/* --shard-optimizer, --bf16-gradients and --bf16-weights, in both trainers. cluster.c has them
 * across processes. */
#include "tests/programs/trainer_fixture.h"

#define TINY "$SOURCE/tests/fixtures/transformers"

static const struct {
    const char *start;
    const char *resume;
    const char *length; /* the flag that says how long to train */
} trainers[] = {
    {ON_ROWS "--hidden 12,8 --dropout 0.2 --accumulate 2 --clip 0.5 --lr 0.01",
     "dpar-train --json --resume part", "--epochs"},
    {"dpar-lm --json --model " TINY "/gpt2 --tokens " TINY "/tokens.npy --length 10 --batch 4 "
     "--accumulate 2 --clip 0.5",
     "dpar-lm --json --resume part", "--steps"},
};

static floats started(int trainer, int length, int replicas, const char *flags) {
    return json_column(SUCCEEDS("%s %s %d --devices %s %s", trainers[trainer].start,
                                trainers[trainer].length, length, devices(replicas), flags),
                       "loss");
}

static floats resumed(int trainer, int length, int replicas, const char *flags) {
    return json_column(SUCCEEDS("%s %s %d --devices %s %s", trainers[trainer].resume,
                                trainers[trainer].length, length, devices(replicas), flags),
                       "loss");
}

/* Every run on several GPUs starts NCCL, so there the flags are tried together. */
static int trainers_in_detail(void) {
    return on_multi_gpu() ? 0 : COUNT_OF(trainers);
}

TEST_EACH(all_three_flags_work_together_and_resume, COUNT_OF(trainers)) {
    fetch_fixtures();
    floats first = started(iteration, 2, several(),
                           "--shard-optimizer --bf16-gradients --bf16-weights --save part");
    ASSERT_CLOSE(joined(first, resumed(iteration, 4, 2, "--shard-optimizer")),
                 started(iteration, 4, 1, "--bf16-weights"), 1e-2);
}

TEST_EACH(a_sharded_optimizer_has_the_default_losses_and_resumes_anywhere, trainers_in_detail()) {
    fetch_fixtures();
    floats expected = started(iteration, 4, 1, "");
    ASSERT_CLOSE(started(iteration, 4, 1, "--shard-optimizer"), expected, ROUNDING);
    floats first = started(iteration, 2, several(), "--shard-optimizer --save part");
    ASSERT_CLOSE(joined(first, resumed(iteration, 4, 2, "--shard-optimizer")), expected, ROUNDING);
    ASSERT_CLOSE(joined(first, resumed(iteration, 4, 1, "")), expected, ROUNDING);
}

TEST_IF(a_sharded_optimizer_gathers_the_new_weights, !on_multi_gpu()) {
    fetch_fixtures();
    started(0, 1, 2, "--trace whole");
    started(0, 1, 2, "--trace sharded --shard-optimizer");
    SUCCEEDS("grep -q all-gather sharded && ! grep -q all-gather whole");
}

TEST_EACH(bf16_gradients_round_only_sums_over_replicas_and_are_resumed, trainers_in_detail()) {
    fetch_fixtures();
    floats expected = started(iteration, 4, 1, "");
    ASSERT_SAME_BITS(started(iteration, 4, 1, "--bf16-gradients"), expected);
    floats rounded = started(iteration, 4, several(), "--bf16-gradients");
    ASSERT_CLOSE(rounded, expected, 1e-3);
    ASSERT(!same_bits(rounded, started(iteration, 4, several(), "")));

    floats first = started(iteration, 2, several(), "--bf16-gradients --save part");
    ASSERT_SAME_BITS(joined(first, resumed(iteration, 4, several(), "")), rounded);
    ASSERT_CLOSE(joined(first, resumed(iteration, 4, 2, "--shard-optimizer")), expected, 1e-3);
}

TEST_EACH(bf16_weights_are_resumed_from_their_master_copies, trainers_in_detail()) {
    fetch_fixtures();
    floats unrounded = started(iteration, 4, several(), "--shard-optimizer");
    floats rounded = started(iteration, 4, several(), "--shard-optimizer --bf16-weights");
    ASSERT_CLOSE(rounded, unrounded, 1e-2);
    ASSERT(!same_bits(rounded, unrounded));

    floats first = started(iteration, 2, several(), "--shard-optimizer --bf16-weights --save part");
    ASSERT_SAME_BITS(joined(first, resumed(iteration, 4, several(), "--shard-optimizer")), rounded);
    ASSERT_CLOSE(joined(first, resumed(iteration, 4, 1, "")), rounded, 1e-3);
}
