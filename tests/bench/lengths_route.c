/* Steps whose length changes each time. torch_transformers.py makes the same batches. */
#include "examples/common/program.h"
#include "tests/bench/job.h"

#include <string.h>

/* With the stride prime to their count, all lengths come in turn, and not in their order. */
enum { LENGTH_STEP = 16, STRIDE = 7 };

/* The start of each row, of which up to 7/16 is padding. */
static void fill(const dp_tensor *whole, dp_tensor *part) {
    const int64_t *tokens = dp_tensor_data(whole);
    int64_t *padded = dp_tensor_data(part);
    const dp_shape shape = dp_tensor_shape(part);
    memset(padded, 0, dp_tensor_bytes(part));
    for (int64_t row = 0; row < shape.dims[0]; row++) {
        int64_t kept = shape.dims[1] - row % 8 * shape.dims[1] / 16;
        memcpy(padded + row * shape.dims[1], tokens + row * dp_tensor_shape(whole).dims[1],
               (size_t)kept * sizeof *tokens);
    }
}

static bool add_turn(bench_job *job, const dp_tensor *whole, int64_t length) {
    const dp_shape shape = DP_SHAPE(job->rows, length);
    dp_tensor **placed = &job->turns[job->turn_count++];
    dp_tensor *part = NULL;
    bool made = succeeded(dp_tensor_create(dp_cpu(), DP_I64, shape, &part)) &&
                succeeded(dp_tensor_create(dp_tensor_device(job->features), DP_I64, shape, placed));
    if (made) {
        fill(whole, part);
        made = succeeded(dp_tensor_copy(*placed, part));
    }
    dp_tensor_destroy(part);
    return made;
}

static bool make_turns(bench_job *job) {
    const bench_workload *workload = job->definition->workload;
    int64_t count = (workload->length - workload->shortest) / LENGTH_STEP + 1;
    dp_tensor *whole = NULL;
    bool made =
        (count <= MAX_TURNS || FAIL("there may be %d lengths at most", MAX_TURNS)) &&
        succeeded(dp_tensor_create(dp_cpu(), DP_I64, dp_tensor_shape(job->features), &whole)) &&
        succeeded(dp_tensor_copy(whole, job->features));
    for (int64_t i = 0; made && i < count; i++) {
        made = add_turn(job, whole, workload->shortest + i * STRIDE % count * LENGTH_STEP);
    }
    dp_tensor_destroy(whole);
    return made;
}

static bool step(bench_job *job) {
    dp_tensor *tokens = job->turns[job->turns_taken++ % job->turn_count];
    return succeeded(dp_train_step(job->model.trainer, &tokens, &job->labels));
}

static bool loss_of_step(bench_job *job, double *loss) {
    return fused_route.loss(job, loss);
}

/* Several steps become whole cycles, so that a mean has each length equally often. */
static bool time_cycles(bench_job *job, int64_t steps, double *seconds) {
    steps = steps > 1 ? (steps + job->turn_count - 1) / job->turn_count * job->turn_count : steps;
    double start = seconds_now();
    bool finished = true;
    for (int64_t i = 0; finished && i < steps; i++) {
        finished = step(job);
    }
    finished = finished && succeeded(dp_synchronize(job->model.parallel));
    *seconds = (seconds_now() - start) / (double)steps;
    return finished;
}

const bench_route lengths_route = {make_turns, step, loss_of_step, time_cycles};
