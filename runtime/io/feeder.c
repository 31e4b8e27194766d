#include "runtime/io/feeder.h"

#include "runtime/backend/kernels/pick.h"
#include "runtime/base/memory.h"
#include "runtime/base/process.h"
#include "runtime/io/gather.h"

/* A window must outlast the thread's waking and filling the other one. A GPU's steps are short,
 * so it takes more of them. */
#define CPU_WINDOW_BYTES (INT64_C(8) << 20)
#define GPU_WINDOW_BYTES (INT64_C(32) << 20)
#define WINDOW_BATCHES 64

#define SPIN (100 * DP_MICROSECOND)

static bool on_gpu(const dp_feeder *feeder) {
    return dp_is_gpu(feeder->queue.device);
}

static const dp_backend *backend_of(const dp_feeder *feeder) {
    return dp_backend_of(feeder->queue.device);
}

/* The first launch loads the kernel, which may wait for the whole GPU. */
static dp_status open_queue(dp_feeder *feeder) {
    const dp_backend *backend = backend_of(feeder);
    const dp_pick_args nothing = {0};
    DP_TRY(backend->bind(feeder->queue.device));
    DP_TRY(backend->describe_queue(&feeder->queue));
    DP_TRY(backend->create_stream(false, &feeder->queue.stream));
    DP_TRY(DP_KERNEL(pick, &feeder->queue, &nothing));
    return dp_wait_for_stream(backend, feeder->queue.stream, &feeder->deadline);
}

static dp_status close_queue(dp_feeder *feeder) {
    if (feeder->queue.stream != NULL) {
        backend_of(feeder)->destroy_stream(feeder->queue.stream);
    }
    return DP_OK;
}

static dp_pick_args rows_to_pick(const dp_feeder *feeder, const dp_batch_window *window,
                                 int32_t array, const dp_tensor *indices, int64_t rows) {
    const dp_tensor *whole = feeder->arrays[array];
    return (dp_pick_args){whole->data, window->buffers[array]->data, indices->data, rows,
                          (int64_t)dp_tensor_row_bytes(whole)};
}

static dp_status gather_on_gpu(dp_feeder *feeder, const dp_batch_window *window, int64_t rows) {
    const dp_queue *queue = &feeder->queue;
    for (int32_t i = 0; i < feeder->array_count; i++) {
        DP_TRY(dp_tensor_await_readers_until(window->buffers[i], &feeder->deadline));
    }
    DP_TRY(backend_of(feeder)->copy(feeder->device_indices->data, queue->device,
                                    window->indices->data, dp_cpu(), (size_t)rows * sizeof(int64_t),
                                    queue->stream));
    for (int32_t i = 0; i < feeder->array_count; i++) {
        const dp_pick_args args = rows_to_pick(feeder, window, i, feeder->device_indices, rows);
        DP_TRY(DP_KERNEL(pick, queue, &args));
    }
    return dp_wait_for_stream(backend_of(feeder), queue->stream, &feeder->deadline);
}

/* Reading ahead would slow small rows that are in memory, so it lasts while the disk is needed. */
static dp_status gather_on_host(dp_feeder *feeder, const dp_batch_window *window, int64_t rows) {
    int64_t reads = dp_storage_reads();
    for (int32_t i = 0; i < feeder->array_count; i++) {
        const dp_pick_args args = rows_to_pick(feeder, window, i, window->indices, rows);
        dp_gather_rows(&feeder->queue, &args, feeder->reads_ahead);
    }
    feeder->reads_ahead = dp_storage_reads() != reads;
    return DP_OK;
}

/* An epoch's windows are of one length: after a short one, the next would not be ready in time. */
static dp_status fill_spare(dp_feeder *feeder) {
    const dp_schedule *schedule = &feeder->schedule;
    dp_batch_window *window = feeder->spare;
    int64_t *indices = window->indices->data;
    int64_t left = dp_batches_from(schedule, window->next.row);
    int64_t batches = dp_divide_up(left, dp_divide_up(left, feeder->window_batches));
    dp_position position = window->next;
    int64_t rows = 0;
    for (int64_t i = 0; i < batches; i++) {
        rows += dp_order_read(&feeder->order, schedule, position, indices + rows);
        position = dp_position_after(schedule, position);
    }
    DP_TRY((on_gpu(feeder) ? gather_on_gpu : gather_on_host)(feeder, window, rows));
    window->end = position;
    return DP_OK;
}

