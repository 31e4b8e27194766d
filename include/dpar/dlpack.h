/* Passing tensors to and from other frameworks through DLPack, without a copy.
 *
 * dpar.h does not include this header, and the library does not depend on DLPack. It needs
 * <dlpack/dlpack.h> 0.6 or later, or a framework's own copy of that, included first. The functions
 * for DLManagedTensorVersioned exist from DLPack 1.0 on.
 *
 * DLPack carries no stream. The producer's work on a GPU tensor must have finished before dpar gets
 * it, and a consumer must call dp_synchronize before writing to one that queued steps may read. */
#ifndef DPAR_DLPACK_H
#define DPAR_DLPACK_H

#ifndef DLPACK_DLPACK_H_
#include <dlpack/dlpack.h>
#endif
#include <dpar/tensor.h>
#include <stdlib.h>

DP_BEGIN_DECLARATIONS

/* Makes a tensor over a contiguous, row-major float32, bfloat16, int32, int64 or uint8 array on the
 * host, on a CUDA GPU or in managed memory; any other is DP_ERROR_UNSUPPORTED. The tensor takes
 * `managed` over, and calls its deleter when its last view is destroyed. If the call fails,
 * `managed` is still the caller's. */
static inline dp_status dp_tensor_from_dlpack(DLManagedTensor *managed, dp_tensor **tensor);

/* Describes a new view of `tensor`, which may then be destroyed. The consumer owns `managed`, and
 * calls its deleter, from any thread. Until then dp_forward does not resize the tensor. As with
 * any view, wrapped memory is not kept alive, and later calls overwrite a reused output or a
 * loader's batch. */
static inline dp_status dp_tensor_to_dlpack(dp_tensor *tensor, DLManagedTensor **managed);

#ifdef DLPACK_MAJOR_VERSION
/* The same. dpar has no read-only tensors, so an array with that flag is refused: clear the flag if
 * the tensor will only be an input. */
static inline dp_status dp_tensor_from_dlpack_versioned(struct DLManagedTensorVersioned *managed,
                                                        dp_tensor **tensor);
static inline dp_status dp_tensor_to_dlpack_versioned(dp_tensor *tensor,
                                                      struct DLManagedTensorVersioned **managed);
#endif

/* What follows is the implementation. */

#define DP_DETAIL_FAIL(status, ...) ((void)dp_callback_error(__VA_ARGS__), (status))

