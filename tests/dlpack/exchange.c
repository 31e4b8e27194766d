/* Tensors pass to and from DLPack without a copy, and each side's memory is released once. */
/* Placements: cpu gpu */
#include "tests/support/support.h"

#include <dpar/dlpack.h>

/* Another framework's [3, 2] array, in memory that a tensor of the test holds. */
typedef struct foreign {
    DLManagedTensor managed;
    int64_t shape[DP_MAX_RANK + 1];
    int64_t strides[DP_MAX_RANK + 1];
    int deletions;
} foreign;

static void count_deletion(DLManagedTensor *managed) {
    ((foreign *)managed->manager_ctx)->deletions++;
}

static foreign *new_foreign(void) {
    const dp_device device = device_at(0);
    dp_tensor *memory = tensor_on(device, DP_F32, DP_SHAPE(6), FLOATS(1, 2, 3, 4, 5, 6));
    foreign *array = allocate(sizeof *array);
    *array = (foreign){.shape = {3, 2}, .strides = {2, 1}};
    array->managed =
        (DLManagedTensor){.dl_tensor = {.data = dp_tensor_data(memory),
                                        .device = {on_cpu() ? kDLCPU : kDLCUDA, device.index},
                                        .ndim = 2,
                                        .dtype = {kDLFloat, 32, 1},
                                        .shape = array->shape,
                                        .strides = array->strides},
                          .manager_ctx = array,
                          .deleter = count_deletion};
    return array;
}

static dp_tensor *import(DLManagedTensor *managed) {
    dp_tensor *tensor = NULL;
    ASSERT_OK(dp_tensor_from_dlpack(managed, &tensor));
    return OWN(tensor);
}

static DLManagedTensor *export(dp_tensor *tensor) {
    DLManagedTensor *managed = NULL;
    ASSERT_OK(dp_tensor_to_dlpack(tensor, &managed));
    return managed;
}

TEST(an_import_shares_the_memory_until_its_last_view_ends) {
    foreign *array = new_foreign();
    dp_tensor *tensor = import(&array->managed);
    ASSERT(dp_tensor_data(tensor) == array->managed.dl_tensor.data);
    ASSERT_SHAPE(dp_tensor_shape(tensor), DP_SHAPE(3, 2));
    ASSERT_DEVICE(dp_tensor_device(tensor), device_at(0));
    DLManagedTensor *passed_on = export(tensor);
    release(tensor);
    ASSERT_EQUAL(array->deletions, 0);
    passed_on->deleter(passed_on);
    ASSERT_EQUAL(array->deletions, 1);
}

TEST(an_import_may_have_an_offset_any_stride_on_a_lone_element_and_no_deleter) {
    foreign *array = new_foreign();
    array->managed.dl_tensor.byte_offset = 4 * sizeof(float);
    array->managed.deleter = NULL;
    array->shape[0] = 1;
    array->strides[0] = 77;
    ASSERT_SAME_BITS(values_of(import(&array->managed)), FLOATS(5, 6));

    array = new_foreign();
    array->managed.dl_tensor.strides = NULL;
    ASSERT_SAME_BITS(values_of(import(&array->managed)), FLOATS(1, 2, 3, 4, 5, 6));
}

TEST_IF(pinned_memory_is_the_host_s, on_cpu()) {
    foreign *array = new_foreign();
    array->managed.dl_tensor.device = (DLDevice){kDLCUDAHost, 1};
    ASSERT_DEVICE(dp_tensor_device(import(&array->managed)), dp_cpu());
}

TEST(a_forward_reads_one_framework_s_memory_and_writes_it_too) {
    foreign *input = new_foreign();
    foreign *output = new_foreign();
    input->shape[1] = output->shape[1] = 1;
    input->strides[0] = output->strides[0] = 1;
    dp_tensor *x = import(&input->managed);
    dp_tensor *y = import(&output->managed);
    ASSERT_OK(dp_forward(start(scalar_model(10), 2).parallel, &x, &y));
    ASSERT(dp_tensor_data(y) == output->managed.dl_tensor.data);
    ASSERT_SAME_BITS(values_of(y), FLOATS(10, 20, 30));
}

static const struct {
    dp_dtype ours;
    DLDataType theirs;
} types[] = {{DP_F32, {kDLFloat, 32, 1}},
             {DP_BF16, {kDLBfloat, 16, 1}},
             {DP_I32, {kDLInt, 32, 1}},
             {DP_I64, {kDLInt, 64, 1}},
             {DP_U8, {kDLUInt, 8, 1}}};

