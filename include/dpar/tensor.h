/* Dense row-major tensors on the host or on a GPU. */
#ifndef DPAR_TENSOR_H
#define DPAR_TENSOR_H

#include <dpar/device.h>

DP_BEGIN_DECLARATIONS

typedef enum dp_dtype DP_DETAIL_OPEN_ENUM {
    DP_F32 = 1,
    DP_BF16 = 2,
    DP_I32 = 3,
    DP_I64 = 4,
    DP_U8 = 5 /* unsigned bytes, such as pixels; see dp_input */
} dp_dtype;

#define DP_MAX_RANK 8

typedef struct dp_shape {
    int64_t rank;
    int64_t dims[DP_MAX_RANK];
} dp_shape;

/* A shape from an array. A rank above DP_MAX_RANK is refused where the shape is used. */
static inline dp_shape dp_make_shape(int64_t rank, const int64_t *dims) {
    dp_shape shape = {rank, {0}};
    for (int64_t i = 0; i < rank && i < DP_MAX_RANK; i++) {
        shape.dims[i] = dims[i];
    }
    return shape;
}

/* The shape with no dimensions, which holds one element. */
#define DP_SCALAR dp_make_shape(0, NULL)

/* The product of the dimensions, or -1 if the shape is invalid or the product overflows. */
DP_API int64_t dp_shape_elements(dp_shape shape);

/* The bytes in one element, or 0 for an unknown type. */
DP_API size_t dp_dtype_size(dp_dtype dtype);

typedef struct dp_tensor dp_tensor;

/* A tensor of zeros that owns its memory. */
DP_API dp_status dp_tensor_create(dp_device device, dp_dtype dtype, dp_shape shape,
                                  dp_tensor **tensor);

/* A host tensor of zeros in page-locked memory, which uploads faster. The memory is allocated and
 * freed through `for_device`, so no other GPU is touched. For the CPU it is ordinary memory. */
DP_API dp_status dp_tensor_create_pinned(dp_device for_device, dp_dtype dtype, dp_shape shape,
                                         dp_tensor **tensor);

/* A tensor over the caller's memory, which must outlive it. For a GPU, the caller's own work on
 * that memory must have finished before the tensor is passed to a call. */
DP_API dp_status dp_tensor_wrap(dp_device device, dp_dtype dtype, dp_shape shape, void *data,
                                dp_tensor **tensor);

/* As dp_tensor_wrap, but the tensor takes the memory over: the call that destroys its last view
 * runs release(user). If this call fails, the memory is still the caller's. */
typedef void (*dp_release_function)(void *user);
DP_API dp_status dp_tensor_adopt(dp_device device, dp_dtype dtype, dp_shape shape, void *data,
                                 dp_release_function release, void *user, dp_tensor **tensor);

/* As dp_tensor_adopt, for memory from cudaMallocManaged; `release` may be NULL. The tensor's device
 * is the GPU that was current when the memory was allocated, but it may be an input or a result of
 * a handle on any devices. */
DP_API dp_status dp_tensor_adopt_managed(dp_dtype dtype, dp_shape shape, void *data,
                                         dp_release_function release, void *user,
                                         dp_tensor **tensor);

/* Views: `rows` rows from `first_row` on, or all the elements in another shape. A view shares the
 * memory, and keeps it alive unless it is only wrapped. Destroy it like any tensor. */
DP_API dp_status dp_tensor_slice(dp_tensor *whole, int64_t first_row, int64_t rows,
                                 dp_tensor **tensor);
DP_API dp_status dp_tensor_reshape(dp_tensor *whole, dp_shape shape, dp_tensor **tensor);

/* Memory is released with its last view, after queued steps have finished reading it. */
DP_API void dp_tensor_destroy(dp_tensor *tensor);

/* Copies between tensors of one shape and type on any devices. It waits for queued steps that still
 * read `destination`, and returns when the copy is complete. */
DP_API dp_status dp_tensor_copy(dp_tensor *destination, const dp_tensor *source);

/* As dp_tensor_copy, from and to the caller's host memory. `bytes` must be the tensor's size. */
DP_API dp_status dp_tensor_write(dp_tensor *tensor, const void *data, size_t bytes);
DP_API dp_status dp_tensor_read(const dp_tensor *tensor, void *data, size_t bytes);

/* For NULL these give NULL, zeros or a shape of rank -1. The pointer is valid on the tensor's
 * device. */
DP_API void *dp_tensor_data(const dp_tensor *tensor);
DP_API dp_device dp_tensor_device(const dp_tensor *tensor);
DP_API dp_dtype dp_tensor_dtype(const dp_tensor *tensor);
DP_API dp_shape dp_tensor_shape(const dp_tensor *tensor);
DP_API size_t dp_tensor_bytes(const dp_tensor *tensor);

DP_END_DECLARATIONS

/* DP_SHAPE(64, 784) is a shape with those dimensions. It is no constant: a static variable
 * takes {2, {64, 784}}. */
#ifdef __cplusplus
extern "C++" template <typename... Dims> inline dp_shape dp_detail_shape_of(Dims... dims) {
    const int64_t values[] = {static_cast<int64_t>(dims)...};
    return dp_make_shape(sizeof...(dims), values);
}
#define DP_SHAPE(...) dp_detail_shape_of(__VA_ARGS__)
#else
#define DP_SHAPE(...)                                                                              \
    dp_make_shape((int64_t)(sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t)),                   \
                  (const int64_t[]){__VA_ARGS__})
#endif

#endif
