/* Full rows in the order of the steps are what cuDNN calls packed, which is its faster form. */
#include "runtime/cuda/recurrence_cudnn.h"

#if DP_WITH_CUDNN
#include "runtime/backend/kernels/convert.h"
#include "runtime/base/shape.h"
#include "runtime/cuda/check.h"
#include "runtime/cuda/cudnn_graph.h"
#include "runtime/cuda/cudnn_plans.h"

#include <inttypes.h>
#include <stdio.h>

enum { MOST_STEPS = 65535, FIRST_VERSION_WITH_BF16 = 91300 };
enum { H, C, STATE_PARTS };

/* What one call needs. Making it queues nothing. */
typedef struct session {
    const dp_queue *queue;
    const dp_recurrence_args *args;
    cudnnHandle_t handle;
    cudnnDropoutDescriptor_t dropout;
    cudnnRNNDescriptor_t layer;
    cudnnRNNDataDescriptor_t x;
    cudnnRNNDataDescriptor_t y;
    cudnnTensorDescriptor_t state;
    cudnnTensorDescriptor_t matrix; /* cuDNN writes these two */
    cudnnTensorDescriptor_t bias;
    int *lengths;

    size_t weight_bytes;
    size_t work_bytes;
    size_t reserve_bytes;
    dp_recurrence_needs needs;

    void *weights; /* these three are saved */
    void *first_c;
    void *reserve;
    void *dweights;
    void *last[STATE_PARTS]; /* the last state, or its gradient */
    void *dfirst[STATE_PARTS];
    void *work;
} session;

static cudnnDataType_t type_of(const dp_recurrence_args *args) {
    return args->type == DP_BF16 ? CUDNN_DATA_BFLOAT16 : CUDNN_DATA_FLOAT;
}

static cudnnForwardMode_t mode_of(const dp_recurrence_args *args) {
    return args->has_backward ? CUDNN_FWD_MODE_TRAINING : CUDNN_FWD_MODE_INFERENCE;
}

static dp_status describe_layer(session *self) {
    const dp_recurrence_args *args = self->args;
    const bool strict = args->type == DP_F32 && !self->queue->tf32;
    DP_TRY(DP_CUDNN(cudnnCreateDropoutDescriptor, &self->dropout));
    DP_TRY(DP_CUDNN(cudnnSetDropoutDescriptor, self->dropout, self->handle, 0, NULL, 0, 0));
    DP_TRY(DP_CUDNN(cudnnCreateRNNDescriptor, &self->layer));
    return DP_CUDNN(cudnnSetRNNDescriptor_v8, self->layer, CUDNN_RNN_ALGO_STANDARD,
                    args->cell == DP_CELL_LSTM ? CUDNN_LSTM : CUDNN_GRU, CUDNN_RNN_DOUBLE_BIAS,
                    CUDNN_UNIDIRECTIONAL, CUDNN_LINEAR_INPUT, type_of(args), CUDNN_DATA_FLOAT,
                    strict ? CUDNN_FMA_MATH : CUDNN_DEFAULT_MATH, (int32_t)args->in,
                    (int32_t)args->hidden, (int32_t)args->hidden, 1, self->dropout,
                    CUDNN_RNN_PADDED_IO_DISABLED);
}

static dp_status describe_steps(const session *self, int64_t width,
                                cudnnRNNDataDescriptor_t *steps) {
    DP_TRY(DP_CUDNN(cudnnCreateRNNDataDescriptor, steps));
    return DP_CUDNN(cudnnSetRNNDataDescriptor, *steps, type_of(self->args),
                    CUDNN_RNN_DATA_LAYOUT_SEQ_MAJOR_PACKED, (int)self->args->steps,
                    (int)self->args->rows, (int)width, self->lengths, NULL);
}

