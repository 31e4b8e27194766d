/* A tensor is a view of a storage, which its slices share. */
#ifndef DP_DEVICE_TENSOR_H
#define DP_DEVICE_TENSOR_H

#include "runtime/device/fence.h"

typedef struct dp_storage dp_storage;

struct dp_tensor {
    dp_storage *storage;
    void *data;
    dp_device device;
    dp_dtype dtype;
    dp_shape shape;
};

/* dp_tensor_create, without its name in the message. */
dp_status dp_new_tensor(dp_device device, dp_dtype dtype, dp_shape shape, dp_tensor **tensor);

/* Refuses NULL, and a GPU tensor that was made before a fork. */
dp_status dp_check_tensor(const dp_tensor *tensor);

/* Notes that `step`, which has been queued, reads the tensor. */
dp_status dp_tensor_note_reader(const dp_tensor *tensor, dp_fence *fence, int64_t step);

/* Waits for those steps, so that the tensor may be written. */
dp_status dp_tensor_await_readers(const dp_tensor *tensor);

/* The same from a thread that is bound to the tensor's device, which saves starting one. */
dp_status dp_tensor_await_readers_until(const dp_tensor *tensor, const dp_deadline *deadline);

/* Whether dp_tensor_resize may be used: the tensor owns all of its memory and has no views. */
bool dp_tensor_is_resizable(const dp_tensor *tensor);

/* Whether a GPU allocated the tensor's memory, be it on the host. */
bool dp_tensor_needs_gpu(const dp_tensor *tensor);

/* Whether every device can reach it, whichever `device` says. */
bool dp_tensor_is_managed(const dp_tensor *tensor);

/* The contents are undefined afterwards. */
dp_status dp_tensor_resize(dp_tensor *tensor, dp_shape shape);

/* Whether a tensor can hold a result of `shape`, once resized in dim 0 and wherever `declared`
 * varies. */
bool dp_tensor_can_hold(const dp_tensor *tensor, dp_shape shape, dp_shape declared);

static inline size_t dp_tensor_row_bytes(const dp_tensor *tensor) {
    dp_shape row = tensor->shape;
    row.dims[0] = 1;
    return (size_t)dp_shape_elements(row) * dp_dtype_size(tensor->dtype);
}

#endif
