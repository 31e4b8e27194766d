/* NCCL's collectives and reductions, turned into calls of the kernel. */
#include "tests/bench/scaling/link/groups.h"

#include <string.h>

static int64_t size_of(ncclDataType_t type) {
    switch (type) {
    case ncclFloat16:
    case ncclBfloat16:
        return 2;
    case ncclInt32:
    case ncclUint32:
    case ncclFloat32:
        return 4;
    case ncclInt64:
    case ncclUint64:
    case ncclFloat64:
        return 8;
    default:
        return 1;
    }
}

static link_type type_to_scale(ncclDataType_t type) {
    return type == ncclBfloat16  ? LINK_BF16
           : type == ncclFloat32 ? LINK_F32
           : type == ncclFloat64 ? LINK_F64
                                 : LINK_BYTES;
}

/* Its place among the communicator's scalars, or -1. */
static int scalar_of(ncclComm_t comm, ncclRedOp_t op) {
    const int index = (int)op - ncclNumOps;
    return index >= 0 && index < MOST_PRODUCTS && comm->has_scalar[index] ? index : -1;
}

ncclResult_t ncclRedOpCreatePreMulSum(ncclRedOp_t *op, void *scalar, ncclDataType_t datatype,
                                      ncclScalarResidence_t residence, ncclComm_t comm) {
    int index = 0;
    while (index < MOST_PRODUCTS && comm->has_scalar[index]) {
        index++;
    }
    if (index == MOST_PRODUCTS || residence != ncclScalarHostImmediate ||
        type_to_scale(datatype) == LINK_BYTES) {
        return link_fail(ncclInvalidUsage,
                         "the modelled link takes 16 scalars of bf16, fp32 or fp64, from the host");
    }
    if (datatype == ncclBfloat16) {
        const uint32_t bits = (uint32_t)((const uint16_t *)scalar)[0] << 16;
        memcpy(&comm->scalars[index], &bits, sizeof bits);
    } else {
        comm->scalars[index] =
            datatype == ncclFloat32 ? *(float *)scalar : (float)*(double *)scalar;
    }
    comm->has_scalar[index] = true;
    *op = (ncclRedOp_t)(ncclNumOps + index);
    return ncclSuccess;
}

ncclResult_t ncclRedOpDestroy(ncclRedOp_t op, ncclComm_t comm) {
    const int index = scalar_of(comm, op);
    if (index < 0) {
        return link_fail(ncclInvalidArgument, "the communicator has no such reduction");
    }
    comm->has_scalar[index] = false;
    return ncclSuccess;
}

static link_call copy_call(link_collective collective, const void *send, void *receive,
                           size_t count, ncclDataType_t type, ncclComm_t comm) {
    const bool has_parts = collective == LINK_REDUCE_SCATTER || collective == LINK_ALL_GATHER;
    const int64_t bytes = (int64_t)count * size_of(type) * (has_parts ? comm->size : 1);
    return (link_call){.message = {collective, bytes, comm->most_blocks, false},
                       .send = send,
                       .receive = receive,
                       .rank = comm->rank,
                       .size = comm->size,
                       .type = LINK_BYTES,
                       .factor = 1};
}

static ncclResult_t reduce(link_call call, ncclDataType_t type, ncclRedOp_t op, ncclComm_t comm,
                           cudaStream_t stream) {
    if (op == ncclMax || op == ncclMin || op == ncclAvg) {
        return link_submit(comm, call, stream);
    }
    const int index = scalar_of(comm, op);
    call.type = type_to_scale(type);
    if (call.type == LINK_BYTES || (op != ncclSum && index < 0)) {
        return link_fail(ncclInvalidUsage,
                         "the modelled link has no such reduction; it sums bf16, fp32 and fp64");
    }
    call.factor = (float)comm->size * (index < 0 ? 1 : comm->scalars[index]);
    return link_submit(comm, call, stream);
}

ncclResult_t ncclAllReduce(const void *sendbuff, void *recvbuff, size_t count,
                           ncclDataType_t datatype, ncclRedOp_t op, ncclComm_t comm,
                           cudaStream_t stream) {
    return reduce(copy_call(LINK_ALL_REDUCE, sendbuff, recvbuff, count, datatype, comm), datatype,
                  op, comm, stream);
}

ncclResult_t ncclReduceScatter(const void *sendbuff, void *recvbuff, size_t recvcount,
                               ncclDataType_t datatype, ncclRedOp_t op, ncclComm_t comm,
                               cudaStream_t stream) {
    return reduce(copy_call(LINK_REDUCE_SCATTER, sendbuff, recvbuff, recvcount, datatype, comm),
                  datatype, op, comm, stream);
}

ncclResult_t ncclAllGather(const void *sendbuff, void *recvbuff, size_t sendcount,
                           ncclDataType_t datatype, ncclComm_t comm, cudaStream_t stream) {
    return link_submit(
        comm, copy_call(LINK_ALL_GATHER, sendbuff, recvbuff, sendcount, datatype, comm), stream);
}

/* Only the root has anything to send. Any other rank is taken to hold its data already. */
ncclResult_t ncclBroadcast(const void *sendbuff, void *recvbuff, size_t count,
                           ncclDataType_t datatype, int root, ncclComm_t comm,
                           cudaStream_t stream) {
    const void *source = root == comm->rank ? sendbuff : recvbuff;
    return link_submit(comm, copy_call(LINK_BROADCAST, source, recvbuff, count, datatype, comm),
                       stream);
}

ncclResult_t ncclBcast(void *buff, size_t count, ncclDataType_t datatype, int root, ncclComm_t comm,
                       cudaStream_t stream) {
    return ncclBroadcast(buff, buff, count, datatype, root, comm, stream);
}
