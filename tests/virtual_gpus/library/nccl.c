/* NCCL: checks each call, and sends it to the copy of the communicator's device. */
#include "tests/virtual_gpus/library/internal.h"

#include <nccl.h>
#include <unistd.h>

/* nccl.h gives these no prototype. NOLINTBEGIN(readability-redundant-declaration) */
EXPORT ncclResult_t ncclGroupStart(void);
EXPORT ncclResult_t ncclGroupEnd(void);
/* NOLINTEND(readability-redundant-declaration) */

#define ON(device, name)                                                                           \
    __extension__({                                                                                \
        static _Atomic(any_function) caches_[VGPU_MAX_DEVICES];                                    \
        (__typeof__(&(name)))find_in_copy(caches_, device, #name);                                 \
    })

#define CHECK(call)                                                                                \
    do {                                                                                           \
        if ((call) != cudaSuccess) {                                                               \
            return ncclInvalidArgument;                                                            \
        }                                                                                          \
    } while (0)

/* The planted faults of one device. */
typedef struct device_faults {
    atomic_bool reported; /* ncclGetLastError has the planted text */
    _Atomic(ncclComm_t) stalled;
    _Atomic(ncclComm_t) failed;
    _Atomic(cudaStream_t) signalling; /* its collectives are to finish before an abort */
} device_faults;

static device_faults faults[VGPU_MAX_DEVICES];

/* An all-reduce in a group, which reaches its stream only when that ends. */
typedef struct grouped_sum {
    ncclComm_t comm;
    void *result;
    size_t bytes;
    cudaStream_t stream;
} grouped_sum;

static _Thread_local int group_depth;
static _Thread_local grouped_sum to_tamper_with;

static any_function find_in_copy(_Atomic(any_function) *caches, int device, const char *name) {
    if (caches[device] == NULL) {
        caches[device] = find_function(nccl_copy(device), name);
    }
    return caches[device];
}

static ncclResult_t planted_failure(int device) {
    faults[device].reported = true;
    return ncclSystemError;
}

EXPORT const char *ncclGetLastError(ncclComm_t comm) {
    count_call();
    const int device = current_device();
    return faults[device].reported ? VGPU_NCCL_FAILURE_TEXT : ON(device, ncclGetLastError)(comm);
}

EXPORT ncclResult_t ncclGetVersion(int *version) {
    *version = nccl_version();
    return *version != 0 ? ncclSuccess : REAL(ncclGetVersion)(version);
}

EXPORT ncclResult_t ncclGetUniqueId(ncclUniqueId *uniqueId) {
    count_call();
    return ON(current_device(), ncclGetUniqueId)(uniqueId);
}

/* A non-blocking call may return before its work is on the stream. */
static ncclResult_t await_launch(int device, ncclComm_t comm, ncclResult_t result) {
    while (result == ncclInProgress) {
        (void)ON(device, ncclCommGetAsyncError)(comm, &result);
    }
    return result;
}

static ncclResult_t tamper_once_launched(int device, ncclResult_t result) {
    const grouped_sum sum = to_tamper_with;
    if (group_depth == 0 && sum.comm != NULL) {
        to_tamper_with = (grouped_sum){0};
        result = await_launch(device, sum.comm, result);
        record_or_replay(device, sum.result, sum.bytes, sum.stream);
    }
    return result;
}

EXPORT ncclResult_t ncclGroupStart(void) {
    count_call();
    group_depth++;
    return ON(current_device(), ncclGroupStart)();
}

EXPORT ncclResult_t ncclGroupEnd(void) {
    count_call();
    group_depth--;
    return tamper_once_launched(current_device(), ON(current_device(), ncclGroupEnd)());
}

EXPORT ncclResult_t ncclCommInitRankConfig(ncclComm_t *comm, int nranks, ncclUniqueId commId,
                                           int rank, ncclConfig_t *config) {
    const int device = enter_context();
    (void)release_count(STALL_OF_COLLECTIVE, device); /* before any collective is running */
    *comm = NULL;
    faults[device].reported = false;
    if (fault_strikes(VGPU_FAIL_NCCL_START, device)) {
        return planted_failure(device);
    }
    const ncclResult_t result =
        ON(device, ncclCommInitRankConfig)(comm, nranks, commId, rank, config);
    if (*comm != NULL) {
        add_here(VGPU_COMMUNICATOR, *comm, 0);
    }
    return result;
}

EXPORT ncclResult_t ncclCommGetAsyncError(ncclComm_t comm, ncclResult_t *asyncError) {
    object rank;
    CHECK(find_object(__func__, VGPU_COMMUNICATOR, comm, &rank));
    if (faults[rank.device].failed == comm) {
        *asyncError = planted_failure(rank.device);
        return ncclSuccess;
    }
    return ON(rank.device, ncclCommGetAsyncError)(comm, asyncError);
}

EXPORT ncclResult_t ncclRedOpCreatePreMulSum(ncclRedOp_t *op, void *scalar, ncclDataType_t datatype,
                                             ncclScalarResidence_t residence, ncclComm_t comm) {
    object rank;
    CHECK(find_object(__func__, VGPU_COMMUNICATOR, comm, &rank));
    return ON(rank.device, ncclRedOpCreatePreMulSum)(op, scalar, datatype, residence, comm);
}

EXPORT ncclResult_t ncclCommFinalize(ncclComm_t comm) {
    object rank;
    CHECK(find_object(__func__, VGPU_COMMUNICATOR, comm, &rank));
    return ON(rank.device, ncclCommFinalize)(comm);
}

static cudaError_t forget_rank(const char *call, ncclComm_t comm, object *rank) {
    TRY(find_object(call, VGPU_COMMUNICATOR, comm, rank));
    TRY(remove_object(call, VGPU_COMMUNICATOR, comm));
    if (faults[rank->device].stalled == comm) {
        faults[rank->device].stalled = NULL;
        faults[rank->device].failed = NULL;
        ++*release_count(STALL_OF_COLLECTIVE, rank->device);
    }
    return cudaSuccess;
}

EXPORT ncclResult_t ncclCommDestroy(ncclComm_t comm) {
    object rank;
    CHECK(forget_rank(__func__, comm, &rank));
    return ON(rank.device, ncclCommDestroy)(comm);
}

EXPORT ncclResult_t ncclCommAbort(ncclComm_t comm) {
    object rank;
    CHECK(forget_rank(__func__, comm, &rank));
    cudaStream_t signalling = atomic_exchange(&faults[rank.device].signalling, NULL);
    if (signalling != NULL) {
        ++*release_count(STALL_OF_COLLECTIVE, rank.device);
        (void)REAL(cudaStreamSynchronize)(signalling);
    }
    if (fault_strikes(VGPU_SLOW_ABORT, rank.device)) {
        (void)sleep(VGPU_SLOW_ABORT_SECONDS);
    }
    return ON(rank.device, ncclCommAbort)(comm);
}

/* Holds the stream as a collective that never ends would. The other ranks wait in the real one. */
static ncclResult_t stall(int device, ncclComm_t comm, cudaStream_t stream) {
    faults[device].stalled = comm;
    const atomic_uint *releases = release_count(STALL_OF_COLLECTIVE, device);
    stall_until(stream, releases, *releases + 1);
    return ncclSuccess;
}

/* Whether a planted fault takes the place of this collective, and if so with what result. */
static bool is_sabotaged(int device, ncclComm_t comm, cudaStream_t stream, ncclResult_t *result) {
    if (fault_strikes(VGPU_FAIL_COLLECTIVE, device)) {
        *result = planted_failure(device);
        return true;
    }
    const bool fails_later = fault_strikes(VGPU_FAIL_COLLECTIVE_LATER, device);
    if (fails_later) {
        faults[device].failed = comm;
    }
    if (fails_later || faults[device].stalled == comm ||
        fault_strikes(VGPU_STALL_COLLECTIVE, device)) {
        *result = stall(device, comm, stream);
        return true;
    }
    return false;
}

static cudaError_t require_local(const char *call, const void *buffer, int device) {
    object found;
    if (find_memory((uintptr_t)buffer, &found) && found.kind == VGPU_MEMORY &&
        found.device != device) {
        return violation(call, "a buffer belongs to device %d, not device %d", found.device,
                         device);
    }
    return cudaSuccess;
}

static cudaError_t check_collective(const char *call, const void *sent, const void *received,
                                    ncclComm_t comm, cudaStream_t stream, int *device) {
    TRY(stream_device(call, stream, device));
    /* The thread that launches for an older NCCL ends by selecting device 0. */
    if (nccl_version() != 0 && nccl_version() < NCCL_VERSION(2, 24, 0)) {
        TRY(make_context(0));
    }
    TRY(require_owner(call, VGPU_COMMUNICATOR, comm, *device));
    TRY(require_local(call, sent, *device));
    return require_local(call, received, *device);
}

static size_t bytes_in(ncclDataType_t type) {
    switch (type) {
    case ncclInt64:
    case ncclUint64:
    case ncclFloat64:
        return 8;
    case ncclInt32:
    case ncclUint32:
    case ncclFloat32:
        return 4;
    case ncclFloat16:
    case ncclBfloat16:
        return 2;
    default:
        return 1;
    }
}

static void stall_and_spoil(int device, void *data, size_t bytes, cudaStream_t stream) {
    const atomic_uint *releases = release_count(STALL_OF_COLLECTIVE, device);
    faults[device].signalling = stream;
    stall_until(stream, releases, *releases + 1);
    (void)REAL(cudaMemsetAsync)(data, 0, bytes / 16 * 8, stream);
}

EXPORT ncclResult_t ncclAllReduce(const void *sendbuff, void *recvbuff, size_t count,
                                  ncclDataType_t datatype, ncclRedOp_t op, ncclComm_t comm,
                                  cudaStream_t stream) {
    int device;
    CHECK(check_collective(__func__, sendbuff, recvbuff, comm, stream, &device));
    ncclResult_t result;
    if (is_sabotaged(device, comm, stream, &result)) {
        return result;
    }
    const size_t bytes = count * bytes_in(datatype);
    if (fault_strikes(VGPU_STALL_AND_SIGNAL, device)) {
        stall_and_spoil(device, recvbuff, bytes, stream);
    }
    vgpu_usage *usage = lock_usage(device);
    usage->all_reduces++;
    usage->all_reduce_bytes += (int64_t)bytes;
    usage->plain_sums += op == ncclSum;
    unlock_usage();
    result = ON(device, ncclAllReduce)(sendbuff, recvbuff, count, datatype, op, comm, stream);
    if (tampers_with_sums(device)) {
        to_tamper_with = (grouped_sum){comm, recvbuff, bytes, stream};
    }
    return tamper_once_launched(device, result);
}

EXPORT ncclResult_t ncclBroadcast(const void *sendbuff, void *recvbuff, size_t count,
                                  ncclDataType_t datatype, int root, ncclComm_t comm,
                                  cudaStream_t stream) {
    int device;
    CHECK(check_collective(__func__, sendbuff, recvbuff, comm, stream, &device));
    ncclResult_t result;
    if (is_sabotaged(device, comm, stream, &result)) {
        return result;
    }
    return ON(device, ncclBroadcast)(sendbuff, recvbuff, count, datatype, root, comm, stream);
}

EXPORT ncclResult_t ncclReduceScatter(const void *sendbuff, void *recvbuff, size_t recvcount,
                                      ncclDataType_t datatype, ncclRedOp_t op, ncclComm_t comm,
                                      cudaStream_t stream) {
    int device;
    CHECK(check_collective(__func__, sendbuff, recvbuff, comm, stream, &device));
    ncclResult_t result;
    return is_sabotaged(device, comm, stream, &result)
               ? result
               : ON(device, ncclReduceScatter)(sendbuff, recvbuff, recvcount, datatype, op, comm,
                                               stream);
}

EXPORT ncclResult_t ncclAllGather(const void *sendbuff, void *recvbuff, size_t sendcount,
                                  ncclDataType_t datatype, ncclComm_t comm, cudaStream_t stream) {
    int device;
    CHECK(check_collective(__func__, sendbuff, recvbuff, comm, stream, &device));
    ncclResult_t result;
    return is_sabotaged(device, comm, stream, &result)
               ? result
               : ON(device, ncclAllGather)(sendbuff, recvbuff, sendcount, datatype, comm, stream);
}