static void work(void *context, int32_t member) {
    dp_feeder *feeder = context;
    (void)member;
    dp_deadline_restart(&feeder->deadline, DP_DEFAULT_TIMEOUT);
    dp_error_keep(&feeder->error,
                  dp_within(dp_device_label(feeder->queue.device).text, feeder->job(feeder)));
}

static bool poll_nothing(void *context, int32_t member) {
    (void)context;
    (void)member;
    return false;
}

static void start_job(dp_feeder *feeder, dp_status (*job)(dp_feeder *)) {
    feeder->job = job;
    dp_worker_threads_start(feeder->threads);
}

static dp_status await_thread(dp_feeder *feeder) {
    if (!dp_worker_threads_wait(feeder->threads, dp_now() + DP_DEFAULT_TIMEOUT + DP_SECOND)) {
        return DP_FAIL(DP_ERROR_TIMEOUT, "timed out waiting for the loader's thread on %s",
                       dp_device_label(feeder->queue.device).text);
    }
    return DP_OK;
}

static dp_status finish_job(dp_feeder *feeder) {
    DP_TRY(await_thread(feeder));
    return dp_error_raise(&feeder->error);
}

static void start_filling(dp_feeder *feeder, dp_position position) {
    feeder->spare->next = position;
    feeder->spare->end = position;
    feeder->spare->rows_taken = 0;
    start_job(feeder, fill_spare);
}

static bool starts_at(const dp_batch_window *window, dp_position position) {
    return dp_same_position(window->next, position) && !dp_same_position(window->end, position);
}

/* A fill that failed left its window empty, so it is tried again, and that error is reported. */
static dp_status change_windows(dp_feeder *feeder, dp_position position) {
    DP_TRY(await_thread(feeder));
    if (!starts_at(feeder->spare, position)) {
        start_filling(feeder, position);
        DP_TRY(finish_job(feeder));
    }
    dp_batch_window *filled = feeder->spare;
    feeder->spare = feeder->current;
    feeder->current = filled;
    start_filling(feeder, filled->end);
    return DP_OK;
}

dp_status dp_feeder_take(dp_feeder *feeder, dp_position position, dp_tensor *const **views,
                         const int64_t **indices) {
    if (!starts_at(feeder->current, position)) {
        DP_TRY(change_windows(feeder, position));
    }
    dp_batch_window *window = feeder->current;
    int64_t rows = dp_own_part(&feeder->schedule, position.row).count;
    for (int32_t i = 0; i < feeder->array_count; i++) {
        const dp_tensor *buffer = window->buffers[i];
        window->views[i]->data =
            (char *)buffer->data + (size_t)window->rows_taken * dp_tensor_row_bytes(buffer);
        window->views[i]->shape.dims[0] = rows;
    }
    *views = window->views;
    *indices = (const int64_t *)window->indices->data + window->rows_taken;
    window->rows_taken += rows;
    window->next = dp_position_after(&feeder->schedule, position);
    return DP_OK;
}

static dp_status open_array(const dp_feeder *feeder, dp_tensor *given, dp_tensor **array) {
    if (!on_gpu(feeder)) {
        return dp_tensor_slice(given, 0, feeder->schedule.rows, array);
    }
    DP_TRY(dp_new_tensor(feeder->queue.device, given->dtype, given->shape, array));
    return dp_tensor_copy(*array, given);
}

static dp_status open_window(const dp_feeder *feeder, dp_batch_window *window, int64_t rows) {
    DP_NEW(window->buffers, feeder->array_count);
    DP_NEW(window->views, feeder->array_count);
    for (int32_t i = 0; i < feeder->array_count; i++) {
        dp_dtype dtype = feeder->arrays[i]->dtype;
        dp_shape shape = feeder->arrays[i]->shape;
        shape.dims[0] = rows;
        dp_tensor **buffer = &window->buffers[i];
        DP_TRY(on_gpu(feeder) ? dp_new_tensor(feeder->queue.device, dtype, shape, buffer)
                              : dp_tensor_create_pinned(feeder->pinned_for, dtype, shape, buffer));
        DP_TRY(dp_tensor_slice(*buffer, 0, 0, &window->views[i]));
    }
    return dp_tensor_create_pinned(feeder->queue.device, DP_I64, DP_SHAPE(rows), &window->indices);
}