#define DP_DETAIL_BEGIN_CALL(source, result)                                                       \
    do {                                                                                           \
        if ((result) != NULL) {                                                                    \
            *(result) = NULL;                                                                      \
        }                                                                                          \
        if ((source) == NULL || (result) == NULL) {                                                \
            return DP_DETAIL_FAIL(DP_ERROR_ARGUMENT, "%s: `%s` is NULL", __func__,                 \
                                  (source) == NULL ? #source : #result);                           \
        }                                                                                          \
    } while (0)

static inline DLDataType dp_detail_dl_type_of(dp_dtype dtype) {
    DLDataType type = {(uint8_t)kDLInt, (uint8_t)(8 * dp_dtype_size(dtype)), 1};
    if (dtype == DP_F32) {
        type.code = (uint8_t)kDLFloat;
    } else if (dtype == DP_BF16) {
        type.code = (uint8_t)kDLBfloat;
    } else if (dtype == DP_U8) {
        type.code = (uint8_t)kDLUInt;
    }
    return type;
}

static inline dp_status dp_detail_dl_read_dtype(const char *call, DLDataType type,
                                                dp_dtype *dtype) {
    const dp_dtype dtypes[] = {DP_F32, DP_BF16, DP_I32, DP_I64, DP_U8};
    for (size_t i = 0; i < sizeof dtypes / sizeof dtypes[0]; i++) {
        const DLDataType ours = dp_detail_dl_type_of(dtypes[i]);
        if (type.code == ours.code && type.bits == ours.bits && type.lanes == ours.lanes) {
            *dtype = dtypes[i];
            return DP_OK;
        }
    }
    return DP_DETAIL_FAIL(DP_ERROR_UNSUPPORTED,
                          "%s: the type (code %d, %d bits, %d lanes) is not float32, bfloat16, "
                          "int32, int64 or uint8",
                          call, type.code, type.bits, type.lanes);
}

static inline dp_status dp_detail_dl_read_device(const char *call, DLDevice place,
                                                 dp_device *device) {
    if (place.device_type == kDLCPU || place.device_type == kDLCUDAHost) {
        *device = dp_cpu();
        return DP_OK;
    }
    if (place.device_type == kDLCUDA || place.device_type == kDLCUDAManaged) {
        *device = dp_cuda(place.device_id);
        return DP_OK;
    }
    return DP_DETAIL_FAIL(DP_ERROR_UNSUPPORTED, "%s: device type %d is neither the CPU nor CUDA",
                          call, (int)place.device_type);
}

static inline dp_status dp_detail_dl_read_shape(const char *call, const DLTensor *array,
                                                dp_shape *shape) {
    if (array->ndim > DP_MAX_RANK) {
        return DP_DETAIL_FAIL(DP_ERROR_UNSUPPORTED, "%s: the rank is %d, but may be at most %d",
                              call, array->ndim, DP_MAX_RANK);
    }
    if (array->ndim > 0 && array->shape == NULL) {
        return DP_DETAIL_FAIL(DP_ERROR_ARGUMENT, "%s: `shape` is NULL", call);
    }
    *shape = dp_make_shape(array->ndim, array->shape);
    /* An empty array has no layout, and dp_tensor_adopt refuses an invalid shape. */
    if (array->strides == NULL || dp_shape_elements(*shape) <= 0) {
        return DP_OK;
    }
    int64_t dense = 1;
    for (int i = array->ndim - 1; i >= 0; i--) {
        if (shape->dims[i] != 1 && array->strides[i] != dense) {
            return DP_DETAIL_FAIL(DP_ERROR_UNSUPPORTED,
                                  "%s: the array is not contiguous and row-major: dimension %d has "
                                  "stride %lld, not %lld",
                                  call, i, (long long)array->strides[i], (long long)dense);
        }
        dense *= shape->dims[i];
    }
    return DP_OK;
}

static inline dp_status dp_detail_dl_import(const char *call, const DLTensor *array,
                                            dp_release_function deleter, void *managed,
                                            dp_tensor **tensor) {
    dp_dtype dtype = DP_F32;
    dp_device device = dp_cpu();
    dp_shape shape = DP_SCALAR;
    dp_status status = dp_detail_dl_read_dtype(call, array->dtype, &dtype);
    if (status == DP_OK) {
        status = dp_detail_dl_read_device(call, array->device, &device);
    }
    if (status == DP_OK) {
        status = dp_detail_dl_read_shape(call, array, &shape);
    }
    if (status != DP_OK) {
        return status;
    }
    void *data = array->data != NULL ? (char *)array->data + array->byte_offset : NULL;
    /* Its device id is always 0, and says nothing. */
    if (array->device.device_type == kDLCUDAManaged) {
        return dp_tensor_adopt_managed(dtype, shape, data, deleter, managed, tensor);
    }
    return dp_tensor_adopt(device, dtype, shape, data, deleter, managed, tensor);
}

/* What an exported array refers to. */
typedef struct dp_detail_dl_loan {
    dp_tensor *view;
    int64_t shape[DP_MAX_RANK];
    int64_t strides[DP_MAX_RANK];
    DLManagedTensor managed;
#ifdef DLPACK_MAJOR_VERSION
    struct DLManagedTensorVersioned versioned;
#endif
} dp_detail_dl_loan;

static inline void dp_detail_dl_end_loan(void *loan) {
    dp_tensor_destroy(((dp_detail_dl_loan *)loan)->view);
    free(loan);
}

/* Fills the loan's `managed.dl_tensor`. */
static inline dp_status dp_detail_dl_lend(const char *call, dp_tensor *tensor,
                                          dp_detail_dl_loan **made) {
    dp_detail_dl_loan *loan = (dp_detail_dl_loan *)calloc(1, sizeof *loan);
    if (loan == NULL) {
        return DP_DETAIL_FAIL(DP_ERROR_OUT_OF_MEMORY, "%s: out of host memory", call);
    }
    const dp_shape shape = dp_tensor_shape(tensor);
    const dp_status status = dp_tensor_reshape(tensor, shape, &loan->view);
    if (status != DP_OK) {
        free(loan);
        return status;
    }
    int64_t dense = 1;
    for (int64_t i = shape.rank - 1; i >= 0; i--) {
        loan->shape[i] = shape.dims[i];
        loan->strides[i] = dense;
        dense *= shape.dims[i] > 0 ? shape.dims[i] : 1;
    }
    const dp_device device = dp_tensor_device(tensor);
    DLTensor *array = &loan->managed.dl_tensor;
    array->data = dp_tensor_bytes(tensor) > 0 ? dp_tensor_data(tensor) : NULL;
    array->device.device_type = device.kind == DP_DEVICE_CUDA ? kDLCUDA : kDLCPU;
    array->device.device_id = device.index;
    array->ndim = (int)shape.rank;
    array->dtype = dp_detail_dl_type_of(dp_tensor_dtype(tensor));
    array->shape = loan->shape;
    array->strides = loan->strides;
    *made = loan;
    return DP_OK;
}

static inline void dp_detail_dl_release(void *user) {
    DLManagedTensor *managed = (DLManagedTensor *)user;
    if (managed->deleter != NULL) {
        managed->deleter(managed);
    }
}

static inline dp_status dp_tensor_from_dlpack(DLManagedTensor *managed, dp_tensor **tensor) {
    DP_DETAIL_BEGIN_CALL(managed, tensor);
    return dp_detail_dl_import(__func__, &managed->dl_tensor, dp_detail_dl_release, managed,
                               tensor);
}

static inline void dp_detail_dl_delete(DLManagedTensor *managed) {
    dp_detail_dl_end_loan(managed->manager_ctx);
}

static inline dp_status dp_tensor_to_dlpack(dp_tensor *tensor, DLManagedTensor **managed) {
    DP_DETAIL_BEGIN_CALL(tensor, managed);
    dp_detail_dl_loan *loan = NULL;
    const dp_status status = dp_detail_dl_lend(__func__, tensor, &loan);
    if (status == DP_OK) {
        loan->managed.manager_ctx = loan;
        loan->managed.deleter = dp_detail_dl_delete;
        *managed = &loan->managed;
    }
    return status;
}

#ifdef DLPACK_MAJOR_VERSION
static inline void dp_detail_dl_release_versioned(void *user) {
    struct DLManagedTensorVersioned *managed = (struct DLManagedTensorVersioned *)user;
    if (managed->deleter != NULL) {
        managed->deleter(managed);
    }
}

static inline dp_status dp_tensor_from_dlpack_versioned(struct DLManagedTensorVersioned *managed,
                                                        dp_tensor **tensor) {
    DP_DETAIL_BEGIN_CALL(managed, tensor);
    if (managed->version.major != DLPACK_MAJOR_VERSION) {
        return DP_DETAIL_FAIL(DP_ERROR_UNSUPPORTED, "%s: the array is of DLPack %u, not %d",
                              __func__, managed->version.major, DLPACK_MAJOR_VERSION);
    }
    if ((managed->flags & DLPACK_FLAG_BITMASK_READ_ONLY) != 0) {
        return DP_DETAIL_FAIL(DP_ERROR_UNSUPPORTED, "%s: the array is read-only", __func__);
    }
    return dp_detail_dl_import(__func__, &managed->dl_tensor, dp_detail_dl_release_versioned,
                               managed, tensor);
}

static inline void dp_detail_dl_delete_versioned(struct DLManagedTensorVersioned *managed) {
    dp_detail_dl_end_loan(managed->manager_ctx);
}

static inline dp_status dp_tensor_to_dlpack_versioned(dp_tensor *tensor,
                                                      struct DLManagedTensorVersioned **managed) {
    DP_DETAIL_BEGIN_CALL(tensor, managed);
    dp_detail_dl_loan *loan = NULL;
    const dp_status status = dp_detail_dl_lend(__func__, tensor, &loan);
    if (status == DP_OK) {
        loan->versioned.version.major = DLPACK_MAJOR_VERSION;
        loan->versioned.version.minor = DLPACK_MINOR_VERSION;
        loan->versioned.manager_ctx = loan;
        loan->versioned.deleter = dp_detail_dl_delete_versioned;
        loan->versioned.dl_tensor = loan->managed.dl_tensor;
        *managed = &loan->versioned;
    }
    return status;
}
#endif

#undef DP_DETAIL_BEGIN_CALL
#undef DP_DETAIL_FAIL

DP_END_DECLARATIONS

#endif
