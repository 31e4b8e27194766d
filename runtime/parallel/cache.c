#include "runtime/parallel/handle.h"
#include "runtime/plan/split.h"

dp_status dp_cache_open(dp_parallel *parallel) {
    dp_plan_cache *cache = &parallel->cache;
    int32_t slots = parallel->options.plan_cache + 1;
    DP_NEW(cache->plans, slots);
    DP_NEW(cache->programs, slots * parallel->worker_count);
    cache->slot_count = slots;
    for (int32_t i = 0; i < slots; i++) {
        cache->plans[i].programs = &cache->programs[(size_t)i * (size_t)parallel->worker_count];
    }
    return DP_OK;
}

void dp_cache_close(dp_plan_cache *cache) {
    free(cache->plans);
    free(cache->programs);
}

static void forget(dp_parallel *parallel, dp_cached_plan *plan) {
    plan->ready = false;
    parallel->pending = parallel->pending == plan ? NULL : parallel->pending;
}

static void forget_all(dp_parallel *parallel) {
    for (int32_t i = 0; i < parallel->cache.slot_count; i++) {
        forget(parallel, &parallel->cache.plans[i]);
    }
}

void dp_cache_forget_training(dp_parallel *parallel, const dp_loss *loss) {
    for (int32_t i = 0; i < parallel->cache.slot_count; i++) {
        dp_cached_plan *plan = &parallel->cache.plans[i];
        if (loss != NULL ? plan->key.loss == loss : plan->key.purpose != DP_PLAN_FORWARD) {
            forget(parallel, plan);
        }
    }
}

void dp_cache_release_programs(dp_worker *worker, bool all) {
    const dp_parallel *parallel = worker->parallel;
    for (int32_t i = 0; i < parallel->cache.slot_count; i++) {
        dp_cached_plan *plan = &parallel->cache.plans[i];
        if (all || (!plan->ready && plan != parallel->arguments.plan)) {
            dp_program_release(&worker->replica, &plan->programs[worker->replica.index]);
        }
    }
}

static bool matches(const dp_cached_plan *plan, const dp_plan_key *key) {
    const dp_plan_key *own = &plan->key;
    bool same = plan->ready && own->purpose == key->purpose && own->rows == key->rows &&
                own->first_row == key->first_row && own->total_rows == key->total_rows &&
                own->training == key->training && own->with_backward == key->with_backward &&
                own->accumulates == key->accumulates && own->updates == key->updates &&
                own->needs_norm == key->needs_norm &&
                own->keeps_gradients == key->keeps_gradients && own->loss == key->loss;
    for (int32_t i = 0; same && key->loss != NULL && i < key->loss->target_count; i++) {
        same = plan->loss.values[i].dtype == key->targets[i].dtype &&
               dp_shapes_equal(plan->loss.values[i].shape, key->targets[i].shape);
    }
    return same;
}

static dp_status plan_program(dp_worker *worker) {
    const dp_parallel *parallel = worker->parallel;
    const dp_cached_plan *plan = parallel->arguments.plan;
    const dp_plan_key *key = &plan->key;
    const dp_shard *shard = &plan->shards[dp_replica_of(worker)];
    /* dp_backward adds to reduced sums, which only one replica may bring to the next reduction. */
    bool carries_sums =
        key->purpose == DP_PLAN_FORWARD && key->with_backward && shard->replica == 0;
    const dp_plan_request request = {.loss = key->loss != NULL ? &plan->loss : NULL,
                                     .purpose = key->purpose,
                                     .shard = *shard,
                                     .training = key->training,
                                     .with_backward = key->with_backward,
                                     .accumulates = key->accumulates || carries_sums,
                                     .updates = key->updates,
                                     .flushes = shard->total_rows == 0,
                                     .needs_norm = key->needs_norm,
                                     .keeps_gradients = key->keeps_gradients,
                                     .mixed_devices = parallel->topology.mixed_devices &&
                                                      shard->replica_count > 1,
                                     .bucket_bytes = parallel->options.bucket_bytes};
    dp_program_release(&worker->replica, dp_job_program(worker));
    return dp_program_plan(&worker->replica, dp_job_program(worker), request);
}

static dp_status reserve_program(dp_worker *worker) {
    dp_cache_release_programs(worker, false);
    return dp_program_reserve(&worker->replica, dp_job_program(worker));
}

/* Graphs hold addresses, so an arena that grew takes every other plan's with it. */
static dp_status bind_programs(dp_worker *worker) {
    const dp_parallel *parallel = worker->parallel;
    for (int32_t i = 0; parallel->arguments.flag && i < parallel->cache.slot_count; i++) {
        const dp_cached_plan *plan = &parallel->cache.plans[i];
        if (plan->ready) {
            DP_TRY(dp_program_bind(&worker->replica, &plan->programs[worker->replica.index],
                                   worker->slots));
        }
    }
    return dp_program_bind(&worker->replica, dp_job_program(worker), worker->slots);
}

