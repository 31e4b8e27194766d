#include "runtime/device/tensor.h"

#include "runtime/base/memory.h"
#include "runtime/base/process.h"
#include "runtime/cuda/driver.h"
#include "runtime/device/device_call.h"
#include "runtime/device/peer.h"

#include <inttypes.h>

typedef struct storage_reader {
    dp_fence *fence;
    int64_t step;
} storage_reader;

struct dp_storage {
    _Atomic int32_t references;
    uint32_t generation;
    dp_device allocator; /* for pinned memory, the GPU that it was allocated through */
    bool pinned;
    bool managed;
    void *owned; /* NULL for the caller's memory */
    size_t capacity;
    dp_release_function release; /* for adopted memory */
    void *user;
    dp_lock lock;
    storage_reader readers[4]; /* the last step of each handle that has read it lately */
};

static size_t bytes_of(dp_dtype dtype, dp_shape shape) {
    return (size_t)dp_shape_elements(shape) * dp_dtype_size(dtype);
}

static dp_status check_layout(dp_device device, dp_dtype dtype, dp_shape shape,
                              dp_tensor **tensor) {
    DP_TRY(DP_CLEAR_RESULT(tensor));
    DP_TRY(dp_check_dtype(dtype));
    DP_TRY(dp_check_shape(shape, 0));
    return dp_check_device(device);
}

static dp_status new_view(dp_tensor model, dp_tensor **tensor) {
    dp_tensor *view = NULL;
    DP_NEW(view, 1);
    *view = model;
    view->storage = dp_allocate(1, sizeof(dp_storage));
    if (view->storage == NULL) {
        free(view);
        return DP_ERROR_OUT_OF_MEMORY;
    }
    view->storage->references = 1;
    view->storage->generation = dp_process_generation();
    view->storage->allocator = model.device;
    *tensor = view;
    return DP_OK;
}

static dp_status replace_memory(dp_tensor *tensor, size_t bytes) {
    dp_storage *storage = tensor->storage;
    void *memory = NULL;
    DP_TRY(dp_device_allocate(storage->allocator, storage->pinned, bytes, &memory));
    dp_device_release(storage->allocator, storage->pinned, storage->owned);
    storage->owned = memory;
    storage->capacity = bytes;
    tensor->data = memory;
    return DP_OK;
}

static dp_status create(dp_device device, bool pinned, dp_dtype dtype, dp_shape shape,
                        dp_tensor **tensor) {
    DP_TRY(check_layout(device, dtype, shape, tensor));
    dp_tensor *made = NULL;
    DP_TRY(new_view((dp_tensor){NULL, NULL, pinned ? dp_cpu() : device, dtype, shape}, &made));
    made->storage->allocator = device;
    made->storage->pinned = pinned;
    dp_status status = replace_memory(made, bytes_of(dtype, shape));
    if (status != DP_OK) {
        dp_tensor_destroy(made);
        return status;
    }
    *tensor = made;
    return DP_OK;
}

dp_status dp_new_tensor(dp_device device, dp_dtype dtype, dp_shape shape, dp_tensor **tensor) {
    return create(device, false, dtype, shape, tensor);
}

static dp_status check_pointer(const dp_device_call *device_call, void *pointer) {
    return device_call->backend->check_pointer(device_call->device, pointer);
}

static dp_status wrap(dp_device device, dp_dtype dtype, dp_shape shape, void *data,
                      dp_tensor **tensor) {
    DP_TRY(check_layout(device, dtype, shape, tensor));
    if (data == NULL && dp_shape_elements(shape) == 0) {
        /* malloc and other frameworks give an empty array no address, but ours all have one. */
        return create(device, false, dtype, shape, tensor);
    }
    DP_REQUIRE_POINTER(data);
    DP_REQUIRE((uintptr_t)data % dp_dtype_size(dtype) == 0, "`data` is not aligned for %s elements",
               dp_dtype_name(dtype));
    DP_TRY(dp_call_on_device(device, check_pointer, data));
    return new_view((dp_tensor){NULL, data, device, dtype, shape}, tensor);
}

static dp_status find_managed(const void *data, dp_device *device) {
    /* It says why if there is no GPU, and otherwise starts the driver. */
    dp_device_info first;
    DP_TRY(dp_describe_device(dp_cuda(0), &first));
#if DP_WITH_CUDA
    return dp_cuda_find_managed(data, device);
#else
    (void)data;
    *device = dp_cpu();
    return DP_OK;
#endif
}

static dp_status wrap_managed(dp_dtype dtype, dp_shape shape, void *data, dp_tensor **tensor) {
    dp_device device = dp_cpu();
    DP_TRY(DP_CLEAR_RESULT(tensor));
    if (data != NULL) {
        DP_TRY(find_managed(data, &device));
    }
    DP_TRY(wrap(device, dtype, shape, data, tensor));
    (*tensor)->storage->managed = true;
    return DP_OK;
}

