#include "tests/bench/scaling/link/communicator.h"

#include "tests/bench/scaling/link/settings.h"

#include <sched.h>
#include <stdlib.h>

static const char *_Atomic last_error = "";

ncclResult_t link_fail(ncclResult_t result, const char *reason) {
    last_error = reason;
    return result;
}

const char *ncclGetLastError(ncclComm_t comm) {
    (void)comm;
    return last_error;
}

ncclResult_t ncclGetUniqueId(ncclUniqueId *uniqueId) {
    *uniqueId = (ncclUniqueId){"modelled link"};
    return ncclSuccess;
}

static ncclResult_t create(struct ncclComm settings, const ncclConfig_t *config, ncclComm_t *comm) {
    if (config != NULL && config->blocking != NCCL_CONFIG_UNDEF_INT) {
        settings.blocking = config->blocking != 0;
    }
    if (config != NULL && config->maxCTAs != NCCL_CONFIG_UNDEF_INT) {
        settings.most_blocks = config->maxCTAs;
    }
    if (settings.rank < 0 || settings.rank >= settings.size || settings.most_blocks < 1) {
        return link_fail(ncclInvalidArgument, "the rank or maxCTAs is out of range");
    }
    const char *problem = link_start();
    if (problem != NULL) {
        return link_fail(ncclInvalidUsage, problem);
    }
    *comm = malloc(sizeof **comm);
    if (*comm == NULL) {
        return link_fail(ncclSystemError, "out of memory");
    }
    **comm = settings;
    return ncclSuccess;
}

ncclResult_t ncclCommInitRankConfig(ncclComm_t *comm, int nranks, ncclUniqueId commId, int rank,
                                    ncclConfig_t *config) {
    (void)commId;
    const struct ncclComm settings = {
        .rank = rank, .size = nranks, .most_blocks = INT32_MAX, .blocking = true};
    return create(settings, config, comm);
}

ncclResult_t ncclCommInitRank(ncclComm_t *comm, int nranks, ncclUniqueId commId, int rank) {
    return ncclCommInitRankConfig(comm, nranks, commId, rank, NULL);
}

/* All the ranks do as this one, so they all get its colour. */
ncclResult_t ncclCommSplit(ncclComm_t comm, int color, int key, ncclComm_t *newcomm,
                           ncclConfig_t *config) {
    (void)key;
    const struct ncclComm settings = {.rank = comm->rank,
                                      .size = comm->size,
                                      .most_blocks = config == NULL ? comm->most_blocks : INT32_MAX,
                                      .blocking = config == NULL ? comm->blocking : true};
    *newcomm = NULL;
    return color == NCCL_SPLIT_NOCOLOR ? ncclSuccess : create(settings, config, newcomm);
}

ncclResult_t ncclCommCount(struct ncclComm *const comm, int *count) {
    *count = comm->size;
    return ncclSuccess;
}

ncclResult_t ncclCommUserRank(struct ncclComm *const comm, int *rank) {
    *rank = comm->rank;
    return ncclSuccess;
}

ncclResult_t ncclCommGetAsyncError(ncclComm_t comm, ncclResult_t *asyncError) {
    *asyncError = comm->launching > 0 ? ncclInProgress : comm->failure;
    return ncclSuccess;
}

ncclResult_t ncclCommFinalize(ncclComm_t comm) {
    while (comm->launching > 0) {
        sched_yield();
    }
    return ncclSuccess;
}

ncclResult_t ncclCommDestroy(ncclComm_t comm) {
    if (comm != NULL) {
        (void)ncclCommFinalize(comm);
        free(comm);
    }
    return ncclSuccess;
}

/* No kernel waits for a peer, so they all end by themselves. */
ncclResult_t ncclCommAbort(ncclComm_t comm) {
    return ncclCommDestroy(comm);
}
