#include "runtime/io/loader.h"

#include "runtime/base/process.h"
#include "runtime/base/sized.h"
#include "runtime/parallel/handle.h"

#include <inttypes.h>

enum { DEFAULT_BATCH_ROWS = 32, MOST_GATHERING_THREADS = 8 };

static dp_status check_arrays(dp_tensor *const *arrays, int32_t count) {
    DP_REQUIRE_POINTER(arrays);
    DP_REQUIRE(count > 0, "`array_count` is %d, but there must be at least one array", count);
    for (int32_t i = 0; i < count; i++) {
        const dp_tensor *array = arrays[i];
        DP_REQUIRE(array != NULL, "array %d is NULL", i);
        DP_TRY(dp_check_tensor(array));
        DP_REQUIRE(!dp_is_gpu(array->device), "array %d is on %s, but must be on the host", i,
                   dp_device_label(array->device).text);
        DP_REQUIRE(array->shape.rank > 0 && array->shape.dims[0] > 0, "array %d has no rows", i);
        DP_REQUIRE(array->shape.dims[0] == arrays[0]->shape.dims[0],
                   "array 0 has %" PRId64 " rows, but array %d has %" PRId64,
                   arrays[0]->shape.dims[0], i, array->shape.dims[0]);
    }
    return DP_OK;
}

static dp_status make_schedule(const dp_loader_options *options, int64_t rows,
                               dp_schedule *schedule) {
    DP_TRY(dp_check_range("batch_rows", options->batch_rows, INT64_MAX));
    DP_TRY(dp_check_range("part_count", options->part_count, INT32_MAX));
    int64_t batch_rows = options->batch_rows != 0 ? options->batch_rows : DEFAULT_BATCH_ROWS;
    *schedule = (dp_schedule){.rows = rows,
                              .batch_rows = dp_min(batch_rows, rows),
                              .shuffles = options->in_order == 0,
                              .drops_last = options->drop_last != 0,
                              .part = options->part,
                              .part_count = (int32_t)dp_max(options->part_count, 1)};
    DP_REQUIRE(!schedule->drops_last || batch_rows <= rows,
               "`drop_last` leaves no batch: there are %" PRId64
               " rows, and `batch_rows` is %" PRId64,
               rows, batch_rows);
    return dp_check_range("part", options->part, schedule->part_count - 1);
}

/* Replicas that cannot copy from the first GPU would fetch every batch back through the host. */
static bool fits_on_device(const dp_parallel *parallel, dp_tensor *const *arrays, int32_t count) {
    dp_device_info info = {0};
    if (parallel->config.has_cpu || !parallel->topology.peers_sound ||
        dp_describe_device(parallel->config.devices.devices[0], &info) != DP_OK) {
        return false;
    }
    uint64_t bytes = 0;
    for (int32_t i = 0; i < count; i++) {
        bytes += dp_tensor_bytes(arrays[i]);
    }
    return bytes <= info.memory_bytes / 2;
}

static dp_device first_gpu_or_cpu(const dp_device_list *list) {
    for (int64_t i = 0; i < list->count; i++) {
        if (dp_is_gpu(list->devices[i])) {
            return list->devices[i];
        }
    }
    return dp_cpu();
}

/* CPU replicas need the cores themselves. */
static int32_t gathering_threads(const dp_parallel *parallel) {
    int64_t spare =
        parallel->config.has_cpu ? 1 : (dp_core_count() - parallel->config.worker_count) / 2;
    return (int32_t)dp_max(dp_min(spare, MOST_GATHERING_THREADS), 1);
}

static dp_status open_on(dp_device device, const dp_loader *blank, dp_tensor *const *arrays,
                         dp_loader **loader) {
    dp_loader *made = NULL;
    DP_NEW(made, 1);
    *made = *blank;
    made->feeder.queue.device = device;
    dp_error error;
    dp_error_keep(&error, dp_feeder_open(&made->feeder, arrays));
    if (error.status != DP_OK) {
        dp_loader_destroy(made);
        return dp_error_raise(&error);
    }
    *loader = made;
    return DP_OK;
}

