#include "runtime/io/match.h"

#include "runtime/io/contents.h"
#include "runtime/io/printable.h"
#include "runtime/io/skips.h"
#include "runtime/io/ties.h"
#include "runtime/module/names.h"

#include <inttypes.h>
#include <stdio.h>

/* Three of these fit in a report, with their headings. */
typedef struct name_list {
    int64_t count;
    int64_t listed;
    char text[460];
} name_list;

typedef struct matching {
    const dp_checkpoint *checkpoint;
    const dp_module *module;
    const dp_mapping *mapping;
    const dp_load_options *options;
    const dp_stored_tensor **sources;
    int64_t loaded;
    bool *skipped;      /* for each parameter */
    bool *taken;        /* for each of the file's tensors */
    int32_t *wanted_by; /* likewise: 1 + the parameter that took it in this round, or 0 */
    dp_skips skips;
    name_list missing;
    name_list extra;
    name_list misshapen;
} matching;

static void list_name(name_list *list, const char *name, const char *remark) {
    size_t used = strlen(list->text);
    size_t room = sizeof list->text - used;
    int length = snprintf(list->text + used, room, "%s\"%s\"%s", used > 0 ? ", " : "",
                          dp_printable(name).text, remark);
    if ((size_t)length < room || used == 0) {
        list->listed++;
    } else {
        list->text[used] = '\0';
    }
    list->count++;
}

static void print_list(dp_load_report *report, const char *heading, const name_list *list) {
    size_t used = strlen(report->names);
    char rest[40] = "";
    if (list->listed < list->count) {
        (void)snprintf(rest, sizeof rest, " and %" PRId64 " more", list->count - list->listed);
    }
    if (list->count > 0) {
        (void)snprintf(report->names + used, sizeof report->names - used, "%s%s: %s%s",
                       used > 0 ? "; " : "", heading, list->text, rest);
    }
}

static void take(matching *match, int32_t parameter, const dp_stored_tensor *tensor) {
    match->sources[parameter] = tensor;
    if (tensor != NULL) {
        match->taken[tensor - match->checkpoint->shards.tensors] = true;
    }
}

/* A choice between equally good names would be a guess, unless the parameter is skipped anyway. */
static dp_status pair_alike(matching *match, int32_t index, dp_likeness likeness) {
    const dp_stored_tensor *tensors = match->checkpoint->shards.tensors;
    const char *name = match->mapping->at[index].name;
    const dp_namesakes alike = dp_find_alike(match->checkpoint, name, likeness);
    const bool matters = !match->skipped[index];
    int32_t found = -1;
    for (int32_t i = alike.first; i < alike.end; i++) {
        if (matters && match->wanted_by[i] > 0) {
            return dp_names_collide(match->mapping->at[match->wanted_by[i] - 1].name, name,
                                    tensors[i].name);
        }
        if (matters && !match->taken[i] && found >= 0) {
            return dp_names_collide(tensors[found].name, tensors[i].name, name);
        }
        if (!match->taken[i] && found < 0) {
            found = i;
            match->wanted_by[i] = matters ? index + 1 : 0;
        }
    }
    take(match, index,
         found >= 0 ? &tensors[found] : dp_find_tied(match->checkpoint, name, likeness));
    return DP_OK;
}

/* The likest names go first, in case the module has a child that is really called "module". */
static dp_status pair_by_name(matching *match) {
    static const dp_likeness rounds[] = {DP_SAME_BUT_FOR_LEADING_WRAPPERS,
                                         DP_SAME_BUT_FOR_WRAPPERS};
    const dp_mapping *mapping = match->mapping;
    for (int32_t i = 0; i < mapping->count; i++) {
        take(match, i, dp_find_exactly(match->checkpoint, mapping->at[i].name));
    }
    for (size_t round = 0; round < DP_LENGTH(rounds); round++) {
        memset(match->wanted_by, 0, (size_t)match->checkpoint->shards.count * sizeof(int32_t));
        for (int32_t i = 0; i < mapping->count; i++) {
            if (match->sources[i] == NULL) {
                DP_TRY(pair_alike(match, i, rounds[round]));
            }
        }
    }
    return DP_OK;
}

static bool is_readable(const dp_graph_parameter *parameter, dp_stored_kind kind) {
    bool integer = kind == DP_STORED_I32 || kind == DP_STORED_I64;
    return kind != DP_STORED_OTHER && kind != DP_STORED_BYTE &&
           (!integer || parameter->kind != DP_PARAMETER_WEIGHT);
}

/* Older files, and those converted from other frameworks, have a BatchNorm's statistics without
 * its count of batches. PyTorch then keeps the count that it has. */
static bool may_be_absent(const matching *match, const dp_graph_parameter *parameter) {
    const char *dot = strrchr(parameter->name, '.');
    if (match->options->optimizer != NULL || parameter->kind != DP_PARAMETER_COUNTER ||
        dot == NULL || strcmp(dot, ".num_batches_tracked") != 0) {
        return false;
    }
    char name[512];
    (void)snprintf(name, sizeof name, "%.*s.running_mean", (int)(dot - parameter->name),
                   parameter->name);
    int32_t mean = dp_parameter_index(match->module, name);
    return mean >= 0 && (match->sources[mean] != NULL || match->skipped[mean]);
}

