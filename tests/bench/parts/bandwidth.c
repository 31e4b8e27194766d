/* Times the kernels that memory should bound, on the first GPU, beside a plain copy. The arrays are
 * in bf16, and several times the size of the cache. */
#include "examples/common/program.h"
#include "runtime/backend/kernels/elementwise.h"
#include "runtime/backend/kernels/layer_norm.h"
#include "runtime/backend/kernels/loss.h"
#include "runtime/backend/kernels/softmax.h"
#include "runtime/device/discovery.h"

#include <stdio.h>
#include <stdlib.h>

#define COUNT (INT64_C(3) << 25)
enum { ARRAYS = 5, REPEATS = 20, V = DP_FORMULA_INPUTS };

typedef struct bench {
    const dp_backend *backend;
    dp_queue queue;
    void *arrays[ARRAYS]; /* each with room for COUNT floats; the first three are read */
    char *zeros;          /* as large, for labels and the control block */
    float *small;         /* likewise, for statistics, sums and scratch */
    void *events[2];
} bench;

typedef struct trial {
    const char *name;
    dp_status (*run)(const bench *on, const struct trial *self);
    int64_t bytes; /* for each element, if each array passes once */
    int64_t columns;
    dp_formula formula;
    bool repeats; /* the formula's last input is one row */
} trial;

static dp_dropout_mask mask_on(const bench *on) {
    return (dp_dropout_mask){
        .probability = 0.1F, .scale = 1 / 0.9F, .control = (const dp_control *)on->zeros};
}

static dp_status copy(const bench *on, const trial *self) {
    (void)self;
    return on->backend->copy(on->arrays[3], on->queue.device, on->arrays[0], on->queue.device,
                             2 * COUNT, on->queue.stream);
}

static dp_status formula(const bench *on, const trial *self) {
    dp_elementwise_args args = {.rank = self->repeats ? 2 : 1,
                                .sizes = {COUNT / self->columns, self->columns},
                                .count = COUNT,
                                .formula = self->formula};
    const dp_strided_array dense = {NULL, DP_BF16, {self->columns, 1}};
    for (int32_t i = 0; i < args.formula.input_count; i++) {
        args.inputs[i] = dense;
        args.inputs[i].data = on->arrays[i];
    }
    args.inputs[args.formula.input_count - 1].strides[0] *= !self->repeats;
    args.outputs[0] = dense;
    args.outputs[0].data = on->arrays[3];
    args.formula.output_count = 1;
    args.formula.outputs[0] = (uint8_t)(V + args.formula.instruction_count - 1);
    args.formula.instructions[0].dropout = mask_on(on);
    return DP_KERNEL(elementwise, &on->queue, &args);
}

/* A trial that moves more than the plain kernel's arrays is of the fused one. */
static dp_layer_norm_args layer_norm_args(const bench *on, const trial *self, bool fused) {
    return (dp_layer_norm_args){.type = DP_BF16,
                                .rows = COUNT / self->columns,
                                .columns = self->columns,
                                .epsilon = 1e-5F,
                                .weight = (const float *)on->zeros,
                                .bias = (const float *)on->zeros,
                                .saved = (dp_statistics *)on->small,
                                .dropout = fused ? mask_on(on) : (dp_dropout_mask){0},
                                .addend = fused ? on->arrays[2] : NULL,
                                .x = on->arrays[0],
                                .sum = fused ? on->arrays[4] : NULL,
                                .y = on->arrays[3],
                                .dy = on->arrays[1],
                                .dx = on->arrays[3],
                                .dropped = fused ? on->arrays[4] : NULL,
                                .dweight = {on->small + COUNT / 4, false},
                                .scratch = on->small + COUNT / 2};
}

static dp_status layer_norm(const bench *on, const trial *self) {
    const dp_layer_norm_args args = layer_norm_args(on, self, self->bytes > 4);
    return DP_KERNEL(layer_norm_forward, &on->queue, &args);
}

static dp_status layer_norm_backward(const bench *on, const trial *self) {
    const dp_layer_norm_args args = layer_norm_args(on, self, self->bytes > 6);
    return DP_KERNEL(layer_norm_backward, &on->queue, &args);
}

static dp_status softmax(const bench *on, const trial *self) {
    const dp_softmax_args args = {DP_BF16, COUNT / self->columns, self->columns, on->arrays[0],
                                  .y = on->arrays[3]};
    return DP_KERNEL(softmax_forward, &on->queue, &args);
}

static dp_status cross_entropy(const bench *on, const trial *self) {
    const dp_cross_entropy_args args = {.type = DP_BF16,
                                        .rows = COUNT / self->columns,
                                        .classes = self->columns,
                                        .logits = on->arrays[0],
                                        .labels = (const int64_t *)on->zeros,
                                        .ignored_label = -100,
                                        .losses = on->small,
                                        .weights = on->small + COUNT / 2,
                                        .gradient = on->arrays[3],
                                        .progress = (dp_progress *)on->zeros};
    return DP_KERNEL(cross_entropy, &on->queue, &args);
}

