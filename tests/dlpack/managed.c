/* DLPack gives every array in managed memory the device id 0. GPU 0 is never listed here. */
#include "tests/support/support.h"
#include "tests/virtual_gpus/virtual_gpus.h"

#include <cuda_runtime_api.h>
#include <dpar/dlpack.h>
#include <string.h>

enum { ROWS = 5 };

static void free_array(DLManagedTensor *managed) {
    (void)cudaFree(managed->dl_tensor.data);
}

static dp_tensor *import_from(int device, floats values, int64_t columns) {
    const size_t bytes = (size_t)values.count * sizeof(float);
    void *data = NULL;
    ASSERT_EQUAL(cudaSetDevice(device), cudaSuccess);
    ASSERT_EQUAL(cudaMallocManaged(&data, bytes, cudaMemAttachGlobal), cudaSuccess);
    int64_t *shape = allocate(2 * sizeof *shape);
    shape[0] = ROWS;
    shape[1] = columns;
    DLManagedTensor *managed = allocate(sizeof *managed);
    *managed = (DLManagedTensor){.dl_tensor = {.data = memcpy(data, values.at, bytes),
                                               .device = {kDLCUDAManaged, 0},
                                               .ndim = 2,
                                               .dtype = {kDLFloat, 32, 1},
                                               .shape = shape},
                                 .deleter = free_array};
    dp_tensor *tensor = NULL;
    ASSERT_OK(dp_tensor_from_dlpack(managed, &tensor));
    return OWN(tensor);
}

static const struct {
    int allocator;
    const char *list;
} uses[] = {{1, "cuda:1"}, {2, "cuda:1"},     {2, "cuda:1,cuda:1"},
            {2, "cpu"},    {2, "cpu,cuda:1"}, {1, "cuda:2,cuda:1"}};

TEST_EACH(a_managed_array_serves_any_list_and_gpu_0_gets_no_context, COUNT_OF(uses)) {
    vgpu_find()->forget_contexts();
    const batch data = mlp_batch(1, ROWS);
    const dp_parallel_options *options =
        DP_PARALLEL_OPTIONS(.devices = uses[iteration].list, .collective = DP_COLLECTIVE_COPIES);
    rig run = start_with(mlp(), options);
    dp_tensor *x = import_from(uses[iteration].allocator, values_of(data.x), MLP_INPUTS);
    dp_tensor *y =
        import_from(uses[iteration].allocator, filled((int64_t)ROWS * MLP_CLASSES, 0), MLP_CLASSES);
    ASSERT_OK(dp_forward(run.parallel, &x, &y));
    ASSERT_SAME_BITS(values_of(y), forward(run, data.x));
    ASSERT_DEVICE(dp_tensor_device(x), dp_cuda(uses[iteration].allocator));

    rig twin = start_with(mlp(), options);
    use_plain_sgd(&run, 0.1);
    use_plain_sgd(&twin, 0.1);
    use_trainer(&run, NULL);
    use_trainer(&twin, NULL);
    train(run, x, data.labels);
    train_on(twin, data);
    ASSERT_SAME_BITS(all_parameters(run.module), all_parameters(twin.module));
    release_owned();
    ASSERT(!vgpu_find()->usage(0).has_context);
    ASSERT_EQUAL(vgpu_live_objects(), 0);
}

TEST(other_memory_is_not_taken_for_managed) {
    dp_tensor *tensor = NULL;
    float on_host = 0;
    void *on_gpu = dp_tensor_data(zeros_on(dp_cuda(1), DP_F32, DP_SHAPE(1)));
    ASSERT_REFUSED(dp_tensor_adopt_managed(DP_F32, DP_SHAPE(1), &on_host, NULL, NULL, &tensor),
                   "not to managed memory");
    ASSERT_REFUSED(dp_tensor_adopt_managed(DP_F32, DP_SHAPE(1), on_gpu, NULL, NULL, &tensor),
                   "not to managed memory");
}
