#include "runtime/parallel/cache.h"

#include "runtime/plan/split.h"
#include "runtime/replica/bind.h"
#include "runtime/replica/memory.h"

static bool lengths_vary(const dp_plan_cache *cache) {
    return cache->workers->config->module->length_count > 0;
}

static int32_t default_capacity(const dp_plan_cache *cache) {
    return lengths_vary(cache) ? DP_PLANS_WITH_LENGTHS : 16;
}

dp_status dp_cache_open(dp_plan_cache *cache, dp_workers *workers) {
    cache->workers = workers;
    cache->skipped_rules = workers->config->options.no_fusion ? UINT32_MAX : 0;
    int32_t kept = workers->config->options.plan_cache;
    int32_t slots = 1 + (kept != 0 ? kept : default_capacity(cache));
    DP_NEW(cache->plans, slots);
    DP_NEW(cache->programs, slots * workers->config->worker_count);
    cache->slot_count = slots;
    for (int32_t i = 0; i < slots; i++) {
        cache->plans[i].programs =
            &cache->programs[(size_t)i * (size_t)workers->config->worker_count];
    }
    return DP_OK;
}

void dp_cache_close(dp_plan_cache *cache) {
    free(cache->plans);
    free(cache->programs);
}

static void forget(dp_plan_cache *cache, dp_cached_plan *plan) {
    plan->ready = false;
    cache->pending.plan = cache->pending.plan == plan ? NULL : cache->pending.plan;
}

static void forget_all(dp_plan_cache *cache) {
    for (int32_t i = 0; i < cache->slot_count; i++) {
        forget(cache, &cache->plans[i]);
    }
}

void dp_cache_forget_training(dp_plan_cache *cache, const dp_loss *loss) {
    for (int32_t i = 0; i < cache->slot_count; i++) {
        dp_cached_plan *plan = &cache->plans[i];
        if (loss != NULL ? plan->loss.loss == loss : plan->options.purpose != DP_PLAN_FORWARD) {
            forget(cache, plan);
        }
    }
}

void dp_cache_forget_gradients(dp_plan_cache *cache) {
    for (int32_t i = 0; i < cache->slot_count; i++) {
        dp_cached_plan *plan = &cache->plans[i];
        if (plan->options.with_backward || plan->options.updates) {
            forget(cache, plan);
        }
    }
}

void dp_cache_release_programs(const dp_plan_cache *cache, dp_worker *worker) {
    for (int32_t i = 0; i < cache->slot_count; i++) {
        dp_program_release(&worker->replica, dp_program_of(&cache->plans[i], worker));
    }
}

/* The argument of the jobs that build a plan. */
typedef struct build_job {
    const dp_plan_cache *cache;
    const dp_cached_plan *plan;
    bool binds_all; /* known once the plan is made */
} build_job;

static dp_status plan_program(dp_worker *worker, const void *arguments) {
    const build_job *job = arguments;
    const dp_cached_plan *plan = job->plan;
    const dp_shard *shard = &plan->shards[dp_replica_of(worker)];
    dp_plan_request request = {.options = plan->options,
                               .loss = plan->loss.loss != NULL ? &plan->loss : NULL,
                               .shard = *shard,
                               .lengths = plan->batch.lengths,
                               .mixed_devices =
                                   worker->all->topology->mixed_devices && shard->replica_count > 1,
                               .bucket_bytes = worker->all->config->options.bucket_bytes,
                               .skipped_rules = job->cache->skipped_rules};
    /* dp_backward adds to reduced sums, which only one replica may bring to the next reduction. */
    request.options.accumulates |= plan->options.purpose == DP_PLAN_FORWARD &&
                                   plan->options.with_backward && shard->replica == 0;
    dp_program_release(&worker->replica, dp_program_of(plan, worker));
    return dp_program_plan(&worker->replica, dp_program_of(plan, worker), request);
}