static dp_status share(const dp_tensor *whole, size_t offset, dp_shape shape, dp_tensor **tensor) {
    dp_tensor *view = NULL;
    DP_NEW(view, 1);
    *view = *whole;
    view->data = (char *)whole->data + offset;
    view->shape = shape;
    view->storage->references++;
    *tensor = view;
    return DP_OK;
}

static dp_status slice(dp_tensor *whole, int64_t first_row, int64_t rows, dp_tensor **tensor) {
    DP_TRY(DP_CLEAR_RESULT(tensor));
    DP_REQUIRE_POINTER(whole);
    DP_REQUIRE(whole->shape.rank > 0, "a scalar has no rows");
    DP_REQUIRE(first_row >= 0 && rows >= 0 && rows <= whole->shape.dims[0] - first_row,
               "%" PRId64 " rows from row %" PRId64 " do not lie within the tensor's %" PRId64,
               rows, first_row, whole->shape.dims[0]);
    dp_shape shape = whole->shape;
    shape.dims[0] = rows;
    return share(whole, (size_t)first_row * dp_tensor_row_bytes(whole), shape, tensor);
}

static dp_status reshape(dp_tensor *whole, dp_shape shape, dp_tensor **tensor) {
    DP_TRY(DP_CLEAR_RESULT(tensor));
    DP_REQUIRE_POINTER(whole);
    DP_TRY(dp_check_shape(shape, 0));
    DP_REQUIRE(dp_shape_elements(shape) == dp_shape_elements(whole->shape),
               "the tensor's shape is %s, so its elements cannot fill %s",
               dp_shape_label(whole->shape).text, dp_shape_label(shape).text);
    return share(whole, 0, shape, tensor);
}

bool dp_tensor_needs_gpu(const dp_tensor *tensor) {
    return dp_is_gpu(tensor->storage->allocator);
}

bool dp_tensor_is_managed(const dp_tensor *tensor) {
    return tensor->storage->managed;
}

dp_status dp_check_tensor(const dp_tensor *tensor) {
    DP_REQUIRE(tensor != NULL, "the tensor is NULL");
    if (dp_tensor_needs_gpu(tensor)) {
        return dp_check_generation(tensor->storage->generation, "the tensor");
    }
    return DP_OK;
}

static dp_status retire(storage_reader *reader, dp_device device, const dp_deadline *deadline) {
    dp_status status = DP_OK;
    if (reader->fence != NULL) {
        status = dp_fence_wait(reader->fence, reader->step, device, deadline);
        dp_fence_release(reader->fence);
        reader->fence = NULL;
    }
    return status;
}

dp_status dp_tensor_note_reader(const dp_tensor *tensor, dp_fence *fence, int64_t step) {
    dp_storage *storage = tensor->storage;
    dp_status status = DP_OK;
    dp_lock_acquire(&storage->lock);
    storage_reader *reader = storage->readers;
    while (reader < storage->readers + DP_LENGTH(storage->readers) - 1 && reader->fence != NULL &&
           reader->fence != fence) {
        reader++;
    }
    if (reader->fence != fence) {
        status = retire(reader, tensor->device, NULL);
        reader->fence = dp_fence_retain(fence);
    }
    reader->step = step;
    dp_lock_release(&storage->lock);
    return status;
}

dp_status dp_tensor_await_readers(const dp_tensor *tensor) {
    return dp_tensor_await_readers_until(tensor, NULL);
}

dp_status dp_tensor_await_readers_until(const dp_tensor *tensor, const dp_deadline *deadline) {
    dp_storage *storage = tensor->storage;
    dp_status status = DP_OK;
    if (!dp_is_gpu(tensor->device)) {
        return DP_OK;
    }
    dp_lock_acquire(&storage->lock);
    for (size_t i = 0; i < DP_LENGTH(storage->readers); i++) {
        dp_status waited = retire(&storage->readers[i], tensor->device, deadline);
        status = waited != DP_OK ? waited : status;
    }
    dp_lock_release(&storage->lock);
    return status;
}

bool dp_tensor_is_resizable(const dp_tensor *tensor) {
    return tensor->storage->owned == tensor->data && tensor->storage->references == 1;
}

bool dp_tensor_can_hold(const dp_tensor *tensor, dp_shape shape, dp_shape declared) {
    dp_shape resized = tensor->shape;
    for (int64_t i = 0; dp_tensor_is_resizable(tensor) && i < shape.rank; i++) {
        resized.dims[i] = i == 0 || declared.dims[i] < 0 ? shape.dims[i] : resized.dims[i];
    }
    return dp_shapes_equal(resized, shape);
}

dp_status dp_tensor_resize(dp_tensor *tensor, dp_shape shape) {
    size_t bytes = (size_t)dp_shape_elements(shape) * dp_dtype_size(tensor->dtype);
    if (bytes > tensor->storage->capacity) {
        DP_TRY(replace_memory(tensor, bytes));
    }
    tensor->shape = shape;
    return DP_OK;
}

