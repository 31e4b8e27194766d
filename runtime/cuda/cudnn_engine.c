/* The engine is the first that cuDNN's heuristics offer and that keeps our promises. None is ever
 * timed, so every run gives the same bits. */
#include "runtime/base/memory.h"

#if DP_WITH_CUDNN
#include "runtime/cuda/cudnn_engine.h"

enum { MOST_OFFERS = 64, PICKY_OFFERS = 8 };

/* An engine may use this much workspace, or twice the operands' size if that is more. */
#define WORKSPACE_ALLOWANCE (INT64_C(64) << 20)

typedef cudnnBackendDescriptor_t descriptor;

/* One look through the offers of a heuristic. */
typedef struct search {
    cudnnBackendHeurMode_t mode;
    /* Takes only tensor cores, and no workspace large enough for a copy of the images. An engine
     * without the one or with the other is sometimes offered first, and is many times slower. */
    bool is_picky;
} search;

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

static bool notes_allow(descriptor engine, const dp_cudnn_problem *problem, bool is_picky) {
    cudnnBackendNumericalNote_t numerics[CUDNN_NUMERICAL_NOTE_TYPE_COUNT];
    cudnnBackendBehaviorNote_t behaviours[CUDNN_BEHAVIOR_NOTE_TYPE_COUNT];
    int64_t count = 0;
    bool allowed = cudnnBackendGetAttribute(engine, CUDNN_ATTR_ENGINE_NUMERICAL_NOTE,
                                            CUDNN_TYPE_NUMERICAL_NOTE, DP_LENGTH(numerics), &count,
                                            numerics) == CUDNN_STATUS_SUCCESS;
    bool has_tensor_cores = false;
    for (int64_t i = 0; allowed && i < dp_min(count, DP_LENGTH(numerics)); i++) {
        has_tensor_cores |= numerics[i] == CUDNN_NUMERICAL_NOTE_TENSOR_CORE;
        allowed = !breaks_promise(numerics[i], problem);
    }
    allowed =
        allowed && (has_tensor_cores || !is_picky) &&
        cudnnBackendGetAttribute(engine, CUDNN_ATTR_ENGINE_BEHAVIOR_NOTE, CUDNN_TYPE_BEHAVIOR_NOTE,
                                 DP_LENGTH(behaviours), &count, behaviours) == CUDNN_STATUS_SUCCESS;
    /* Compiling would cost seconds for each new batch size. */
    for (int64_t i = 0; allowed && i < dp_min(count, DP_LENGTH(behaviours)); i++) {
        allowed = behaviours[i] != CUDNN_BEHAVIOR_NOTE_RUNTIME_COMPILATION;
    }
    return allowed;
}

static bool is_allowed(descriptor offer, const dp_cudnn_problem *problem, bool is_picky) {
    descriptor engine = NULL;
    int64_t count = 0;
    bool allowed =
        cudnnBackendCreateDescriptor(CUDNN_BACKEND_ENGINE_DESCRIPTOR, &engine) ==
            CUDNN_STATUS_SUCCESS &&
        cudnnBackendGetAttribute(offer, CUDNN_ATTR_ENGINECFG_ENGINE, CUDNN_TYPE_BACKEND_DESCRIPTOR,
                                 1, &count, (void *)&engine) == CUDNN_STATUS_SUCCESS &&
        notes_allow(engine, problem, is_picky);
    dp_cudnn_destroy(&engine);
    return allowed;
}

static int64_t allowance_for(const dp_cudnn_problem *problem, bool is_picky) {
    const dp_conv2d_shape *shape = &problem->shape;
    int64_t images = dp_min(dp_conv2d_inputs(shape), dp_conv2d_outputs(shape));
    int64_t all = dp_conv2d_inputs(shape) + dp_conv2d_weights(shape) + dp_conv2d_outputs(shape);
    if (is_picky && problem->product != DP_CUDNN_DWEIGHT) {
        return dp_max(WORKSPACE_ALLOWANCE / 4, images);
    }
    return dp_max(WORKSPACE_ALLOWANCE, 2 * all * (int64_t)sizeof(float));
}

