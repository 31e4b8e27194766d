/* A cluster's transport on MPI, through the public API alone. Collectives are non-blocking so that
 * they have a deadline. MPI cannot cancel one, so they work on a buffer of ours, which is abandoned
 * if one never ends. */
#include "runtime/base/clock.h"

#include <dpar/mpi.h>
#include <mpi.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { PIECE_FLOATS = 1 << 20 };

typedef struct transport {
    MPI_Comm communicator;
    int rank;
    int process_count;
    bool finalises;
    bool broken;
    char *buffer;
    size_t capacity;
    pthread_t creator;
    pid_t process;
    int64_t release_timeout_ms;
    struct transport *next; /* among those postponed */
} transport;

static _Atomic(transport *) postponed;

static dp_status fail(dp_status status, const char *message) {
    (void)dp_callback_error("%s", message);
    return status;
}

static dp_status check(transport *mpi, int result) {
    if (result == MPI_SUCCESS) {
        return DP_OK;
    }
    char text[MPI_MAX_ERROR_STRING] = "";
    int length = 0;
    MPI_Error_string(result, text, &length);
    mpi->broken = true;
    (void)dp_callback_error("MPI failed: %s", text);
    return DP_ERROR_COLLECTIVE;
}

static dp_status complete(transport *mpi, int started, MPI_Request *request, dp_time deadline) {
    const struct timespec nap = dp_timespec(200 * DP_MICROSECOND);
    const dp_time grace = dp_now() + 20 * DP_MILLISECOND;
    int done = 0;
    dp_status status = check(mpi, started);
    while (status == DP_OK && !done) {
        status = check(mpi, MPI_Test(request, &done, MPI_STATUS_IGNORE));
        if (!done && dp_now() >= deadline) {
            mpi->broken = true;
            return fail(DP_ERROR_TIMEOUT, "MPI did not finish");
        }
        /* MPI makes progress only while it is polled, so naps start late. */
        if (!done) {
            (void)(dp_now() < grace ? sched_yield() : nanosleep(&nap, NULL));
        }
    }
    return status;
}

static dp_status reserve(transport *mpi, size_t bytes) {
    if (bytes > mpi->capacity) {
        char *grown = realloc(mpi->buffer, bytes);
        if (grown == NULL) {
            return fail(DP_ERROR_OUT_OF_MEMORY, "out of memory on cpu, for MPI's buffer");
        }
        mpi->buffer = grown;
        mpi->capacity = bytes;
    }
    return DP_OK;
}

/* The analyser wants an MPI_Wait for each request, but that has no deadline. */
// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker)
static dp_status all_gather(void *user, const void *own, void *all, size_t bytes,
                            int64_t timeout_ms) {
    transport *mpi = user;
    size_t total = bytes * (size_t)mpi->process_count;
    dp_status status = reserve(mpi, total);
    if (status != DP_OK) {
        return status;
    }
    MPI_Request request;
    memcpy(mpi->buffer + bytes * (size_t)mpi->rank, own, bytes);
    int started = MPI_Iallgather(MPI_IN_PLACE, 0, MPI_BYTE, mpi->buffer, (int)bytes, MPI_BYTE,
                                 mpi->communicator, &request);
    status = complete(mpi, started, &request, dp_now() + timeout_ms * DP_MILLISECOND);
    if (status == DP_OK) {
        memcpy(all, mpi->buffer, total);
    }
    return status;
}

/* MPI's own all-reduce need not give every process the same bits, so one sums and tells the rest.
 */
static dp_status sum_buffer(transport *mpi, int count, dp_time deadline) {
    MPI_Request request;
    bool root = mpi->rank == 0;
    int started = MPI_Ireduce(root ? MPI_IN_PLACE : mpi->buffer, root ? mpi->buffer : NULL, count,
                              MPI_FLOAT, MPI_SUM, 0, mpi->communicator, &request);
    dp_status status = complete(mpi, started, &request, deadline);
    if (status != DP_OK) {
        return status;
    }
    started = MPI_Ibcast(mpi->buffer, count, MPI_FLOAT, 0, mpi->communicator, &request);
    return complete(mpi, started, &request, deadline);
}

static dp_status all_reduce(void *user, float *values, int64_t count, int64_t timeout_ms) {
    transport *mpi = user;
    dp_time deadline = dp_now() + timeout_ms * DP_MILLISECOND;
    dp_status status = reserve(mpi, PIECE_FLOATS * sizeof(float));
    for (int64_t start = 0; start < count && status == DP_OK; start += PIECE_FLOATS) {
        int length = (int)(count - start < PIECE_FLOATS ? count - start : PIECE_FLOATS);
        memcpy(mpi->buffer, values + start, (size_t)length * sizeof(float));
        status = sum_buffer(mpi, length, deadline);
        if (status == DP_OK) {
            memcpy(values + start, mpi->buffer, (size_t)length * sizeof(float));
        }
    }
    return status;
}