static dp_status describe_arrays(session *self) {
    const dp_recurrence_args *args = self->args;
    const int sizes[] = {1, (int)args->rows, (int)args->hidden};
    const int strides[] = {sizes[1] * sizes[2], sizes[2], 1};
    DP_NEW(self->lengths, args->rows);
    for (int64_t row = 0; row < args->rows; row++) {
        self->lengths[row] = (int)args->steps;
    }
    DP_TRY(describe_steps(self, args->in, &self->x));
    DP_TRY(describe_steps(self, args->hidden, &self->y));
    DP_TRY(DP_CUDNN(cudnnCreateTensorDescriptor, &self->matrix));
    DP_TRY(DP_CUDNN(cudnnCreateTensorDescriptor, &self->bias));
    DP_TRY(DP_CUDNN(cudnnCreateTensorDescriptor, &self->state));
    return DP_CUDNN(cudnnSetTensorNdDescriptor, self->state, type_of(args), 3, sizes, strides);
}

static void place_arrays(session *self, dp_parts saved, dp_parts scratch) {
    const int64_t units = self->args->rows * self->args->hidden;
    const size_t size = dp_dtype_size(self->args->type);
    self->weights = dp_next_part(&saved, 1, self->weight_bytes);
    self->first_c = dp_next_part(&saved, units, size);
    self->reserve = self->reserve_bytes > 0 ? dp_next_part(&saved, 1, self->reserve_bytes) : NULL;
    self->dweights = dp_next_part(&scratch, self->args->has_backward, self->weight_bytes);
    for (int part = 0; part < STATE_PARTS; part++) {
        self->last[part] = dp_next_part(&scratch, units, size);
        self->dfirst[part] = dp_next_part(&scratch, units, size);
    }
    /* Its address must lie in the block even if it is empty. */
    self->work = dp_next_part(&scratch, 1, self->work_bytes + 1);
    self->needs = (dp_recurrence_needs){saved.bytes, scratch.bytes};
}

static dp_status open_session(session *self) {
    DP_TRY(dp_cudnn_handle(self->queue, &self->handle));
    DP_TRY(describe_layer(self));
    DP_TRY(describe_arrays(self));
    DP_TRY(DP_CUDNN(cudnnGetRNNWeightSpaceSize, self->handle, self->layer, &self->weight_bytes));
    return DP_CUDNN(cudnnGetRNNTempSpaceSizes, self->handle, self->layer, mode_of(self->args),
                    self->x, &self->work_bytes, &self->reserve_bytes);
}

#define DESTROY(function, descriptor) ((descriptor) != NULL ? (void)function(descriptor) : (void)0)

/* Adds the layer's sizes to a failure's message. */
static dp_status close_session(const session *self, dp_status status) {
    const dp_recurrence_args *args = self->args;
    DESTROY(cudnnDestroyTensorDescriptor, self->state);
    DESTROY(cudnnDestroyTensorDescriptor, self->bias);
    DESTROY(cudnnDestroyTensorDescriptor, self->matrix);
    DESTROY(cudnnDestroyRNNDataDescriptor, self->y);
    DESTROY(cudnnDestroyRNNDataDescriptor, self->x);
    DESTROY(cudnnDestroyRNNDescriptor, self->layer);
    DESTROY(cudnnDestroyDropoutDescriptor, self->dropout);
    free(self->lengths);
    if (status == DP_OK) {
        return DP_OK;
    }
    char sizes[192];
    (void)snprintf(sizes, sizeof sizes,
                   "cuDNN %zu on %" PRId64 " rows of %" PRId64 " steps, from %" PRId64
                   " features to %" PRId64 " in %s (a layer with `lengths` does not use it)",
                   cudnnGetVersion(), args->rows, args->steps, args->in, args->hidden,
                   dp_dtype_name(args->type));
    return dp_within(sizes, status);
}

static int64_t elements_of(const dp_recurrence_args *args, int parameter) {
    const int64_t columns[] = {args->in, args->hidden, 1, 1};
    return dp_wide(args) * columns[parameter];
}