/* An offer may still turn out not to support the problem. */
static bool adopt(cudnnHandle_t handle, descriptor offer, int64_t allowance, dp_cudnn_plan *plan) {
    int64_t bytes = 0;
    int64_t count = 0;
    bool adopted =
        dp_cudnn_make(CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR,
                      DP_ATTRIBUTES(DP_VALUES(EXECUTION_PLAN_HANDLE, HANDLE, 1, &handle),
                                    DP_PART(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG, &offer)),
                      &plan->execution) == DP_OK &&
        cudnnBackendGetAttribute(plan->execution, CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE,
                                 CUDNN_TYPE_INT64, 1, &count, &bytes) == CUDNN_STATUS_SUCCESS &&
        bytes <= allowance;
    plan->workspace_bytes = (size_t)bytes;
    if (!adopted) {
        dp_cudnn_destroy(&plan->execution);
    }
    return adopted;
}

typedef struct offers {
    descriptor heuristic;
    descriptor items[MOST_OFFERS];
    int64_t count;
} offers;

static dp_status ask(descriptor graph, cudnnBackendHeurMode_t mode, offers *list) {
    DP_TRY(dp_cudnn_make(CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR,
                         DP_ATTRIBUTES(DP_PART(CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH, &graph),
                                       DP_VALUES(ENGINEHEUR_MODE, HEUR_MODE, 1, &mode)),
                         &list->heuristic));
    for (int i = 0; i < MOST_OFFERS; i++) {
        DP_TRY(DP_CUDNN(cudnnBackendCreateDescriptor, CUDNN_BACKEND_ENGINECFG_DESCRIPTOR,
                        &list->items[i]));
    }
    return DP_CUDNN(cudnnBackendGetAttribute, list->heuristic, CUDNN_ATTR_ENGINEHEUR_RESULTS,
                    CUDNN_TYPE_BACKEND_DESCRIPTOR, MOST_OFFERS, &list->count, (void *)list->items);
}

static dp_status try_offers(cudnnHandle_t handle, const dp_cudnn_problem *problem, search way,
                            dp_cudnn_plan *plan) {
    offers list = {0};
    dp_status status = ask(plan->parts[plan->part_count - 1], way.mode, &list);
    int64_t count = way.is_picky ? dp_min(list.count, PICKY_OFFERS) : list.count;
    for (int i = 0; i < MOST_OFFERS; i++) {
        if (status == DP_OK && i < count && plan->execution == NULL &&
            is_allowed(list.items[i], problem, way.is_picky) &&
            adopt(handle, list.items[i], allowance_for(problem, way.is_picky), plan)) {
            plan->parts[plan->part_count++] = list.items[i];
        } else {
            dp_cudnn_destroy(&list.items[i]);
        }
    }
    dp_cudnn_destroy(&list.heuristic);
    return status;
}

static bool suits_tensor_cores(const dp_cudnn_problem *problem) {
    const dp_conv2d_shape *shape = &problem->shape;
    return (shape->type == DP_BF16 || problem->tf32) && shape->in / shape->groups % 8 == 0 &&
           shape->out / shape->groups % 8 == 0;
}

dp_status dp_cudnn_make_plan(cudnnHandle_t handle, const dp_cudnn_problem *problem,
                             dp_cudnn_plan *plan) {
    static const search searches[] = {{CUDNN_HEUR_MODE_A, true},
                                      {CUDNN_HEUR_MODE_B, true},
                                      {CUDNN_HEUR_MODE_A, false},
                                      {CUDNN_HEUR_MODE_FALLBACK, false}};
    *plan = (dp_cudnn_plan){0};
    DP_TRY(dp_cudnn_describe(handle, problem, plan));
    for (size_t i = 0; i < DP_LENGTH(searches) && plan->execution == NULL; i++) {
        if (!searches[i].is_picky || suits_tensor_cores(problem)) {
            DP_TRY(try_offers(handle, problem, searches[i], plan));
        }
    }
    if (plan->execution == NULL) {
        return DP_FAIL(DP_ERROR_UNSUPPORTED,
                       "cuDNN has no deterministic engine for this convolution at this precision");
    }
    return DP_OK;
}
#endif
