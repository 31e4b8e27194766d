/* Tensors: creation, views, copies, and what is refused. */
#include "tests/support/support.h"

static const dp_dtype dtypes[] = {DP_F32, DP_BF16, DP_I32, DP_I64};
static const size_t dtype_sizes[] = {4, 2, 4, 8};

static dp_tensor *counting(dp_device device, dp_dtype dtype) {
    return tensor_on(device, dtype, DP_SHAPE(4, 2), FLOATS(1, 2, 3, 4, 5, 6, 7, 8));
}

TEST_EACH(a_new_tensor_is_zeros_and_knows_itself, COUNT_OF(dtypes)) {
    release(counting(device_at(0), dtypes[iteration])); /* its memory may be handed out again */
    dp_tensor *tensor = zeros_on(device_at(0), dtypes[iteration], DP_SHAPE(4, 2));
    ASSERT_ALL(values_of(tensor), 0);
    ASSERT_DEVICE(dp_tensor_device(tensor), device_at(0));
    ASSERT_SHAPE(dp_tensor_shape(tensor), DP_SHAPE(4, 2));
    ASSERT_EQUAL(dp_tensor_dtype(tensor), dtypes[iteration]);
    ASSERT_EQUAL(dp_dtype_size(dtypes[iteration]), dtype_sizes[iteration]);
    ASSERT_EQUAL(dp_tensor_bytes(tensor), 8 * dtype_sizes[iteration]);
}

TEST_EACH(copies_go_between_any_devices, COUNT_OF(dtypes)) {
    const dp_device route[] = {device_at(0), device_at(1), device_at(1), dp_cpu(), dp_cpu()};
    dp_tensor *original = counting(dp_cpu(), dtypes[iteration]);
    dp_tensor *source = original;
    for (int i = 0; i < COUNT_OF(route); i++) {
        dp_tensor *destination = zeros_on(route[i], dtypes[iteration], DP_SHAPE(4, 2));
        ASSERT_OK(dp_tensor_copy(destination, source));
        source = destination;
    }
    ASSERT_SAME_BITS(values_of(source), values_of(original));
}

TEST_EACH(a_slice_shares_the_memory_and_keeps_it_alive, COUNT_OF(dtypes)) {
    dp_tensor *whole = counting(device_at(0), dtypes[iteration]);
    dp_tensor *tail = rows_of(whole, 1, 3);
    dp_tensor *third = rows_of(tail, 1, 1);
    ASSERT_SHAPE(dp_tensor_shape(tail), DP_SHAPE(3, 2));
    ASSERT_OK(dp_tensor_copy(third, rows_of(whole, 0, 1)));
    ASSERT_SAME_BITS(values_of(whole), FLOATS(1, 2, 3, 4, 1, 2, 7, 8));
    release(whole);
    release(tail);
    ASSERT_SAME_BITS(values_of(third), FLOATS(1, 2));
}

TEST(a_wrapped_tensor_leaves_the_memory_to_its_owner) {
    dp_tensor *owner = counting(device_at(0), DP_F32);
    dp_tensor *wrapper = NULL;
    ASSERT_OK(dp_tensor_wrap(device_at(0), DP_F32, DP_SCALAR, dp_tensor_data(owner), &wrapper));
    ASSERT(dp_tensor_data(wrapper) == dp_tensor_data(owner));
    ASSERT_OK(dp_tensor_write(wrapper, &(float){9}, sizeof(float)));
    dp_tensor_destroy(wrapper);
    ASSERT_SAME_BITS(values_of(owner), FLOATS(9, 2, 3, 4, 5, 6, 7, 8));
}

static void count_release(void *releases) {
    ++*(int *)releases;
}

TEST(adopted_memory_is_released_once_with_its_last_view) {
    void *memory = dp_tensor_data(counting(device_at(0), DP_F32));
    dp_tensor *whole = NULL;
    int releases = 0;
    ASSERT_REFUSED(dp_tensor_adopt(device_at(0), DP_F32, DP_SHAPE(-4), memory, count_release,
                                   &releases, &whole),
                   "dp_tensor_adopt", "-4");
    ASSERT_OK(dp_tensor_adopt(device_at(0), DP_F32, DP_SHAPE(4, 2), memory, count_release,
                              &releases, &whole));
    dp_tensor *last = rows_of(whole, 3, 1);
    dp_tensor_destroy(whole);
    ASSERT_SAME_BITS(values_of(last), FLOATS(7, 8));
    ASSERT_EQUAL(releases, 0);
    release(last);
    ASSERT_EQUAL(releases, 1);
}

TEST(a_reshaped_view_shares_the_memory_and_keeps_it_alive) {
    dp_tensor *whole = counting(device_at(0), DP_F32);
    dp_tensor *view = whole;
    ASSERT_REFUSED(dp_tensor_reshape(whole, DP_SHAPE(3, 3), &view), "[4, 2]", "[3, 3]");
    ASSERT_REFUSED(dp_tensor_reshape(whole, DP_SHAPE(-2, -4), &view), "-2");
    ASSERT(view == NULL);
    ASSERT_OK(dp_tensor_reshape(whole, DP_SHAPE(2, 1, 4), &view));
    ASSERT_SHAPE(dp_tensor_shape(OWN(view)), DP_SHAPE(2, 1, 4));
    ASSERT(dp_tensor_data(view) == dp_tensor_data(whole));
    release(whole);
    ASSERT_SAME_BITS(values_of(rows_of(view, 1, 1)), FLOATS(5, 6, 7, 8));
}

