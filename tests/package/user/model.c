/* Uses dpar_onnx as a program with no protobuf header or flag of its own does. */
#include <dpar/onnx.h>
#include <stdio.h>

int main(int argc, char **argv) {
    dp_onnx *onnx = NULL;
    dp_module *module = NULL;
    if (argc != 2 || dp_onnx_open(argv[1], &onnx) != DP_OK ||
        dp_module_create(NULL, &module) != DP_OK || dp_onnx_import(module, onnx, NULL) != DP_OK) {
        fprintf(stderr, "%s\n", dp_last_error());
        return 1;
    }
    printf("%d parameters\n", dp_parameter_count(module));
    dp_module_destroy(module);
    dp_onnx_destroy(onnx);
}
