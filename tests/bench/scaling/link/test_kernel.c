/* Placements: gpu */
/* What the link's collectives leave in memory, and that a graph follows a change of link. */
#include "tests/bench/scaling/link/communicator.h"
#include "tests/support/support.h"

#include <stdlib.h>

enum { RANKS = 8 };

#define ASSERT_SUCCEEDS(call) ASSERT_EQUAL(call, 0)

static ncclComm_t join(void) {
    ncclComm_t comm = NULL;
    setenv("MODELLED_LINK", "8,370,20,16", 1);
    ASSERT_SUCCEEDS(ncclCommInitRank(&comm, RANKS, (ncclUniqueId){""}, 0));
    return comm;
}

static float *on_device(floats values) {
    void *data = NULL;
    const size_t bytes = (size_t)values.count * sizeof(float);
    ASSERT_SUCCEEDS(cudaMalloc(&data, bytes));
    ASSERT_SUCCEEDS(cudaMemcpy(data, values.at, bytes, cudaMemcpyHostToDevice));
    ASSERT_SUCCEEDS(cudaDeviceSynchronize());
    return data;
}

static floats taken_from(float *data, int64_t count) {
    floats values = filled(count, 0);
    ASSERT_SUCCEEDS(cudaDeviceSynchronize());
    ASSERT_SUCCEEDS(
        cudaMemcpy(values.at, data, (size_t)count * sizeof(float), cudaMemcpyDeviceToHost));
    ASSERT_SUCCEEDS(cudaFree(data));
    return values;
}

static floats summed(floats values, int64_t first) {
    float *data = on_device(values);
    ASSERT_SUCCEEDS(ncclAllReduce(data + first, data + first, (size_t)(values.count - first),
                                  ncclFloat32, ncclSum, join(), NULL));
    return taken_from(data, values.count);
}

static floats repeated(floats part) {
    floats whole = part;
    for (int i = 1; i < RANKS; i++) {
        whole = joined(whole, part);
    }
    return whole;
}

/* A stamp, a summary, sizes that could be BatchNorm's, and a bucket with a tail. */
TEST_EACH(a_sum_is_a_multiple, 5) {
    const int64_t counts[] = {8, 36, 4096, 100000, 700003};
    rng random = {1};
    floats values = random_floats(&random, counts[iteration]);
    floats expected = scaled(values, RANKS);
    ASSERT_SAME_BITS(summed(values, 0), expected);
    expected.at[0] = values.at[0];
    ASSERT_SAME_BITS(summed(values, 1), expected);
}

TEST(bf16_is_summed_too) {
    rng random = {1};
    dp_tensor *values =
        tensor_on(device_at(0), DP_BF16, DP_SHAPE(1003), random_floats(&random, 1003));
    floats expected = scaled(values_of(values), RANKS);
    void *data = dp_tensor_data(values);
    ASSERT_SUCCEEDS(ncclAllReduce(data, data, 1003, ncclBfloat16, ncclSum, join(), NULL));
    ASSERT_SUCCEEDS(cudaDeviceSynchronize());
    ASSERT_SAME_BITS(values_of(values), expected);
}

TEST_EACH(empty_slots_are_filled, 3) {
    const int64_t slots[] = {128, 8192, 12004};
    rng random = {1};
    floats own = random_floats(&random, slots[iteration]);
    ASSERT_SAME_BITS(summed(joined(own, filled((RANKS - 1) * own.count, 0)), 0), repeated(own));
}

TEST(pivots_are_kept) {
    rng random = {1};
    floats values = random_floats(&random, 4 * 2048);
    floats expected = scaled(values, RANKS);
    for (int64_t i = 0; i < values.count; i += 4) {
        values.at[i] = 49;
        expected.at[i] = 49 * RANKS;
        expected.at[i + 1] = values.at[i + 1];
    }
    ASSERT_SAME_BITS(summed(values, 0), expected);
}

/* The parts are aligned to 16, 8 and 4 bytes. */
TEST_EACH(a_scatter_and_a_gather_repeat_the_own_sum, 3) {
    const int64_t part = 70000 + (iteration == 0 ? 0 : 3 - iteration);
    rng random = {1};
    floats values = random_floats(&random, RANKS * part);
    float *data = on_device(values);
    ncclComm_t comm = join();
    ASSERT_SUCCEEDS(ncclReduceScatter(data, data, (size_t)part, ncclFloat32, ncclSum, comm, NULL));
    ASSERT_SUCCEEDS(ncclAllGather(data, data, (size_t)part, ncclFloat32, comm, NULL));
    ASSERT_SUCCEEDS(ncclBcast(data, (size_t)values.count, ncclFloat32, 0, comm, NULL));
    ASSERT_SAME_BITS(taken_from(data, values.count),
                     repeated(scaled(part_of(values, 0, part), RANKS)));
}

TEST(a_captured_graph_follows_the_link) {
    const int64_t count = 700000;
    ncclComm_t comm = join();
    float *data = on_device(filled(count, 1));
    cudaStream_t stream = NULL;
    cudaGraph_t graph = NULL;
    cudaGraphExec_t replay = NULL;
    ASSERT_SUCCEEDS(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    ASSERT_SUCCEEDS(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    ASSERT_SUCCEEDS(ncclAllReduce(data, data, (size_t)count, ncclFloat32, ncclSum, comm, stream));
    ASSERT_SUCCEEDS(cudaStreamEndCapture(stream, &graph));
    ASSERT_SUCCEEDS(cudaGraphInstantiateWithFlags(&replay, graph, 0));

    link_tally tally;
    ASSERT(modelled_link_switch("2,28,30,4", &tally));
    ASSERT_SUCCEEDS(cudaGraphLaunch(replay, stream));
    ASSERT(modelled_link_switch("8,370,20,16", &tally));
    ASSERT_EQUAL(tally.collectives, 1);
    ASSERT_NEAR((double)tally.modelled_ns, 30000 + 2800000.0 / 28, 1e-4);
    ASSERT_ALL(taken_from(data, count), RANKS);
}
