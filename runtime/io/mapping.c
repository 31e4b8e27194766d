#include "runtime/io/mapping.h"

#include "runtime/base/memory.h"
#include "runtime/base/shape.h"
#include "runtime/io/pattern_list.h"

#include <string.h>

enum { LONGEST_TARGET = 1024 };

static dp_status add_rename(dp_pattern_list *list, const dp_module *module, dp_rename rename) {
    DP_TRY(dp_pattern_list_add(list, module, rename.parameter));
    DP_REQUIRE(rename.tensor != NULL, "the `tensor` for \"%.200s\" is NULL", rename.parameter);
    DP_REQUIRE(rename.parameter[0] != '\0' && rename.tensor[0] != '\0',
               "a name is empty; to add or drop a prefix, pair \"*\" with \"prefix.*\"");
    DP_REQUIRE(strlen(rename.tensor) <= LONGEST_TARGET, "\"%.40s...\" is longer than %d bytes",
               rename.tensor, LONGEST_TARGET);
    DP_REQUIRE(dp_wildcard_count(dp_pattern_for(module, rename.parameter)) ==
                   dp_wildcard_count((dp_pattern){rename.tensor, false}),
               "\"%.200s\" and \"%.200s\" must have the same number of `*`", rename.parameter,
               rename.tensor);
    return DP_OK;
}

typedef struct name_pair {
    const char *stored;
    const char *own;
} name_pair;

static int by_stored_name(const void *first, const void *second) {
    const name_pair *a = first;
    const name_pair *b = second;
    int order = strcmp(a->stored, b->stored);
    return order != 0 ? order : strcmp(a->own, b->own);
}

static dp_status check_distinct(const dp_module *module, const dp_mapping *mapping) {
    name_pair *pairs = NULL;
    DP_NEW(pairs, mapping->count);
    for (int32_t i = 0; i < mapping->count; i++) {
        pairs[i] = (name_pair){mapping->at[i].name, module->parameters[i].name};
    }
    qsort(pairs, (size_t)mapping->count, sizeof *pairs, by_stored_name);
    dp_status status = DP_OK;
    for (int32_t i = 1; status == DP_OK && i < mapping->count; i++) {
        if (strcmp(pairs[i - 1].stored, pairs[i].stored) == 0) {
            status = DP_FAIL(DP_ERROR_ARGUMENT, "\"%s\" and \"%s\" collide: both become \"%.400s\"",
                             pairs[i - 1].own, pairs[i].own, pairs[i].stored);
        }
    }
    free(pairs);
    return status;
}

static dp_status rename_all(const dp_module *module, const dp_mapping_options *options,
                            dp_pattern_list *list, dp_mapping *mapping) {
    for (int64_t i = 0; i < options->rename_count; i++) {
        DP_TRY(add_rename(list, module, options->renames[i]));
    }
    dp_pattern_list_sort(list);
    for (int32_t i = 0; i < mapping->count; i++) {
        dp_mapped *mapped = &mapping->at[i];
        const dp_listed_pattern *rule = dp_pattern_list_select(list, mapped->name);
        if (rule != NULL) {
            DP_TRY(dp_replace_match(mapped->name, rule->pattern,
                                    options->renames[rule->place].tensor, &mapped->renamed));
            mapped->name = mapped->renamed;
        }
    }
    DP_TRY(dp_pattern_list_check_used(list));
    return options->rename_count > 0 ? check_distinct(module, mapping) : DP_OK;
}

static dp_status transpose_all(const dp_module *module, const dp_mapping_options *options,
                               dp_pattern_list *list, dp_mapping *mapping) {
    for (int64_t i = 0; i < options->transpose_count; i++) {
        DP_TRY(dp_pattern_list_add(list, module, options->transposes[i]));
    }
    dp_pattern_list_sort(list);
    for (int32_t i = 0; i < mapping->count; i++) {
        dp_mapped *mapped = &mapping->at[i];
        const char *name = module->parameters[i].name;
        if (dp_pattern_list_select(list, name) != NULL && mapped->shape.rank >= 2) {
            DP_REQUIRE(mapped->shape.rank == 2, "\"%s\" is %s, and only a matrix can be transposed",
                       name, dp_shape_label(mapped->shape).text);
            DP_REQUIRE(module->parameters[i].kind != DP_PARAMETER_COUNTER,
                       "\"%s\" is a counter, which cannot be transposed", name);
            mapped->shape = DP_SHAPE(mapped->shape.dims[1], mapped->shape.dims[0]);
            mapped->transposed = true;
        }
    }
    return dp_pattern_list_check_used(list);
}

dp_status dp_map_parameters(const dp_module *module, dp_mapping_options options,
                            dp_mapping *mapping) {
    DP_TRY(dp_check_list("renames", options.renames, "rename_count", options.rename_count));
    DP_TRY(dp_check_list("transposes", (const void *)options.transposes, "transpose_count",
                         options.transpose_count));
    DP_NEW(mapping->at, module->parameter_count);
    mapping->count = module->parameter_count;
    for (int32_t i = 0; i < mapping->count; i++) {
        const dp_graph_parameter *parameter = &module->parameters[i];
        mapping->at[i] =
            (dp_mapped){.name = parameter->name, .shape = module->values[parameter->value].shape};
    }
    dp_pattern_list renames = {0};
    dp_pattern_list transposes = {0};
    dp_status status = dp_within("`renames`", rename_all(module, &options, &renames, mapping));
    if (status == DP_OK) {
        status = dp_within("`transposes`", transpose_all(module, &options, &transposes, mapping));
    }
    dp_pattern_list_release(&renames);
    dp_pattern_list_release(&transposes);
    return status;
}

void dp_mapping_release(dp_mapping *mapping) {
    for (int32_t i = 0; i < mapping->count; i++) {
        free(mapping->at[i].renamed);
    }
    free(mapping->at);
}
