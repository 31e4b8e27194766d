/* A sharded update; see sharding.h. Each chunk of gradients is reduce-scattered while backward goes
 * on. A replica writes its parts' new weights beside the old, those are all-gathered, and only then
 * do they replace the old. So a gather that is cut short leaves every replica with whole weights.
 *
 * The norm takes two tasks, which an exchange of each replica's own norm joins. */
#include "runtime/plan/passes/collectives.h"

#define NO_GRADIENT (-1)

/* By then a batch's latency is a small part of its time. */
enum { LARGEST_BATCH = 32 };

/* In bf16 it takes so many chunks to make a bucket, which is what is worth a latency. */
enum { SMALLEST_GATHER = 2 };

typedef struct scattering {
    int64_t chunk_count;
    int32_t *finished_at; /* for each chunk: the position of its last writer, or NO_GRADIENT */
    int64_t sent;         /* chunks */
    int32_t position;
    int32_t last_node;
    bool after_seal; /* so the task is the step summary's all-reduce */
} scattering;

static int64_t chunk_start(const dp_plan *plan, int64_t chunk) {
    return dp_min(chunk * plan->request.sharding.chunk, dp_gradients_end(&plan->request));
}

/* Makes one batch of the last `count` tasks, or as few as there can be. */
static void batch_last(dp_plan *plan, int32_t count) {
    for (int32_t i = 1; plan->status == DP_OK && i < count; i++) {
        plan->tasks[plan->task_count - 1 - i].communication.batched = i % LARGEST_BATCH != 0;
    }
}

static int32_t add_gradients_of(dp_plan *plan, int64_t chunk) {
    return dp_add_gradient_range(plan, chunk_start(plan, chunk), chunk_start(plan, chunk + 1));
}

/* Chunks that are finished together leave together, and with `summary` unless it is NULL. Every
 * replica must make the same batches, so an idle one's clearing comes before them all. */
static void scatter_finished(dp_plan *plan, scattering *state, const dp_task *summary) {
    const dp_communication bucket = {
        .kind = DP_REDUCE_SCATTER, .overlapped = true, .is_bucket = true};
    const bool clears = dp_is_idle(&plan->request) && !plan->request.options.accumulates;
    int64_t end = state->sent;
    for (; end < state->chunk_count && state->finished_at[end] < state->position; end++) {
        if (clears && state->finished_at[end] != NO_GRADIENT) {
            dp_append_clear(plan, add_gradients_of(plan, end));
        }
    }
    const int32_t before = plan->task_count;
    for (; state->sent < end; state->sent++) {
        if (state->finished_at[state->sent] != NO_GRADIENT) {
            dp_append_collective(plan, bucket, add_gradients_of(plan, state->sent));
        }
    }
    if (summary != NULL) {
        dp_append(plan, *summary);
    }
    /* Rounded chunks take turns in one buffer. */
    batch_last(plan, plan->request.bf16_gradients ? 0 : plan->task_count - before);
}

static void append_norm(dp_plan *plan, dp_task own) {
    const dp_plan_request *request = &plan->request;
    int32_t summary = dp_task_output(plan, &own, 0);
    int32_t norms = dp_add_tensor(plan, DP_F32, DP_SHAPE(request->sharding.parts), DP_PARTIAL_SUM,
                                  request->stage);
    dp_task total = {.kind = DP_TASK_NORM, .node = -1, .stage = own.stage, .runs_when_idle = true};
    *dp_find_operand(plan, &own, DP_ROLE_OUTPUT, 0) =
        (dp_operand){DP_ROLE_EXCHANGE, 0, DP_MODIFIES, norms};
    dp_append_clear(plan, norms);
    dp_append(plan, own);
    dp_append_collective(plan, (dp_communication){.kind = DP_ALL_REDUCE}, norms);
    dp_add_operand(plan, &total, DP_ROLE_EXCHANGE, 0, DP_READS, norms);
    dp_add_operand(plan, &total, DP_ROLE_OUTPUT, 0, DP_MODIFIES, summary);
    dp_append(plan, total);
}

static int32_t add_chunk_of(dp_plan *plan, int32_t whole, int64_t chunk) {
    if (plan->tensors[whole].space == DP_SPACE_GRADIENTS) {
        return add_gradients_of(plan, chunk);
    }
    int64_t begin = chunk_start(plan, chunk);
    int32_t view = dp_add_tensor(plan, plan->tensors[whole].dtype,
                                 DP_SHAPE(chunk_start(plan, chunk + 1) - begin), DP_PARTIAL_SUM,
                                 plan->request.stage);
    if (view != 0) {
        dp_make_view(plan, view, whole);
        plan->tensors[view].first_element = begin;
    }
    return view;
}

/* The new weights are laid out as the gradients are. In fp32 they take their place, unless those
 * are kept. */
static int32_t add_staged_weights(dp_plan *plan) {
    const dp_plan_request *request = &plan->request;
    const int64_t length = dp_gradients_end(request);
    if (!request->keeps_masters && dp_scatters_gradients(request)) {
        return dp_add_gradient_range(plan, 0, length);
    }
    int32_t staged = dp_add_tensor(plan, request->keeps_masters ? DP_BF16 : DP_F32,
                                   DP_SHAPE(length), DP_PARTIAL_SUM, request->stage);
    if (staged != 0 && request->keeps_masters) {
        plan->tensors[staged].space = DP_SPACE_BF16_BUCKET;
        plan->bf16_bucket_bytes = dp_ir_bytes(&plan->tensors[staged]);
    }
    return staged;
}

