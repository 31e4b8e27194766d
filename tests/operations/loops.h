/* The samples' loops, which C runs on the CPU and a kernel on GPUs. */
#ifndef DPAR_TESTS_OPERATIONS_LOOPS_H
#define DPAR_TESTS_OPERATIONS_LOOPS_H

#include <dpar/dpar.h>

#include <math.h>

#ifdef __CUDACC__
#define LOOP_BODY static __device__ inline
#else
#define LOOP_BODY static inline
#endif

typedef enum loop_kind { SQUASH, UNSQUASH, SUM_TERMS, WEIGH_ERRORS } loop_kind;

typedef struct loop {
    loop_kind kind;
    int64_t rows;
    int64_t columns;
    float gain;
    float output_factor; /* these three are 1 unless the sample has a flaw */
    float input_gradient_factor;
    float weight_gradient_factor;
    const float *inputs[3];
    float *input_gradients[2];
    void *outputs[3];
    const float *output_gradients[2];
    float *saved;
    float *scratch;
} loop;

LOOP_BODY void squash_at(const loop *job, int64_t i) {
    float y = tanhf(job->gain * job->inputs[0][i] * job->inputs[1][i % job->columns]);
    job->saved[i] = y;
    ((float *)job->outputs[0])[i] = y * job->output_factor;
    ((float *)job->outputs[1])[i] = y * y;
    ((int64_t *)job->outputs[2])[i] = y > 0;
}

LOOP_BODY void unsquash_at(const loop *job, int64_t i) {
    float y = job->saved[i];
    float dy = job->output_gradients[0][i] + 2 * y * job->output_gradients[1][i];
    float slope = dy * (1 - y * y) * job->gain;
    job->scratch[i] = slope * job->inputs[0][i];
    if (job->input_gradients[0] != NULL) {
        job->input_gradients[0][i] =
            slope * job->inputs[1][i % job->columns] * job->input_gradient_factor;
    }
}

LOOP_BODY void sum_terms_at(const loop *job, int64_t column) {
    float sum = 0;
    for (int64_t row = 0; row < job->rows; row++) {
        sum += job->scratch[row * job->columns + column];
    }
    job->input_gradients[1][column] = sum * job->weight_gradient_factor;
}

LOOP_BODY void weigh_error_at(const loop *job, int64_t i) {
    float error = job->inputs[0][i] - (job->inputs[1] != NULL ? job->inputs[1][i] : 0);
    float weight = job->inputs[2] != NULL ? job->inputs[2][i] : 1;
    ((float *)job->outputs[0])[i] = weight * error * error;
    if (job->outputs[1] != NULL) {
        ((float *)job->outputs[1])[i] = weight;
    }
    for (int input = 0; input < 2; input++) {
        if (job->input_gradients[input] != NULL) {
            float sign = input == 0 ? 1 : -1;
            job->input_gradients[input][i] = sign * 2 * weight * error * job->input_gradient_factor;
        }
    }
}

LOOP_BODY void run_item(const loop *job, int64_t i) {
    switch (job->kind) {
    case SQUASH:
        squash_at(job, i);
        break;
    case UNSQUASH:
        unsquash_at(job, i);
        break;
    case SUM_TERMS:
        sum_terms_at(job, i);
        break;
    default:
        weigh_error_at(job, i);
    }
}

DP_BEGIN_DECLARATIONS
dp_status launch_loop(const loop *job, int64_t count, void *stream);
dp_status wait_for_stream(void *stream);
DP_END_DECLARATIONS

#endif
