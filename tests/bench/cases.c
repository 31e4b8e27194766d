#include "tests/bench/cases.h"

#include "examples/common/mlp.h"
#include "examples/common/program.h"

int width_count(const bench_workload *workload) {
    int count = 0;
    while (count < MAX_WIDTHS && workload->widths[count] != 0) {
        count++;
    }
    return count;
}

static void mlp(const bench_workload *workload, dp_module *module) {
    add_mlp(module, workload->widths, width_count(workload), 0);
}

static void cnn(const bench_workload *workload, dp_module *module) {
    add_cnn(module, workload->side, workload->channels, workload->widths + 1,
            width_count(workload) - 1, 0);
}

static const bench_workload small = {
    .name = "small",
    .build = mlp,
    .widths = {784, 512, 256, 10},
    .batch = 256,
    .precision = DP_PRECISION_TF32,
};
static const bench_workload medium = {
    .name = "medium",
    .build = mlp,
    .widths = {1024, 2048, 2048, 2048, 1000},
    .batch = 1024,
    .precision = DP_PRECISION_BF16,
    .needs_gpu = true,
};
static const bench_workload wide = {
    .name = "wide",
    .build = mlp,
    .widths = {1024, 4096, 4096, 4096, 4096, 1000},
    .batch = 8192,
    .precision = DP_PRECISION_BF16,
    .needs_gpu = true,
};
static const bench_workload awkward = {
    .name = "awkward",
    .build = mlp,
    .widths = {300, 1001, 77, 13},
    .batch = 333,
    .precision = DP_PRECISION_TF32,
};
static const bench_workload small_cnn = {
    .name = "cnn",
    .build = cnn,
    .side = 28,
    .channels = {32, 64},
    .widths = {3136, 128, 10},
    .batch = 256,
    .precision = DP_PRECISION_BF16,
    .needs_gpu = true,
};
static const bench_workload small_fp32 = {
    .name = "small-cpu",
    .build = mlp,
    .widths = {784, 512, 256, 10},
    .batch = 256,
    .precision = DP_PRECISION_FP32,
};
static const bench_workload one_row = {
    .name = "one-row",
    .build = mlp,
    .widths = {784, 512, 256, 10},
    .batch = 1,
    .precision = DP_PRECISION_FP32,
    .serves = true,
};
static const bench_workload one_row_paced = {
    .name = "one-row-paced",
    .build = mlp,
    .widths = {784, 512, 256, 10},
    .batch = 1,
    .precision = DP_PRECISION_FP32,
    .pause_us = 1000,
    .serves = true,
};

const bench_case bench_cases[] = {
    {"small", &small, .route = &fused_route},
    {"small-x2", &small, .route = &fused_route, .repeats = 2},
    {"small-x4", &small, .route = &fused_route, .repeats = 4},
    {"small-x8", &small, .route = &fused_route, .repeats = 8},
    {"small-unfused", &small, .route = &unfused_route},
    {"small-served", &small, .route = &fused_route, .with_pool = true},
    {"small-epochs", &small, .route = &epochs_route, .needs_gpu = true},
    {"medium", &medium, .route = &fused_route},
    {"wide", &wide, .route = &fused_route},
    {"wide-x2", &wide, .route = &fused_route, .repeats = 2},
    {"wide-pinned", &wide, .route = &fused_route, .pinned_feed = true},
    {"awkward", &awkward, .route = &fused_route},
    {"cnn", &small_cnn, .route = &fused_route},
    {"pool", &one_row, .route = &pool_route, .with_pool = true},
    {"pool-16", &one_row, .route = &crowd_route, .with_pool = true},
    {"forward", &one_row, .route = &forward_route},
    {"pool-paced", &one_row_paced, .route = &pool_route, .with_pool = true},
    {"awake-paced", &one_row_paced, .route = &pool_route, .with_pool = true, .awake_us = 5000},
    {"forward-paced", &one_row_paced, .route = &forward_route},
    {"small-cpu", &small_fp32, .route = &fused_route, .on_cpu = true},
};
const int bench_case_count = COUNT_OF(bench_cases);
