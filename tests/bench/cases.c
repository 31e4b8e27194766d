#include "tests/bench/cases.h"

#include "examples/common/program.h"
#include "tests/bench/models.h"
#include "tests/bench/transformers.h"

int size_count(const int64_t sizes[MAX_SIZES]) {
    int count = 0;
    while (count < MAX_SIZES && sizes[count] != 0) {
        count++;
    }
    return count;
}

static const bench_workload small = {
    .name = "small",
    .model = &mlp_model,
    .widths = {784, 512, 256, 10},
    .batch = 256,
    .precision = DP_PRECISION_TF32,
};
static const bench_workload medium = {
    .name = "medium",
    .model = &mlp_model,
    .widths = {1024, 2048, 2048, 2048, 1000},
    .batch = 1024,
    .precision = DP_PRECISION_BF16,
    .needs_gpu = true,
};
static const bench_workload medium_clip = {
    .name = "medium-clip",
    .model = &mlp_model,
    .widths = {1024, 2048, 2048, 2048, 1000},
    .clip_norm = 1,
    .batch = 1024,
    .precision = DP_PRECISION_BF16,
    .needs_gpu = true,
};
static const bench_workload wide = {
    .name = "wide",
    .model = &mlp_model,
    .widths = {1024, 4096, 4096, 4096, 4096, 1000},
    .batch = 8192,
    .precision = DP_PRECISION_BF16,
    .needs_gpu = true,
};
static const bench_workload awkward = {
    .name = "awkward",
    .model = &mlp_model,
    .widths = {300, 1001, 77, 13},
    .batch = 333,
    .precision = DP_PRECISION_TF32,
};
static const bench_workload small_cnn = {
    .name = "cnn",
    .model = &cnn_model,
    .side = 28,
    .channels = {32, 64},
    .widths = {3136, 128, 10},
    .batch = 256,
    .precision = DP_PRECISION_BF16,
    .needs_gpu = true,
};
static const bench_workload small_fp32 = {
    .name = "small-cpu",
    .model = &mlp_model,
    .widths = {784, 512, 256, 10},
    .batch = 256,
    .precision = DP_PRECISION_FP32,
};
static const bench_workload one_row = {
    .name = "one-row",
    .model = &mlp_model,
    .widths = {784, 512, 256, 10},
    .batch = 1,
    .precision = DP_PRECISION_FP32,
    .serves = true,
};
static const bench_workload one_row_paced = {
    .name = "one-row-paced",
    .model = &mlp_model,
    .widths = {784, 512, 256, 10},
    .batch = 1,
    .precision = DP_PRECISION_FP32,
    .pause_us = 1000,
    .serves = true,
};
static const bench_workload residual_mlp = {
    .name = "residual-mlp",
    .model = &residual_mlp_model,
    .widths = {200, 512, 2048, 100},
    .clip_norm = 1,
    .batch = 4096,
    .dropout = 0.1,
    .without_dropout = "residual-mlp-no-dropout",
    .precision = DP_PRECISION_BF16,
    .needs_gpu = true,
};
static const bench_workload residual_mlp_no_dropout = {
    .name = "residual-mlp-no-dropout",
    .model = &residual_mlp_model,
    .widths = {200, 512, 2048, 100},
    .clip_norm = 1,
    .batch = 4096,
    .precision = DP_PRECISION_BF16,
    .needs_gpu = true,
};
static const bench_workload lstm_seq2seq = {
    .name = "lstm-seq2seq",
    .model = &seq2seq_model,
    .length = 50,
    .widths = {8000, 2, 512},
    .clip_norm = 1,
    .batch = 128,
    .precision = DP_PRECISION_BF16,
    .needs_gpu = true,
};
static const bench_workload resnet18 = {
    .name = "resnet18",
    .model = &resnet18_model,
    .side = 224,
    .widths = {1000},
    .batch = 256,
    .precision = DP_PRECISION_BF16,
    .needs_gpu = true,
};
static const bench_workload resnet50_b32 = {
    .name = "resnet50-b32",
    .model = &resnet50_model,
    .side = 224,
    .widths = {1000},
    .batch = 32,
    .precision = DP_PRECISION_BF16,
    .needs_gpu = true,
};
static const bench_workload mobilenet = {
    .name = "mobilenet",
    .model = &mobilenet_model,
    .side = 224,
    .widths = {1000},
    .batch = 256,
    .precision = DP_PRECISION_BF16,
    .needs_gpu = true,
};
static const bench_workload vgg = {
    .name = "vgg",
    .model = &vgg_model,
    .side = 224,
    .widths = {1000},
    .channels = {48, 104, 208, 440, 440},
    .batch = 128,
    .precision = DP_PRECISION_BF16,
    .needs_gpu = true,
};
static const bench_workload resnet50 = {
    .name = "resnet50",
    .model = &resnet50_model,
    .side = 224,
    .widths = {1000},
    .batch = 256,
    .precision = DP_PRECISION_BF16,
    .needs_gpu = true,
};
static const bench_workload resnet50_onnx = {
    .name = "resnet50-onnx",
    .model = &resnet50_model,
    .side = 224,
    .widths = {1000},
    .batch = 256,
    .precision = DP_PRECISION_BF16,
    .imported = true,
    .needs_gpu = true,
};
static const bench_workload resnet18_row = {
    .name = "resnet18-row-onnx",
    .model = &resnet18_model,
    .side = 224,
    .widths = {1000},
    .batch = 1,
    .precision = DP_PRECISION_FP32,
    .serves = true,
    .imported = true,
    .needs_gpu = true,
};