TEST(an_empty_array_needs_no_address) {
    dp_tensor *empty = NULL;
    ASSERT_OK(dp_tensor_wrap(device_at(0), DP_F32, DP_SHAPE(0, 2), NULL, &empty));
    ASSERT_SHAPE(dp_tensor_shape(OWN(empty)), DP_SHAPE(0, 2));
    ASSERT_OK(dp_tensor_write(empty, NULL, 0));
    ASSERT_OK(dp_tensor_read(empty, NULL, 0));
}

TEST(pinned_memory_is_host_memory) {
    dp_tensor *pinned = NULL;
    ASSERT_OK(dp_tensor_create_pinned(device_at(0), DP_F32, DP_SHAPE(4, 2), &pinned));
    floats direct = {8, dp_tensor_data(OWN(pinned))};
    ASSERT_DEVICE(dp_tensor_device(pinned), dp_cpu());
    ASSERT_ALL(direct, 0);
    ASSERT_OK(dp_tensor_copy(pinned, counting(device_at(1), DP_F32)));
    ASSERT_SAME_BITS(direct, FLOATS(1, 2, 3, 4, 5, 6, 7, 8));
}

TEST(impossible_tensors_are_refused) {
    dp_device device = device_at(0);
    dp_tensor *tensor = NULL;
    const int64_t huge = INT64_C(1) << 31U;
    ASSERT_REFUSED(dp_tensor_create(device, DP_F32, DP_SHAPE(2, -3), &tensor), "-3");
    ASSERT_REFUSED(dp_tensor_create(device, DP_F32, DP_SHAPE(huge, huge, 4), &tensor),
                   "2147483648");
    ASSERT_REFUSED(dp_tensor_create(device, DP_I64, DP_SHAPE(huge, huge), &tensor), "2147483648");
    ASSERT_REFUSED(dp_tensor_create(device, DP_F32, DP_SHAPE(1, 1, 1, 1, 1, 1, 1, 1, 1), &tensor),
                   "9");
    ASSERT_REFUSED(dp_tensor_create(device, (dp_dtype)77, DP_SHAPE(2), &tensor), "77");
    ASSERT_REFUSED(dp_tensor_create(device, DP_F32, DP_SHAPE(2), NULL), "NULL");
    ASSERT_REFUSED(dp_tensor_wrap(device, DP_F32, DP_SHAPE(2), NULL, &tensor), "NULL");
    ASSERT_FAILS(dp_tensor_create(dp_cuda(999), DP_F32, DP_SHAPE(2), &tensor), DP_ERROR_NO_DEVICE,
                 "999");
    ASSERT_FAILS(dp_tensor_create_pinned(dp_cuda(999), DP_F32, DP_SHAPE(2), &tensor),
                 DP_ERROR_NO_DEVICE, "999");
    ASSERT(tensor == NULL);
}

TEST_IF(a_gpu_survives_running_out_of_memory, on_gpus()) {
    dp_tensor *tensor = NULL;
    ASSERT_FAILS(dp_tensor_create(device_at(0), DP_F32, DP_SHAPE(INT64_C(1) << 44U), &tensor),
                 DP_ERROR_OUT_OF_MEMORY, label_of(device_at(0)));
    ASSERT_ALL(forward(start(scalar_model(2), 1), column_of(FLOATS(3))), 6);
}

TEST(mismatched_copies_and_slices_change_nothing) {
    dp_tensor *tensor = counting(device_at(0), DP_F32);
    float data[9] = {0};
    ASSERT_REFUSED(dp_tensor_write(tensor, data, 36), "36", "32");
    ASSERT_REFUSED(dp_tensor_read(tensor, data, 28), "28", "32");
    ASSERT_REFUSED(dp_tensor_copy(tensor, zeros_on(dp_cpu(), DP_F32, DP_SHAPE(2, 4))), "[2, 4]",
                   "[4, 2]");
    ASSERT_REFUSED(dp_tensor_copy(tensor, counting(dp_cpu(), DP_I32)), "f32", "i32");

    static const int64_t ranges[][2] = {{-1, 2}, {3, 2}, {5, 0}, {0, -1}, {2, INT64_MAX}};
    dp_tensor *view = NULL;
    for (int i = 0; i < COUNT_OF(ranges); i++) {
        ASSERT_REFUSED(dp_tensor_slice(tensor, ranges[i][0], ranges[i][1], &view), "rows");
    }
    ASSERT_REFUSED(dp_tensor_slice(zeros_on(dp_cpu(), DP_F32, DP_SCALAR), 0, 1, &view), "rows");
    ASSERT(view == NULL);
    ASSERT_SAME_BITS(values_of(tensor), FLOATS(1, 2, 3, 4, 5, 6, 7, 8));
}

TEST_IF(sizes_are_checked, on_cpu()) {
    ASSERT_EQUAL(dp_shape_elements(DP_SCALAR), 1);
    ASSERT_EQUAL(dp_shape_elements(DP_SHAPE(2, 3, 4)), 24);
    ASSERT_EQUAL(dp_shape_elements(DP_SHAPE(0, 3)), 0);
    ASSERT_EQUAL(dp_shape_elements(DP_SHAPE(-2, -3)), -1);
    ASSERT_EQUAL(dp_shape_elements(DP_SHAPE(INT64_MAX, 2)), -1);
    ASSERT_EQUAL(dp_shape_elements(dp_make_shape(-1, NULL)), -1);
    ASSERT_EQUAL(dp_dtype_size((dp_dtype)0), 0);
}
