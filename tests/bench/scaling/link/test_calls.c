/* Placements: cpu */
/* The link's times, and what NCCL's functions ask of its kernel. This file is the device. */
#include "tests/bench/scaling/link/communicator.h"
#include "tests/support/support.h"

#include <pthread.h>
#include <stdlib.h>

#define MIB (INT64_C(1) << 20)

typedef struct launch {
    link_call call;
    int32_t blocks;
    int32_t captured_blocks;
    double microseconds;
    pthread_t thread;
    int32_t place; /* in its kernel */
} launch;

static launch launches[8];
static int launch_count;
static link_settings uploaded;
static const char *launch_problem;
static pthread_mutex_t device_lock = PTHREAD_MUTEX_INITIALIZER;
static char buffer[1];

const char *link_open_device(void) {
    return NULL;
}

const char *link_upload(const link_settings *settings) {
    uploaded = *settings;
    return NULL;
}

const char *link_take_tally(link_tally *tally) {
    *tally = (link_tally){.collectives = (uint64_t)launch_count};
    launch_count = 0;
    return NULL;
}

const char *link_launch(const link_batch *queued, int32_t blocks, int32_t captured_blocks,
                        void *stream) {
    (void)stream;
    pthread_mutex_lock(&device_lock);
    for (int32_t i = 0; i < queued->count; i++) {
        const link_call *call = &queued->calls[i];
        launches[launch_count++] =
            (launch){*call,           blocks,
                     captured_blocks, link_nanoseconds(&uploaded, &call->message) / 1000,
                     pthread_self(),  i};
    }
    pthread_mutex_unlock(&device_lock);
    return launch_problem;
}

static ncclComm_t join(int blocking, int most_blocks) {
    ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
    config.blocking = blocking;
    config.maxCTAs = most_blocks;
    ncclUniqueId id;
    ncclComm_t comm = NULL;
    setenv("MODELLED_LINK", "8,370,20,16", 1);
    ASSERT_EQUAL(ncclGetUniqueId(&id), ncclSuccess);
    ASSERT_EQUAL(ncclCommInitRankConfig(&comm, 8, id, 0, &config), ncclSuccess);
    return comm;
}

static ncclResult_t sum_bytes(ncclComm_t comm, int64_t bytes, ncclRedOp_t op) {
    return ncclAllReduce(buffer, buffer, (size_t)bytes / 4, ncclFloat32, op, comm, NULL);
}

static ncclResult_t wait_for(ncclComm_t comm) {
    ncclResult_t state = ncclInProgress;
    while (state == ncclInProgress) {
        ASSERT_EQUAL(ncclCommGetAsyncError(comm, &state), ncclSuccess);
    }
    return state;
}

/* 37 MB take 100 µs at 370 GB/s. */
TEST(each_collective_takes_its_passes) {
    ncclComm_t comm = join(1, NCCL_CONFIG_UNDEF_INT);
    ASSERT_EQUAL(sum_bytes(comm, 37000000, ncclSum), ncclSuccess);
    ncclReduceScatter(buffer, buffer, 37000000 / 8 / 4, ncclFloat32, ncclAvg, comm, NULL);
    ncclAllGather(buffer, buffer, 37000000 / 8 / 2, ncclBfloat16, comm, NULL);
    ncclBcast(buffer, 37000000 / 8, ncclInt64, 0, comm, NULL);
    const double expected[] = {20 + 175, 20 + 87.5, 20 + 87.5, 20 + 100};
    for (int i = 0; i < 4; i++) {
        ASSERT_NEAR(launches[i].microseconds, expected[i], 1e-5);
        ASSERT_EQUAL(launches[i].blocks, 16);
    }
    ASSERT(launches[0].call.factor == 8 && launches[1].call.factor == 1);
}

TEST(blocks_follow_the_bytes_and_the_communicator) {
    ncclComm_t unlimited = join(1, NCCL_CONFIG_UNDEF_INT);
    sum_bytes(unlimited, 0, ncclSum);
    sum_bytes(unlimited, 65536, ncclSum);
    sum_bytes(unlimited, 65540, ncclSum);
    sum_bytes(join(1, 4), 37000000, ncclSum);
    sum_bytes(join(1, 32), 37000000, ncclSum);
    ASSERT_EQUAL(launch_count, 4);
    ASSERT(launches[0].blocks == 1 && launches[1].blocks == 2);
    ASSERT(launches[2].blocks == 4 && launches[3].blocks == 16);
    ASSERT_NEAR(launches[2].microseconds, 20 + 4 * 175, 1e-5);
    ASSERT_NEAR(launches[3].microseconds, 20 + 175, 1e-5);
}

TEST(a_switch_changes_the_time_but_not_the_sum) {
    ncclComm_t comm = join(1, NCCL_CONFIG_UNDEF_INT);
    link_tally tally;
    sum_bytes(comm, MIB, ncclSum);
    ASSERT(modelled_link_switch("2,28,30,4", &tally) && tally.collectives == 1);
    sum_bytes(comm, 28000000, ncclSum);
    ASSERT_NEAR(launches[0].microseconds, 30 + 1000, 1e-5);
    ASSERT(launches[0].blocks == 4 && launches[0].captured_blocks == 16);
    ASSERT(launches[0].call.factor == 8);
    const char *const refused[] = {"2,28,30,17", "1,28,30,4", "2,0,30,4", "2,28,30", "2,28,30,4x"};
    for (int i = 0; i < 5; i++) {
        ASSERT(!modelled_link_switch(refused[i], &tally));
    }
}

