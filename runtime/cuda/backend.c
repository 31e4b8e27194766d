#include "runtime/cuda/backend.h"

#include "kernels/cuda/code_level.h"
#include "runtime/cuda/check.h"
#include "runtime/cuda/discovery.h"
#include "runtime/cuda/driver.h"
#include "runtime/cuda/libraries.h"

#include <nvtx3/nvToolsExt.h>

static _Thread_local int32_t bound_index;

/* In CUDA's default mode, a capture on any thread of the host program would fail this thread's
 * queries and allocations, and be spoiled by them. */
static dp_status bind_thread(dp_device device) {
    enum cudaStreamCaptureMode mode = cudaStreamCaptureModeThreadLocal;
    bound_index = device.index;
    DP_TRY(DP_CUDA(cudaSetDevice, device.index));
    DP_TRY(DP_CUDA(cudaThreadExchangeStreamCaptureMode, &mode));
    return dp_cuda_note_context(device);
}

static dp_status describe_queue(dp_queue *queue) {
    dp_device_info info = {0};
    DP_TRY(dp_cuda_describe(queue->device.index, &info));
    queue->processors = info.processors;
    queue->capability = info.capability;
    DP_TRY(DP_CUDA(cudaDeviceGetAttribute, &queue->most_shared,
                   cudaDevAttrMaxSharedMemoryPerBlockOptin, queue->device.index));
    return dp_cuda_find_code_level(queue);
}

static dp_status allocation_status(dp_status status, const char *kind, size_t bytes,
                                   void **memory) {
    if (status != DP_OK) {
        *memory = NULL;
    }
    if (status == DP_ERROR_OUT_OF_MEMORY) {
        dp_set_message("out of memory on cuda:%d: could not allocate %zu bytes%s", bound_index,
                       bytes, kind);
    }
    return status;
}

static dp_status allocate(size_t bytes, void **memory) {
    return allocation_status(DP_CUDA(cudaMalloc, memory, bytes), "", bytes, memory);
}

static void release(void *memory) {
    if (memory != NULL) {
        (void)cudaFree(memory);
    }
}

static dp_status allocate_pinned(size_t bytes, void **memory) {
    dp_status status =
        DP_CUDA(cudaHostAlloc, memory, bytes, cudaHostAllocPortable | cudaHostAllocMapped);
    return allocation_status(status, " of pinned host memory", bytes, memory);
}

static void release_pinned(void *memory) {
    if (memory != NULL) {
        (void)cudaFreeHost(memory);
    }
}

static dp_status check_pointer(dp_device device, const void *pointer) {
    struct cudaPointerAttributes attributes;
    bool known = DP_CUDA(cudaPointerGetAttributes, &attributes, pointer) == DP_OK;
    if (known && attributes.type == cudaMemoryTypeManaged) {
        return DP_OK;
    }
    DP_REQUIRE(known && attributes.type == cudaMemoryTypeDevice,
               "the pointer is to host memory, not to memory on cuda:%d", device.index);
    DP_REQUIRE(attributes.device == device.index,
               "the pointer is to memory on cuda:%d, not cuda:%d", attributes.device, device.index);
    return DP_OK;
}

static dp_status create_stream(bool urgent, void **stream) {
    cudaStream_t made = NULL;
    /* A lower number is a higher priority, and CUDA clamps it to what the device has. */
    DP_TRY(DP_CUDA(cudaStreamCreateWithPriority, &made, cudaStreamNonBlocking, urgent ? -1 : 0));
    *stream = made;
    return DP_OK;
}

static void destroy_stream(void *stream) {
    if (stream != NULL) {
        (void)cudaStreamDestroy(stream);
    }
}

static dp_status poll_status(cudaError_t error, bool *done) {
    *done = error == cudaSuccess;
    return error == cudaErrorNotReady ? DP_OK : dp_cuda_status("work on the device", error);
}

static dp_status poll_stream(void *stream, bool *done) {
    return poll_status(cudaStreamQuery(stream), done);
}

static dp_status create_event(bool timed, void **event) {
    cudaEvent_t made = NULL;
    DP_TRY(DP_CUDA(cudaEventCreateWithFlags, &made,
                   timed ? cudaEventDefault : cudaEventDisableTiming));
    *event = made;
    return DP_OK;
}

static void destroy_event(void *event) {
    if (event != NULL) {
        (void)cudaEventDestroy(event);
    }
}

static dp_status poll_event(void *event, bool *done) {
    return poll_status(cudaEventQuery(event), done);
}

static dp_status record(void *event, void *stream) {
    return DP_CUDA(cudaEventRecord, event, stream);
}

static dp_status await(void *stream, void *event) {
    return DP_CUDA(cudaStreamWaitEvent, stream, event, 0);
}

