/* Loading: everything is read and checked first, and only then does anything change. */
#include "runtime/base/sized.h"
#include "runtime/io/contents.h"
#include "runtime/io/match.h"
#include "runtime/io/printable.h"
#include "runtime/module/stored_order.h"

#include <inttypes.h>

/* Leaves room to count on from any count that is accepted. */
#define LARGEST_COUNT (INT64_MAX / 2)

typedef struct loading {
    const dp_checkpoint *checkpoint;
    dp_module *module;
    dp_load_options options;
    const dp_stored_tensor **sources; /* for each parameter; NULL if it keeps its values */
    dp_mapping mapping;
    dp_contents contents;
} loading;

static dp_status check_resumable(const loading *load) {
    const dp_load_options *options = &load->options;
    if (options->optimizer == NULL) {
        return DP_OK;
    }
    const char *saved = dp_checkpoint_metadata(load->checkpoint, DP_OPTIMIZER_KEY);
    const char *given = dp_optimizer_name(options->optimizer);
    DP_REQUIRE(options->allow == 0 && options->skip == NULL && options->skip_count == 0,
               "a partial load cannot resume: leave out `optimizer`");
    DP_REQUIRE(saved != NULL, "it has weights, but no optimizer state to resume from");
    DP_REQUIRE(strcmp(saved, given) == 0, "it has the state of %s, but the optimizer is %s",
               dp_printable(saved).text, given);
    DP_REQUIRE(options->loader == NULL ||
                   dp_find_exactly(load->checkpoint, DP_LOADER_ROW_NAME) != NULL,
               "it has no loader's position");
    return DP_OK;
}

static dp_status match(loading *load) {
    dp_load_report report;
    DP_TRY(dp_map_parameters(load->module, DP_MAPPING_OPTIONS(&load->options), &load->mapping));
    DP_NEW(load->sources, load->module->parameter_count);
    DP_TRY(dp_match_parameters(load->checkpoint, load->module, &load->mapping, &load->options,
                               load->sources, &report));
    if (load->options.report != NULL) {
        DP_TRY(DP_WRITE_INFO(load->options.report, report));
    }
    uint64_t found = (report.missing > 0 ? DP_LOAD_ALLOW_MISSING : 0U) |
                     (report.extra > 0 ? DP_LOAD_ALLOW_EXTRA : 0U) |
                     (report.misshapen > 0 ? DP_LOAD_ALLOW_MISSHAPEN : 0U);
    DP_REQUIRE((found & ~load->options.allow) == 0, "it does not fit the module; %s", report.names);
    DP_REQUIRE(found == 0 || report.loaded > 0, "none of it fits the module; %s", report.names);
    DP_REQUIRE(load->options.skip == NULL || report.loaded > 0,
               "`skip` leaves no parameter to load");
    DP_REQUIRE(load->options.skip_count == 0 || report.loaded > 0,
               "`skips` leaves no parameter to load");
    return DP_OK;
}

static dp_status read_parameters(loading *load) {
    for (int32_t i = 0; i < load->module->parameter_count; i++) {
        const dp_stored_tensor *source = load->sources[i];
        if (source == NULL) {
            DP_TRY(dp_contents_add_parameter(&load->contents, "", DP_STORED_F32, DP_SCALAR, false));
            continue;
        }
        DP_TRY(dp_contents_add_parameter(&load->contents, source->name, DP_STORED_F32,
                                         source->shape, load->mapping.at[i].transposed));
        DP_TRY(dp_read_as_floats(source, load->contents.arrays[i].data));
    }
    return DP_OK;
}

static dp_status read_exactly(const dp_checkpoint *checkpoint, const dp_named_array *array) {
    const dp_stored_tensor *tensor = dp_find_exactly(checkpoint, array->name);
    if (tensor == NULL || tensor->type->kind != array->kind ||
        !dp_shapes_equal(tensor->shape, array->shape)) {
        return DP_FAIL(DP_ERROR_FORMAT, "its training state lacks \"%s\" as %s %s",
                       dp_printable(array->name).text, dp_stored_type_of(array->kind)->name,
                       dp_shape_label(array->shape).text);
    }
    return dp_read_as_stored(tensor, array->data);
}

static dp_status check_numbers(loading *load) {
    const dp_training_state *state = load->contents.state;
    DP_TRY(dp_check_not_negative("learning_rate", state->learning_rate));
    DP_TRY(dp_check_range("updates", state->stats.updates, LARGEST_COUNT));
    DP_TRY(dp_check_range("skipped_updates", state->stats.skipped_updates, LARGEST_COUNT));
    for (int32_t i = 0; i < load->module->parameter_count; i++) {
        DP_TRY(dp_check_range("steps", state->steps[i], LARGEST_COUNT));
        for (int32_t moment = 0; state->steps[i] > 0 && moment < DP_MASTER_STATE; moment++) {
            DP_REQUIRE(state->parameters[i].arrays[moment] != NULL ||
                           !dp_policy_keeps(&load->options.optimizer->policy, moment),
                       "\"%s\" has been updated, but lacks a moment",
                       dp_printable(load->contents.arrays[i].name).text);
        }
    }
    const dp_loader *loader = load->options.loader;
    return loader != NULL
               ? dp_accept_position(&loader->feeder.schedule, &load->contents.loader.position)
               : DP_OK;
}

