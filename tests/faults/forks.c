/* A forked child has none of its parent's threads, so it is told at once rather than left to hang.
 */
#include "tests/faults/support/course.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CHILD_SECONDS = 10 };

/* Returns the number, from 1, of the first call that was not refused, or 0. */
static int use_in_child(rig run, batch data) {
    dp_tensor *output = NULL;
    dp_metrics metrics = DP_SIZED(dp_metrics);
    float bias[MLP_CLASSES];
    const dp_status statuses[] = {
        dp_train_step(run.trainer, &data.x, &data.labels),
        dp_forward(run.parallel, &data.x, &output),
        dp_synchronize(run.parallel),
        dp_replicate(run.parallel),
        dp_optimizer_step(run.optimizer),
        dp_get_metrics(run.optimizer, &metrics),
        dp_get_parameter(run.module, "fc2.bias", bias, MLP_CLASSES),
        on_cpu() ? DP_ERROR_FORKED : dp_tensor_create(device_at(0), DP_F32, DP_SHAPE(1), &output),
    };
    for (int i = 0; i < COUNT_OF(statuses); i++) {
        if (statuses[i] != DP_ERROR_FORKED) {
            return i + 1;
        }
    }
    return strstr(dp_last_error(), "fork") != NULL ? 0 : COUNT_OF(statuses) + 1;
}

TEST(a_child_is_refused_and_the_parent_carries_on) {
    const rig run = start_course(mlp(), DP_PARALLEL_OPTIONS(.devices = devices(2)));
    const batch data = mlp_batch(1, COURSE_ROWS);
    take_steps(run, 0, 3);
    const pid_t child = fork();
    if (child == 0) {
        (void)signal(SIGALRM, SIG_DFL);
        (void)alarm(CHILD_SECONDS);
        const int first_accepted = use_in_child(run, data);
        release_owned();
        _exit(first_accepted);
    }
    int status = 0;
    ASSERT_EQUAL(waitpid(child, &status, 0), child);
    ASSERT(WIFEXITED(status));
    ASSERT_EQUAL(WEXITSTATUS(status), 0);
    take_steps(run, 3, 5);
    ASSERT_CLOSE(all_parameters(run.module), weights_after(5), ROUNDING);
}

TEST(a_child_cannot_use_a_loader_and_may_destroy_it) {
    const batch data = mlp_batch(1, COURSE_ROWS);
    dp_loader *loader = loader_for(start(mlp(), 1), &data.x, 1, NULL);
    dp_batch next = next_batch(loader);
    const pid_t child = fork();
    if (child == 0) {
        (void)signal(SIGALRM, SIG_DFL);
        alarm(CHILD_SECONDS);
        const dp_status refusal = dp_loader_next(loader, &next);
        dp_loader_destroy(loader);
        _exit(refusal == DP_ERROR_FORKED ? 0 : 1);
    }
    int status = 0;
    ASSERT_EQUAL(waitpid(child, &status, 0), child);
    ASSERT_EQUAL(status, 0);
    ASSERT_EQUAL(next_batch(loader).epoch, 1);
}