/* After a failure no plan is known to be bound, and a smaller batch should find room on every
 * device. */
static dp_status release_everything(dp_worker *worker) {
    dp_cache_release_programs(worker, true);
    dp_replica_release(&worker->replica, &worker->replica.arenas[DP_ARENA_ACTIVATIONS]);
    dp_replica_release(&worker->replica, &worker->replica.arenas[DP_ARENA_STAGING]);
    return DP_OK;
}

static void assign_shards(const dp_parallel *parallel, dp_cached_plan *plan) {
    int64_t rows[DP_MAX_DEVICES];
    dp_split_rows(plan->key.rows, (dp_split_rule)parallel->options.split, parallel->shares,
                  parallel->replica_count, rows);
    int64_t first_row = plan->key.first_row;
    for (int32_t i = 0; i < parallel->replica_count; i++) {
        plan->shards[i] =
            (dp_shard){rows[i], first_row, plan->key.total_rows,
                       parallel->topology.first_replica + i, parallel->topology.replica_count};
        first_row += rows[i];
    }
}

static bool outgrows_arenas(const dp_parallel *parallel, const dp_cached_plan *plan) {
    bool grows = false;
    for (int32_t i = 0; i < parallel->worker_count; i++) {
        const dp_block *arena = &parallel->workers[i].replica.arenas[DP_ARENA_ACTIVATIONS];
        grows |= plan->programs[i].plan->activation_bytes > arena->bytes;
    }
    return grows;
}

static void make_room(dp_parallel *parallel) {
    const dp_plan_cache *cache = &parallel->cache;
    dp_cached_plan *oldest = NULL;
    int32_t ready = 0;
    for (dp_cached_plan *other = cache->plans; other < cache->plans + cache->slot_count; other++) {
        ready += other->ready;
        oldest = other->ready && (oldest == NULL || other->last_used < oldest->last_used) ? other
                                                                                          : oldest;
    }
    if (oldest != NULL && ready == cache->slot_count - 1) {
        forget(parallel, oldest);
    }
}

static dp_status build(dp_parallel *parallel, const dp_plan_key *key, dp_cached_plan *plan) {
    if (key->loss != NULL) {
        DP_TRY(dp_loss_build(parallel->module, key->loss, key->targets, &plan->loss));
    }
    plan->key = *key;
    plan->key.targets = NULL;
    plan->warmed_up[DP_PASS_MAIN] = false;
    plan->warmed_up[DP_PASS_BACKWARD] = false;
    assign_shards(parallel, plan);
    DP_TRY(dp_drain(parallel));
    parallel->arguments.plan = plan;
    DP_TRY(dp_dispatch(parallel, plan_program, DP_JOB_SETUP));
    make_room(parallel);
    parallel->arguments.flag = outgrows_arenas(parallel, plan);
    parallel->pending = parallel->arguments.flag ? NULL : parallel->pending;
    dp_status status = dp_dispatch(parallel, reserve_program, DP_JOB_SETUP);
    if (status == DP_OK) {
        status = dp_dispatch(parallel, bind_programs, DP_JOB_SETUP);
    }
    if (status != DP_OK && !dp_alarm_raised(&parallel->alarm)) {
        forget_all(parallel);
        dp_dispatch_regardless(parallel, release_everything, DP_JOB_SETUP);
    }
    plan->ready = status == DP_OK;
    parallel->cache.misses += plan->ready;
    return status;
}

dp_status dp_cache_find(dp_parallel *parallel, dp_plan_key key, dp_cached_plan **plan) {
    key.rows = parallel->call.rows;
    key.first_row = parallel->call.first_row;
    key.total_rows = parallel->call.total_rows;
    dp_plan_cache *cache = &parallel->cache;
    if (cache->frozen_version != parallel->module->frozen_version) {
        cache->frozen_version = parallel->module->frozen_version;
        forget_all(parallel);
    }
    dp_cached_plan *found = NULL;
    dp_cached_plan *vacant = cache->plans;
    for (int32_t i = 0; i < cache->slot_count && found == NULL; i++) {
        found = matches(&cache->plans[i], &key) ? &cache->plans[i] : NULL;
        vacant = vacant->ready ? &cache->plans[i] : vacant;
    }
    if (found == NULL) {
        DP_TRY(build(parallel, &key, vacant));
        found = vacant;
    }
    found->last_used = ++cache->clock;
    *plan = found;
    return DP_OK;
}