static void list_missing(matching *match, int32_t index) {
    const dp_graph_parameter *parameter = &match->module->parameters[index];
    const char *renamed = match->mapping->at[index].renamed;
    char remark[sizeof(dp_label) + 16] = "";
    if (renamed != NULL) {
        (void)snprintf(remark, sizeof remark, " as \"%s\"", dp_printable(renamed).text);
    }
    if (!may_be_absent(match, parameter)) {
        list_name(&match->missing, parameter->name, remark);
    }
}

static const char *orientation_hint(const dp_mapped *mapped, dp_shape stored) {
    bool fits_transposed = stored.rank == 2 &&
                           dp_shapes_equal(DP_SHAPE(stored.dims[1], stored.dims[0]), mapped->shape);
    if (mapped->transposed) {
        return fits_transposed ? ", so leave it out of `transposes`" : ", to be transposed";
    }
    return fits_transposed ? " (see `transposes`)" : "";
}

static void check_fit(matching *match, int32_t index) {
    const dp_graph_parameter *parameter = &match->module->parameters[index];
    const dp_stored_tensor *tensor = match->sources[index];
    dp_shape shape = match->module->values[parameter->value].shape;
    const dp_mapped *mapped = &match->mapping->at[index];
    char remark[2 * sizeof(dp_label) + 96];
    if (tensor->shape.rank < 0) {
        (void)snprintf(remark, sizeof remark, " has more than %d dimensions", DP_MAX_RANK);
    } else if (!dp_shapes_equal(tensor->shape, mapped->shape)) {
        (void)snprintf(remark, sizeof remark, " is %s in the file but %s in the module%s",
                       dp_shape_label(tensor->shape).text, dp_shape_label(shape).text,
                       orientation_hint(mapped, tensor->shape));
    } else if (!is_readable(parameter, tensor->type->kind)) {
        (void)snprintf(remark, sizeof remark, " is %s, not F32, F16, BF16 or F64",
                       tensor->type->name);
    } else {
        return;
    }
    list_name(&match->misshapen, parameter->name, remark);
    match->sources[index] = NULL;
}

/* Names that differ only in their wrappers lie together. */
static void list_extra(matching *match, int32_t index) {
    const dp_shards *shards = &match->checkpoint->shards;
    const char *name = shards->tensors[index].name;
    char remark[sizeof(dp_label) + 32] = "";
    for (int32_t i = index - 1; i <= index + 1; i += 2) {
        if (i >= 0 && i < shards->count &&
            dp_compare_names(shards->tensors[i].name, name, DP_SAME_BUT_FOR_WRAPPERS) == 0) {
            (void)snprintf(remark, sizeof remark, " collides with \"%s\"",
                           dp_printable(shards->tensors[i].name).text);
        }
    }
    list_name(&match->extra, name, remark);
}

static void check_fits(matching *match) {
    for (int32_t i = 0; i < match->module->parameter_count; i++) {
        if (!match->skipped[i] && match->sources[i] == NULL) {
            list_missing(match, i);
        }
    }
    for (int32_t i = 0; i < match->module->parameter_count; i++) {
        if (!match->skipped[i] && match->sources[i] != NULL) {
            check_fit(match, i);
        }
    }
}

static dp_status match_all(matching *match) {
    const dp_module *module = match->module;
    const dp_shards *shards = &match->checkpoint->shards;
    DP_TRY(dp_read_skips(module, match->options, &match->skips));
    DP_NEW(match->skipped, module->parameter_count);
    DP_NEW(match->taken, shards->count);
    DP_NEW(match->wanted_by, shards->count);
    for (int32_t i = 0; i < module->parameter_count; i++) {
        match->skipped[i] = dp_skips_parameter(&match->skips, module->parameters[i].name);
    }
    for (int32_t i = 0; i < shards->count; i++) {
        match->taken[i] = match->checkpoint->version > 0 &&
                          dp_starts_with(shards->tensors[i].name, DP_OWN_PREFIX);
    }
    DP_TRY(pair_by_name(match));
    check_fits(match);
    /* What the file has under a skipped name, such as an old head of another form, is not extra. */
    for (int32_t i = 0; i < shards->count; i++) {
        if (!match->taken[i]) {
            DP_TRY(dp_skips_tensor(&match->skips, shards->tensors[i].name, &match->taken[i]));
        }
    }
    DP_TRY(dp_check_skips_used(&match->skips, match->options));
    /* Nor are the copies of a skipped weight. */
    DP_TRY(dp_take_tied_copies(shards, module, match->sources, match->taken));
    for (int32_t i = 0; i < module->parameter_count; i++) {
        match->sources[i] = match->skipped[i] ? NULL : match->sources[i];
        match->loaded += match->sources[i] != NULL;
    }
    for (int32_t i = 0; i < shards->count; i++) {
        if (!match->taken[i]) {
            list_extra(match, i);
        }
    }
    return DP_OK;
}

dp_status dp_match_parameters(const dp_checkpoint *checkpoint, const dp_module *module,
                              const dp_mapping *mapping, const dp_load_options *options,
                              const dp_stored_tensor **sources, dp_load_report *report) {
    matching match = {.checkpoint = checkpoint,
                      .module = module,
                      .mapping = mapping,
                      .options = options,
                      .sources = sources};
    dp_status status = match_all(&match);
    free(match.skipped);
    free(match.taken);
    free(match.wanted_by);
    dp_skips_release(&match.skips);
    *report = (dp_load_report){.loaded = match.loaded,
                               .missing = match.missing.count,
                               .extra = match.extra.count,
                               .misshapen = match.misshapen.count};
    print_list(report, "missing", &match.missing);
    print_list(report, "extra", &match.extra);
    print_list(report, "misshapen", &match.misshapen);
    return status;
}
