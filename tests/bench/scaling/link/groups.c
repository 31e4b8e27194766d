/* As in NCCL, a group that has a non-blocking communicator is launched by a new thread. That is
 * most of what such a call costs the host. */
#include "tests/bench/scaling/link/groups.h"

#include "tests/bench/scaling/link/settings.h"

#include <pthread.h>
#include <stdlib.h>

/* nccl.h gives these no prototype. NOLINTBEGIN(readability-redundant-declaration) */
ncclResult_t ncclGroupStart(void);
ncclResult_t ncclGroupEnd(void);
/* NOLINTEND(readability-redundant-declaration) */

typedef struct waiting_call {
    struct waiting_call *next;
    ncclComm_t comm;
    link_call call;
    cudaStream_t stream;
} waiting_call;

static _Thread_local int depth;
static _Thread_local waiting_call *open_group;

/* Moves the first calls into a batch, and frees them. Returns the rest. */
static waiting_call *take_batch(waiting_call *calls, link_batch *batch) {
    const waiting_call first = *calls;
    while (calls != NULL && calls->comm == first.comm && calls->stream == first.stream &&
           batch->count < LINK_KERNEL_CALLS) {
        waiting_call *taken = calls;
        batch->calls[batch->count++] = taken->call;
        calls = taken->next;
        free(taken);
    }
    return calls;
}

/* Frees the calls. */
static ncclResult_t launch(waiting_call *calls) {
    ncclResult_t result = ncclSuccess;
    while (calls != NULL) {
        const waiting_call first = *calls;
        link_batch batch = {0};
        calls = take_batch(calls, &batch);
        const char *problem = link_queue(&batch, first.stream);
        if (problem != NULL) {
            result = link_fail(ncclUnhandledCudaError, problem);
            first.comm->failure = result;
        }
        first.comm->launching -= first.comm->blocking ? 0 : batch.count;
    }
    return result;
}

static void *launch_in_background(void *calls) {
    (void)launch(calls);
    return NULL;
}

ncclResult_t ncclGroupStart(void) {
    depth++;
    return ncclSuccess;
}

ncclResult_t ncclGroupEnd(void) {
    if (depth == 0) {
        return link_fail(ncclInvalidUsage, "no group is open");
    }
    if (--depth > 0) {
        return ncclSuccess;
    }
    waiting_call *calls = open_group;
    open_group = NULL;
    bool blocking = true;
    for (const waiting_call *each = calls; each != NULL; each = each->next) {
        blocking &= each->comm->blocking;
        each->comm->launching += each->comm->blocking ? 0 : 1;
    }
    pthread_t thread;
    if (blocking || pthread_create(&thread, NULL, launch_in_background, calls) != 0) {
        return launch(calls);
    }
    pthread_detach(thread);
    return ncclInProgress;
}

ncclResult_t link_submit(ncclComm_t comm, link_call call, cudaStream_t stream) {
    if (comm->launching > 0) {
        return link_fail(ncclInvalidArgument, "the communicator's last call is still in progress");
    }
    if (call.message.bytes == 0) {
        return ncclSuccess;
    }
    waiting_call **end = &open_group;
    for (; *end != NULL; end = &(*end)->next) {
        call.message.shares_latency |= (*end)->comm == comm && (*end)->stream == stream;
    }
    *end = malloc(sizeof **end);
    if (*end == NULL) {
        return link_fail(ncclSystemError, "out of memory");
    }
    **end = (waiting_call){NULL, comm, call, stream};
    (void)ncclGroupStart();
    return ncclGroupEnd();
}
