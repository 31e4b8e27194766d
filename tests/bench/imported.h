/* The workloads whose networks come from ONNX files, which torch_exports.py writes. */
#ifndef TESTS_BENCH_IMPORTED_H
#define TESTS_BENCH_IMPORTED_H

#include "tests/bench/start.h"

#define ONNX_FOLDER_VARIABLE "DPAR_BENCH_ONNX"

/* NULL if the environment names none. */
const char *onnx_folder(void);

/* Replaces the start's module with that of FOLDER/WORKLOAD.onnx, if the workload is imported. */
bool import_start(const bench_workload *workload, bench_start *start);

#endif
