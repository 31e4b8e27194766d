/* A loader's batches hold the right rows wherever the data stays, also under queued steps. */
#include "tests/support/support.h"

static floats rows_at(const dp_tensor *array, const int64_t *indices, int64_t rows) {
    const floats all = values_of(array);
    const int64_t width = all.count / dp_tensor_shape(array).dims[0];
    floats picked = filled(0, 0);
    for (int64_t i = 0; i < rows; i++) {
        picked = joined(picked, part_of(all, indices[i] * width, width));
    }
    return picked;
}

TEST_IF(rows_of_any_size_and_type_stay_together, !on_multi_gpu()) {
    enum { ROWS = 23 };
    rng random = {3};
    dp_tensor *arrays[] = {random_tensor(&random, DP_SHAPE(ROWS, 2, 4)),
                           random_tensor(&random, DP_SHAPE(ROWS, 5)),
                           converted(random_tensor(&random, DP_SHAPE(ROWS, 3)), dp_cpu(), DP_BF16),
                           random_tensor(&random, DP_SHAPE(ROWS, 20)),
                           random_tensor(&random, DP_SHAPE(ROWS, 1028)),
                           tensor_on(dp_cpu(), DP_U8, DP_SHAPE(ROWS, 7),
                                     values_of(random_labels(&random, 7L * ROWS, 256))),
                           random_labels(&random, ROWS, 1000),
                           zeros_on(dp_cpu(), DP_I32, DP_SHAPE(ROWS, 0))};
    const rig run = start(mlp(), 1);
    for (int residence = DP_RESIDENCE_HOST; residence <= DP_RESIDENCE_DEVICE_IF_FITS; residence++) {
        dp_loader *loader = loader_for(run, arrays, COUNT_OF(arrays),
                                       DP_LOADER_OPTIONS(.batch_rows = 9, .residence = residence));
        const dp_device place = residence == DP_RESIDENCE_HOST ? dp_cpu() : device_at(0);
        ASSERT_DEVICE(loader_info(loader).device, place);
        for (int step = 0; step < 7; step++) {
            const dp_batch next = next_batch(loader);
            for (int i = 0; i < COUNT_OF(arrays); i++) {
                set_context("residence %d, step %d, array %d", residence, step, i);
                ASSERT_DEVICE(dp_tensor_device(next.tensors[i]), place);
                ASSERT_EQUAL(dp_tensor_shape(next.tensors[i]).dims[0], step % 3 == 2 ? 5 : 9);
                ASSERT(same_bits(values_of(next.tensors[i]),
                                 rows_at(arrays[i], next.indices, next.rows)));
            }
        }
    }
}

/* Every epoch refills a window, while steps that read it are still queued. */
TEST(training_from_a_loader_equals_training_on_the_same_rows) {
    enum { ROWS = 17, STEPS = 40 };
    const batch data = mlp_batch(1, ROWS);
    rig run = start_training(mlp(), several());
    const char *beginning = temporary_path("beginning");
    ASSERT_OK(
        dp_checkpoint_save(run.module, beginning, DP_SAVE_OPTIONS(.optimizer = run.optimizer)));
    dp_loader *guide = loader_for(start_with(mlp(), DP_PARALLEL_OPTIONS(.devices = "cpu")),
                                  &data.labels, 1, DP_LOADER_OPTIONS(.batch_rows = 9, .seed = 5));
    for (int step = 0; step < STEPS; step++) {
        const dp_batch next = next_batch(guide);
        train(run,
              tensor_of(DP_SHAPE(next.rows, MLP_INPUTS), rows_at(data.x, next.indices, next.rows)),
              labels_of(rows_at(data.labels, next.indices, next.rows)));
    }
    const floats expected = all_parameters(run.module);
    for (int residence = DP_RESIDENCE_HOST; residence <= DP_RESIDENCE_DEVICE; residence++) {
        set_context("residence %d", residence);
        ASSERT_OK(load_from(beginning, run.module, DP_LOAD_OPTIONS(.optimizer = run.optimizer)));
        dp_loader *loader =
            loader_for(run, TENSORS(data.x, data.labels), 2,
                       DP_LOADER_OPTIONS(.batch_rows = 9, .seed = 5, .residence = residence));
        train_from(run, loader, STEPS);
        release(loader);
        ASSERT_SAME_BITS(all_parameters(run.module), expected);
    }
}
