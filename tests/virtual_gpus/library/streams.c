/* Streams and events. Queries and waits work across devices; records and timings do not. */
#include "tests/virtual_gpus/library/internal.h"

static bool is_default(cudaStream_t stream) {
    return stream == NULL || stream == cudaStreamLegacy || stream == cudaStreamPerThread;
}

cudaError_t stream_device(const char *call, cudaStream_t stream, int *device) {
    object found = {.device = enter_context()};
    if (!is_default(stream)) {
        TRY(find_object(call, VGPU_STREAM, stream, &found));
    }
    *device = found.device;
    return cudaSuccess;
}

cudaError_t require_stream(const char *call, cudaStream_t stream, int device) {
    int owner;
    TRY(stream_device(call, stream, &owner));
    if (owner != device) {
        return violation(call, "the stream belongs to device %d, not device %d", owner, device);
    }
    return cudaSuccess;
}

static cudaError_t require_live_stream(const char *call, cudaStream_t stream) {
    int device;
    return stream_device(call, stream, &device);
}

static cudaError_t require_live_event(const char *call, cudaEvent_t event) {
    object found;
    return find_object(call, VGPU_EVENT, event, &found);
}

EXPORT cudaError_t cudaStreamCreateWithPriority(cudaStream_t *pStream, unsigned int flags,
                                                int priority) {
    TRY(begin_allocation());
    TRY(REAL(cudaStreamCreateWithPriority)(pStream, flags, priority));
    add_here(VGPU_STREAM, *pStream, 0);
    return cudaSuccess;
}

EXPORT cudaError_t cudaStreamCreateWithFlags(cudaStream_t *pStream, unsigned int flags) {
    return cudaStreamCreateWithPriority(pStream, flags, 0);
}

EXPORT cudaError_t cudaStreamCreate(cudaStream_t *pStream) {
    return cudaStreamCreateWithPriority(pStream, cudaStreamDefault, 0);
}

EXPORT cudaError_t cudaStreamDestroy(cudaStream_t stream) {
    TRY(remove_object(__func__, VGPU_STREAM, stream));
    return REAL(cudaStreamDestroy)(stream);
}

EXPORT cudaError_t cudaStreamQuery(cudaStream_t stream) {
    TRY(require_live_stream(__func__, stream));
    lock_usage(current_device())->stream_queries++;
    unlock_usage();
    if (fault_strikes(VGPU_FAIL_STREAM_QUERY, current_device())) {
        return fail_with(cudaErrorLaunchFailure);
    }
    return REAL(cudaStreamQuery)(stream);
}

EXPORT cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
    TRY(require_live_stream(__func__, stream));
    return REAL(cudaStreamSynchronize)(stream);
}

EXPORT cudaError_t cudaStreamIsCapturing(cudaStream_t stream,
                                         enum cudaStreamCaptureStatus *pCaptureStatus) {
    TRY(require_live_stream(__func__, stream));
    return REAL(cudaStreamIsCapturing)(stream, pCaptureStatus);
}

EXPORT cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned int flags) {
    TRY(require_live_stream(__func__, stream));
    TRY(require_live_event(__func__, event));
    return REAL(cudaStreamWaitEvent)(stream, event, flags);
}

EXPORT cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned int flags) {
    TRY(begin_allocation());
    TRY(REAL(cudaEventCreateWithFlags)(event, flags));
    add_here(VGPU_EVENT, *event, 0);
    return cudaSuccess;
}

EXPORT cudaError_t cudaEventCreate(cudaEvent_t *event) {
    return cudaEventCreateWithFlags(event, cudaEventDefault);
}

EXPORT cudaError_t cudaEventDestroy(cudaEvent_t event) {
    TRY(remove_object(__func__, VGPU_EVENT, event));
    return REAL(cudaEventDestroy)(event);
}

EXPORT cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
    int device;
    TRY(stream_device(__func__, stream, &device));
    TRY(require_owner(__func__, VGPU_EVENT, event, device));
    return REAL(cudaEventRecord)(event, stream);
}

EXPORT cudaError_t cudaEventQuery(cudaEvent_t event) {
    TRY(require_live_event(__func__, event));
    return REAL(cudaEventQuery)(event);
}

EXPORT cudaError_t cudaEventSynchronize(cudaEvent_t event) {
    TRY(require_live_event(__func__, event));
    return REAL(cudaEventSynchronize)(event);
}

EXPORT cudaError_t cudaEventElapsedTime(float *ms, cudaEvent_t start, cudaEvent_t end) {
    object first;
    TRY(find_object(__func__, VGPU_EVENT, start, &first));
    TRY(require_owner(__func__, VGPU_EVENT, end, first.device));
    return REAL(cudaEventElapsedTime)(ms, start, end);
}
