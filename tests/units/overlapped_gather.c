/* A step that runs beside the last one's gather touches nothing that the gather still writes. The
 * CPU's streams never overlap, so only the plan can show that. */
#include "tests/support/observation.h"
#include "tests/support/random_graph.h"
#include "tests/units/plans.h"

/* Returns whether the operand is a gathered weight. */
static bool check_before_adoption(const dp_plan *plan, const dp_operand *operand, int32_t arrived,
                                  bool has_gradients) {
    const dp_ir_tensor *base = dp_base_of(plan, operand->tensor);
    if (base->space == DP_SPACE_WEIGHTS || base->space == DP_SPACE_BF16_WEIGHTS) {
        ASSERT_EQUAL(plan->parameters[base->parameter].gradient, 0);
    }
    if (base->space != DP_SPACE_GRADIENTS && base->space != DP_SPACE_BF16_BUCKET) {
        return false;
    }
    int64_t first = (int64_t)(base->offset / dp_dtype_size(base->dtype));
    ASSERT(base->parameter >= 0 && dp_gather_part(&plan->request, first) >= arrived);
    if (base->placement == DP_PARTIAL_SUM) {
        return false;
    }
    ASSERT(operand->access == DP_READS);
    if (base->space == DP_SPACE_GRADIENTS) {
        ASSERT(!has_gradients && plan->parameters[base->parameter].widened != 0);
    }
    return true;
}

static bool writes_gradients(const dp_plan *plan, const dp_task *task) {
    bool writes = false;
    for (int32_t i = 0; i < task->operand_count; i++) {
        const dp_operand *operand = &dp_operands(plan, task)[i];
        writes |= dp_base_of(plan, operand->tensor)->space == DP_SPACE_GRADIENTS &&
                  operand->access != DP_READS;
    }
    return writes;
}

/* Returns how many operands are gathered weights. */
static int check_plan(const dp_plan *plan) {
    int32_t arrived = DP_GATHER_PARTS;
    size_t last_gathered = SIZE_MAX;
    bool has_gradients = false;
    int count = 0;
    for (const dp_task *task = plan->tasks; task < plan->tasks + plan->task_count; task++) {
        arrived = task->kind == DP_TASK_AWAIT ? task->gather_part : arrived;
        has_gradients |= writes_gradients(plan, task);
        ASSERT(arrived == DP_ADOPTED || task->kind != DP_TASK_COLLECTIVE ||
               task->communication.urgent);
        for (int32_t i = 0; i < task->operand_count; i++) {
            const dp_operand *operand = &dp_operands(plan, task)[i];
            const dp_ir_tensor *base = dp_base_of(plan, operand->tensor);
            if (arrived != DP_ADOPTED) {
                count += check_before_adoption(plan, operand, arrived, has_gradients);
            } else if (base->space == DP_SPACE_BF16_BUCKET || base->space == DP_SPACE_GRADIENTS) {
                ASSERT(base->placement == DP_PARTIAL_SUM);
            }
        }
        if (dp_task_communicates(task) && task->communication.kind == DP_ALL_GATHER) {
            size_t offset = dp_ir_offset(plan, dp_task_output(plan, task, 0));
            ASSERT(task->communication.overlapped && offset < last_gathered);
            last_gathered = offset;
        }
    }
    ASSERT_EQUAL(arrived, DP_ADOPTED);
    return count;
}

TEST(a_weight_is_read_only_once_its_part_has_come) {
    for (uint64_t seed = 0; seed < 200; seed++) {
        set_context("seed %d", (int)seed);
        dp_plan_request request = training_request(random_graph(seed));
        request.bf16 = seed % 2 == 0;
        request.keeps_masters = true;
        request.shard = (dp_shard){seed % 5 == 0 ? 0 : 4, 4, 8, 1, 3};
        request.sharding = dp_make_sharding(1, 3, seed % 3 == 0 ? 512 : 8192);
        dp_plan *plan = plan_for(request);
        ASSERT_EQUAL(check_plan(plan) > 0, request.shard.rows > 0);
        dp_plan_destroy(plan);
        release_owned();
    }
}

/* A read of the weights between steps ends the overlap, and the next step copies them afresh. */
TEST_EACH(it_changes_no_bit, 40) {
    const random_recipe recipe = {(uint64_t)iteration, .has_everything = iteration < 2};
    const int32_t precision = iteration % 2 == 0 ? DP_PRECISION_BF16 : DP_PRECISION_FP32;
    floats trained[2];
    for (int sharded = 0; sharded < 2; sharded++) {
        rig run = start_with(random_graph_of(recipe),
                             DP_PARALLEL_OPTIONS(.devices = devices(3), .precision = precision,
                                                 .bucket_bytes = 1024, .no_fusion = 1));
        use_optimizer(&run, DP_OPTIMIZER_OPTIONS(.sharded = sharded, .bf16_weights = 1));
        use_trainer(&run, DP_TRAINER_OPTIONS(.output = "logits"));
        rng random = {recipe.seed};
        for (uint64_t step = 0; step < 6; step++) {
            int64_t rows = step % 2 == 0 ? 7 : 2;
            dp_tensor *labels = random_graph_labels(run.module, &random, rows);
            ASSERT_OK(dp_train_step(run.trainer, random_stimulus(run.module, step, rows).inputs,
                                    &labels));
            if (step % 4 == 3) {
                all_parameters(run.module);
            }
        }
        trained[sharded] = all_parameters(run.module);
        ASSERT_EQUAL(strstr(plan_text_of(run, 0), "await weights") != NULL, sharded);
    }
    ASSERT_SAME_BITS(trained[1], trained[0]);
}