/* The memory of forgotten plans is released first, to make room. */
static dp_status reserve_program(dp_worker *worker, const void *arguments) {
    const build_job *job = arguments;
    dp_program *program = dp_program_of(job->plan, worker);
    for (int32_t i = 0; i < job->cache->slot_count; i++) {
        const dp_cached_plan *other = &job->cache->plans[i];
        if (!other->ready && other != job->plan) {
            dp_program_release(&worker->replica, dp_program_of(other, worker));
        } else if (other->ready) {
            dp_program_share_constants(program, dp_program_of(other, worker));
        }
    }
    /* Growing by half at least, the arena moves only a few times however the lengths creep up. */
    dp_block *arena = &worker->replica.arenas[DP_ARENA_ACTIVATIONS];
    size_t needed = program->activation_bytes;
    size_t ample = dp_align(arena->bytes + arena->bytes / 2);
    if (lengths_vary(job->cache) && needed > arena->bytes && needed < ample) {
        DP_TRY(dp_replica_reserve(&worker->replica, arena, ample));
    }
    return dp_program_reserve(&worker->replica, program);
}

static dp_status bind_programs(dp_worker *worker, const void *arguments) {
    const build_job *job = arguments;
    for (int32_t i = 0; job->binds_all && i < job->cache->slot_count; i++) {
        const dp_cached_plan *other = &job->cache->plans[i];
        if (other->ready) {
            DP_TRY(dp_program_bind(&worker->replica, dp_program_of(other, worker), worker->slots));
        }
    }
    return dp_program_bind(&worker->replica, dp_program_of(job->plan, worker), worker->slots);
}

/* After a failure no plan is known to be bound, and a smaller batch should find room on every
 * device. */
static dp_status release_everything(dp_worker *worker, const void *arguments) {
    const build_job *job = arguments;
    dp_cache_release_programs(job->cache, worker);
    dp_replica_release(&worker->replica, &worker->replica.arenas[DP_ARENA_ACTIVATIONS]);
    dp_replica_release(&worker->replica, &worker->replica.arenas[DP_ARENA_STAGING]);
    return DP_OK;
}

static void assign_shards(const dp_config *config, const dp_topology *topology,
                          dp_cached_plan *plan) {
    int64_t rows[DP_MAX_DEVICES];
    dp_split_rows(plan->batch.rows, (dp_split_rule)config->options.split, config->shares,
                  config->replica_count, rows);
    int64_t first_row = plan->batch.first_row;
    for (int32_t i = 0; i < config->replica_count; i++) {
        plan->shards[i] = (dp_shard){rows[i], first_row, plan->batch.total_rows,
                                     topology->first_replica + i, topology->replica_count};
        first_row += rows[i];
    }
}

static bool outgrows_arenas(const dp_workers *workers, const dp_cached_plan *plan) {
    bool grows = false;
    for (int32_t i = 0; i < workers->config->worker_count; i++) {
        const dp_block *arena = &workers->at[i].replica.arenas[DP_ARENA_ACTIVATIONS];
        grows |= plan->programs[i].activation_bytes > arena->bytes;
    }
    return grows;
}

static void make_room(dp_plan_cache *cache) {
    dp_cached_plan *oldest = NULL;
    int32_t ready = 0;
    for (dp_cached_plan *other = cache->plans; other < cache->plans + cache->slot_count; other++) {
        ready += other->ready;
        oldest = other->ready && (oldest == NULL || other->last_used < oldest->last_used) ? other
                                                                                          : oldest;
    }
    if (oldest != NULL && ready == cache->slot_count - 1) {
        forget(cache, oldest);
    }
}

static dp_status clear_after_failure(dp_plan_cache *cache, build_job job, dp_status status) {
    if (status != DP_OK && !dp_alarm_raised(&cache->workers->alarm)) {
        forget_all(cache);
        dp_dispatch_regardless(cache->workers, DP_JOB_WITH(release_everything, DP_JOB_SETUP, job));
    }
    return status;
}

/* Graphs hold addresses, so after an arena has grown every other plan must be bound again. With
 * lengths there are many, of which some never run again, so each waits for its next use. */
static void note_growth(dp_plan_cache *cache, build_job *job) {
    cache->pending.plan = NULL;
    job->binds_all = !lengths_vary(cache);
    for (int32_t i = 0; lengths_vary(cache) && i < cache->slot_count; i++) {
        cache->plans[i].stale = true;
    }
}

