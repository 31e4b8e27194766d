/* The workloads of transformers. torch_transformers.py has the peers' forms. Their widths are the
 * vocabulary (ViT's classes), the layers, the width, a feed-forward block's, the heads, the key
 * heads, and BERT's classes. */
#ifndef TESTS_BENCH_TRANSFORMERS_H
#define TESTS_BENCH_TRANSFORMERS_H

#include "tests/bench/cases.h"

extern const bench_workload gpt2_workload;
extern const bench_workload gpt2_50257_workload; /* with the real vocabulary, which is odd */
extern const bench_workload gpt2_onnx_workload;
extern const bench_workload smollm2_workload;
extern const bench_workload vit_small_workload;
extern const bench_workload bert_workload;
extern const bench_workload minilm_row_workload;

#endif
