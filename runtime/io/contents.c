#include "runtime/io/contents.h"

#include <stdio.h>

typedef struct named_scalar {
    const char *name;
    dp_stored_kind kind;
    void *data;
} named_scalar;

const char *dp_optimizer_name(const dp_optimizer *optimizer) {
    static const char *const names[] = {[DP_UPDATE_ADAMW] = "adamw",
                                        [DP_UPDATE_MOMENTUM] = "sgd_momentum",
                                        [DP_UPDATE_PLAIN] = "sgd"};
    return names[optimizer->policy.rule.kind];
}

dp_status dp_check_participants(const dp_module *module, const dp_optimizer *optimizer,
                                const dp_loader *loader) {
    if (module->layouts == NULL) {
        DP_TRY(dp_error_raise(&module->error));
    }
    DP_REQUIRE(optimizer == NULL || optimizer->parallel->module == module,
               "the optimizer belongs to another module");
    DP_REQUIRE(loader == NULL || optimizer != NULL,
               "`loader` needs `optimizer`: a position alone cannot resume a run");
    return DP_OK;
}

static const char *const state_prefixes[DP_STATE_ARENAS] = {
    DP_OWN_PREFIX "first_moment.", DP_OWN_PREFIX "second_moment.", DP_OWN_PREFIX "master.",
    DP_OWN_PREFIX "average."};

static dp_status join_name(const char *prefix, const char *name, char **joined) {
    size_t bytes = strlen(prefix) + strlen(name) + 1;
    DP_NEW(*joined, bytes);
    (void)snprintf(*joined, bytes, "%s%s", prefix, name);
    return DP_OK;
}

dp_status dp_state_name(const dp_contents *contents, int32_t parameter, int32_t array,
                        char **name) {
    return join_name(state_prefixes[array], contents->arrays[parameter].name, name);
}

static dp_status add(dp_contents *contents, const char *prefix, const char *name,
                     dp_named_array array) {
    DP_GROW(contents->arrays, contents->count);
    DP_TRY(join_name(prefix, name, &array.name));
    contents->arrays[contents->count++] = array;
    return DP_OK;
}

static dp_status add_scalars(dp_contents *contents, const named_scalar *scalars, size_t count) {
    for (size_t i = 0; i < count; i++) {
        DP_TRY(add(contents, DP_OWN_PREFIX, scalars[i].name,
                   (dp_named_array){NULL, scalars[i].kind, DP_SCALAR, scalars[i].data, false}));
    }
    return DP_OK;
}

dp_status dp_contents_add_parameter(dp_contents *contents, const char *name, dp_stored_kind kind,
                                    dp_shape shape, bool transposed) {
    DP_TRY(add(contents, "", name, (dp_named_array){NULL, kind, shape, NULL, transposed}));
    void *data =
        dp_allocate((size_t)dp_shape_elements(shape), (size_t)dp_stored_type_of(kind)->bits / 8);
    contents->arrays[contents->parameter_count++].data = data;
    return data != NULL ? DP_OK : DP_ERROR_OUT_OF_MEMORY;
}

static dp_status add_parameter_state(dp_contents *contents, const dp_optimizer *optimizer,
                                     int32_t index) {
    const dp_graph_parameter *parameter = &optimizer->parallel->module->parameters[index];
    const dp_training_state *state = contents->state;
    const dp_named_array weights = contents->arrays[index];
    for (int32_t i = 0; i < DP_STATE_ARENAS; i++) {
        float *values = state->parameters[index].arrays[i];
        bool in_version_1 = i < DP_MASTER_STATE && dp_has_array(&optimizer->policy, parameter, i);
        contents->needs_version_2 |= in_version_1 != (values != NULL);
        if (values != NULL) {
            DP_TRY(add(
                contents, state_prefixes[i], weights.name,
                (dp_named_array){NULL, DP_STORED_F32, weights.shape, values, weights.transposed}));
        }
    }
    if (parameter->kind != DP_PARAMETER_WEIGHT) {
        return DP_OK;
    }
    return add(contents, DP_OWN_PREFIX "steps.", weights.name,
               (dp_named_array){NULL, DP_STORED_I64, DP_SCALAR, &state->steps[index], false});
}

dp_status dp_contents_add_training(dp_contents *contents, const dp_optimizer *optimizer) {
    for (int32_t i = 0; i < contents->parameter_count; i++) {
        DP_TRY(add_parameter_state(contents, optimizer, i));
    }
    dp_training_state *state = contents->state;
    const named_scalar scalars[] = {
        {"random.seed", DP_STORED_I64, &state->seed},
        {"random.draws", DP_STORED_I64, &state->stats.draws},
        {"optimizer.learning_rate", DP_STORED_F64, &state->learning_rate},
        {"optimizer.updates", DP_STORED_I64, &state->stats.updates},
        {"optimizer.skipped_updates", DP_STORED_I64, &state->stats.skipped_updates},
        {"optimizer.last_skipped", DP_STORED_I64, &state->stats.last_skipped},
        {"optimizer.loss", DP_STORED_F64, &state->stats.loss},
        {"optimizer.gradient_norm", DP_STORED_F64, &state->stats.gradient_norm},
        {"optimizer.total_loss", DP_STORED_F64, &state->stats.total_loss},
        {"optimizer.total_weight", DP_STORED_F64, &state->stats.total_weight}};
    return add_scalars(contents, scalars, DP_LENGTH(scalars));
}

dp_status dp_contents_add_loader(dp_contents *contents) {
    dp_loader_record *loader = &contents->loader;
    const named_scalar scalars[] = {{"loader.rows", DP_STORED_I64, &loader->rows},
                                    {"loader.shuffled", DP_STORED_I64, &loader->shuffled},
                                    {"loader.seed", DP_STORED_I64, &loader->position.seed},
                                    {"loader.epoch", DP_STORED_I64, &loader->position.epoch},
                                    {"loader.row", DP_STORED_I64, &loader->position.row}};
    return add_scalars(contents, scalars, DP_LENGTH(scalars));
}

/* In tiles, so that both sides stay in the cache. */
static void transpose(const float *from, int64_t rows, int64_t columns, float *to) {
    enum { TILE = 32 };
    for (int64_t top = 0; top < rows; top += TILE) {
        for (int64_t column = 0; column < columns; column++) {
            for (int64_t row = top; row < dp_min(top + TILE, rows); row++) {
                to[column * rows + row] = from[row * columns + column];
            }
        }
    }
}

dp_status dp_contents_transpose(dp_contents *contents, bool to_file) {
    for (int32_t i = 0; i < contents->count; i++) {
        const dp_named_array *array = &contents->arrays[i];
        if (array->transposed) {
            int64_t rows = array->shape.dims[to_file ? 1 : 0];
            int64_t columns = array->shape.dims[to_file ? 0 : 1];
            void *copy = NULL;
            DP_TRY(dp_copy_bytes(array->data, (size_t)(rows * columns) * sizeof(float), &copy));
            transpose(copy, rows, columns, array->data);
            free(copy);
        }
    }
    return DP_OK;
}

void dp_contents_release(dp_contents *contents) {
    for (int32_t i = 0; i < contents->count; i++) {
        free(contents->arrays[i].name);
        if (i < contents->parameter_count) {
            free(contents->arrays[i].data);
        }
    }
    free(contents->arrays);
    dp_training_state_destroy(contents->state);
}