/* Finds the parameters in a weight space. cuDNN's gates are in PyTorch's order. */
static dp_status locate(const session *self, const void *space,
                        void *places[DP_RECURRENT_PARAMETERS]) {
    const dp_recurrence_args *args = self->args;
    const int gates = dp_gate_count(args->cell);
    for (int index = 0; index < 2 * gates; index++) {
        const int gate = index % gates;
        const int parameters[] = {DP_WEIGHT_IH + index / gates, DP_BIAS_IH + index / gates};
        void *found[] = {NULL, NULL};
        DP_TRY(DP_CUDNN(cudnnGetRNNWeightParams, self->handle, self->layer, 0, self->weight_bytes,
                        space, index, self->matrix, &found[0], self->bias, &found[1]));
        for (int i = 0; i < 2; i++) {
            void **place = &places[parameters[i]];
            size_t before = (size_t)(elements_of(args, parameters[i]) / gates * gate);
            *place = gate == 0 ? found[i] : *place;
            if (found[i] == NULL ||
                found[i] != (char *)*place + before * dp_dtype_size(args->type)) {
                return DP_FAIL(DP_ERROR_UNSUPPORTED,
                               "it does not keep a parameter's gates one after another");
            }
        }
    }
    return DP_OK;
}

static void add_item(dp_convert_args *list, dp_conversion item) {
    list->items[list->item_count++] = item;
}

/* A call into cuDNN ends by joining streams of its own, so the next kernel does not start early. */
static dp_status convert_after_cudnn(const session *self, const dp_convert_args *list) {
    dp_queue in_order = *self->queue;
    in_order.code_level = 0;
    return dp_cuda_convert(&in_order, list);
}

static dp_status clear_space(const session *self, void *space) {
    const dp_dtype type = self->args->type;
    const int64_t count = (int64_t)(self->weight_bytes / dp_dtype_size(type));
    const dp_convert_args zeros = {.item_count = 1,
                                   .items = {{NULL, space, count, type, type, false}}};
    return convert_after_cudnn(self, &zeros);
}

/* cuDNN's states are rounded like its other arrays, where the layer's own are fp32. */
static dp_conversion rounding(const session *self, const float *from, void *to) {
    const dp_recurrence_args *args = self->args;
    return (dp_conversion){from, to, args->rows * args->hidden, DP_F32, args->type, false};
}

static dp_conversion widening(const session *self, const void *from, void *to) {
    const dp_recurrence_args *args = self->args;
    return (dp_conversion){from, to, args->rows * args->hidden, args->type, DP_F32, false};
}

static void *outputs_of(const dp_recurrence_args *args) {
    return (char *)args->h + (size_t)(args->rows * args->hidden) * dp_dtype_size(args->type);
}

static void *if_lstm(const session *self, void *array) {
    return self->args->cell == DP_CELL_LSTM ? array : NULL;
}

/* A missing bias becomes zeros. */
static dp_status run_forward(const session *self) {
    const dp_recurrence_args *args = self->args;
    void *places[DP_RECURRENT_PARAMETERS] = {NULL};
    dp_convert_args before = {0};
    DP_TRY(locate(self, self->weights, places));
    for (int i = 0; i < DP_RECURRENT_PARAMETERS; i++) {
        add_item(&before, (dp_conversion){args->parameters[i], places[i], elements_of(args, i),
                                          i < DP_BIAS_IH ? args->type : DP_F32, args->type, false});
    }
    add_item(&before, rounding(self, args->c, self->first_c));
    DP_TRY(dp_cuda_convert(self->queue, &before));
    DP_TRY(DP_CUDNN(cudnnRNNForward, self->handle, self->layer, mode_of(args), NULL, self->x,
                    args->x, self->y, outputs_of(args), self->state, args->h, self->last[H],
                    self->state, if_lstm(self, self->first_c), if_lstm(self, self->last[C]),
                    self->weight_bytes, self->weights, self->work_bytes, self->work,
                    self->reserve_bytes, self->reserve));
    const dp_convert_args after = {.item_count = args->cell == DP_CELL_LSTM,
                                   .items = {widening(self, self->last[C], args->c)}};
    return convert_after_cudnn(self, &after);
}

/* cuDNN only adds to its gradients. This must follow the data's, which leaves it the reserve. */
static dp_status weight_gradients(const session *self, dp_convert_args *after) {
    const dp_recurrence_args *args = self->args;
    void *places[DP_RECURRENT_PARAMETERS] = {NULL};
    const int32_t earlier_items = after->item_count;
    DP_TRY(locate(self, self->dweights, places));
    for (int i = 0; i < DP_RECURRENT_PARAMETERS; i++) {
        if (args->gradients[i] != NULL) {
            add_item(after, (dp_conversion){places[i], args->gradients[i], elements_of(args, i),
                                            args->type, DP_F32, args->accumulates[i]});
        }
    }
    if (after->item_count == earlier_items) {
        return DP_OK;
    }
    DP_TRY(clear_space(self, self->dweights));
    return DP_CUDNN(cudnnRNNBackwardWeights_v8, self->handle, self->layer, CUDNN_WGRAD_MODE_ADD,
                    NULL, self->x, args->x, self->state, args->h, self->y, outputs_of(args),
                    self->weight_bytes, self->dweights, self->work_bytes, self->work,
                    self->reserve_bytes, self->reserve);
}