/* Finalising waits for every process with no deadline, so they first meet under one. */
static void close_transport(transport *mpi) {
    int finalised = 0;
    MPI_Finalized(&finalised);
    if (!finalised && !mpi->broken && mpi->finalises) {
        MPI_Request request;
        int started = MPI_Ibarrier(mpi->communicator, &request);
        (void)complete(mpi, started, &request, dp_now() + mpi->release_timeout_ms * DP_MILLISECOND);
    }
    if (mpi->broken) {
        /* MPI may still write to it. The pointer stays, to show leak checkers that this is meant.
         */
        static transport *volatile abandoned;
        abandoned = mpi;
        (void)abandoned;
        return;
    }
    if (!finalised) {
        MPI_Comm_free(&mpi->communicator);
    }
    if (!finalised && mpi->finalises) {
        MPI_Finalize();
    }
    free(mpi->buffer);
    free(mpi);
}

static bool is_own(const transport *mpi) {
    return mpi->process == getpid() && pthread_equal(mpi->creator, pthread_self());
}

/* A handle that was stuck is released in the background, and may take the cluster with it. Only the
 * thread that initialised MPI may finalise it, and no other may call it behind the program's back.
 */
static void release(void *user, int64_t timeout_ms) {
    transport *mpi = user;
    mpi->release_timeout_ms = timeout_ms;
    if (is_own(mpi)) {
        close_transport(mpi);
        return;
    }
    mpi->next = atomic_load(&postponed);
    while (!atomic_compare_exchange_weak(&postponed, &mpi->next, mpi)) {
    }
}

/* The one that finalises goes last. */
static void close_postponed(void) {
    transport *last = NULL;
    for (transport *mpi = atomic_exchange(&postponed, NULL), *next = NULL; mpi != NULL;
         mpi = next) {
        next = mpi->next;
        if (is_own(mpi) && mpi->finalises) {
            last = mpi;
        } else if (is_own(mpi)) {
            close_transport(mpi);
        }
    }
    if (last != NULL) {
        close_transport(last);
    }
}

static void close_postponed_at_exit(void) {
    (void)atexit(close_postponed);
}

static dp_status start_mpi(transport *mpi) {
    int initialised = 0;
    int finalised = 0;
    int level = MPI_THREAD_SINGLE;
    MPI_Initialized(&initialised);
    MPI_Finalized(&finalised);
    if (finalised) {
        return fail(DP_ERROR_STATE, "MPI has been finalised, and cannot start again");
    }
    mpi->finalises = !initialised;
    dp_status status =
        check(mpi, initialised ? MPI_Query_thread(&level)
                               : MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &level));
    if (status != DP_OK) {
        return status;
    }
    if (level < MPI_THREAD_SERIALIZED) {
        return fail(DP_ERROR_UNSUPPORTED,
                    "MPI must be initialised with MPI_THREAD_SERIALIZED or more");
    }
    MPI_Request request;
    int started = MPI_Comm_idup(MPI_COMM_WORLD, &mpi->communicator, &request);
    return complete(mpi, started, &request, dp_now() + DP_DEFAULT_TIMEOUT);
}
// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)

static dp_status create(dp_cluster **cluster) {
    if (cluster == NULL) {
        return fail(DP_ERROR_ARGUMENT, "`cluster` is NULL");
    }
    *cluster = NULL;
    transport *mpi = calloc(1, sizeof *mpi);
    if (mpi == NULL) {
        return fail(DP_ERROR_OUT_OF_MEMORY, "out of memory on cpu");
    }
    dp_status status = start_mpi(mpi);
    if (status != DP_OK) {
        free(mpi);
        return status;
    }
    /* After MPI's own handlers, so that this one runs before them. */
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, close_postponed_at_exit);
    mpi->creator = pthread_self();
    mpi->process = getpid();
    MPI_Comm_set_errhandler(mpi->communicator, MPI_ERRORS_RETURN);
    MPI_Comm_rank(mpi->communicator, &mpi->rank);
    MPI_Comm_size(mpi->communicator, &mpi->process_count);
    status = dp_cluster_create(
        DP_CLUSTER_OPTIONS(.rank = mpi->rank, .process_count = mpi->process_count, .user = mpi,
                           .all_gather = all_gather, .all_reduce = all_reduce, .release = release),
        cluster);
    if (status != DP_OK) {
        free(mpi);
    }
    return status;
}

dp_status dp_mpi_cluster_create(dp_cluster **cluster) {
    dp_status status = create(cluster);
    if (status != DP_OK) {
        (void)dp_callback_error("%s: %s", __func__, dp_last_error());
    }
    return status;
}
