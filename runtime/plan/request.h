/* What a plan is made for. */
#ifndef DP_PLAN_REQUEST_H
#define DP_PLAN_REQUEST_H

#include "runtime/layers/loss.h"
#include "runtime/module/arena_map.h"
#include "runtime/plan/sharding.h"

typedef enum dp_purpose {
    DP_PLAN_FORWARD,  /* and perhaps a backward later */
    DP_PLAN_TRAIN,    /* the fused step */
    DP_PLAN_EVALUATE, /* forward and the loss, for their metrics */
    DP_PLAN_UPDATE    /* from gradients that are reduced already */
} dp_purpose;

/* What a caller chooses about a plan. With the sizes and the loss, it tells a handle's plans apart.
 */
typedef struct dp_plan_options {
    dp_purpose purpose;
    bool training;
    bool with_backward;
    bool accumulates; /* gradients are added to those in the arena */
    bool updates;     /* an update ends the plan */
    bool needs_norm;
    bool keeps_gradients;
    int32_t micro_batches; /* above 1, a training step is cut into them; it must accumulate */
} dp_plan_options;

static inline bool dp_plan_options_equal(const dp_plan_options *a, const dp_plan_options *b) {
    return a->purpose == b->purpose && a->training == b->training &&
           a->with_backward == b->with_backward && a->accumulates == b->accumulates &&
           a->updates == b->updates && a->needs_norm == b->needs_norm &&
           a->keeps_gradients == b->keeps_gradients && a->micro_batches == b->micro_batches;
}

#define DP_MAX_MICRO_BATCHES 256

/* A step that is cut has a plan for each micro-batch, which only accumulates, and one with no rows
 * that ends it. */
typedef enum dp_step_part { DP_WHOLE_STEP, DP_MICRO_BATCH, DP_STEP_ENDING } dp_step_part;

typedef struct dp_plan_request {
    dp_plan_options options;
    const dp_module *module;
    const dp_bound_loss *loss; /* to train or to evaluate */
    const dp_queue *queue;     /* for the operations' `prepare` */
    dp_shard shard;            /* with no rows anywhere, a training step only reduces and updates */
    dp_lengths lengths;
    dp_step_part part;
    bool follows; /* a micro-batch of the same step has run before it on this replica */
    const dp_arena_map *gradients; /* this stage's; NULL lays them out as the weights are */
    dp_sharding sharding;
    int32_t device_index;
    int32_t stage;
    bool bf16;
    bool bf16_gradients;
    bool local_batch_norm;
    bool averages;      /* a moving average of the weights follows each update */
    bool keeps_masters; /* and so the weights are whole in bf16 */
    bool shares_memory; /* the stage's replicas can reach each other's arenas */
    bool mixed_devices; /* they may round a norm differently */
    int64_t bucket_bytes;
    uint32_t skipped_rules; /* bit i switches fusion rule i off */
} dp_plan_request;

static inline bool dp_is_idle(const dp_plan_request *request) {
    return request->shard.rows == 0;
}

/* Whether the step has no forward on any replica. */
static inline bool dp_is_flush(const dp_plan_request *request) {
    return request->shard.total_rows == 0 && request->part == DP_WHOLE_STEP;
}

/* Where a parameter's gradient starts in the arena, in elements. */
static inline int64_t dp_gradient_offset(const dp_plan_request *request, int32_t parameter) {
    const dp_graph_parameter *entry = &request->module->parameters[parameter];
    return request->gradients != NULL && entry->stage == request->stage
               ? dp_mapped_offset(request->gradients, parameter)
               : entry->offset;
}

/* Where the last one ends. */
static inline int64_t dp_gradients_end(const dp_plan_request *request) {
    return request->gradients != NULL ? request->gradients->elements
                                      : request->module->layouts[request->stage].weight_elements;
}

/* Whether each replica gets the sums of only its own parts of the gradients. */
static inline bool dp_scatters_gradients(const dp_plan_request *request) {
    const dp_plan_options *options = &request->options;
    return dp_is_sharded(&request->sharding) && options->purpose == DP_PLAN_TRAIN &&
           options->updates && !options->keeps_gradients;
}

/* Whether the step's gather of new weights runs under the next step's forward. That reads some from
 * the gradients' arena, which must therefore be free between steps. */
static inline bool dp_overlaps_gather(const dp_plan_request *request) {
    return dp_scatters_gradients(request) && request->keeps_masters &&
           !request->options.accumulates && !request->averages;
}

/* Such a gather's chunks are waited for in at most so many parts, since each wait cuts the graph.
 */
#define DP_GATHER_PARTS 16
#define DP_ADOPTED (-1) /* comes after every part */

/* The part that an element of the gradients' arena is in. The last is gathered first. */
static inline int32_t dp_gather_part(const dp_plan_request *request, int64_t offset) {
    const int64_t chunk = request->sharding.chunk;
    return (int32_t)(offset / chunk * DP_GATHER_PARTS /
                     dp_divide_up(dp_gradients_end(request), chunk));
}

static inline bool dp_has_peers(const dp_plan_request *request) {
    return request->shard.replica_count > 1;
}

#endif