static dp_status run_backward(const session *self) {
    const dp_recurrence_args *args = self->args;
    float *const carried[] = {args->dh, args->dc};
    dp_convert_args before = {0};
    dp_convert_args after = {0};
    for (int part = 0; part < (args->cell == DP_CELL_LSTM ? STATE_PARTS : C); part++) {
        add_item(&before, rounding(self, carried[part], self->last[part]));
        add_item(&after, widening(self, self->dfirst[part], carried[part]));
    }
    DP_TRY(dp_cuda_convert(self->queue, &before));
    DP_TRY(DP_CUDNN(cudnnRNNBackwardData_v8, self->handle, self->layer, NULL, self->y,
                    outputs_of(args), args->dy, self->x, args->dx, self->state, args->h,
                    self->last[H], self->dfirst[H], self->state, if_lstm(self, self->first_c),
                    if_lstm(self, self->last[C]), if_lstm(self, self->dfirst[C]),
                    self->weight_bytes, self->weights, self->work_bytes, self->work,
                    self->reserve_bytes, self->reserve));
    DP_TRY(weight_gradients(self, &after));
    return convert_after_cudnn(self, &after);
}

/* cuDNN's first call makes streams and a cuBLASLt handle, and it comes during a capture, which
 * would forbid that. */
static dp_status run_relaxed(const session *self, dp_status (*run)(const session *self)) {
    enum cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
    DP_TRY(DP_CUDA(cudaThreadExchangeStreamCaptureMode, &mode));
    dp_status status = run(self);
    (void)cudaThreadExchangeStreamCaptureMode(&mode);
    return status;
}

static dp_status run_session(const dp_queue *queue, const dp_recurrence_args *args,
                             dp_status (*run)(const session *self)) {
    session self = {queue, .args = args};
    dp_status status = open_session(&self);
    place_arrays(&self, (dp_parts){args->saved, 0}, (dp_parts){args->scratch, 0});
    return close_session(&self, status == DP_OK ? run_relaxed(&self, run) : status);
}

static dp_status prepare(const dp_queue *queue, const dp_recurrence_args *args,
                         dp_recurrence_needs *needs) {
    session self = {queue, .args = args};
    dp_status status = open_session(&self);
    place_arrays(&self, (dp_parts){0}, (dp_parts){0});
    *needs = self.needs;
    return close_session(&self, status);
}

static dp_status forward(const dp_queue *queue, const dp_recurrence_args *args) {
    return run_session(queue, args, run_forward);
}

static dp_status backward(const dp_queue *queue, const dp_recurrence_args *args) {
    return run_session(queue, args, run_backward);
}

/* cuDNN reads the lengths on the host, so a graph would replay those of its first step. A hidden
 * size in eights keeps each step's rows aligned. */
const dp_recurrence_route *dp_cudnn_recurrence_route(const dp_queue *queue,
                                                     const dp_recurrence_args *args) {
    static const dp_recurrence_route route = {true, prepare, forward, backward};
    const int64_t widest = dp_max(args->in, DP_CELL_SLOTS * args->hidden);
    const bool accepts = !args->has_lengths && args->hidden % 8 == 0 && args->steps <= MOST_STEPS &&
                         args->steps * args->rows <= INT32_MAX / widest &&
                         (args->type == DP_F32 || (queue->capability >= 80 &&
                                                   cudnnGetVersion() >= FIRST_VERSION_WITH_BF16));
    return accepts ? &route : NULL;
}

#else

const dp_recurrence_route *dp_cudnn_recurrence_route(const dp_queue *queue,
                                                     const dp_recurrence_args *args) {
    (void)queue;
    (void)args;
    return NULL;
}

#endif
