/* Scatter, gather, broadcast and all-reduce on the caller's own tensors. */
#include "runtime/base/hash.h"
#include "runtime/device/peer.h"
#include "runtime/parallel/handle.h"
#include "runtime/plan/split.h"
#include "runtime/replica/confirm.h"

static dp_status check_rows(const dp_parallel *parallel, const dp_tensor *tensor) {
    DP_TRY(dp_check_listed(&parallel->config, tensor));
    DP_REQUIRE(tensor->shape.rank > 0, "it is a scalar, which has no rows");
    return DP_OK;
}

static dp_status fill_shards(const dp_parallel *parallel, const dp_tensor *whole,
                             dp_tensor **shards) {
    int64_t rows[DP_MAX_DEVICES];
    dp_split_rows(whole->shape.dims[0], (dp_split_rule)parallel->config.options.split,
                  parallel->config.devices.shares, parallel->config.worker_count, rows);
    const char *next = whole->data;
    for (int32_t i = 0; i < parallel->config.worker_count; i++) {
        dp_shape shape = whole->shape;
        shape.dims[0] = rows[i];
        if (rows[i] > 0) {
            DP_TRY(dp_new_tensor(parallel->config.devices.devices[i], whole->dtype, shape,
                                 &shards[i]));
            size_t bytes = dp_tensor_bytes(shards[i]);
            DP_TRY(dp_copy_between(shards[i]->data, shards[i]->device, next,
                                   dp_reached_through(&parallel->config, whole), bytes));
            next += bytes;
        }
    }
    return DP_OK;
}

static dp_status scatter(const dp_parallel *parallel, const dp_tensor *whole, dp_tensor **shards) {
    DP_REQUIRE_POINTER(shards);
    DP_TRY(dp_within("`whole`", check_rows(parallel, whole)));
    DP_REQUIRE(whole->shape.dims[0] > 0, "the batch is empty: it has 0 rows");
    dp_tensor *made[DP_MAX_DEVICES] = {NULL};
    dp_status status = fill_shards(parallel, whole, made);
    for (int32_t i = 0; i < parallel->config.worker_count; i++) {
        if (status != DP_OK) {
            dp_tensor_destroy(made[i]);
        }
        shards[i] = status == DP_OK ? made[i] : NULL;
    }
    return status;
}

static dp_status at_index(const char *array, int32_t index, dp_status status) {
    if (status != DP_OK) {
        dp_prefix_message("%s[%d]", array, index);
    }
    return status;
}

static dp_status check_like(const dp_tensor *tensor, const dp_tensor *first, bool any_rows) {
    dp_shape shape = tensor->shape;
    shape.dims[0] = any_rows ? first->shape.dims[0] : shape.dims[0];
    DP_REQUIRE(tensor->dtype == first->dtype && dp_shapes_equal(shape, first->shape),
               "its type and shape are %s %s, but the first's are %s %s",
               dp_dtype_name(tensor->dtype), dp_shape_label(tensor->shape).text,
               dp_dtype_name(first->dtype), dp_shape_label(first->shape).text);
    return DP_OK;
}

static dp_status join_shards(const dp_parallel *parallel, dp_tensor *const *shards,
                             const dp_tensor *whole) {
    char *next = whole->data;
    for (int32_t i = 0; i < parallel->config.worker_count; i++) {
        size_t bytes = dp_tensor_bytes(shards[i]);
        if (shards[i] != NULL) {
            DP_TRY(dp_copy_between(next, dp_reached_through(&parallel->config, whole),
                                   shards[i]->data,
                                   dp_reached_through(&parallel->config, shards[i]), bytes));
        }
        next += bytes;
    }
    return DP_OK;
}

static dp_status gather(const dp_parallel *parallel, dp_tensor *const *shards, dp_tensor **whole) {
    DP_REQUIRE_POINTER(shards);
    DP_REQUIRE_POINTER(whole);
    const dp_tensor *first = NULL;
    int64_t rows = 0;
    for (int32_t i = 0; i < parallel->config.worker_count; i++) {
        if (shards[i] != NULL) {
            first = first != NULL ? first : shards[i];
            DP_TRY(at_index("shards", i, check_rows(parallel, shards[i])));
            DP_TRY(at_index("shards", i, check_like(shards[i], first, true)));
            DP_REQUIRE(shards[i] != *whole, "shards[%d] is also the result", i);
            rows += shards[i]->shape.dims[0];
        }
    }
    DP_REQUIRE(first != NULL, "every shard is NULL, so the batch is empty");
    dp_shape shape = first->shape;
    shape.dims[0] = rows;
    bool makes = *whole == NULL;
    DP_TRY(dp_within("`whole`", dp_prepare_result(&parallel->config, whole, first->dtype, shape)));
    dp_status status = join_shards(parallel, shards, *whole);
    if (status != DP_OK && makes) {
        dp_tensor_destroy(*whole);
        *whole = NULL;
    }
    return status;
}

