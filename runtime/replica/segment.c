#include "runtime/replica/segment.h"

dp_status dp_end_capture(const dp_backend *backend, void *stream, dp_status status, void **graph) {
    dp_error failure;
    dp_error_keep(&failure, status);
    status = backend->end_capture(stream, status == DP_OK ? graph : NULL);
    /* An operation that spoils the capture makes the launches after it fail, through no fault of
     * theirs. */
    bool spoiled = status == DP_ERROR_CALLBACK && failure.status != DP_ERROR_CALLBACK &&
                   failure.status != DP_ERROR_COLLECTIVE && failure.status != DP_ERROR_TIMEOUT;
    return failure.status != DP_OK && !spoiled ? dp_error_raise(&failure) : status;
}

void dp_destroy_graphs(const dp_backend *backend, dp_segment *segments, int32_t count) {
    for (int32_t i = 0; i < count; i++) {
        if (segments[i].graph != NULL) {
            backend->destroy_graph(segments[i].graph);
            segments[i].graph = NULL;
        }
    }
}