#define INSTRUCTION(name, a, b)                                                                    \
    { DP_OPCODE_##name, .sources = {(a), (b)}, .function = DP_GELU }
#define FORMULA(inputs, count, ...)                                                                \
    .formula = {                                                                                   \
        .input_count = (inputs), .instruction_count = (count), .instructions = {__VA_ARGS__}}

static const trial trials[] = {
    {"copy", copy, .bytes = 4},
    {"add", formula, 6, 1, FORMULA(2, 1, INSTRUCTION(ADD, 0, 1))},
    {"gelu", formula, 4, 1, FORMULA(1, 1, INSTRUCTION(ACTIVATE, 0, 0))},
    {"gelu(a) * b + c", formula, 8, 1,
     FORMULA(3, 3, INSTRUCTION(ACTIVATE, 0, 0), INSTRUCTION(MULTIPLY, V, 1),
             INSTRUCTION(ADD, V + 1, 2))},
    {"dropout(a) + b", formula, 6, 1,
     FORMULA(2, 2, INSTRUCTION(DROPOUT, 0, 0), INSTRUCTION(ADD, V, 1))},
    {"a + row", formula, 4, 768, FORMULA(2, 1, INSTRUCTION(ADD, 0, 1)), .repeats = true},
    {"layer norm", layer_norm, 4, .columns = 768},
    {"layer norm, fused", layer_norm, 8, .columns = 768},
    {"layer norm backward", layer_norm_backward, 6, .columns = 768},
    {"layer norm backward, fused", layer_norm_backward, 10, .columns = 768},
    {"softmax", softmax, 6, .columns = 1024},
    {"cross-entropy", cross_entropy, 4, .columns = 1000},
    {"cross-entropy", cross_entropy, 4, .columns = 50257},
};

static dp_status finish(const bench *on) {
    for (bool done = false; !done;) {
        DP_TRY(on->backend->poll_stream(on->queue.stream, &done));
    }
    return DP_OK;
}

/* Values of either sign between 1/2 and 2, since zeros take less power and so run faster. */
static dp_status fill(const bench *on, uint16_t *values) {
    for (uint32_t i = 0; i < COUNT; i++) {
        values[i] = (uint16_t)(0x3F00 | (i * 2654435761U >> 16 & 0x80FF));
    }
    for (int i = 0; i < ARRAYS; i++) {
        DP_TRY(on->backend->copy(on->arrays[i], on->queue.device, values, dp_cpu(), 2 * COUNT,
                                 on->queue.stream));
    }
    DP_TRY(on->backend->clear(on->zeros, 4 * COUNT, on->queue.stream));
    return finish(on);
}

static dp_status open_device(bench *on) {
    on->backend = dp_backend_of(on->queue.device);
    DP_TRY(on->backend->bind(on->queue.device));
    DP_TRY(on->backend->describe_queue(&on->queue));
    DP_TRY(on->backend->create_stream(false, &on->queue.stream));
    for (int i = 0; i < ARRAYS; i++) {
        DP_TRY(on->backend->allocate(4 * COUNT, &on->arrays[i]));
    }
    DP_TRY(on->backend->allocate(4 * COUNT, (void **)&on->zeros));
    DP_TRY(on->backend->allocate(4 * COUNT, (void **)&on->small));
    DP_TRY(on->backend->create_event(true, &on->events[0]));
    return on->backend->create_event(true, &on->events[1]);
}

static dp_status time_trial(const bench *on, const trial *each) {
    DP_TRY(each->run(on, each));
    DP_TRY(on->backend->record(on->events[0], on->queue.stream));
    for (int i = 0; i < REPEATS; i++) {
        DP_TRY(each->run(on, each));
    }
    DP_TRY(on->backend->record(on->events[1], on->queue.stream));
    DP_TRY(finish(on));
    dp_time time = 0;
    DP_TRY(on->backend->elapsed(on->events[0], on->events[1], &time));
    printf("%-28s %8d %8.0f\n", each->name, (int)each->columns,
           (double)(COUNT * REPEATS * each->bytes) / (double)time);
    return DP_OK;
}

int main(void) {
    static bench on;
    on.queue.device = dp_cuda(0);
    uint16_t *values = allocate(COUNT, sizeof *values);
    bool done = values != NULL && succeeded(open_device(&on)) && succeeded(fill(&on, values));
    free(values);
    if (done) {
        printf("%-28s %8s %8s\n", "kernel", "columns", "GB/s");
    }
    for (size_t i = 0; done && i < COUNT_OF(trials); i++) {
        done = succeeded(time_trial(&on, &trials[i]));
    }
    return exit_status(done);
}
