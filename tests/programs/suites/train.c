#include "tests/programs/idx_fixture.h"
#include "tests/programs/json_lines.h"

/* Later flags override earlier ones. The 100 rows make batches of 32, 32, 32 and 4. */
#define SMALL_RUN "dpar-train --data data --hidden 16,8 --batch 32 --epochs 3 --lr 0.02"

static outcome run_trainer(int replicas, const char *flags) {
    write_idx_folder("data");
    return SUCCEEDS(SMALL_RUN " --json --devices %s %s", devices(replicas), flags);
}

static floats losses(int replicas, const char *flags) {
    return json_column(run_trainer(replicas, flags), "loss");
}

TEST(it_learns_and_prints_only_json) {
    outcome result = run_trainer(several(), "--epochs 12");
    floats epochs = json_column(result, "epoch");
    ASSERT_SAME_BITS(epochs, FLOATS(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12));
    ASSERT(json_column(result, "loss").at[11] < 0.1);
    ASSERT(json_column(result, "test_accuracy").at[11] == 1);
    ASSERT(json_column(result, "samples_per_second").at[11] > 0);
    ASSERT_CONTAINS(result.errors, label_of(device_at(0)));
    ASSERT_CONTAINS(result.errors, on_multi_gpu() ? "collective: NCCL" : "collective: copies");
    ASSERT(strchr(result.errors, '\r') == NULL);
}

TEST(the_devices_do_not_change_the_losses) {
    const char *flags = "--dropout 0.2 --clip 0.5 --accumulate 3 --optimizer sgd --momentum 0.9";
    ASSERT_CLOSE(losses(several(), flags), losses(1, flags), ROUNDING);
}

TEST_IF(the_same_seed_gives_the_same_losses, on_cpu()) {
    ASSERT_SAME_BITS(losses(2, "--seed 5 --dropout 0.1"), losses(2, "--seed 5 --dropout 0.1"));
}

/* With the weights still, only a mean over all rows, the short batch's too, is the same for every
 * batch size and order. */
TEST_IF(the_loss_is_the_mean_over_all_rows, on_cpu()) {
    floats whole = losses(1, "--lr 0 --batch 1000");
    ASSERT_CLOSE(losses(2, "--lr 0 --batch 99"), filled(3, whole.at[0]), ROUNDING);
}

TEST_IF(accumulated_batches_equal_a_larger_one, on_cpu()) {
    /* Both update after 60 rows, and after the 40 that end the epoch. */
    ASSERT_CLOSE(losses(2, "--batch 20 --accumulate 3"), losses(1, "--batch 60"), 1e-4);
}

static const char *const settings[][2] = {
    {"", "--seed 1"},
    {"", "--no-shuffle"},
    {"", "--dropout 0.3"},
    {"", "--weight-decay 1"},
    {"", "--lr 0.01"},
    {"", "--hidden ''"},
    {"", "--no-normalize"},
    {"", "--precision bf16"},
    {"", "--optimizer sgd"},
    {"--optimizer sgd", "--momentum 0.9"},
    {"--optimizer sgd", "--clip 0.001"},
};

TEST_EACH(each_setting_has_an_effect, on_cpu() ? COUNT_OF(settings) : 0) {
    const char *base = settings[iteration][0];
    float without = losses(1, base).at[2];
    float with = losses(1, text("%s %s", base, settings[iteration][1])).at[2];
    ASSERT(isfinite(with) && with != without);
}

TEST_IF(a_diverging_run_stops_with_valid_json, on_cpu()) {
    write_idx_folder("data");
    outcome result = shell(SMALL_RUN " --devices cpu --json --optimizer sgd --lr 1e30");
    ASSERT_CONTAINS(expect_status(result, 1).errors, "not finite");
    floats reported = json_column(result, "loss");
    ASSERT(isnan(reported.at[reported.count - 1]));
}

TEST_IF(a_missing_gpu_is_never_replaced, on_cpu()) {
    assert_refused(shell("dpar-train --devices cuda:99"), 1, "cuda:99");
}

TEST_IF(without_fashion_mnist_it_generates_a_problem, on_cpu()) {
    outcome result =
        SUCCEEDS("DPAR_FASHION_MNIST=absent dpar-train --devices cpu --hidden 64 --epochs 3 "
                 "--lr 0.01 --json");
    ASSERT_CONTAINS(result.errors, "a generated problem");
    ASSERT(json_column(result, "test_accuracy").at[2] > 0.9);
}

TEST_IF(a_terminal_gets_a_progress_bar, on_cpu()) {
    write_idx_folder("data");
    outcome result = SUCCEEDS("script -qec '" SMALL_RUN " --devices cpu' /dev/null");
    ASSERT_CONTAINS(result.output, "epoch 1/3 [#########   ");
    ASSERT_CONTAINS(result.output, "test accuracy");
    ASSERT_CONTAINS(result.output, "100 training rows, 31 test rows");
}