static dp_status open_loader(const dp_parallel *parallel, dp_residence residence,
                             const dp_loader *blank, dp_tensor *const *arrays, dp_loader **loader) {
    dp_device first = parallel->config.devices.devices[0];
    if (residence == DP_RESIDENCE_DEVICE) {
        return open_on(first, blank, arrays, loader);
    }
    if (residence == DP_RESIDENCE_DEVICE_IF_FITS &&
        fits_on_device(parallel, arrays, blank->feeder.array_count)) {
        dp_status status = open_on(first, blank, arrays, loader);
        if (status != DP_ERROR_OUT_OF_MEMORY) {
            return status;
        }
    }
    return open_on(dp_cpu(), blank, arrays, loader);
}

static dp_status create(const dp_parallel *parallel, dp_tensor *const *arrays, int32_t array_count,
                        const dp_loader_options *options, dp_loader **loader) {
    dp_loader_options settings;
    DP_TRY(DP_READ_OPTIONS(options, settings));
    DP_TRY(dp_check_range("residence", settings.residence, DP_RESIDENCE_DEVICE_IF_FITS));
    DP_TRY(check_arrays(arrays, array_count));
    dp_loader blank = {.generation = dp_process_generation(),
                       .position.seed = settings.seed,
                       .feeder = {.array_count = array_count,
                                  .queue.processors = gathering_threads(parallel),
                                  .pinned_for = first_gpu_or_cpu(&parallel->config.devices)}};
    DP_TRY(make_schedule(&settings, arrays[0]->shape.dims[0], &blank.feeder.schedule));
    return open_loader(parallel, (dp_residence)settings.residence, &blank, arrays, loader);
}

dp_status dp_loader_create(dp_parallel *parallel, dp_tensor *const *arrays, int32_t array_count,
                           const dp_loader_options *options, dp_loader **loader) {
    DP_TRY(DP_PUBLIC(DP_CLEAR_RESULT(loader)));
    DP_TRY(DP_PUBLIC(dp_parallel_enter(parallel)));
    return DP_PUBLIC(
        dp_parallel_leave(parallel, create(parallel, arrays, array_count, options, loader)));
}

void dp_loader_destroy(dp_loader *loader) {
    /* A forked child has no such thread to end. */
    if (loader != NULL && loader->generation == dp_process_generation() &&
        dp_feeder_close(&loader->feeder)) {
        free(loader);
    }
}

dp_status dp_loader_enter(dp_loader *loader) {
    DP_REQUIRE_POINTER(loader);
    DP_TRY(dp_check_generation(loader->generation, "the loader"));
    dp_lock_acquire(&loader->lock);
    return DP_OK;
}

dp_status dp_loader_leave(dp_loader *loader, dp_status status) {
    dp_lock_release(&loader->lock);
    return status;
}

static dp_status next(dp_loader *loader, dp_batch *batch) {
    DP_REQUIRE_POINTER(batch);
    const dp_schedule *schedule = &loader->feeder.schedule;
    dp_position position = loader->position;
    dp_position after = dp_position_after(schedule, position);
    dp_batch ours = {.rows = dp_own_part(schedule, position.row).count,
                     .total_rows = dp_all_parts(schedule, position.row).count,
                     .epoch = position.epoch,
                     .ends_epoch = after.epoch != position.epoch};
    DP_TRY(dp_feeder_take(&loader->feeder, position, &ours.tensors, &ours.indices));
    DP_TRY(DP_WRITE_INFO(batch, ours));
    loader->position = after;
    return DP_OK;
}

dp_status dp_loader_next(dp_loader *loader, dp_batch *batch) {
    DP_TRY(DP_PUBLIC(dp_loader_enter(loader)));
    return DP_PUBLIC(dp_loader_leave(loader, next(loader, batch)));
}

dp_status dp_get_loader_info(dp_loader *loader, dp_loader_info *info) {
    DP_TRY(DP_PUBLIC(dp_loader_enter(loader)));
    const dp_loader_info ours = {.rows = loader->feeder.schedule.rows,
                                 .batches = dp_batches_from(&loader->feeder.schedule, 0),
                                 .epoch = loader->position.epoch,
                                 .row = loader->position.row,
                                 .device = loader->feeder.queue.device};
    return DP_PUBLIC(dp_loader_leave(loader, DP_WRITE_INFO(info, ours)));
}

dp_status dp_loader_seek(dp_loader *loader, int64_t epoch, int64_t row) {
    DP_TRY(DP_PUBLIC(dp_loader_enter(loader)));
    dp_position position = {loader->position.seed, epoch, row};
    dp_status status = dp_accept_position(&loader->feeder.schedule, &position);
    if (status == DP_OK) {
        loader->position = position;
    }
    return DP_PUBLIC(dp_loader_leave(loader, status));
}
