/* Tensors may be on the host or on any listed device, of any size and of either type. */
#include "tests/support/observation.h"
#include "tests/support/support.h"

enum { WIDTH = 96, CLASSES = 80 };

/* A shard of the first is well under 64 KB and one of the second well over: they travel apart. */
static const int64_t batches[] = {5, 2001};

typedef enum place { HOST, PINNED, FIRST_DEVICE, LAST_DEVICE, PLACES } place;

/* A view that starts one row in, so that it is not aligned as an allocation is. */
static dp_tensor *placed(const dp_tensor *source, place where, dp_dtype dtype) {
    dp_shape shape = dp_tensor_shape(source);
    shape.dims[0]++;
    dp_device device =
        where == HOST ? dp_cpu() : device_at(where == LAST_DEVICE ? several() - 1 : 0);
    dp_tensor *whole = NULL;
    ASSERT_OK((where == PINNED ? dp_tensor_create_pinned : dp_tensor_create)(device, dtype, shape,
                                                                             &whole));
    dp_tensor *view = rows_of(OWN(whole), 1, shape.dims[0] - 1);
    ASSERT_OK(dp_tensor_copy(view, converted(source, dp_cpu(), dtype)));
    return view;
}

/* Values that bf16 holds exactly, so that the type makes no difference. */
static dp_tensor *exact_tensor(rng *random, dp_shape shape) {
    return converted(converted(random_tensor(random, shape), dp_cpu(), DP_BF16), dp_cpu(), DP_F32);
}

static dp_module *model(void) {
    dp_module *net = empty_module(1);
    dp_value x = dp_input_with(net, "x", DP_F32, DP_SHAPE(WIDTH), DP_INPUT_OPTIONS(.gradient = 1));
    dp_output(net, "y", dp_linear(net, "fc", x, CLASSES));
    return net;
}

static void check_forward_and_backward(rig run, int64_t rows) {
    rng random = {1};
    dp_tensor *x = exact_tensor(&random, DP_SHAPE(rows, WIDTH));
    dp_tensor *dy = exact_tensor(&random, DP_SHAPE(rows, CLASSES));
    observation expected = observe(run, (stimulus){&x, &dy});
    for (int i = 0; i < 2 * PLACES; i++) {
        place where = (place)(i % PLACES);
        dp_dtype dtype = i < PLACES ? DP_F32 : DP_BF16;
        set_context("%d rows, place %d, type %d", (int)rows, where, dtype);
        dp_tensor *y = placed(dy, where, DP_F32);
        dp_tensor *dx = placed(x, where, DP_F32);
        ASSERT_OK(dp_zero_gradients(run.parallel));
        ASSERT_OK(dp_forward(run.parallel, TENSORS(placed(x, where, dtype)), &y));
        ASSERT_OK(dp_backward(run.parallel, TENSORS(placed(dy, where, dtype)), &dx));
        ASSERT_CLOSE(values_of(y), expected.outputs[0], ROUNDING);
        ASSERT_CLOSE(values_of(dx), expected.input_gradients[0], ROUNDING);
        ASSERT_CLOSE(gradient_of(run, "fc.weight"), expected.parameter_gradients[0], ROUNDING);
    }
}

/* Each step's tensors are overwritten as soon as it is queued, which the API allows. */
static void check_training(rig run, rig reference, int64_t rows) {
    rng random = {2};
    for (int i = 0; i < 2 * PLACES; i++) {
        dp_tensor *x = exact_tensor(&random, DP_SHAPE(rows, WIDTH));
        dp_tensor *labels = random_labels(&random, rows, CLASSES);
        train(reference, x, labels);
        dp_tensor *tensors[] = {placed(x, (place)(i % PLACES), i < PLACES ? DP_F32 : DP_BF16),
                                placed(labels, (place)(i / 2), i % 2 ? DP_I32 : DP_I64)};
        train(run, tensors[0], tensors[1]);
        for (int t = 0; t < COUNT_OF(tensors); t++) {
            size_t bytes = dp_tensor_bytes(tensors[t]);
            ASSERT_OK(dp_tensor_write(tensors[t], allocate(bytes), bytes));
        }
    }
    set_context("training on %d rows", (int)rows);
    ASSERT_NEAR(metrics_of(run).mean_loss, metrics_of(reference).mean_loss, ROUNDING);
    ASSERT_CLOSE(all_parameters(run.module), all_parameters(reference.module), ROUNDING);
}

TEST_EACH(the_place_and_type_make_no_difference, by_placement(2, 2, 1)) {
    rig run = start_training(model(), iteration == 0 ? several() : 1);
    rig reference = start_training(model(), 1);
    for (int i = 0; i < COUNT_OF(batches); i++) {
        check_forward_and_backward(run, batches[i]);
        ASSERT_OK(dp_zero_gradients(run.parallel));
        check_training(run, reference, batches[i]);
    }
}

TEST_EACH(a_tensor_may_be_destroyed_once_its_step_is_queued, on_multi_gpu() ? 0 : 2) {
    rig run = start_training(mlp(), 1 + iteration);
    rig reference = start_training(mlp(), 1 + iteration);
    for (uint64_t step = 0; step < 10; step++) {
        batch data = mlp_batch(step, 9);
        dp_tensor *x = moved_to(data.x, device_at(0));
        train(run, x, data.labels);
        release(x);
        train_on(reference, data);
    }
    ASSERT_SAME_BITS(all_parameters(run.module), all_parameters(reference.module));
}
