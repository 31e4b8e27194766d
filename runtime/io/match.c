#include "runtime/io/match.h"

#include "runtime/io/contents.h"
#include "runtime/io/printable.h"
#include "runtime/io/ties.h"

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
    const char *skip;
    const dp_stored_tensor **sources;
    int64_t loaded;
    bool *taken; /* for each of the file's tensors */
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
        match->taken[tensor - match->checkpoint->file.tensors] = true;
    }
}

/* Exact names go first, in case the module has both "a" and "module.a". */
static void pair_by_name(matching *match) {
    const dp_module *module = match->module;
    for (int32_t i = 0; i < module->parameter_count; i++) {
        take(match, i, dp_find_exactly(match->checkpoint, module->parameters[i].name));
    }
    for (int32_t i = 0; i < module->parameter_count; i++) {
        if (match->sources[i] == NULL) {
            take(match, i,
                 dp_find_renamed(match->checkpoint, module->parameters[i].name, match->taken));
        }
    }
}

static bool is_readable(const dp_graph_parameter *parameter, dp_stored_kind kind) {
    bool integer = kind == DP_STORED_I32 || kind == DP_STORED_I64;
    return kind != DP_STORED_OTHER && (!integer || parameter->kind != DP_PARAMETER_WEIGHT);
}

static void check_fit(matching *match, int32_t index) {
    const dp_graph_parameter *parameter = &match->module->parameters[index];
    const dp_stored_tensor *tensor = match->sources[index];
    dp_shape shape = match->module->values[parameter->value].shape;
    if (tensor == NULL) {
        list_name(&match->missing, parameter->name, "");
        return;
    }
    char remark[2 * sizeof(dp_label) + 64];
    if (tensor->shape.rank < 0) {
        (void)snprintf(remark, sizeof remark, " has more than %d dimensions", DP_MAX_RANK);
    } else if (!dp_shapes_equal(tensor->shape, shape)) {
        (void)snprintf(remark, sizeof remark, " is %s in the file but %s in the module",
                       dp_shape_label(tensor->shape).text, dp_shape_label(shape).text);
    } else if (!is_readable(parameter, tensor->type->kind)) {
        (void)snprintf(remark, sizeof remark, " is %s, not F32, F16, BF16 or F64",
                       tensor->type->name);
    } else {
        return;
    }
    list_name(&match->misshapen, parameter->name, remark);
    match->sources[index] = NULL;
}

static bool is_skipped_parameter(const matching *match, int32_t index) {
    return match->skip != NULL &&
           dp_name_matches(match->module->parameters[index].name, match->skip);
}

/* What the file has under a skipped name, such as an old head of another form, is not extra. */
static bool is_skipped_tensor(const matching *match, const char *name) {
    return match->skip != NULL && dp_name_matches(dp_bare_name(name), dp_bare_name(match->skip));
}

static dp_status match_all(matching *match) {
    const dp_module *module = match->module;
    const dp_safetensors *file = &match->checkpoint->file;
    for (int32_t i = 0; i < file->count; i++) {
        match->taken[i] =
            match->checkpoint->version > 0 && dp_starts_with(file->tensors[i].name, DP_OWN_PREFIX);
    }
    pair_by_name(match);
    for (int32_t i = 0; i < module->parameter_count; i++) {
        if (!is_skipped_parameter(match, i)) {
            check_fit(match, i);
        }
    }
    /* The copies of a skipped weight are not extra either. */
    DP_TRY(dp_take_tied_copies(file, module, match->sources, match->taken));
    for (int32_t i = 0; i < module->parameter_count; i++) {
        match->sources[i] = is_skipped_parameter(match, i) ? NULL : match->sources[i];
        match->loaded += match->sources[i] != NULL;
    }
    for (int32_t i = 0; i < file->count; i++) {
        if (!match->taken[i] && !is_skipped_tensor(match, file->tensors[i].name)) {
            list_name(&match->extra, file->tensors[i].name, "");
        }
    }
    return DP_OK;
}

dp_status dp_match_parameters(const dp_checkpoint *checkpoint, const dp_module *module,
                              const char *skip, const dp_stored_tensor **sources,
                              dp_load_report *report) {
    matching match = {.checkpoint = checkpoint, .module = module, .skip = skip, .sources = sources};
    DP_NEW(match.taken, checkpoint->file.count);
    dp_status status = match_all(&match);
    free(match.taken);
    *report = (dp_load_report){.loaded = match.loaded,
                               .missing = match.missing.count,
                               .extra = match.extra.count,
                               .misshapen = match.misshapen.count};
    print_list(report, "missing", &match.missing);
    print_list(report, "extra", &match.extra);
    print_list(report, "misshapen", &match.misshapen);
    return status;
}