/* In the order that forward reads them. If that runs beside the gather, a batch ends where it first
 * waits for another part, and otherwise all go in one. */
static void append_gathers(dp_plan *plan, const scattering *state, int32_t staged, int64_t lowest) {
    const dp_plan_request *request = &plan->request;
    const bool overlaps = dp_overlaps_gather(request);
    int32_t batch = 0;
    int32_t first_part = 0;
    int32_t last_finisher = NO_GRADIENT;
    for (int64_t chunk = state->chunk_count - 1; chunk >= lowest; chunk--) {
        if (state->finished_at[chunk] == NO_GRADIENT) {
            continue;
        }
        const int32_t part = dp_gather_part(request, chunk_start(plan, chunk));
        const bool may_split = dp_min(batch, chunk + 1 - lowest) >= SMALLEST_GATHER;
        if (overlaps && may_split && part != first_part &&
            state->finished_at[chunk] != last_finisher) {
            batch_last(plan, batch);
            batch = 0;
        }
        first_part = batch++ == 0 ? part : first_part;
        last_finisher = state->finished_at[chunk];
        const dp_communication gather = {.kind = DP_ALL_GATHER,
                                         .overlapped = chunk > lowest || overlaps};
        dp_append_collective(plan, gather, add_chunk_of(plan, staged, chunk));
    }
    batch_last(plan, batch);
}

static void append_update(dp_plan *plan, const scattering *state, dp_task update) {
    int32_t staged = add_staged_weights(plan);
    dp_task adopt = {
        .kind = DP_TASK_ADOPT, .node = -1, .stage = update.stage, .runs_when_idle = true};
    for (int32_t i = 0; i < update.operand_count; i++) {
        const dp_operand gradient = dp_operands(plan, &update)[i];
        dp_add_operand(plan, &adopt, DP_ROLE_INPUT, gradient.index, DP_READS, gradient.tensor);
    }
    int64_t lowest = 0;
    while (lowest < state->chunk_count && state->finished_at[lowest] == NO_GRADIENT) {
        lowest++;
    }
    if (lowest < state->chunk_count) {
        dp_add_operand(plan, &adopt, DP_ROLE_EXTRA, 0, DP_READS, staged);
        dp_add_operand(plan, &update, DP_ROLE_OUTPUT, 0, DP_WRITES, staged);
    }
    dp_append(plan, update);
    append_gathers(plan, state, staged, lowest);
    dp_append(plan, adopt);
}

static void shard(dp_plan *plan, dp_task task, void *context) {
    scattering *state = context;
    bool scatters = dp_scatters_gradients(&plan->request);
    bool starts_node = task.node >= 0 && task.node != state->last_node;
    if (scatters && starts_node) {
        scatter_finished(plan, state, NULL);
    }
    if (scatters && state->after_seal) {
        scatter_finished(plan, state, &task);
    } else if (scatters && task.kind == DP_TASK_NORM) {
        append_norm(plan, task);
    } else if (task.kind == DP_TASK_UPDATE) {
        append_update(plan, state, task);
    } else {
        dp_append(plan, task);
    }
    state->last_node = task.node >= 0 ? task.node : state->last_node;
    state->after_seal = task.kind == DP_TASK_GATE && task.gate.shares;
    state->position++;
}

static dp_status find_finishers(const dp_plan *plan, scattering *state) {
    const dp_plan_request *request = &plan->request;
    int32_t *last_writers = NULL;
    DP_NEW(state->finished_at, state->chunk_count);
    DP_TRY(dp_find_last_writers(plan, &last_writers));
    for (int64_t chunk = 0; chunk < state->chunk_count; chunk++) {
        state->finished_at[chunk] = NO_GRADIENT;
    }
    for (int32_t i = 0; i < request->module->parameter_count; i++) {
        const dp_graph_parameter *parameter = &request->module->parameters[i];
        if (!dp_has_own_gradient(plan, i)) {
            continue;
        }
        int64_t offset = dp_gradient_offset(request, i);
        for (int64_t chunk = offset / request->sharding.chunk;
             chunk_start(plan, chunk) < offset + parameter->count; chunk++) {
            state->finished_at[chunk] = (int32_t)dp_max(state->finished_at[chunk], last_writers[i]);
        }
    }
    free(last_writers);
    return DP_OK;
}

dp_status dp_pass_shards(dp_plan *plan) {
    const dp_plan_request *request = &plan->request;
    if (!dp_is_sharded(&request->sharding) || !request->options.updates) {
        return DP_OK;
    }
    scattering state = {.chunk_count =
                            dp_divide_up(dp_gradients_end(request), request->sharding.chunk),
                        .last_node = -1};
    dp_status status = find_finishers(plan, &state);
    status = status != DP_OK ? status : dp_rewrite(plan, shard, &state);
    free(state.finished_at);
    return status;
}
