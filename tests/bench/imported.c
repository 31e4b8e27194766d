#include "tests/bench/imported.h"

#include "examples/common/onnx_library.h"
#include "examples/common/program.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

const char *onnx_folder(void) {
    return getenv(ONNX_FOLDER_VARIABLE);
}

bool import_start(const bench_workload *workload, bench_start *start) {
    if (!workload->imported) {
        return true;
    }
    if (!onnx_folder()) {
        return FAIL("%s needs $" ONNX_FOLDER_VARIABLE ", a folder that ./run bench has filled",
                    workload->name);
    }
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s.onnx", onnx_folder(), workload->name);
    dp_module_destroy(start->module);
    start->module = NULL;
    dp_onnx *onnx = NULL;
    double began = seconds_now();
    bool imported = succeeded(dp_module_create(NULL, &start->module)) &&
                    succeeded(dp_onnx_open(path, &onnx)) &&
                    succeeded(dp_onnx_import(start->module, onnx,
                                             DP_ONNX_IMPORT_OPTIONS(.longest = workload->length)));
    start->build_seconds = seconds_now() - began;
    dp_onnx_destroy(onnx);
    return imported;
}
