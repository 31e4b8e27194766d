/* The rest of what makes or takes a communicator. NCCL's own functions would crash on ours. */
#include "tests/bench/scaling/link/communicator.h"

/* They read no argument, so one signature serves, under a name that nccl.h has not declared. */
#define REFUSE(name)                                                                               \
    LINK_EXPORT ncclResult_t refuse_##name(void) __asm__(#name);                                   \
    ncclResult_t refuse_##name(void) {                                                             \
        return link_fail(ncclInvalidUsage, "the modelled link has no " #name);                     \
    }

REFUSE(ncclAlltoAll)
REFUSE(ncclCommCuDevice)
REFUSE(ncclCommDeregister)
REFUSE(ncclCommInitAll)
REFUSE(ncclCommInitRankScalable)
REFUSE(ncclCommRegister)
REFUSE(ncclCommRevoke)
REFUSE(ncclCommShrink)
REFUSE(ncclCommWindowDeregister)
REFUSE(ncclCommWindowRegister)
REFUSE(ncclDevCommCreate)
REFUSE(ncclDevCommDestroy)
REFUSE(ncclGather)
REFUSE(ncclGroupSimulateEnd)
REFUSE(ncclRecv)
REFUSE(ncclReduce)
REFUSE(ncclScatter)
REFUSE(ncclSend)