static dp_status elapsed(void *first, void *second, dp_time *time) {
    float milliseconds = 0;
    DP_TRY(DP_CUDA(cudaEventElapsedTime, &milliseconds, first, second));
    *time = (dp_time)((double)milliseconds * DP_MILLISECOND);
    return DP_OK;
}

static dp_status copy(void *to, dp_device to_device, const void *from, dp_device from_device,
                      size_t bytes, void *stream) {
    if (dp_is_gpu(to_device) && dp_is_gpu(from_device) && to_device.index != from_device.index) {
        return DP_CUDA(cudaMemcpyPeerAsync, to, to_device.index, from, from_device.index, bytes,
                       stream);
    }
    return DP_CUDA(cudaMemcpyAsync, to, from, bytes, cudaMemcpyDefault, stream);
}

static dp_status clear(void *memory, size_t bytes, void *stream) {
    return DP_CUDA(cudaMemsetAsync, memory, 0, bytes, stream);
}

/* Without access the driver stages a peer copy through the host by itself. */
static dp_status reach_peer(dp_device device, dp_device peer, bool *opened) {
    int32_t can = 0;
    DP_TRY(dp_cuda_can_access_peer(device.index, peer.index, &can));
    cudaError_t error = can ? cudaDeviceEnablePeerAccess(peer.index, 0) : cudaSuccess;
    *opened = can && error == cudaSuccess;
    if (error == cudaErrorPeerAccessAlreadyEnabled || error == cudaErrorTooManyPeers) {
        (void)cudaGetLastError();
        return DP_OK;
    }
    return dp_cuda_status("cudaDeviceEnablePeerAccess", error);
}

static dp_status leave_peer(dp_device peer) {
    return DP_CUDA(cudaDeviceDisablePeerAccess, peer.index);
}

static dp_status begin_capture(void *stream) {
    return DP_CUDA(cudaStreamBeginCapture, stream, cudaStreamCaptureModeThreadLocal);
}

static dp_status instantiate(cudaGraph_t recorded, void *stream, void **graph) {
    cudaGraphExec_t executable = NULL;
    /* Captured collectives keep their stream's priority. */
    DP_TRY(DP_CUDA(cudaGraphInstantiateWithFlags, &executable, recorded,
                   cudaGraphInstantiateFlagUseNodePriority));
    *graph = executable;
    return DP_CUDA(cudaGraphUpload, executable, stream);
}

static dp_status end_capture(void *stream, void **graph) {
    cudaGraph_t recorded = NULL;
    cudaError_t error = cudaStreamEndCapture(stream, &recorded);
    if (error == cudaErrorStreamCaptureInvalidated || error == cudaErrorStreamCaptureUnjoined) {
        (void)cudaGetLastError();
        return DP_FAIL(DP_ERROR_CALLBACK,
                       "an operation marked DP_OP_CAPTURABLE did something that "
                       "a CUDA graph cannot record, such as waiting or allocating");
    }
    DP_TRY(dp_cuda_status("cudaStreamEndCapture", error));
    dp_status status = graph != NULL ? instantiate(recorded, stream, graph) : DP_OK;
    (void)cudaGraphDestroy(recorded);
    return status;
}

static dp_status launch_graph(void *graph, void *stream) {
    return DP_CUDA(cudaGraphLaunch, graph, stream);
}

static void destroy_graph(void *graph) {
    (void)cudaGraphExecDestroy(graph);
}

static void push_range(const char *name) {
    (void)nvtxRangePushA(name);
}

static void pop_range(void) {
    (void)nvtxRangePop();
}

const dp_backend dp_cuda_backend = {
    .asynchronous = true,
    .bind = bind_thread,
    .push_context = dp_cuda_push_context,
    .pop_context = dp_cuda_pop_context,
    .describe_queue = describe_queue,
    .open_libraries = dp_cuda_open_libraries,
    .close_libraries = dp_cuda_close_libraries,
    .allocate = allocate,
    .release = release,
    .allocate_pinned = allocate_pinned,
    .release_pinned = release_pinned,
    .check_pointer = check_pointer,
    .create_stream = create_stream,
    .destroy_stream = destroy_stream,
    .poll_stream = poll_stream,
    .create_event = create_event,
    .destroy_event = destroy_event,
    .poll_event = poll_event,
    .record = record,
    .await = await,
    .elapsed = elapsed,
    .copy = copy,
    .clear = clear,
    .reach_peer = reach_peer,
    .leave_peer = leave_peer,
    .begin_capture = begin_capture,
    .end_capture = end_capture,
    .launch_graph = launch_graph,
    .destroy_graph = destroy_graph,
    .push_range = push_range,
    .pop_range = pop_range,
};