static dp_status build(dp_plan_cache *cache, dp_cached_plan *plan) {
    dp_workers *workers = cache->workers;
    build_job job = {cache, plan, false};
    plan->warmed_up[DP_SECTION_MAIN] = false;
    plan->warmed_up[DP_SECTION_BACKWARD] = false;
    assign_shards(workers->config, workers->topology, plan);
    DP_TRY(dp_drain(workers));
    DP_TRY(dp_dispatch(workers, DP_JOB_WITH(plan_program, DP_JOB_SETUP, job)));
    make_room(cache);
    if (outgrows_arenas(workers, plan)) {
        note_growth(cache, &job);
    }
    dp_status status = dp_dispatch(workers, DP_JOB_WITH(reserve_program, DP_JOB_SETUP, job));
    if (status == DP_OK) {
        status = dp_dispatch(workers, DP_JOB_WITH(bind_programs, DP_JOB_SETUP, job));
    }
    DP_TRY(clear_after_failure(cache, job, status));
    plan->ready = true;
    plan->stale = false;
    cache->misses++;
    return DP_OK;
}

/* The other plans and the arena's spare room, which a failure releases, may be all that lacked. */
static dp_status build_or_retry(dp_plan_cache *cache, dp_cached_plan *plan) {
    dp_status status = build(cache, plan);
    return status == DP_ERROR_OUT_OF_MEMORY && lengths_vary(cache) ? build(cache, plan) : status;
}

static dp_status bind_again(dp_plan_cache *cache, dp_cached_plan *plan) {
    const build_job job = {cache, plan, false};
    DP_TRY(dp_drain(cache->workers));
    DP_TRY(clear_after_failure(
        cache, job, dp_dispatch(cache->workers, DP_JOB_WITH(bind_programs, DP_JOB_SETUP, job))));
    plan->stale = false;
    return DP_OK;
}

const dp_cached_plan *dp_cache_latest(const dp_plan_cache *cache) {
    for (int32_t i = 0; i < cache->slot_count; i++) {
        if (cache->plans[i].ready && cache->plans[i].last_used == cache->clock) {
            return &cache->plans[i];
        }
    }
    return NULL;
}

static bool same_sizes(const dp_batch_rows *a, const dp_batch_rows *b) {
    return a->rows == b->rows && a->first_row == b->first_row && a->total_rows == b->total_rows &&
           dp_lengths_equal(&a->lengths, &b->lengths);
}

static bool same_loss(const dp_bound_loss *bound, const dp_loss *loss,
                      const dp_graph_value *targets) {
    bool same = bound->loss == loss;
    for (int32_t i = 0; same && loss != NULL && i < loss->target_count; i++) {
        same = bound->targets[i].dtype == targets[i].dtype &&
               dp_shapes_equal(bound->targets[i].shape, targets[i].shape);
    }
    return same;
}

dp_status dp_cache_find(dp_plan_cache *cache, const dp_plan_options *options,
                        const dp_batch_rows *batch, const dp_loss *loss,
                        const dp_graph_value *targets, dp_cached_plan **plan) {
    const dp_module *module = cache->workers->config->module;
    if (cache->frozen_version != module->frozen_version) {
        cache->frozen_version = module->frozen_version;
        forget_all(cache);
    }
    dp_cached_plan *found = NULL;
    dp_cached_plan *vacant = cache->plans;
    for (int32_t i = 0; i < cache->slot_count && found == NULL; i++) {
        dp_cached_plan *other = &cache->plans[i];
        bool matches = other->ready && dp_plan_options_equal(&other->options, options) &&
                       same_sizes(&other->batch, batch) && same_loss(&other->loss, loss, targets);
        found = matches ? other : NULL;
        vacant = vacant->ready ? other : vacant;
    }
    if (found == NULL) {
        vacant->options = *options;
        vacant->batch = *batch;
        vacant->loss.loss = NULL;
        if (loss != NULL) {
            DP_TRY(dp_loss_bind(module, loss, targets, &batch->lengths, &vacant->loss));
        }
        if (options->purpose == DP_PLAN_EVALUATE) {
            dp_bind_accuracy(&vacant->loss);
        }
        DP_TRY(build_or_retry(cache, vacant));
        found = vacant;
    } else if (found->stale) {
        DP_TRY(bind_again(cache, found));
    }
    found->last_used = ++cache->clock;
    *plan = found;
    return DP_OK;
}
