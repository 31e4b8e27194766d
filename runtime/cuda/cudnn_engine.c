/* The engine is the first that cuDNN's heuristics offer and that keeps our promises. None is ever
 * timed, so every run gives the same bits. */
#include "runtime/base/memory.h"

#if DP_WITH_CUDNN
#include "runtime/cuda/cudnn_engine.h"

enum { MOST_OFFERS = 64 };

/* An engine may use this much workspace, or twice the operands' size if that is more. */
#define WORKSPACE_ALLOWANCE (INT64_C(64) << 20)

typedef cudnnBackendDescriptor_t descriptor;

dp_status dp_cudnn_status(const char *call, cudnnStatus_t status) {
    if (status == CUDNN_STATUS_SUCCESS) {
        return DP_OK;
    }
    char detail[512] = "";
    cudnnGetLastErrorString(detail, sizeof detail);
    bool no_memory = status == CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED ||
                     status == CUDNN_STATUS_INTERNAL_ERROR_HOST_ALLOCATION_FAILED;
    return DP_FAIL(no_memory ? DP_ERROR_OUT_OF_MEMORY : DP_ERROR_DEVICE, "%s failed: %s %s", call,
                   cudnnGetErrorString(status), detail);
}

typedef struct attribute {
    cudnnBackendAttributeName_t name;
    cudnnBackendAttributeType_t type;
    int64_t count; /* 0 ends a list */
    const void *values;
} attribute;