static dp_status open_windows(dp_feeder *feeder) {
    const dp_schedule *schedule = &feeder->schedule;
    int64_t part_rows = dp_divide_up(schedule->batch_rows, schedule->part_count);
    int64_t batch_bytes = part_rows * (int64_t)sizeof(int64_t);
    for (int32_t i = 0; i < feeder->array_count; i++) {
        batch_bytes += part_rows * (int64_t)dp_tensor_row_bytes(feeder->arrays[i]);
    }
    bool feeds_gpu = dp_is_gpu(feeder->pinned_for);
    int64_t fitting = (feeds_gpu ? GPU_WINDOW_BYTES : CPU_WINDOW_BYTES) / batch_bytes;
    int64_t wanted = dp_min(dp_batches_from(schedule, 0), WINDOW_BATCHES);
    feeder->window_batches = dp_max(dp_min(fitting, wanted), 1);
    int64_t rows = dp_min(feeder->window_batches * part_rows, schedule->rows);
    feeder->current = &feeder->windows[0];
    feeder->spare = &feeder->windows[1];
    DP_TRY(open_window(feeder, feeder->current, rows));
    DP_TRY(open_window(feeder, feeder->spare, rows));
    if (!on_gpu(feeder)) {
        return DP_OK;
    }
    return dp_new_tensor(feeder->queue.device, DP_I64, DP_SHAPE(rows), &feeder->device_indices);
}

static dp_status open_thread(dp_feeder *feeder) {
    /* Only waits for a GPU are short enough to spin through. */
    feeder->deadline.spin = on_gpu(feeder) ? SPIN : 0;
    const dp_worker_callbacks callbacks = {work, poll_nothing, feeder, 0, feeder->deadline.spin};
    DP_TRY(dp_worker_threads_create(1, &callbacks, &feeder->threads));
    if (!on_gpu(feeder)) {
        return DP_OK;
    }
    dp_gpu_order_acquire();
    start_job(feeder, open_queue);
    dp_status status = finish_job(feeder);
    dp_gpu_order_release();
    return status;
}

dp_status dp_feeder_open(dp_feeder *feeder, dp_tensor *const *arrays) {
    DP_NEW(feeder->arrays, feeder->array_count);
    for (int32_t i = 0; i < feeder->array_count; i++) {
        DP_TRY(open_array(feeder, arrays[i], &feeder->arrays[i]));
    }
    DP_TRY(dp_order_open(&feeder->order, &feeder->schedule));
    DP_TRY(open_windows(feeder));
    feeder->reads_ahead = true;
    return open_thread(feeder);
}

static void destroy_all(dp_tensor **tensors, int32_t count) {
    for (int32_t i = 0; tensors != NULL && i < count; i++) {
        dp_tensor_destroy(tensors[i]);
    }
    free((void *)tensors);
}

static dp_status close_thread(dp_feeder *feeder) {
    DP_TRY(await_thread(feeder));
    start_job(feeder, close_queue);
    DP_TRY(await_thread(feeder));
    dp_worker_threads_destroy(feeder->threads);
    return DP_OK;
}

bool dp_feeder_close(dp_feeder *feeder) {
    if (feeder->threads != NULL && close_thread(feeder) != DP_OK) {
        return false;
    }
    for (size_t i = 0; i < DP_LENGTH(feeder->windows); i++) {
        destroy_all(feeder->windows[i].views, feeder->array_count);
        destroy_all(feeder->windows[i].buffers, feeder->array_count);
        dp_tensor_destroy(feeder->windows[i].indices);
    }
    destroy_all(feeder->arrays, feeder->array_count);
    dp_tensor_destroy(feeder->device_indices);
    dp_order_close(&feeder->order);
    return true;
}
