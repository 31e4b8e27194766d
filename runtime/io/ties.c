#include "runtime/io/ties.h"

#include "runtime/base/memory.h"

typedef struct tied_source {
    uint64_t hash;
    const dp_stored_tensor *tensor;
} tied_source;

/* Sorted by hash, so that a tensor is compared only with those that it may equal. */
typedef struct tied_sources {
    tied_source *at;
    int32_t count;
} tied_sources;

static int by_hash(const void *first, const void *second) {
    uint64_t a = ((const tied_source *)first)->hash;
    uint64_t b = ((const tied_source *)second)->hash;
    return (a > b) - (a < b);
}

static void count_uses(const dp_module *module, int32_t *uses) {
    for (int32_t n = 0; n < module->node_count; n++) {
        const dp_node *node = &module->nodes[n];
        for (int32_t i = 0; i < node->input_count; i++) {
            uses[node->inputs[i]]++;
        }
    }
}

static dp_status list_tied(const dp_module *module, const dp_stored_tensor *const *sources,
                           tied_sources *tied) {
    int32_t *uses = NULL;
    DP_NEW(tied->at, module->parameter_count);
    DP_NEW(uses, module->value_count);
    count_uses(module, uses);
    for (int32_t i = 0; i < module->parameter_count; i++) {
        if (sources[i] != NULL && uses[module->parameters[i].value] > 1) {
            tied->at[tied->count++].tensor = sources[i];
        }
    }
    free(uses);
    return DP_OK;
}

static dp_status find_copy(const tied_sources *tied, const dp_stored_tensor *tensor, bool *found) {
    uint64_t hash = 0;
    DP_TRY(dp_hash_stored(tensor, &hash));
    int32_t low = 0;
    for (int32_t high = tied->count; low < high;) {
        int32_t middle = low + (high - low) / 2;
        if (tied->at[middle].hash < hash) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    for (int32_t i = low; !*found && i < tied->count && tied->at[i].hash == hash; i++) {
        DP_TRY(dp_compare_stored(tied->at[i].tensor, tensor, found));
    }
    return DP_OK;
}

static dp_status take_copies(const dp_shards *shards, tied_sources *tied, bool *taken) {
    for (int32_t i = 0; i < tied->count; i++) {
        DP_TRY(dp_hash_stored(tied->at[i].tensor, &tied->at[i].hash));
    }
    qsort(tied->at, (size_t)tied->count, sizeof *tied->at, by_hash);
    for (int32_t i = 0; tied->count > 0 && i < shards->count; i++) {
        if (!taken[i]) {
            DP_TRY(find_copy(tied, &shards->tensors[i], &taken[i]));
        }
    }
    return DP_OK;
}

dp_status dp_take_tied_copies(const dp_shards *shards, const dp_module *module,
                              const dp_stored_tensor *const *sources, bool *taken) {
    bool all_taken = true;
    for (int32_t i = 0; i < shards->count; i++) {
        all_taken &= taken[i];
    }
    if (all_taken) {
        return DP_OK;
    }
    tied_sources tied = {0};
    dp_status status = list_tied(module, sources, &tied);
    status = status != DP_OK ? status : take_copies(shards, &tied, taken);
    free(tied.at);
    return status;
}