TEST(a_group_waits_for_its_end_and_shares_a_latency_and_a_kernel) {
    ncclComm_t comm = join(1, NCCL_CONFIG_UNDEF_INT);
    ncclGroupStart();
    ncclGroupStart();
    sum_bytes(comm, 37000000, ncclSum);
    sum_bytes(comm, 37000000, ncclSum);
    sum_bytes(join(1, NCCL_CONFIG_UNDEF_INT), 37000000, ncclSum);
    ASSERT(ncclGroupEnd() == ncclSuccess && launch_count == 0);
    ASSERT(ncclGroupEnd() == ncclSuccess && launch_count == 3);
    ASSERT_CLOSE(
        FLOATS(launches[0].microseconds, launches[1].microseconds, launches[2].microseconds),
        FLOATS(195, 175, 195), 1e-5);
    ASSERT(launches[1].place == 1 && launches[2].place == 0);
    ASSERT(pthread_equal(launches[0].thread, pthread_self()));
    ASSERT_EQUAL(ncclGroupEnd(), ncclInvalidUsage);
}

TEST(a_non_blocking_call_is_launched_by_another_thread) {
    ncclComm_t comm = join(0, NCCL_CONFIG_UNDEF_INT);
    pthread_mutex_lock(&device_lock);
    ASSERT_EQUAL(sum_bytes(comm, MIB, ncclSum), ncclInProgress);
    ASSERT_EQUAL(sum_bytes(comm, MIB, ncclSum), ncclInvalidArgument);
    pthread_mutex_unlock(&device_lock);
    ASSERT_EQUAL(wait_for(comm), ncclSuccess);
    ASSERT(launch_count == 1 && !pthread_equal(launches[0].thread, pthread_self()));

    launch_problem = "no such stream";
    ASSERT_EQUAL(sum_bytes(comm, MIB, ncclSum), ncclInProgress);
    ASSERT_EQUAL(wait_for(comm), ncclUnhandledCudaError);
    ASSERT_CONTAINS(ncclGetLastError(comm), "no such stream");
    ASSERT_EQUAL(ncclCommAbort(comm), ncclSuccess);
}

/* As dpar ends its two. */
TEST(communicators_are_aborted_in_a_group) {
    ncclComm_t buckets = join(0, NCCL_CONFIG_UNDEF_INT);
    ncclComm_t urgent = join(0, 4);
    ASSERT_EQUAL(sum_bytes(buckets, MIB, ncclSum), ncclInProgress);
    ASSERT_EQUAL(sum_bytes(urgent, MIB, ncclSum), ncclInProgress);
    ASSERT_EQUAL(ncclGroupStart(), ncclSuccess);
    ASSERT_EQUAL(ncclCommAbort(buckets), ncclSuccess);
    ASSERT_EQUAL(ncclCommAbort(urgent), ncclSuccess);
    ASSERT_EQUAL(ncclGroupEnd(), ncclSuccess);
    ASSERT_EQUAL(launch_count, 2);
}

TEST(a_premultiplied_sum_has_its_scalar) {
    ncclComm_t comm = join(1, NCCL_CONFIG_UNDEF_INT);
    float half = 0.5F;
    uint16_t bf16_two = 0x4000;
    ncclRedOp_t first = ncclSum;
    ncclRedOp_t second = ncclSum;
    ncclRedOpCreatePreMulSum(&first, &half, ncclFloat32, ncclScalarHostImmediate, comm);
    ncclRedOpCreatePreMulSum(&second, &bf16_two, ncclBfloat16, ncclScalarHostImmediate, comm);
    sum_bytes(comm, MIB, first);
    ncclAllReduce(buffer, buffer, 8, ncclBfloat16, second, comm, NULL);
    ASSERT(launches[0].call.factor == 4 && launches[0].call.type == LINK_F32);
    ASSERT(launches[1].call.factor == 16 && launches[1].call.type == LINK_BF16);
    ASSERT_EQUAL(ncclRedOpDestroy(first, comm), ncclSuccess);
    ASSERT_EQUAL(sum_bytes(comm, MIB, first), ncclInvalidUsage);
}

TEST(what_is_not_modelled_is_refused) {
    ncclComm_t comm = NULL;
    unsetenv("MODELLED_LINK");
    ASSERT_EQUAL(ncclCommInitRank(&comm, 8, (ncclUniqueId){""}, 0), ncclInvalidUsage);
    ASSERT_CONTAINS(ncclGetLastError(NULL), "$MODELLED_LINK");
    comm = join(1, NCCL_CONFIG_UNDEF_INT);
    ASSERT_EQUAL(sum_bytes(comm, MIB, ncclProd), ncclInvalidUsage);
    ASSERT_EQUAL(ncclSend(buffer, 1, ncclUint8, 1, comm, NULL), ncclInvalidUsage);
    ASSERT_CONTAINS(ncclGetLastError(NULL), "has no ncclSend");
    ASSERT_EQUAL(launch_count, 0);
}
