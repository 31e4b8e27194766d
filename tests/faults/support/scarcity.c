#include "tests/faults/support/scarcity.h"

enum { MAX_TRIES = 5000, FEW_ROWS = 2, FEW_ELEMENTS = MLP_CLASSES * MLP_HIDDEN };

/* The stages allocate nothing of their own, so every allocation is the library's. */
typedef struct program {
    const char *device_list;
    batch data;
    batch few;
    dp_tensor *gradient;
    rig run;
    dp_tensor *resident;
    dp_tensor *pinned;
    dp_tensor *view;
    dp_tensor *logits;
    dp_tensor *shards[DP_MAX_DEVICES];
    dp_tensor *gathered;
    dp_rescue *rescue;
    float weights[FEW_ELEMENTS];
} program;

static dp_status build(program *p) {
    dp_module *net = NULL;
    dp_status status = dp_module_create(NULL, &net);
    if (status != DP_OK) {
        return status;
    }
    const dp_value x = dp_input(net, "x", DP_F32, DP_SHAPE(MLP_INPUTS));
    const dp_value hidden = dp_dropout(net, dp_relu(net, dp_linear(net, "fc1", x, MLP_HIDDEN)), .2);
    dp_output(net, "logits", dp_linear(net, "fc2", hidden, MLP_CLASSES));
    status = dp_module_status(net);
    if (status != DP_OK) {
        dp_module_destroy(net);
        return status;
    }
    p->run.module = net;
    return DP_OK;
}

static dp_status make_parallel(program *p) {
    return dp_parallel_create(p->run.module,
                              DP_PARALLEL_OPTIONS(.devices = p->device_list, .cpu_threads = 1,
                                                  .timeout_ms = 30000, .setup_timeout_ms = 60000),
                              &p->run.parallel);
}

static dp_status make_optimizer(program *p) {
    return dp_optimizer_create(p->run.parallel, DP_OPTIMIZER_OPTIONS(.clip_norm = 1),
                               &p->run.optimizer);
}

static dp_status make_trainer(program *p) {
    static const float weights[MLP_CLASSES] = {1, 2, 3, 4};
    return dp_trainer_create(
        p->run.optimizer,
        DP_TRAINER_OPTIONS(.class_weights = weights, .class_weight_count = MLP_CLASSES),
        &p->run.trainer);
}

static dp_status make_resident(program *p) {
    return dp_tensor_create(device_at(1), DP_F32, dp_tensor_shape(p->data.x), &p->resident);
}

static dp_status make_pinned(program *p) {
    return dp_tensor_create_pinned(device_at(1), DP_F32, DP_SHAPE(COURSE_ROWS), &p->pinned);
}

static dp_status make_view(program *p) {
    return dp_tensor_slice(p->resident, 1, FEW_ROWS, &p->view);
}

static dp_status upload(program *p) {
    return dp_tensor_copy(p->resident, p->data.x);
}

static dp_status step(program *p) {
    return try_batch(p->run, p->data);
}

static dp_status step_with_few_rows(program *p) {
    return try_batch(p->run, (batch){p->view, p->few.labels});
}

static dp_status run_forward(program *p) {
    return dp_forward(p->run.parallel, &p->resident, &p->logits);
}

static dp_status run_backward(program *p) {
    const dp_status status = dp_backward(p->run.parallel, &p->gradient, NULL);
    return status != DP_OK ? status : dp_synchronize(p->run.parallel);
}

static dp_status update(program *p) {
    const dp_status status = dp_optimizer_step(p->run.optimizer);
    return status != DP_OK ? status : dp_synchronize(p->run.parallel);
}

static dp_status scatter(program *p) {
    return dp_scatter(p->run.parallel, p->data.x, p->shards);
}

static dp_status gather(program *p) {
    return dp_gather(p->run.parallel, p->shards, &p->gathered);
}

static void drop_optimizer(program *p) {
    dp_trainer_destroy(p->run.trainer);
    dp_optimizer_destroy(p->run.optimizer);
    p->run.trainer = NULL;
    p->run.optimizer = NULL;
}

static dp_status start_tuning(program *p) {
    drop_optimizer(p);
    const dp_status status = dp_set_frozen(p->run.module, "fc2.bias", 1);
    const dp_optimizer_options *options =
        DP_OPTIMIZER_OPTIONS(.kind = DP_OPTIMIZER_SGD, .learning_rate = 0.1, .momentum = 0.9,
                             .average_decay = 0.5, .sharded = 1);
    return status != DP_OK ? status
                           : dp_optimizer_create(p->run.parallel, options, &p->run.optimizer);
}

static dp_status set_gradient_of_weights(program *p) {
    for (int i = 0; i < FEW_ELEMENTS; i++) {
        p->weights[i] = (float)(i % 5);
    }
    return dp_set_gradient(p->run.parallel, "fc2.weight", p->weights, FEW_ELEMENTS);
}

static dp_status thaw_and_update(program *p) {
    const dp_status status = dp_set_frozen(p->run.module, "", 0);
    return status != DP_OK ? status : update(p);
}

static dp_status make_rescue(program *p) {
    return dp_rescue_create(p->run.optimizer, &p->rescue);
}

static dp_status restore_from_rescue(program *p) {
    drop_optimizer(p);
    return dp_optimizer_take_over(p->run.parallel, p->rescue, &p->run.optimizer);
}

static dp_status read_weights(program *p) {
    return dp_get_parameter(p->run.module, "fc2.weight", p->weights, FEW_ELEMENTS);
}

