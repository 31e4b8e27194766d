#include "kernels/cpu/update.h"

#include "kernels/cpu/loops.h"

enum { RUN = 1024 };

DP_SHARED_MATH void update_as(dp_update_kind kind, const dp_update_target *target, int64_t offset,
                              const float *gradients, int64_t count) {
    const dp_update_rule rule = target->rule;
    const dp_update_factors factors = *target->factors;
    float *weights = target->weights + offset;
    float *first = kind != DP_UPDATE_PLAIN ? target->first + offset : weights;
    float *second = kind == DP_UPDATE_ADAMW ? target->second + offset : weights;
#pragma omp simd
    for (int64_t i = 0; i < count; i++) {
        weights[i] = dp_update_element(kind, &rule, &factors, weights[i], gradients[i], &first[i],
                                       &second[i]);
    }
}

DP_VECTORISED static void update_run(const dp_update_target *target, int64_t offset,
                                     const float *gradients, int64_t count) {
    if (target->rule.kind == DP_UPDATE_ADAMW) {
        update_as(DP_UPDATE_ADAMW, target, offset, gradients, count);
    } else if (target->rule.kind == DP_UPDATE_MOMENTUM) {
        update_as(DP_UPDATE_MOMENTUM, target, offset, gradients, count);
    } else {
        update_as(DP_UPDATE_PLAIN, target, offset, gradients, count);
    }
    for (int64_t i = offset; target->bf16_weights != NULL && i < offset + count; i++) {
        target->bf16_weights[i] = dp_round(target->weights[i]);
    }
}

void dp_cpu_update_run(const dp_update_target *target, int64_t offset, const float *gradients,
                       int64_t count) {
    if (target->factors->apply) {
        update_run(target, offset, gradients, count);
    }
}

static void mirror(void *to, const void *from, size_t size, int64_t offset, int64_t count) {
    if (to != NULL && from != NULL) {
        size_t start = (size_t)offset * size;
        memcpy((char *)to + start, (const char *)from + start, (size_t)count * size);
    }
}

typedef struct item_job {
    const dp_update_args *args;
    const dp_update_item *item;
} item_job;

static dp_update_target target_of(const item_job *job, int32_t copy) {
    const dp_update_item *item = job->item;
    const dp_update_arenas *arenas = &job->args->copies[copy];
    const dp_update_kind kind = job->args->rule.kind;
    return (dp_update_target){job->args->rule,
                              &job->args->factors[item->parameter],
                              arenas->weights + item->offset,
                              kind != DP_UPDATE_PLAIN ? arenas->first + item->moment_offset : NULL,
                              kind == DP_UPDATE_ADAMW ? arenas->second + item->moment_offset : NULL,
                              arenas->bf16_weights != NULL ? arenas->bf16_weights + item->offset
                                                           : NULL};
}

/* `target` has the weights, and the update goes to their masters. */
DP_SHARED_MATH void update_masters(const dp_update_target *target, float *masters, int64_t offset,
                                   const float *gradients, int64_t count) {
    dp_update_target exact = *target;
    exact.weights = masters;
    exact.bf16_weights = NULL;
    for (int64_t i = offset; i < offset + count; i++) {
        masters[i] = dp_current_master(masters[i], target->weights[i]);
    }
    update_run(&exact, offset, gradients, count);
    for (int64_t i = offset; i < offset + count; i++) {
        target->weights[i] = dp_weight_of_master(masters[i]);
    }
    for (int64_t i = offset; target->bf16_weights != NULL && i < offset + count; i++) {
        target->bf16_weights[i] = dp_round(masters[i]);
    }
}

DP_VECTORISED static void update_range(const void *context, int64_t begin, int64_t end) {
    const item_job *job = context;
    const dp_update_args *args = job->args;
    const dp_update_target own = target_of(job, 0);
    for (int64_t start = begin; start < end; start += RUN) {
        int64_t count = dp_min(RUN, end - start);
        int64_t gradient_offset = job->item->gradient_offset + start;
        float sums[RUN];
        memcpy(sums, args->copies[0].gradients + gradient_offset, (size_t)count * sizeof(float));
        for (int32_t copy = 1; copy < args->copy_count; copy++) {
            const float *gradients = args->copies[copy].gradients + gradient_offset;
            for (int64_t i = 0; i < count; i++) {
                sums[i] += gradients[i];
            }
        }
        if (args->copies[0].masters != NULL) {
            update_masters(&own, args->copies[0].masters + job->item->moment_offset, start, sums,
                           count);
        } else {
            update_run(&own, start, sums, count);
        }
        for (int32_t copy = 1; copy < args->copy_count; copy++) {
            const dp_update_target other = target_of(job, copy);
            mirror(other.weights, own.weights, sizeof(float), start, count);
            mirror(other.first, own.first, sizeof(float), start, count);
            mirror(other.second, own.second, sizeof(float), start, count);
            mirror(other.bf16_weights, own.bf16_weights, sizeof(uint16_t), start, count);
        }
    }
}