/* compare.py times in this order. The largest come last, when the others have freed the card. */
const bench_case bench_cases[] = {
    {"small", &small, .route = &fused_route},
    {"small-x2", &small, .route = &fused_route, .repeats = 2},
    {"small-x4", &small, .route = &fused_route, .repeats = 4},
    {"small-x8", &small, .route = &fused_route, .repeats = 8},
    {"small-unfused", &small, .route = &unfused_route},
    {"small-served", &small, .route = &fused_route, .with_pool = true},
    {"small-epochs", &small, .route = &epochs_route, .needs_gpu = true},
    {"small-pinned", &small, .route = &fused_route, .pinned_feed = true, .needs_gpu = true},
    {"small-host", &small, .route = &host_route, .needs_gpu = true},
    {"small-host-bytes", &small, .route = &host_route, .takes_bytes = true, .needs_gpu = true},
    {"medium", &medium, .route = &fused_route},
    {"medium-clip", &medium_clip, .route = &fused_route},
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
    {"pool-resnet18-onnx", &resnet18_row, .route = &pool_route, .with_pool = true},
    {"pool-minilm-onnx", &minilm_row_workload, .route = &pool_route, .with_pool = true},
    {"small-cpu", &small_fp32, .route = &fused_route, .on_cpu = true},
    {"residual-mlp", &residual_mlp, .route = &fused_route},
    {"residual-mlp-no-dropout", &residual_mlp_no_dropout, .route = &fused_route},
    {"lstm-seq2seq", &lstm_seq2seq, .route = &fused_route},
    {"resnet18", &resnet18, .route = &fused_route},
    {"resnet50-b32", &resnet50_b32, .route = &fused_route},
    {"mobilenet", &mobilenet, .route = &fused_route},
    {"vgg", &vgg, .route = &fused_route},
    {"resnet50", &resnet50, .route = &fused_route},
    {"resnet50-mapped", &resnet50, .route = &mapped_route, .takes_bytes = true},
    {"resnet50-onnx", &resnet50_onnx, .route = &fused_route},
    {"bert", &bert_workload, .route = &lengths_route},
    {"vit-small", &vit_small_workload, .route = &fused_route},
    {"smollm2", &smollm2_workload, .route = &fused_route},
    {"gpt2-onnx", &gpt2_onnx_workload, .route = &fused_route},
    {"gpt2-50257", &gpt2_50257_workload, .route = &fused_route},
    {"gpt2", &gpt2_workload, .route = &fused_route},
};
const int bench_case_count = COUNT_OF(bench_cases);
