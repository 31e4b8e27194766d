/* Placements: cpu gpu */
/* That the benchmark runs and reports. No test here judges a speed. */
#include "tests/programs/json_lines.h"

#define BRIEFLY "--rounds 1 --seconds 0.001"

/* -S hides the installed packages, and so the peers. */
#define COMPARE_ALONE                                                                              \
    "python3 -BS \"$SOURCE/tests/bench/compare.py\" --program dpar-bench --devices cpu " BRIEFLY

#define SCALING(module) "PYTHONPATH=\"$SOURCE/tests/bench\" python3 -BS -m scaling." module
#define ON_THE_CPU " --build \"$(dirname \"$(command -v dpar-bench)\")/..\" --devices cpu "

TEST(each_case_gets_a_row) {
    outcome result = SUCCEEDS("dpar-bench --devices %s --cases small,small-x2,small-unfused,awkward"
                              " --json " BRIEFLY,
                              devices(1));
    ASSERT_SAME_BITS(json_column(result, "batch"), FLOATS(256, 256, 256, 333));
    ASSERT_CONTAINS(result.output, text("\"small-x2\", \"devices\": \"%s\"", devices(2)));
    ASSERT_NEAR(json_column(result, "samples_per_second").at[0],
                256e6 / json_column(result, "step_us").at[0], 1e-3);

    /* Each replica holds at least the weights and AdamW's two moments. */
    float state_bytes = 3 * sizeof(float) * (785 * 512 + 513 * 256 + 257 * 10);
    floats peaks = json_column(result, "peak_memory_bytes");
    ASSERT(peaks.at[0] > state_bytes && peaks.at[1] > 2 * state_bytes);
    ASSERT(json_column(result, "first_step_seconds").at[0] > 0);
}

TEST_IF(scaling_keeps_and_grows_the_batch, on_cpu()) {
    outcome result = SUCCEEDS("dpar-bench --scaling --devices cpu,cpu,cpu awkward --json " BRIEFLY);
    ASSERT_SAME_BITS(json_column(result, "batch"), FLOATS(333, 333, 666, 333, 999));
    ASSERT(json_column(result, "speedup").at[0] == 1);
}

TEST_IF(both_routes_take_the_same_steps, on_cpu()) {
    outcome result = SUCCEEDS("for name in small small-unfused; do "
                              "  printf '%%s\\n' \"prepare $name\" \"loss $name \"{1,4}; "
                              "done | dpar-bench --devices cpu --serve | grep loss | "
                              "sed -E 's/\"([0-9.]+)\"/\\1/'");
    floats loss = json_column(result, "loss");
    ASSERT_EQUAL(loss.count, 4);
    ASSERT(loss.at[1] < loss.at[0] - 0.01);
    ASSERT_CLOSE(FLOATS(loss.at[2], loss.at[3]), FLOATS(loss.at[0], loss.at[1]), ROUNDING);
}

TEST_IF(the_serving_routes_give_the_same_result, on_cpu()) {
    outcome result = SUCCEEDS("for name in forward pool pool-16 awake-paced; do "
                              "  printf '%%s\\n' \"prepare $name\" \"loss $name 1\"; "
                              "done | dpar-bench --devices cpu --serve | grep loss | "
                              "sed -E 's/\"([0-9.]+)\"/\\1/'");
    floats loss = json_column(result, "loss");
    ASSERT(loss.count == 4 && loss.at[0] > 1);
    ASSERT_CLOSE(loss, filled(4, loss.at[0]), ROUNDING);
}

TEST_IF(other_widths_reach_the_model, on_cpu()) {
    outcome result = SUCCEEDS("dpar-bench --devices cpu awkward --widths 3,5,7,2 --export . && "
                              "head -n 1 awkward.bin");
    ASSERT_CONTAINS(result.output, "[7, 5]");
    assert_refused(shell("dpar-bench --devices cpu awkward --widths 3,2"), 2, "has 4 widths");
}

/* The counts are those of torchvision's ResNets and of the MobileNet paper's network. */
TEST_IF(the_real_models_have_their_known_sizes, on_cpu()) {
    outcome result =
        SUCCEEDS("dpar-bench --devices cpu --cases resnet18,resnet50,mobilenet --batch 1 --side 32 "
                 "--export . && for name in resnet18 resnet50 mobilenet; do "
                 "  bytes=$(tail -n +2 $name.bin | wc -c); rm $name.bin; "
                 "  echo \"$name $(((bytes - 8) / 4 - 3 * 32 * 32))\"; "
                 "done");
    ASSERT_CONTAINS(result.output, "resnet18 11689512\nresnet50 25557032\nmobilenet 4231976\n");
}

TEST_IF(bert_learns_while_its_length_changes, on_cpu()) {
    outcome result = SUCCEEDS("printf '%%s\\n' 'prepare bert' 'loss bert 1' 'loss bert 1' | "
                              "dpar-bench --devices cpu --batch 1 --precision fp32 --serve bert | "
                              "grep loss | sed -E 's/\"([0-9.]+)\"/\\1/'");
    floats loss = json_column(result, "loss");
    ASSERT(loss.count == 2 && loss.at[1] < loss.at[0] - 0.1);
}