static dp_status check_same_data(const dp_loader_record *saved, const dp_schedule *schedule) {
    DP_REQUIRE(saved->rows == schedule->rows,
               "its loader had %" PRId64 " rows, but this one has %" PRId64, saved->rows,
               schedule->rows);
    DP_REQUIRE((saved->shuffled != 0) == schedule->shuffles, "its loader %s, unlike this one",
               schedule->shuffles ? "went in order" : "shuffled");
    return DP_OK;
}

/* Version 2 leaves out the moments of a parameter that has never been updated. */
static dp_status add_state_arrays(loading *load, int32_t index) {
    const dp_graph_parameter *parameter = &load->module->parameters[index];
    for (int32_t array = 0; array < DP_STATE_ARENAS; array++) {
        char *name = NULL;
        DP_TRY(dp_state_name(&load->contents, index, array, &name));
        bool required = array < DP_MASTER_STATE && load->checkpoint->version < 2;
        bool reads = required || dp_find_exactly(load->checkpoint, name) != NULL;
        free(name);
        if (reads && dp_has_array(&load->options.optimizer->policy, parameter, array)) {
            DP_NEW(load->contents.state->parameters[index].arrays[array], parameter->count);
        }
    }
    return DP_OK;
}

static dp_status read_training(loading *load) {
    dp_contents *contents = &load->contents;
    const dp_loader *loader = load->options.loader;
    DP_TRY(dp_training_state_create(load->module, &contents->state));
    for (int32_t i = 0; i < contents->parameter_count; i++) {
        DP_TRY(add_state_arrays(load, i));
    }
    DP_TRY(dp_contents_add_training(contents, load->options.optimizer));
    if (loader != NULL) {
        DP_TRY(dp_contents_add_loader(contents));
    }
    for (int32_t i = contents->parameter_count; i < contents->count; i++) {
        DP_TRY(read_exactly(load->checkpoint, &contents->arrays[i]));
    }
    if (loader != NULL) {
        DP_TRY(check_same_data(&contents->loader, &loader->feeder.schedule));
    }
    return check_numbers(load) == DP_OK
               ? DP_OK
               : dp_within("its training state is damaged", DP_ERROR_FORMAT);
}

static dp_status read_all(loading *load) {
    DP_TRY(check_resumable(load));
    DP_TRY(match(load));
    DP_TRY(read_parameters(load));
    if (load->options.optimizer != NULL) {
        DP_TRY(read_training(load));
    }
    return dp_contents_transpose(&load->contents, false);
}

/* An average that the file lacks starts from the file's weights. */
static dp_status restore_optimizer(const loading *load) {
    dp_training_state *state = load->contents.state;
    for (int32_t i = 0; i < load->module->parameter_count; i++) {
        state->parameters[i].weights = load->contents.arrays[i].data;
    }
    DP_TRY(dp_training_state_reorder(load->module, state, dp_reorder_to_stored));
    return dp_training_state_write(load->options.optimizer, state);
}

/* What can fail comes first. */
static dp_status apply(loading *load) {
    dp_module *module = load->module;
    for (int32_t i = 0; i < module->parameter_count; i++) {
        if (load->sources[i] != NULL) {
            DP_TRY(dp_reorder_to_stored(module, i, load->contents.arrays[i].data));
        }
    }
    DP_TRY(dp_module_pull(module, true));
    if (load->options.optimizer != NULL) {
        DP_TRY(restore_optimizer(load));
    }
    if (load->options.loader != NULL) {
        load->options.loader->position = load->contents.loader.position;
    }
    uint64_t version = ++module->version;
    for (int32_t i = 0; i < module->parameter_count; i++) {
        dp_graph_parameter *parameter = &module->parameters[i];
        if (load->sources[i] != NULL) {
            memcpy(parameter->values, load->contents.arrays[i].data,
                   (size_t)parameter->count * sizeof(float));
            parameter->version = version;
        }
    }
    return DP_OK;
}

static dp_status load_locked(loading *load) {
    dp_loader *loader = load->options.loader;
    DP_TRY(dp_check_participants(load->module, load->options.optimizer, loader));
    DP_TRY(dp_about_file(load->checkpoint->path, read_all(load)));
    if (loader == NULL) {
        return apply(load);
    }
    DP_TRY(dp_loader_enter(loader));
    return dp_loader_leave(loader, apply(load));
}

static dp_status load_into(const dp_checkpoint *checkpoint, dp_module *module,
                           const dp_load_options *options) {
    loading load = {.checkpoint = checkpoint, .module = module};
    DP_REQUIRE_POINTER(checkpoint);
    DP_TRY(DP_READ_OPTIONS(options, load.options));
    DP_TRY(dp_check_range("allow", (int64_t)load.options.allow,
                          DP_LOAD_ALLOW_MISSING | DP_LOAD_ALLOW_EXTRA | DP_LOAD_ALLOW_MISSHAPEN));
    DP_TRY(dp_module_enter(module));
    dp_status status = dp_module_leave(module, load_locked(&load));
    dp_contents_release(&load.contents);
    dp_mapping_release(&load.mapping);
    free((void *)load.sources);
    return status;
}

dp_status dp_checkpoint_load(dp_module *module, const dp_checkpoint *checkpoint,
                             const dp_load_options *options) {
    return DP_PUBLIC(load_into(checkpoint, module, options));
}
