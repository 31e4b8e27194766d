/* Scatter, gather, broadcast and all-reduce on their own. */
#include "tests/support/support.h"

static void check_scatter_and_gather(rig run, dp_tensor *whole) {
    dp_tensor *shards[DP_MAX_DEVICES];
    int64_t rows[DP_MAX_DEVICES];
    ASSERT_OK(dp_get_split(run.parallel, dp_tensor_shape(whole).dims[0], rows));
    ASSERT_OK(dp_scatter(run.parallel, whole, shards));
    int64_t first = 0;
    for (int i = 0; i < info_of(run).device_count; i++) {
        ASSERT_EQUAL(shards[i] == NULL, rows[i] == 0);
        if (shards[i] != NULL) {
            ASSERT_DEVICE(dp_tensor_device(OWN(shards[i])), device_at(i));
            ASSERT_SAME_BITS(values_of(shards[i]), values_of(rows_of(whole, first, rows[i])));
        }
        first += rows[i];
    }
    dp_tensor *results[] = {NULL, moved_to(rows_of(whole, 0, 1), device_at(0))};
    for (int i = 0; i < COUNT_OF(results); i++) {
        ASSERT_OK(dp_gather(run.parallel, shards, &results[i]));
        ASSERT_SHAPE(dp_tensor_shape(results[i]), dp_tensor_shape(whole));
        ASSERT_SAME_BITS(values_of(results[i]), values_of(whole));
    }
    ASSERT_DEVICE(dp_tensor_device(OWN(results[0])), dp_cpu());
}

/* Whole numbers, whose sum is exact in any order. */
static dp_tensor **one_on_each(rig run, dp_dtype dtype, int64_t count) {
    rng random = {(uint64_t)count};
    dp_tensor **tensors = allocate(DP_MAX_DEVICES * sizeof(dp_tensor *));
    for (int i = 0; i < info_of(run).device_count; i++) {
        tensors[i] = converted(random_labels(&random, count, 200), usage_of(run, i).device, dtype);
    }
    return tensors;
}

static void assert_all_hold(rig run, dp_tensor *const *tensors, floats expected) {
    for (int i = 0; i < info_of(run).device_count; i++) {
        ASSERT_SAME_BITS(values_of(tensors[i]), expected);
    }
}

static void check_broadcast(rig run, dp_dtype dtype, int64_t count, int32_t root) {
    dp_tensor **tensors = one_on_each(run, dtype, count);
    floats expected = values_of(tensors[root]);
    ASSERT_OK(dp_broadcast(run.parallel, tensors, root));
    assert_all_hold(run, tensors, expected);
}

static void check_all_reduce(rig run, int64_t count) {
    dp_tensor **tensors = one_on_each(run, DP_F32, count);
    floats sum = filled(count, 0);
    for (int i = 0; i < info_of(run).device_count; i++) {
        sum = plus(sum, values_of(tensors[i]));
    }
    ASSERT_OK(dp_all_reduce(run.parallel, tensors));
    assert_all_hold(run, tensors, sum);
}

static void check_collectives(rig run) {
    static const int64_t counts[] = {1, 1001, 100003};
    for (int i = 0; i < COUNT_OF(counts); i++) {
        set_context("%d elements", (int)counts[i]);
        check_broadcast(run, DP_BF16, counts[i], 0);
        check_broadcast(run, DP_I64, counts[i], info_of(run).device_count - 1);
        check_all_reduce(run, counts[i]);
    }
}

static void check_refusals(rig run, int last) {
    set_context("bad arguments");
    dp_tensor **tensors = one_on_each(run, DP_F32, 4);
    floats first = values_of(tensors[0]);
    dp_tensor *whole = NULL;
    ASSERT_REFUSED(dp_broadcast(run.parallel, tensors, last + 1), "root");
    ASSERT_REFUSED(dp_broadcast(run.parallel, tensors, -1), "root");
    ASSERT_REFUSED(dp_all_reduce(run.parallel, one_on_each(run, DP_I32, 4)), "f32");
    ASSERT_REFUSED(dp_scatter(run.parallel, tensor_of(DP_SCALAR, FLOATS(1)),
                              (dp_tensor *[DP_MAX_DEVICES]){NULL}),
                   "dp_scatter");
    ASSERT_REFUSED(dp_gather(run.parallel, (dp_tensor *[DP_MAX_DEVICES]){NULL}, &whole), "NULL");
    if (on_gpus()) {
        tensors[last] = zeros_on(dp_cpu(), DP_F32, DP_SHAPE(4));
        ASSERT_REFUSED(dp_all_reduce(run.parallel, tensors), label_of(device_at(last)));
    }
    tensors[last] = zeros_on(device_at(last), DP_F32, DP_SHAPE(4, 2));
    ASSERT_REFUSED(dp_all_reduce(run.parallel, tensors), "[4, 2]");
    ASSERT_REFUSED(dp_broadcast(run.parallel, tensors, last), "[4, 2]");
    ASSERT_REFUSED(dp_gather(run.parallel, tensors, &whole), "[4, 2]");
    tensors[last] = NULL;
    ASSERT_REFUSED(dp_all_reduce(run.parallel, tensors), "NULL");
    ASSERT_SAME_BITS(values_of(tensors[0]), first);
}

TEST_REPLICAS(they_work_with_no_module) {
    rig run = start(NULL, replicas);
    if (replicas > 1) {
        check_refusals(run, replicas - 1);
    }
    rng random = {1};
    check_scatter_and_gather(run, random_tensor(&random, DP_SHAPE(7, 2, 3)));
    check_scatter_and_gather(run, moved_to(random_labels(&random, 2, 9), device_at(replicas - 1)));
    check_scatter_and_gather(
        run, converted(random_tensor(&random, DP_SHAPE(1001, 99)), device_at(0), DP_BF16));
    check_collectives(run);
}

TEST_IF(a_mixed_list_reduces_by_copies, on_gpus() && !on_multi_gpu()) {
    rig run = start_with(NULL, DP_PARALLEL_OPTIONS(.devices = text("cpu,%s,cpu", devices(2))));
    ASSERT_EQUAL(info_of(run).collective, DP_COLLECTIVE_COPIES);
    check_collectives(run);
}

TEST_IF(distinct_gpus_can_be_told_to_use_copies, on_multi_gpu()) {
    rig run = start_with(NULL, DP_PARALLEL_OPTIONS(.devices = devices(several()),
                                                   .collective = DP_COLLECTIVE_COPIES));
    ASSERT_EQUAL(info_of(run).collective, DP_COLLECTIVE_COPIES);
    check_collectives(run);
}

TEST_IF(a_repeated_device_cannot_have_nccl, !on_multi_gpu()) {
    ASSERT_EQUAL(info_of(start(NULL, 1)).collective, DP_COLLECTIVE_NONE);
    ASSERT_EQUAL(info_of(start(NULL, 2)).collective, DP_COLLECTIVE_COPIES);
    dp_parallel *parallel = NULL;
    ASSERT_FAILS(dp_parallel_create(
                     NULL,
                     DP_PARALLEL_OPTIONS(.devices = devices(2), .collective = DP_COLLECTIVE_NCCL),
                     &parallel),
                 DP_ERROR_UNSUPPORTED, "NCCL");
}
