#include "tests/virtual_gpus/self_test/kit.h"

kit make_kit(int device) {
    kit tools;
    SUCCEEDS(cudaSetDevice(device));
    SUCCEEDS(cudaMalloc((void **)&tools.memory, KIT_BYTES));
    SUCCEEDS(cudaStreamCreateWithFlags(&tools.stream, cudaStreamNonBlocking));
    SUCCEEDS(cudaEventCreate(&tools.event));
    SUCCEEDS(cudaMemsetAsync(tools.memory, 0, KIT_BYTES, tools.stream));
    SUCCEEDS(cudaStreamSynchronize(tools.stream));
    return tools;
}

void free_kit(kit tools, int device) {
    SUCCEEDS(cudaSetDevice(device));
    SUCCEEDS(cudaFree(tools.memory));
    SUCCEEDS(cudaStreamDestroy(tools.stream));
    SUCCEEDS(cudaEventDestroy(tools.event));
}

void set_first(kit tools, float value) {
    SUCCEEDS(cudaMemcpyAsync(tools.memory, &value, sizeof value, cudaMemcpyDefault, tools.stream));
    SUCCEEDS(cudaStreamSynchronize(tools.stream));
}

float first_of(kit tools) {
    float value = NAN;
    SUCCEEDS(cudaMemcpyAsync(&value, tools.memory, sizeof value, cudaMemcpyDefault, tools.stream));
    SUCCEEDS(cudaStreamSynchronize(tools.stream));
    return value;
}