#define VALUES(name, type, count, values)                                                          \
    { CUDNN_ATTR_##name, CUDNN_TYPE_##type, (count), (const void *)(values) }
#define PART(name, part)                                                                           \
    { (name), CUDNN_TYPE_BACKEND_DESCRIPTOR, 1, (const void *)(part) }
#define ATTRIBUTES(...) ((const attribute[]){__VA_ARGS__, {0}})

static void destroy(descriptor *made) {
    if (*made != NULL) {
        (void)cudnnBackendDestroyDescriptor(*made);
        *made = NULL;
    }
}

/* The caller destroys `made`, also after a failure. */
static dp_status make(cudnnBackendDescriptorType_t type, const attribute *attributes,
                      descriptor *made) {
    DP_TRY(DP_CUDNN(cudnnBackendCreateDescriptor, type, made));
    for (const attribute *each = attributes; each->count > 0; each++) {
        DP_TRY(DP_CUDNN(cudnnBackendSetAttribute, *made, each->name, each->type, each->count,
                        each->values));
    }
    return DP_CUDNN(cudnnBackendFinalize, *made);
}

static descriptor *next_part(dp_cudnn_plan *plan) {
    return &plan->parts[plan->part_count++];
}

static const int64_t array_ids[] = {1, 2, 3};

static dp_status describe_array(dp_cudnn_plan *plan, dp_dtype dtype, const int64_t dims[4]) {
    const int64_t strides[] = {dims[1] * dims[2] * dims[3], 1, dims[1] * dims[3], dims[1]};
    const int64_t alignment = 16;
    const int64_t id = array_ids[plan->part_count];
    const cudnnDataType_t type = dtype == DP_BF16 ? CUDNN_DATA_BFLOAT16 : CUDNN_DATA_FLOAT;
    return make(CUDNN_BACKEND_TENSOR_DESCRIPTOR,
                ATTRIBUTES(VALUES(TENSOR_DATA_TYPE, DATA_TYPE, 1, &type),
                           VALUES(TENSOR_DIMENSIONS, INT64, 4, dims),
                           VALUES(TENSOR_STRIDES, INT64, 4, strides),
                           VALUES(TENSOR_UNIQUE_ID, INT64, 1, &id),
                           VALUES(TENSOR_BYTE_ALIGNMENT, INT64, 1, &alignment)),
                next_part(plan));
}

static dp_status describe_window(dp_cudnn_plan *plan, dp_window window) {
    const int64_t axes = 2;
    const int64_t strides[] = {window.down.stride, window.across.stride};
    const int64_t paddings[] = {window.down.padding, window.across.padding};
    const int64_t dilations[] = {window.down.dilation, window.across.dilation};
    const cudnnDataType_t sums = CUDNN_DATA_FLOAT;
    const cudnnConvolutionMode_t mode = CUDNN_CROSS_CORRELATION;
    return make(CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR,
                ATTRIBUTES(VALUES(CONVOLUTION_COMP_TYPE, DATA_TYPE, 1, &sums),
                           VALUES(CONVOLUTION_CONV_MODE, CONVOLUTION_MODE, 1, &mode),
                           VALUES(CONVOLUTION_SPATIAL_DIMS, INT64, 1, &axes),
                           VALUES(CONVOLUTION_PRE_PADDINGS, INT64, axes, paddings),
                           VALUES(CONVOLUTION_POST_PADDINGS, INT64, axes, paddings),
                           VALUES(CONVOLUTION_DILATIONS, INT64, axes, dilations),
                           VALUES(CONVOLUTION_FILTER_STRIDES, INT64, axes, strides)),
                next_part(plan));
}

/* cuDNN names the same things differently in each product. */
typedef struct vocabulary {
    cudnnBackendDescriptorType_t operation;
    cudnnBackendAttributeName_t x, weight, y, window, alpha, beta;
} vocabulary;

#define VOCABULARY(operation, prefix, x, weight, y)                                                \
    {                                                                                              \
        CUDNN_BACKEND_OPERATION_CONVOLUTION_##operation##_DESCRIPTOR, prefix##_##x,                \
            prefix##_##weight, prefix##_##y, prefix##_CONV_DESC, prefix##_ALPHA, prefix##_BETA     \
    }

static const vocabulary vocabularies[] = {
    [DP_CUDNN_X] = VOCABULARY(BACKWARD_DATA, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA, DX, W, DY),
    [DP_CUDNN_WEIGHT] =
        VOCABULARY(BACKWARD_FILTER, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER, X, DW, DY),
    [DP_CUDNN_Y] = VOCABULARY(FORWARD, CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD, X, W, Y),
};

/* The graph becomes the plan's last part. cuDNN infers the groups from the weight's shape. */
static dp_status describe_graph(cudnnHandle_t handle, const dp_cudnn_problem *problem,
                                dp_cudnn_plan *plan) {
    const dp_conv2d_shape *shape = &problem->shape;
    const dp_axis down = shape->window.down;
    const dp_axis across = shape->window.across;
    const int64_t dims[3][4] = {{shape->images, shape->in, down.in, across.in},
                                {shape->out, shape->in / shape->groups, down.taps, across.taps},
                                {shape->images, shape->out, down.out, across.out}};
    for (int i = 0; i < 3; i++) {
        DP_TRY(describe_array(plan, shape->type, dims[i]));
    }
    DP_TRY(describe_window(plan, shape->window));

    const vocabulary *names = &vocabularies[problem->product];
    const float one = 1;
    const float zero = 0;
    descriptor *operation = next_part(plan);
    DP_TRY(make(names->operation,
                ATTRIBUTES(PART(names->x, &plan->parts[0]), PART(names->weight, &plan->parts[1]),
                           PART(names->y, &plan->parts[2]), PART(names->window, &plan->parts[3]),
                           {names->alpha, CUDNN_TYPE_FLOAT, 1, &one},
                           {names->beta, CUDNN_TYPE_FLOAT, 1, &zero}),
                operation));
    return make(CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR,
                ATTRIBUTES(PART(CUDNN_ATTR_OPERATIONGRAPH_OPS, operation),
                           VALUES(OPERATIONGRAPH_HANDLE, HANDLE, 1, &handle)),
                next_part(plan));
}

static bool breaks_promise(cudnnBackendNumericalNote_t note, const dp_cudnn_problem *problem) {
    switch (note) {
    case CUDNN_NUMERICAL_NOTE_TENSOR_CORE:
        return problem->shape.type == DP_F32 && !problem->tf32;
    case CUDNN_NUMERICAL_NOTE_NONDETERMINISTIC:
    case CUDNN_NUMERICAL_NOTE_DOWN_CONVERT_INPUTS:
    case CUDNN_NUMERICAL_NOTE_REDUCED_PRECISION_REDUCTION:
    /* These transforms lose digits, and spread one NaN over its neighbours. */
    case CUDNN_NUMERICAL_NOTE_FFT:
    case CUDNN_NUMERICAL_NOTE_WINOGRAD:
        return true;
    default:
        return false;
    }
}

static bool notes_allow(descriptor engine, const dp_cudnn_problem *problem) {
    cudnnBackendNumericalNote_t numerics[CUDNN_NUMERICAL_NOTE_TYPE_COUNT];
    cudnnBackendBehaviorNote_t behaviours[CUDNN_BEHAVIOR_NOTE_TYPE_COUNT];
    int64_t count = 0;
    bool allowed = cudnnBackendGetAttribute(engine, CUDNN_ATTR_ENGINE_NUMERICAL_NOTE,
                                            CUDNN_TYPE_NUMERICAL_NOTE, DP_LENGTH(numerics), &count,
                                            numerics) == CUDNN_STATUS_SUCCESS;
    for (int64_t i = 0; allowed && i < dp_min(count, DP_LENGTH(numerics)); i++) {
        allowed = !breaks_promise(numerics[i], problem);
    }
    allowed = allowed && cudnnBackendGetAttribute(engine, CUDNN_ATTR_ENGINE_BEHAVIOR_NOTE,
                                                  CUDNN_TYPE_BEHAVIOR_NOTE, DP_LENGTH(behaviours),
                                                  &count, behaviours) == CUDNN_STATUS_SUCCESS;
    /* Compiling would cost seconds for each new batch size. */
    for (int64_t i = 0; allowed && i < dp_min(count, DP_LENGTH(behaviours)); i++) {
        allowed = behaviours[i] != CUDNN_BEHAVIOR_NOTE_RUNTIME_COMPILATION;
    }
    return allowed;
}

static bool is_allowed(descriptor offer, const dp_cudnn_problem *problem) {
    descriptor engine = NULL;
    int64_t count = 0;
    bool allowed =
        cudnnBackendCreateDescriptor(CUDNN_BACKEND_ENGINE_DESCRIPTOR, &engine) ==
            CUDNN_STATUS_SUCCESS &&
        cudnnBackendGetAttribute(offer, CUDNN_ATTR_ENGINECFG_ENGINE, CUDNN_TYPE_BACKEND_DESCRIPTOR,
                                 1, &count, (void *)&engine) == CUDNN_STATUS_SUCCESS &&
        notes_allow(engine, problem);
    destroy(&engine);
    return allowed;
}

/* An offer may still turn out not to support the problem. */
static bool adopt(cudnnHandle_t handle, const dp_conv2d_shape *shape, descriptor offer,
                  dp_cudnn_plan *plan) {
    int64_t elements =
        dp_conv2d_inputs(shape) + dp_conv2d_weights(shape) + dp_conv2d_outputs(shape);
    int64_t allowance = dp_max(WORKSPACE_ALLOWANCE, 2 * elements * (int64_t)sizeof(float));
    int64_t bytes = 0;
    int64_t count = 0;
    bool adopted =
        make(CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR,
             ATTRIBUTES(VALUES(EXECUTION_PLAN_HANDLE, HANDLE, 1, &handle),
                        PART(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG, &offer)),
             &plan->execution) == DP_OK &&
        cudnnBackendGetAttribute(plan->execution, CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE,
                                 CUDNN_TYPE_INT64, 1, &count, &bytes) == CUDNN_STATUS_SUCCESS &&
        bytes <= allowance;
    plan->workspace_bytes = (size_t)bytes;
    if (!adopted) {
        destroy(&plan->execution);
    }
    return adopted;
}

typedef struct offers {
    descriptor heuristic;
    descriptor items[MOST_OFFERS];
    int64_t count;
} offers;

static dp_status ask(descriptor graph, cudnnBackendHeurMode_t mode, offers *list) {
    DP_TRY(make(CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR,
                ATTRIBUTES(PART(CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH, &graph),
                           VALUES(ENGINEHEUR_MODE, HEUR_MODE, 1, &mode)),
                &list->heuristic));
    for (int i = 0; i < MOST_OFFERS; i++) {
        DP_TRY(DP_CUDNN(cudnnBackendCreateDescriptor, CUDNN_BACKEND_ENGINECFG_DESCRIPTOR,
                        &list->items[i]));
    }
    return DP_CUDNN(cudnnBackendGetAttribute, list->heuristic, CUDNN_ATTR_ENGINEHEUR_RESULTS,
                    CUDNN_TYPE_BACKEND_DESCRIPTOR, MOST_OFFERS, &list->count, (void *)list->items);
}

static dp_status try_offers(cudnnHandle_t handle, const dp_cudnn_problem *problem,
                            cudnnBackendHeurMode_t mode, dp_cudnn_plan *plan) {
    offers list = {0};
    dp_status status = ask(plan->parts[plan->part_count - 1], mode, &list);
    for (int i = 0; i < MOST_OFFERS; i++) {
        if (status == DP_OK && i < list.count && plan->execution == NULL &&
            is_allowed(list.items[i], problem) &&
            adopt(handle, &problem->shape, list.items[i], plan)) {
            *next_part(plan) = list.items[i];
        } else {
            destroy(&list.items[i]);
        }
    }
    destroy(&list.heuristic);
    return status;
}

dp_status dp_cudnn_make_plan(cudnnHandle_t handle, const dp_cudnn_problem *problem,
                             dp_cudnn_plan *plan) {
    *plan = (dp_cudnn_plan){0};
    DP_TRY(describe_graph(handle, problem, plan));
    DP_TRY(try_offers(handle, problem, CUDNN_HEUR_MODE_A, plan));
    if (plan->execution == NULL) {
        DP_TRY(try_offers(handle, problem, CUDNN_HEUR_MODE_FALLBACK, plan));
    }
    if (plan->execution == NULL) {
        return DP_FAIL(DP_ERROR_UNSUPPORTED,
                       "cuDNN has no deterministic engine for this convolution at this precision");
    }
    return DP_OK;
}

void dp_cudnn_release_plan(dp_cudnn_plan *plan) {
    destroy(&plan->execution);
    while (plan->part_count > 0) {
        destroy(&plan->parts[--plan->part_count]);
    }
}

dp_status dp_cudnn_execute(cudnnHandle_t handle, const dp_cudnn_plan *plan, void *const arrays[3],
                           void *workspace) {
    descriptor operands = NULL;
    dp_status status = make(CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR,
                            ATTRIBUTES(VALUES(VARIANT_PACK_DATA_POINTERS, VOID_PTR, 3, arrays),
                                       VALUES(VARIANT_PACK_UNIQUE_IDS, INT64, 3, array_ids),
                                       VALUES(VARIANT_PACK_WORKSPACE, VOID_PTR, 1, &workspace)),
                            &operands);
    if (status == DP_OK) {
        status = DP_CUDNN(cudnnBackendExecute, handle, plan->execution, operands);
    }
    destroy(&operands);
    return status;
}
#endif