DP_VECTORISED static void stage_range(const void *context, int64_t begin, int64_t end) {
    const item_job *job = context;
    const dp_update_args *args = job->args;
    const dp_update_arenas *own = &args->copies[0];
    for (int64_t start = begin; start < end; start += RUN) {
        const int64_t count = dp_min(RUN, end - start);
        dp_update_item run = *job->item;
        run.offset += start;
        run.gradient_offset += start;
        run.moment_offset += start;
        dp_update_target target = target_of(&(item_job){args, &run}, 0);
        float weights[RUN];
        target.weights = memcpy(weights, target.weights, (size_t)count * sizeof(float));
        target.bf16_weights = NULL;
        const float *gradients = own->gradients + run.gradient_offset;
        if (own->masters == NULL) {
            update_run(&target, 0, gradients, count);
            mirror((float *)args->staged + run.gradient_offset, weights, sizeof(float), 0, count);
            continue;
        }
        if (target.factors->apply) {
            update_masters(&target, own->masters + run.moment_offset, 0, gradients, count);
        }
        for (int64_t i = 0; i < count; i++) {
            ((uint16_t *)args->staged)[run.gradient_offset + i] = dp_round(weights[i]);
        }
    }
}

dp_status dp_cpu_update(const dp_queue *queue, const dp_update_args *args) {
    const bool stages = args->staged != NULL;
    for (int32_t i = 0; i < args->item_count; i++) {
        const item_job job = {args, &args->items[i]};
        if (args->factors[job.item->parameter].apply ||
            (stages && args->copies[0].masters != NULL)) {
            dp_share_loop(queue, job.item->count, DP_GRAIN, stages ? stage_range : update_range,
                          &job);
        }
    }
    return DP_OK;
}

dp_status dp_cpu_widen_gather(const dp_queue *queue, const dp_widen_gather_args *args) {
    (void)queue;
    const dp_update_args *update = &args->update;
    for (const dp_update_item *item = update->items; item < update->items + update->item_count;
         item++) {
        const float *weights = update->copies[0].weights + item->offset;
        const uint16_t *staged = (const uint16_t *)update->staged + item->gradient_offset;
        const bool updated = update->factors[item->parameter].apply;
        for (int64_t i = 0; i < item->count; i++) {
            args->wide[item->gradient_offset + i] = updated ? dp_widen(staged[i]) : weights[i];
        }
    }
    return DP_OK;
}

dp_status dp_cpu_judge_gather(const dp_queue *queue, const dp_judge_gather_args *args) {
    (void)queue;
    dp_judge_gather(args, __atomic_load_n(args->halt, __ATOMIC_SEQ_CST) != 0);
    return DP_OK;
}

typedef struct adopt_job {
    const dp_adopt_args *args;
    const dp_update_item *item;
} adopt_job;

DP_VECTORISED static void adopt_range(const void *context, int64_t begin, int64_t end) {
    const adopt_job *job = context;
    const dp_update_args *update = &job->args->update;
    const dp_update_arenas *own = &update->copies[0];
    const int64_t first = job->item->gradient_offset;
    float *weights = own->weights + job->item->offset;
    if (job->args->staged_type == DP_F32) {
        mirror(weights, (const float *)update->staged + first, sizeof(float), begin, end - begin);
    } else {
        for (int64_t i = begin; i < end; i++) {
            weights[i] = dp_widen(((const uint16_t *)update->staged)[first + i]);
        }
    }
    for (int64_t i = begin; own->bf16_weights != NULL && i < end; i++) {
        own->bf16_weights[job->item->offset + i] = dp_round(weights[i]);
    }
}

dp_status dp_cpu_adopt(const dp_queue *queue, const dp_adopt_args *args) {
    for (int32_t i = 0; args->progress->open && i < args->update.item_count; i++) {
        const adopt_job job = {args, &args->update.items[i]};
        if (args->update.factors[job.item->parameter].apply) {
            dp_share_loop(queue, job.item->count, DP_GRAIN, adopt_range, &job);
        }
    }
    return DP_OK;
}
