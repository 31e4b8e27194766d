/* A weight that linear layers read through a transposition is stored transposed, but every reader
 * and writer has its own order. */
#include "tests/support/observation.h"
#include "tests/support/stored_orders.h"

#define WEIGHT "weight"
enum { IN = 19, OUT = 3, COUNT = IN * OUT };

typedef enum reader { LINEAR, MATMUL } reader; /* the second leaves the weight row-major */

static floats counting(float step) {
    floats values = filled(COUNT, 0);
    for (int i = 0; i < COUNT; i++) {
        values.at[i] = step * (float)(i + 1) / 64;
    }
    return values;
}

static dp_value times_weight(dp_module *net, reader how, dp_value x) {
    dp_value weight = dp_find_parameter(net, WEIGHT);
    return how == LINEAR ? dp_linear_using(net, x, dp_transpose(net, weight, 0, 1), dp_no_value())
                         : dp_matmul(net, x, weight);
}

static dp_module *product(reader how) {
    dp_module *net = empty_module(1);
    dp_value x = dp_input(net, "x", DP_F32, DP_SHAPE(IN));
    dp_parameter(net, WEIGHT, DP_SHAPE(IN, OUT), NULL);
    dp_output(net, "y", times_weight(net, how, x));
    set_parameter(net, WEIGHT, counting(1));
    return net;
}

static bool copies_the_weight(rig run) {
    char plan[4096];
    ASSERT_OK(dp_get_plan_text(run.parallel, 0, plan, sizeof plan, NULL));
    return strstr(plan, "convert(" WEIGHT) != NULL;
}

TEST(getters_and_setters_keep_its_order) {
    rig run = start(product(LINEAR), 2);
    rig twin = start(product(MATMUL), 2);
    stimulus given = random_stimulus(run.module, 1, 5);
    ASSERT_SAME_BITS(parameter_of(run.module, WEIGHT), counting(1));
    set_parameter(run.module, WEIGHT, counting(-2));
    set_parameter(twin.module, WEIGHT, counting(-2));
    ASSERT_OBSERVED(observe(run, given), observe(twin, given), ROUNDING);
    ASSERT(!copies_the_weight(run));

    use_plain_sgd(&run, 1);
    set_gradient(run, WEIGHT, counting(1));
    ASSERT_SAME_BITS(gradient_of(run, WEIGHT), counting(1));
    ASSERT_OK(dp_optimizer_step(run.optimizer));
    ASSERT_SAME_BITS(parameter_of(run.module, WEIGHT), counting(-3));
}

/* One replica updates the weight inside backward. */
TEST_EACH(a_checkpoint_resumes_in_a_module_of_the_other_order, 4) {
    rig saved = start_regression(product(iteration % 2 ? LINEAR : MATMUL), 1 + iteration / 2);
    rig resumed = start_regression(product(iteration % 2 ? MATMUL : LINEAR), 1 + iteration / 2);
    assert_resumes_in_twin(saved, resumed);
}

TEST_EACH(other_layers_may_share_it, 3) {
    rig runs[2];
    for (reader how = LINEAR; how <= MATMUL; how++) {
        dp_module *net = product(how);
        dp_value weight = dp_find_parameter(net, WEIGHT);
        dp_value more = dp_input(net, "more", DP_F32, DP_SHAPE(OUT, IN));
        if (iteration == 0) {
            dp_output(net, "z", times_weight(net, how, more));
        } else if (iteration == 1) {
            dp_output(net, "z", dp_multiply(net, more, dp_transpose(net, weight, 0, 1)));
        } else {
            dp_output(net, "z", dp_multiply(net, dp_transpose(net, more, 1, 2), weight));
        }
        runs[how] = start(net, 2);
    }
    stimulus given = random_stimulus(runs[0].module, 1, 5);
    ASSERT_OBSERVED(observe(runs[LINEAR], given), observe(runs[MATMUL], given), ROUNDING);
    ASSERT(copies_the_weight(runs[LINEAR]) == (iteration == 2));
}

static dp_status read_weight(dp_worker *worker, void *user) {
    dp_tensor *weight = NULL;
    dp_status status = dp_tensor_wrap(dp_worker_device(worker), DP_F32, DP_SHAPE(COUNT),
                                      (void *)dp_worker_parameter(worker, WEIGHT), &weight);
    status = status == DP_OK ? dp_tensor_read(weight, user, COUNT * sizeof(float)) : status;
    dp_tensor_destroy(weight);
    return status;
}

TEST(a_worker_sees_its_own_order) {
    floats seen = filled(COUNT, 0);
    ASSERT_OK(dp_parallel_apply(start(product(LINEAR), 1).parallel, read_weight, seen.at));
    ASSERT_SAME_BITS(seen, counting(1));
}