TEST_EACH(an_export_describes_the_tensor_and_outlives_it, COUNT_OF(types)) {
    const floats values = FLOATS(1, 2, 3, 4, 5, 6);
    dp_tensor *tensor = tensor_on(device_at(0), types[iteration].ours, DP_SHAPE(2, 1, 3), values);
    DLManagedTensor *managed = export(tensor);
    const DLTensor *array = &managed->dl_tensor;
    ASSERT(array->data == dp_tensor_data(tensor) && array->byte_offset == 0);
    release(tensor);
    ASSERT_EQUAL(array->device.device_type, on_cpu() ? kDLCPU : kDLCUDA);
    ASSERT_EQUAL(array->device.device_id, device_at(0).index);
    ASSERT(memcmp(&array->dtype, &types[iteration].theirs, sizeof array->dtype) == 0);
    ASSERT_SHAPE(dp_make_shape(array->ndim, array->shape), DP_SHAPE(2, 1, 3));
    ASSERT_SHAPE(dp_make_shape(array->ndim, array->strides), DP_SHAPE(3, 3, 1));

    dp_tensor *again = import(managed);
    ASSERT_EQUAL(dp_tensor_dtype(again), types[iteration].ours);
    ASSERT_SAME_BITS(values_of(again), values);
}

TEST(scalars_and_empty_tensors_pass_both_ways) {
    dp_tensor *scalar = import(export(tensor_on(device_at(0), DP_F32, DP_SCALAR, FLOATS(7))));
    ASSERT_SHAPE(dp_tensor_shape(scalar), DP_SCALAR);
    ASSERT_SAME_BITS(values_of(scalar), FLOATS(7));

    DLManagedTensor *empty = export(zeros_on(device_at(0), DP_F32, DP_SHAPE(0, 3)));
    ASSERT(empty->dl_tensor.data == NULL);
    ASSERT_SHAPE(dp_tensor_shape(import(empty)), DP_SHAPE(0, 3));
}

TEST(an_exported_tensor_is_not_moved_by_a_forward) {
    rig run = start(scalar_model(2), 1);
    dp_tensor *x = column_of(FLOATS(1, 2, 3));
    dp_tensor *y = zeros_on(dp_cpu(), DP_F32, DP_SHAPE(1, 1));
    DLManagedTensor *managed = export(y);
    ASSERT_REFUSED(dp_forward(run.parallel, &x, &y), "[3, 1]");
    managed->deleter(managed);
    ASSERT_OK(dp_forward(run.parallel, &x, &y));
}

#define ASSERT_NOT_IMPORTED(change, status, ...)                                                   \
    do {                                                                                           \
        foreign *source = new_foreign();                                                           \
        DLTensor *array = &source->managed.dl_tensor;                                              \
        dp_tensor *tensor = column_of(FLOATS(1));                                                  \
        change;                                                                                    \
        ASSERT_FAILS(dp_tensor_from_dlpack(&source->managed, &tensor), status, __VA_ARGS__);       \
        ASSERT(tensor == NULL && source->deletions == 0);                                          \
    } while (0)

TEST(what_a_tensor_cannot_hold_stays_the_caller_s) {
    const dp_status unsupported = DP_ERROR_UNSUPPORTED;
    ASSERT_NOT_IMPORTED(array->dtype.bits = 16, unsupported, "dp_tensor_from_dlpack", "16 bits");
    ASSERT_NOT_IMPORTED(array->dtype.code = kDLUInt, unsupported, "code 1");
    ASSERT_NOT_IMPORTED(array->dtype.lanes = 4, unsupported, "4 lanes");
    ASSERT_NOT_IMPORTED(array->device.device_type = kDLROCM, unsupported, "device type 10");
    ASSERT_NOT_IMPORTED(array->ndim = DP_MAX_RANK + 1, unsupported, "rank is 9");
    ASSERT_NOT_IMPORTED(array->strides[0] = 4, unsupported, "dimension 0", "stride 4, not 2");
    ASSERT_NOT_IMPORTED(array->strides[1] = 0, unsupported, "dimension 1", "stride 0, not 1");
}

TEST(nonsense_stays_the_caller_s) {
    const dp_status bad = DP_ERROR_ARGUMENT;
    ASSERT_NOT_IMPORTED(array->ndim = -1, bad, "rank is -1");
    ASSERT_NOT_IMPORTED(array->shape = NULL, bad, "`shape` is NULL");
    ASSERT_NOT_IMPORTED(array->shape[0] = -3, bad, "-3");
    ASSERT_NOT_IMPORTED(array->shape[0] = INT64_MAX, bad, "too large");
    ASSERT_NOT_IMPORTED(array->data = NULL, bad, "`data` is NULL");
    ASSERT_NOT_IMPORTED(array->byte_offset = 1, bad, "aligned");
    ASSERT_NOT_IMPORTED((array->device = (DLDevice){kDLCUDA, 999}), DP_ERROR_NO_DEVICE, "999");

    dp_tensor *tensor = NULL;
    DLManagedTensor *managed = NULL;
    ASSERT_REFUSED(dp_tensor_from_dlpack(NULL, &tensor), "`managed` is NULL");
    ASSERT_REFUSED(dp_tensor_from_dlpack(&new_foreign()->managed, NULL), "`tensor` is NULL");
    ASSERT_REFUSED(dp_tensor_to_dlpack(NULL, &managed), "`tensor` is NULL");
    ASSERT_REFUSED(dp_tensor_to_dlpack(column_of(FLOATS(1)), NULL), "`managed` is NULL");
}