#define STAGE(function)                                                                            \
    { #function, function }
static const struct {
    const char *name;
    dp_status (*run)(program *p);
} stages[] = {
    STAGE(build),
    STAGE(make_parallel),
    STAGE(make_optimizer),
    STAGE(make_trainer),
    STAGE(make_resident),
    STAGE(make_pinned),
    STAGE(make_view),
    STAGE(upload),
    STAGE(step),
    STAGE(step),
    STAGE(step_with_few_rows),
    STAGE(run_forward),
    STAGE(run_backward),
    STAGE(update),
    STAGE(scatter),
    STAGE(gather),
    STAGE(read_weights),
    STAGE(start_tuning),
    STAGE(set_gradient_of_weights),
    STAGE(update),
    STAGE(set_gradient_of_weights),
    STAGE(thaw_and_update),
    STAGE(make_rescue),
    STAGE(restore_from_rescue),
    STAGE(set_gradient_of_weights),
    STAGE(update),
    STAGE(read_weights),
};

static program new_program(const char *device_list) {
    rng random = {3};
    return (program){.device_list = device_list,
                     .data = mlp_batch(1, COURSE_ROWS),
                     .few = mlp_batch(2, FEW_ROWS),
                     .gradient = random_tensor(&random, DP_SHAPE(COURSE_ROWS, MLP_CLASSES))};
}

static void tear_down(const program *p) {
    dp_rescue_destroy(p->rescue);
    dp_trainer_destroy(p->run.trainer);
    dp_optimizer_destroy(p->run.optimizer);
    dp_parallel_destroy(p->run.parallel);
    dp_module_destroy(p->run.module);
    dp_tensor *const tensors[] = {p->resident, p->pinned, p->view, p->logits, p->gathered};
    for (int i = 0; i < COUNT_OF(tensors); i++) {
        dp_tensor_destroy(tensors[i]);
    }
    for (int i = 0; i < DP_MAX_DEVICES; i++) {
        dp_tensor_destroy(p->shards[i]);
    }
}

/* Stops at the first stage that fails, or before `end`. */
static dp_status run_stages(program *p, dp_status (*end)(program *)) {
    dp_status status = DP_OK;
    for (int i = 0; i < COUNT_OF(stages) && stages[i].run != end && status == DP_OK; i++) {
        status = stages[i].run(p);
    }
    return status;
}

/* Disarms the allocator, and checks that the status is an error exactly if an allocation failed. */
static bool struck(const allocator *source, dp_status status) {
    if (source->arm(0)) {
        ASSERT_OK(status);
        return false;
    }
    ASSERT_FAILS(status, DP_ERROR_OUT_OF_MEMORY, source->words);
    return true;
}

static int64_t retry_stage(const allocator *source, program *p, int stage) {
    int64_t nth = 1;
    int64_t most_held = source->held();
    for (int64_t failures = 0; failures < MAX_TRIES; failures++) {
        set_context("allocation %d of %s", (int)nth, stages[stage].name);
        (void)source->arm(nth);
        if (!struck(source, stages[stage].run(p))) {
            return failures;
        }
        /* What a failed call keeps, the next will not allocate again, so the numbering shifts. */
        const int64_t held = source->held();
        nth = held > most_held ? 1 : nth + 1;
        most_held = held > most_held ? held : most_held;
    }
    FAIL("each failure leaves more allocated than the last");
}

int64_t fail_each_allocation_and_retry(const allocator *source, const char *device_list) {
    program reference = new_program(label_of(device_at(1)));
    program p = new_program(device_list);
    const int64_t held = source->held();
    int64_t failures = 0;
    for (int stage = 0; stage < COUNT_OF(stages); stage++) {
        failures += retry_stage(source, &p, stage);
    }
    set_context("%d failures in all", (int)failures);
    tear_down(&p);
    ASSERT_EQUAL(source->held(), held);

    ASSERT_OK(run_stages(&reference, NULL));
    tear_down(&reference);
    ASSERT_CLOSE(((floats){FEW_ELEMENTS, p.weights}), ((floats){FEW_ELEMENTS, reference.weights}),
                 ROUNDING);
    return failures;
}

int64_t fail_each_allocation_and_give_up(const allocator *source, const char *device_list) {
    const program fresh = new_program(device_list);
    const int64_t held = source->held();
    for (int64_t nth = 1;; nth++) {
        set_context("allocation %d", (int)nth);
        program p = fresh;
        (void)source->arm(nth);
        /* Each round starts from nothing, so the later stages would take long to reach. */
        const bool failed = struck(source, run_stages(&p, start_tuning));
        tear_down(&p);
        ASSERT_EQUAL(source->held(), held);
        if (!failed) {
            return nth - 1;
        }
    }
}

void halve_the_batch_until_it_fits(void (*limit)(int64_t bytes), int replicas, const char *words) {
    enum { HIDDEN = 2048, SHARD_ROWS = 2048, SPARE_BYTES = 8 << 20 };
    const rig run = start_training(mlp_with(MLP_INPUTS, HIDDEN, MLP_CLASSES), replicas);
    const rig reference = start_training(mlp_with(MLP_INPUTS, HIDDEN, MLP_CLASSES), 1);
    const floats initial = all_parameters(run.module);
    int64_t rows = (int64_t)SHARD_ROWS * replicas;
    for (;; rows /= 2) {
        const batch data = mlp_batch(1, rows);
        limit(SPARE_BYTES);
        const dp_status status = try_batch(run, data);
        limit(0);
        if (status == DP_OK) {
            train_on(reference, data);
            break;
        }
        ASSERT_FAILS(status, DP_ERROR_OUT_OF_MEMORY, words, "bytes");
        ASSERT_SAME_BITS(all_parameters(run.module), initial);
    }
    ASSERT(rows < (int64_t)SHARD_ROWS * replicas);
    ASSERT_CLOSE(all_parameters(run.module), all_parameters(reference.module), 5 * ROUNDING);
    ASSERT_REPLICAS_AGREE(run);
}