typedef struct collective_job {
    void *data[DP_MAX_DEVICES]; /* each worker's */
    size_t bytes;
    int32_t root; /* of a broadcast; -1 for an all-reduce */
} collective_job;

static dp_status take_one_each(dp_parallel *parallel, dp_tensor *const *tensors,
                               collective_job *job) {
    DP_REQUIRE_POINTER(tensors);
    if (parallel->module->stage_count > 1) {
        return DP_FAIL(DP_ERROR_UNSUPPORTED,
                       "the handle's module has stages; use a handle with no module");
    }
    DP_TRY(dp_drain(&parallel->workers));
    for (int32_t i = 0; i < parallel->config.worker_count; i++) {
        dp_device device = parallel->config.devices.devices[i];
        DP_TRY(at_index("tensors", i, dp_check_tensor(tensors[i])));
        DP_REQUIRE(dp_same_device(tensors[i]->device, device),
                   "tensors[%d] is on %s, but must be on %s", i,
                   dp_device_label(tensors[i]->device).text, dp_device_label(device).text);
        DP_TRY(at_index("tensors", i, check_like(tensors[i], tensors[0], false)));
        for (int32_t j = 0; j < i; j++) {
            DP_REQUIRE(tensors[j]->data != tensors[i]->data || dp_tensor_bytes(tensors[i]) == 0,
                       "tensors[%d] and tensors[%d] are the same memory", j, i);
        }
        DP_TRY(dp_tensor_await_readers(tensors[i]));
        job->data[i] = tensors[i]->data;
    }
    job->bytes = dp_tensor_bytes(tensors[0]);
    return DP_OK;
}

static dp_status run_collective(dp_worker *worker, const void *arguments) {
    const collective_job *job = arguments;
    const dp_member *member = &worker->replica.peers;
    void *data = job->data[worker->replica.index];
    if (member->group == NULL || job->bytes == 0) {
        return DP_OK;
    }
    if (job->root < 0) {
        DP_TRY(member->group->methods->all_reduce(member, data, DP_F32,
                                                  (int64_t)(job->bytes / sizeof(float))));
    } else {
        DP_TRY(member->group->methods->broadcast(member, data, job->bytes, job->root));
    }
    DP_TRY(dp_replica_confirm(&worker->replica, NULL));
    return dp_replica_drain(&worker->replica);
}

static dp_status start_collective(dp_parallel *parallel, const collective_job *job) {
    uint64_t fingerprint = DP_HASH_NUMBERS(DP_HASH_START, job->root, (double)job->bytes);
    DP_TRY(dp_agree_on(&parallel->agreement, fingerprint, "the tensors' size or the root", true));
    return dp_dispatch(&parallel->workers, DP_JOB_WITH(run_collective, DP_JOB_ORDERED, *job));
}

static dp_status broadcast(dp_parallel *parallel, dp_tensor *const *tensors, int32_t root) {
    collective_job job = {.root = root};
    dp_agreement_begin(&parallel->agreement, DP_CALL_BROADCAST);
    DP_TRY(take_one_each(parallel, tensors, &job));
    DP_REQUIRE(root >= 0 && root < parallel->topology.replica_count,
               "`root` is %d, but there are %d devices", root, parallel->topology.replica_count);
    return start_collective(parallel, &job);
}

static dp_status all_reduce(dp_parallel *parallel, dp_tensor *const *tensors) {
    collective_job job = {.root = -1};
    dp_agreement_begin(&parallel->agreement, DP_CALL_ALL_REDUCE);
    DP_TRY(take_one_each(parallel, tensors, &job));
    DP_REQUIRE(tensors[0]->dtype == DP_F32, "the tensors' type is %s, but must be f32",
               dp_dtype_name(tensors[0]->dtype));
    return start_collective(parallel, &job);
}

dp_status dp_scatter(dp_parallel *parallel, const dp_tensor *whole, dp_tensor **shards) {
    DP_TRY(DP_PUBLIC(dp_parallel_enter(parallel)));
    return DP_PUBLIC(dp_parallel_leave(parallel, scatter(parallel, whole, shards)));
}

dp_status dp_gather(dp_parallel *parallel, dp_tensor *const *shards, dp_tensor **whole) {
    DP_TRY(DP_PUBLIC(dp_parallel_enter(parallel)));
    return DP_PUBLIC(dp_parallel_leave(parallel, gather(parallel, shards, whole)));
}

dp_status dp_broadcast(dp_parallel *parallel, dp_tensor *const *tensors, int32_t root) {
    DP_TRY(DP_PUBLIC(dp_parallel_enter(parallel)));
    return DP_PUBLIC(dp_parallel_leave(parallel, broadcast(parallel, tensors, root)));
}

dp_status dp_all_reduce(dp_parallel *parallel, dp_tensor *const *tensors) {
    DP_TRY(DP_PUBLIC(dp_parallel_enter(parallel)));
    return DP_PUBLIC(dp_parallel_leave(parallel, all_reduce(parallel, tensors)));
}
