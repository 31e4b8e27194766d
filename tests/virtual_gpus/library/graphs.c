/* Graphs. Each belongs to the device whose stream captured it, and is used only there. */
#include "tests/virtual_gpus/library/internal.h"

static atomic_bool holding[VGPU_MAX_DEVICES];
static atomic_uint ever_held[VGPU_MAX_DEVICES];
static _Thread_local int64_t launches_here;

int64_t own_graph_launches(void) {
    return launches_here;
}

void hold_graphs(int device, bool hold) {
    holding[device] = hold;
    *release_count(STALL_OF_GRAPH, device) = ever_held[device];
}

void release_graph(int device) {
    ++*release_count(STALL_OF_GRAPH, device);
}

EXPORT cudaError_t cudaStreamBeginCapture(cudaStream_t stream, enum cudaStreamCaptureMode mode) {
    TRY(require_stream(__func__, stream, current_device()));
    return REAL(cudaStreamBeginCapture)(stream, mode);
}

EXPORT cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t *pGraph) {
    TRY(require_stream(__func__, stream, current_device()));
    TRY(REAL(cudaStreamEndCapture)(stream, pGraph));
    add_here(VGPU_GRAPH, *pGraph, 0);
    return cudaSuccess;
}

EXPORT cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
    TRY(remove_object(__func__, VGPU_GRAPH, graph));
    return REAL(cudaGraphDestroy)(graph);
}

EXPORT cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t *pGraphExec, cudaGraph_t graph,
                                                 unsigned long long flags) {
    TRY(require_owner(__func__, VGPU_GRAPH, graph, current_device()));
    TRY(begin_allocation());
    TRY(REAL(cudaGraphInstantiateWithFlags)(pGraphExec, graph, flags));
    add_here(VGPU_EXECUTABLE_GRAPH, *pGraphExec, 0);
    return cudaSuccess;
}

EXPORT cudaError_t cudaGraphInstantiate(cudaGraphExec_t *pGraphExec, cudaGraph_t graph,
                                        unsigned long long flags) {
    return cudaGraphInstantiateWithFlags(pGraphExec, graph, flags);
}

EXPORT cudaError_t cudaGraphExecDestroy(cudaGraphExec_t graphExec) {
    TRY(remove_object(__func__, VGPU_EXECUTABLE_GRAPH, graphExec));
    return REAL(cudaGraphExecDestroy)(graphExec);
}

static cudaError_t require_at_home(const char *call, cudaGraphExec_t graph, cudaStream_t stream) {
    TRY(require_stream(call, stream, current_device()));
    return require_owner(call, VGPU_EXECUTABLE_GRAPH, graph, current_device());
}

EXPORT cudaError_t cudaGraphUpload(cudaGraphExec_t graphExec, cudaStream_t stream) {
    TRY(require_at_home(__func__, graphExec, stream));
    return REAL(cudaGraphUpload)(graphExec, stream);
}

EXPORT cudaError_t cudaGraphLaunch(cudaGraphExec_t graphExec, cudaStream_t stream) {
    TRY(require_at_home(__func__, graphExec, stream));
    const int device = current_device();
    if (fault_strikes(VGPU_FAIL_LAUNCH, device)) {
        return fail_with(cudaErrorLaunchFailure);
    }
    if (holding[device]) {
        stall_until(stream, release_count(STALL_OF_GRAPH, device), ++ever_held[device]);
    }
    launches_here++;
    lock_usage(device)->graph_launches++;
    unlock_usage();
    return REAL(cudaGraphLaunch)(graphExec, stream);
}
