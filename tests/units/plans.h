/* Plans made with no device. */
#ifndef DPAR_TESTS_UNITS_PLANS_H
#define DPAR_TESTS_UNITS_PLANS_H

#include "runtime/module/module.h"
#include "runtime/plan/check.h"
#include "runtime/plan/dump.h"
#include "runtime/plan/plan.h"
#include "tests/support/support.h"

/* Forward and backward of 8 rows on one replica. */
static inline dp_plan_request forward_request(dp_module *module) {
    static const dp_queue queue = {.processors = 1};
    ASSERT_OK(dp_module_seal(module));
    return (dp_plan_request){
        .module = module,
        .queue = &queue,
        .options = {.purpose = DP_PLAN_FORWARD, .training = true, .with_backward = true},
        .shard = {.rows = 8, .total_rows = 8, .replica_count = 1},
        .bucket_bytes = INT64_MAX};
}

/* The same for a fused step, with cross-entropy on the output "logits". */
static inline dp_plan_request training_request(dp_module *module) {
    dp_plan_request request = forward_request(module);
    dp_loss *loss = allocate(sizeof *loss);
    ASSERT_OK(dp_loss_define(module, DP_TRAINER_OPTIONS(.output = "logits"), loss));
    own(loss->node.settings, OWNED_MEMORY);
    dp_graph_value labels = {.dtype = DP_I64, .shape = output_info(module, 0).shape};
    labels.shape.rank--;
    dp_bound_loss *bound = allocate(sizeof *bound);
    ASSERT_OK(dp_loss_bind(module, loss, &labels, &(dp_lengths){0}, bound));
    request.loss = bound;
    request.options.purpose = DP_PLAN_TRAIN;
    request.options.updates = true;
    return request;
}

/* Either of those, with random settings. */
static inline dp_plan_request random_request(dp_module *module, rng *random) {
    bool trains = random_between(random, 0, 2) > 0;
    if (random_between(random, 0, 2) == 0) {
        int32_t frozen = random_between(random, 0, dp_parameter_count(module) - 1);
        ASSERT_OK(dp_set_frozen(module, parameter_info(module, frozen).name, 1));
    }
    dp_plan_request request = trains ? training_request(module) : forward_request(module);
    request.bf16 = random_between(random, 0, 1);
    request.bucket_bytes = random_between(random, 1, 20000);
    request.options.updates = trains && random_between(random, 0, 3) > 0;
    request.options.accumulates = random_between(random, 0, 3) == 0;
    request.options.needs_norm = request.options.updates && random_between(random, 0, 3) == 0;
    request.options.keeps_gradients = trains && random_between(random, 0, 3) == 0;
    request.skipped_rules =
        random_between(random, 0, 1) ? (uint32_t)random_between(random, 0, 1 << 24) : 0;
    request.local_batch_norm = random_between(random, 0, 3) == 0;
    return request;
}

typedef struct wanted_dump {
    const char *pass;
    char *text;
} wanted_dump;

static inline dp_status check_and_dump(const dp_plan *plan, const char *pass, void *context) {
    wanted_dump *wanted = context;
    DP_TRY(dp_check_plan(plan));
    return wanted != NULL && strcmp(wanted->pass, pass) == 0 ? dp_dump_plan(plan, &wanted->text)
                                                             : DP_OK;
}

/* The checker runs after each pass. */
static inline dp_plan *plan_for(dp_plan_request request) {
    dp_plan *plan = NULL;
    ASSERT_OK(dp_plan_create_observed(&request, check_and_dump, NULL, &plan));
    return plan;
}

static inline const char *dump_after(const char *pass, dp_plan_request request) {
    wanted_dump wanted = {pass, NULL};
    dp_plan *plan = NULL;
    ASSERT_OK(dp_plan_create_observed(&request, check_and_dump, &wanted, &plan));
    dp_plan_destroy(plan);
    ASSERT(wanted.text != NULL);
    own(wanted.text, OWNED_MEMORY);
    return wanted.text;
}

#endif
