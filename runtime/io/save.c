/* Saving: a copy is taken under the module's lock, so that no other thread waits for the disk. */
#include "runtime/base/sized.h"
#include "runtime/io/contents.h"
#include "runtime/io/mapping.h"
#include "runtime/io/printable.h"
#include "runtime/module/stored_order.h"

#include <inttypes.h>
#include <math.h>

static dp_status copy_counter(const dp_graph_parameter *parameter, int64_t *counts) {
    for (int64_t i = 0; i < parameter->count; i++) {
        float value = parameter->values[i];
        DP_REQUIRE(fabsf(value) < 0x1p63F && value == truncf(value),
                   "the counter \"%s\" holds %g, which is no 64-bit integer", parameter->name,
                   (double)value);
        counts[i] = (int64_t)value;
    }
    return DP_OK;
}

static dp_status copy_parameter(dp_contents *contents, const dp_module *module, int32_t index,
                                const dp_mapped *mapped) {
    const dp_graph_parameter *parameter = &module->parameters[index];
    bool counts = parameter->kind == DP_PARAMETER_COUNTER;
    DP_REQUIRE(!dp_starts_with(mapped->name, DP_OWN_PREFIX),
               "the parameter \"%s\" cannot be saved: names that start with \"" DP_OWN_PREFIX
               "\" are the library's",
               mapped->name);
    DP_TRY(dp_contents_add_parameter(contents, mapped->name, counts ? DP_STORED_I64 : DP_STORED_F32,
                                     mapped->shape, mapped->transposed));
    void *data = contents->arrays[index].data;
    if (counts) {
        return copy_counter(parameter, data);
    }
    dp_copy_from_stored(module, index, parameter->values, data);
    return DP_OK;
}

static dp_status copy_parameters(dp_contents *contents, const dp_module *module,
                                 const dp_save_options *options) {
    dp_mapping mapping = {0};
    dp_status status = dp_map_parameters(module, DP_MAPPING_OPTIONS(options), &mapping);
    for (int32_t i = 0; status == DP_OK && i < mapping.count; i++) {
        status = copy_parameter(contents, module, i, &mapping.at[i]);
    }
    dp_mapping_release(&mapping);
    return status;
}

static dp_status copy_loader(dp_contents *contents, dp_loader *loader) {
    DP_TRY(dp_contents_add_loader(contents));
    DP_TRY(dp_loader_enter(loader));
    const dp_schedule *schedule = &loader->feeder.schedule;
    contents->loader = (dp_loader_record){loader->position, schedule->rows, schedule->shuffles};
    return dp_loader_leave(loader, DP_OK);
}

static dp_status copy_all(dp_contents *contents, dp_module *module,
                          const dp_save_options *options) {
    DP_TRY(dp_check_participants(module, options->optimizer, options->loader));
    if (options->optimizer != NULL) {
        DP_TRY(dp_within(
            "only the weights can be saved, without `optimizer`, until a new handle has taken over",
            dp_check_usable(&options->optimizer->parallel->workers)));
    }
    DP_TRY(dp_module_pull(module, true));
    DP_TRY(copy_parameters(contents, module, options));
    if (options->optimizer != NULL) {
        DP_TRY(dp_training_state_create(module, &contents->state));
        DP_TRY(dp_training_state_read(options->optimizer, contents->state));
        DP_TRY(dp_training_state_reorder(module, contents->state, dp_reorder_from_stored));
        DP_TRY(dp_contents_add_training(contents, options->optimizer));
    }
    return options->loader != NULL ? copy_loader(contents, options->loader) : DP_OK;
}

static dp_status check_metadata(const dp_save_options *options) {
    DP_TRY(dp_check_range("metadata_count", options->metadata_count, DP_MAX_HEADER_BYTES));
    DP_REQUIRE(options->metadata != NULL || options->metadata_count == 0, "`metadata` is NULL");
    for (int64_t i = 0; i < options->metadata_count; i++) {
        const dp_metadata *entry = &options->metadata[i];
        DP_REQUIRE(entry->key != NULL && entry->value != NULL,
                   "the key or value of metadata entry %" PRId64 " is NULL", i);
        DP_REQUIRE(!dp_starts_with(entry->key, DP_OWN_PREFIX),
                   "the metadata key \"%s\" starts with \"" DP_OWN_PREFIX
                   "\", which is the library's",
                   dp_printable(entry->key).text);
    }
    return DP_OK;
}

/* The processes of a cluster put a sharded optimizer's state together. */
static dp_status take_copy(dp_contents *contents, dp_module *module, const char *path,
                           const dp_save_options *options) {
    dp_parallel *parallel = options->optimizer != NULL ? options->optimizer->parallel : NULL;
    if (parallel == NULL || parallel->module != module || parallel->topology.cluster == NULL ||
        !options->optimizer->policy.sharded) {
        DP_REQUIRE_POINTER(path);
        DP_TRY(check_metadata(options));
        return copy_all(contents, module, options);
    }
    bool has_failed = dp_alarm_raised(&parallel->workers.alarm);
    dp_agreement_begin(&parallel->agreement, has_failed ? DP_CALL_NONE : DP_CALL_SAVE);
    dp_status status = check_metadata(options);
    status = status != DP_OK ? status : copy_all(contents, module, options);
    status = status != DP_OK ? status : dp_agree_ready(&parallel->agreement, true);
    return dp_agreement_end(&parallel->agreement, status);
}

static dp_status write_out(const dp_contents *contents, const char *path,
                           const dp_save_options *options) {
    dp_metadata *metadata = NULL;
    int64_t count = 0;
    DP_NEW(metadata, options->metadata_count + 2);
    metadata[count++] = (dp_metadata){DP_VERSION_KEY, contents->needs_version_2 ? "2" : "1"};
    if (options->optimizer != NULL) {
        metadata[count++] = (dp_metadata){DP_OPTIMIZER_KEY, dp_optimizer_name(options->optimizer)};
    }
    for (int64_t i = 0; i < options->metadata_count; i++) {
        metadata[count++] = options->metadata[i];
    }
    dp_status status =
        dp_safetensors_write(path, contents->arrays, contents->count, metadata, count);
    free(metadata);
    return dp_about_file(path, status);
}

static dp_status save(dp_contents *contents, dp_module *module, const char *path,
                      const dp_save_options *options) {
    dp_save_options settings;
    DP_TRY(DP_READ_OPTIONS(options, settings));
    DP_TRY(dp_module_enter(module));
    DP_TRY(dp_module_leave(module, take_copy(contents, module, path, &settings)));
    if (path == NULL) {
        return DP_OK;
    }
    DP_TRY(dp_contents_transpose(contents, true));
    return write_out(contents, path, &settings);
}

dp_status dp_checkpoint_save(dp_module *module, const char *path, const dp_save_options *options) {
    dp_contents contents = {0};
    dp_status status = save(&contents, module, path, options);
    dp_contents_release(&contents);
    return DP_PUBLIC(status);
}