void dp_tensor_destroy(dp_tensor *tensor) {
    if (tensor == NULL) {
        return;
    }
    dp_storage *storage = tensor->storage;
    if (--storage->references == 0) {
        if (!dp_tensor_needs_gpu(tensor) || storage->generation == dp_process_generation()) {
            (void)dp_tensor_await_readers(tensor);
            dp_device_release(storage->allocator, storage->pinned, storage->owned);
            if (storage->release != NULL) {
                storage->release(storage->user);
            }
        }
        free(storage);
    }
    free(tensor);
}

static dp_status copy(dp_tensor *destination, const dp_tensor *source) {
    DP_TRY(dp_within("`destination`", dp_check_tensor(destination)));
    DP_TRY(dp_within("`source`", dp_check_tensor(source)));
    DP_REQUIRE(destination->dtype == source->dtype &&
                   dp_shapes_equal(destination->shape, source->shape),
               "the destination is %s %s, but the source is %s %s",
               dp_dtype_name(destination->dtype), dp_shape_label(destination->shape).text,
               dp_dtype_name(source->dtype), dp_shape_label(source->shape).text);
    DP_TRY(dp_tensor_await_readers(destination));
    return dp_copy_between(destination->data, destination->device, source->data, source->device,
                           dp_tensor_bytes(source));
}

static dp_status check_host_bytes(const dp_tensor *tensor, const void *data, size_t bytes) {
    DP_TRY(dp_check_tensor(tensor));
    DP_REQUIRE(data != NULL || bytes == 0, "`data` is NULL");
    DP_REQUIRE(bytes == dp_tensor_bytes(tensor), "`bytes` is %zu, but the tensor holds %zu", bytes,
               dp_tensor_bytes(tensor));
    return DP_OK;
}

dp_status dp_tensor_create(dp_device device, dp_dtype dtype, dp_shape shape, dp_tensor **tensor) {
    return DP_PUBLIC(create(device, false, dtype, shape, tensor));
}

dp_status dp_tensor_create_pinned(dp_device for_device, dp_dtype dtype, dp_shape shape,
                                  dp_tensor **tensor) {
    return DP_PUBLIC(create(for_device, true, dtype, shape, tensor));
}

dp_status dp_tensor_wrap(dp_device device, dp_dtype dtype, dp_shape shape, void *data,
                         dp_tensor **tensor) {
    return DP_PUBLIC(wrap(device, dtype, shape, data, tensor));
}

dp_status dp_tensor_adopt(dp_device device, dp_dtype dtype, dp_shape shape, void *data,
                          dp_release_function release, void *user, dp_tensor **tensor) {
    DP_TRY(DP_PUBLIC(wrap(device, dtype, shape, data, tensor)));
    (*tensor)->storage->release = release;
    (*tensor)->storage->user = user;
    return DP_OK;
}

dp_status dp_tensor_adopt_managed(dp_dtype dtype, dp_shape shape, void *data,
                                  dp_release_function release, void *user, dp_tensor **tensor) {
    DP_TRY(DP_PUBLIC(wrap_managed(dtype, shape, data, tensor)));
    (*tensor)->storage->release = release;
    (*tensor)->storage->user = user;
    return DP_OK;
}

dp_status dp_tensor_reshape(dp_tensor *whole, dp_shape shape, dp_tensor **tensor) {
    return DP_PUBLIC(reshape(whole, shape, tensor));
}

dp_status dp_tensor_slice(dp_tensor *whole, int64_t first_row, int64_t rows, dp_tensor **tensor) {
    return DP_PUBLIC(slice(whole, first_row, rows, tensor));
}

dp_status dp_tensor_copy(dp_tensor *destination, const dp_tensor *source) {
    return DP_PUBLIC(copy(destination, source));
}

dp_status dp_tensor_write(dp_tensor *tensor, const void *data, size_t bytes) {
    DP_TRY(DP_PUBLIC(check_host_bytes(tensor, data, bytes)));
    DP_TRY(DP_PUBLIC(dp_tensor_await_readers(tensor)));
    return DP_PUBLIC(dp_device_copy(tensor->data, tensor->device, data, dp_cpu(), bytes));
}

dp_status dp_tensor_read(const dp_tensor *tensor, void *data, size_t bytes) {
    DP_TRY(DP_PUBLIC(check_host_bytes(tensor, data, bytes)));
    return DP_PUBLIC(dp_device_copy(data, dp_cpu(), tensor->data, tensor->device, bytes));
}

void *dp_tensor_data(const dp_tensor *tensor) {
    return tensor != NULL ? tensor->data : NULL;
}

dp_device dp_tensor_device(const dp_tensor *tensor) {
    return tensor != NULL ? tensor->device : dp_cpu();
}

dp_dtype dp_tensor_dtype(const dp_tensor *tensor) {
    return tensor != NULL ? tensor->dtype : 0;
}

dp_shape dp_tensor_shape(const dp_tensor *tensor) {
    return tensor != NULL ? tensor->shape : dp_no_shape();
}

size_t dp_tensor_bytes(const dp_tensor *tensor) {
    return tensor != NULL ? bytes_of(tensor->dtype, tensor->shape) : 0;
}