TEST_IF(a_model_with_dropout_brings_the_case_that_checks_its_loss, on_cpu()) {
    outcome result =
        SUCCEEDS("PYTHONPATH=\"$SOURCE/tests/bench\" python3 -BS -c 'import lineup; "
                 "cases = lineup.list_cases([\"dpar-bench\"], \"residual-mlp,small\"); "
                 "print(*(case.name for case in cases))'");
    ASSERT_CONTAINS(result.output, "small residual-mlp residual-mlp-no-dropout\n");
}

TEST_IF(the_loader_s_cases_run, on_cpu()) {
    outcome result =
        SUCCEEDS("TMPDIR=$PWD dpar-bench --devices cpu --batch 2 --json " BRIEFLY
                 " small-host,small-host-bytes; "
                 "printf '%%s\\n' 'prepare resnet50-mapped' 'time resnet50-mapped 1' | "
                 "TMPDIR=$PWD dpar-bench --devices cpu --batch 2 --side 8 --serve "
                 "resnet50-mapped | grep step_us");
    ASSERT_EQUAL(json_column(result, "step_us").count, 3);
}

TEST_IF(a_missing_peer_is_reported, on_cpu()) {
    outcome result =
        SUCCEEDS(COMPARE_ALONE " --cases awkward,small-cpu,pool-paced --output results.json");
    ASSERT_CONTAINS(result.output, "dpar awkward");
    ASSERT_CONTAINS(result.output, "dpar pool-paced");
    ASSERT_CONTAINS(result.output, "has no torch");
    ASSERT_CONTAINS(result.output, "has no jax");
    ASSERT_CONTAINS(result.output, "NOT MEASURED");
    ASSERT_CONTAINS(SUCCEEDS("cat results.json").output, "\"first_step_seconds\"");
}

TEST_IF(an_imported_case_needs_its_export, on_cpu()) {
    ASSERT_CONTAINS(SUCCEEDS(COMPARE_ALONE " --cases pool-minilm-onnx").output, "has no torch");
    outcome result = shell("env -u DPAR_BENCH_ONNX dpar-bench --devices cpu pool-minilm-onnx 2>&1");
    ASSERT_CONTAINS(expect_status(result, 1).output, "needs $DPAR_BENCH_ONNX");
}

TEST_IF(a_broken_peer_fails_the_run, on_cpu()) {
    outcome result = shell("echo 'raise SystemExit(\"no driver\")' >jax.py; "
                           "PYTHONPATH=$PWD " COMPARE_ALONE " --cases awkward");
    ASSERT_CONTAINS(expect_status(result, 1).output, "FAILED");
    ASSERT_CONTAINS(result.output, "no driver");
}

TEST_IF(one_rank_of_many_is_timed_and_reported, on_cpu()) {
    SUCCEEDS(SCALING("test_race"));
    outcome result = SUCCEEDS(SCALING("measure_link") ON_THE_CPU BRIEFLY
                              " --cases awkward --batch 4 --ranks 2,64 --output results.json");
    ASSERT_CONTAINS(result.output, "NO LINK");
    ASSERT_CONTAINS(result.output, "| awkward | 64 | PCIe |");
    ASSERT_CONTAINS(result.output, "has no torch");
    ASSERT_CONTAINS(SUCCEEDS("grep -c step_us results.json").output, "16\n");
}

/* Each of the 379,469 weights gets a master copy, or loses seven eighths of its two moments. */
TEST_IF(the_flags_reach_the_optimizer, on_cpu()) {
    outcome result = SUCCEEDS("for flag in '' --bf16-weights --shard-optimizer; do "
                              "  dpar-bench --devices cpu --ranks 8 awkward --batch 4 --json $flag "
                              "  " BRIEFLY "; "
                              "done");
    floats peaks = json_column(result, "peak_memory_bytes");
    ASSERT_NEAR(peaks.at[1] - peaks.at[0], 4 * 379469, 0.05);
    ASSERT_NEAR(peaks.at[0] - peaks.at[2], 7 * 379469, 0.05);
}

TEST_IF(host_time_is_reported_for_eight_replicas, on_cpu()) {
    outcome result = SUCCEEDS(SCALING("measure_host") ON_THE_CPU "--cases awkward --batch 8");
    ASSERT_CONTAINS(result.output, "| awkward | 1 of 8 processes |");
    ASSERT_CONTAINS(result.output, "| awkward | 8 on one device");
}

TEST_IF(ranks_on_a_gpu_need_the_modelled_link, on_gpus()) {
    assert_refused(shell("dpar-bench --devices %s --ranks 8 small", devices(1)), 2,
                   "modelled link");
}

TEST_IF(the_verdicts_follow_the_figures, on_cpu()) {
    SUCCEEDS("python3 -BS \"$SOURCE/tests/bench/test_bars.py\"");
}
