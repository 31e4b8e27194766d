/* Walks a model's nodes in order. An obstacle does not end the walk: what depends on that node is
 * judged by its operator and attributes alone. */
#include "runtime/base/memory.h"
#include "runtime/base/sized.h"
#include "runtime/io/file.h"
#include "runtime/io/printable.h"
#include "runtime/onnx/catalogue.h"
#include "runtime/onnx/ends.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { OLDEST_OPSET = 13, NEWEST_OPSET = 23, MAX_OPERANDS = 1024 };

typedef struct walk {
    const dp_onnx *onnx;
    dp_onnx_import_options options;
    dp_importer importer;
    dp_obstacles obstacles;
    dp_term **terms;  /* one for each name; NULL after an obstacle */
    bool was_refused; /* by an operator that was admitted, perhaps for its shapes */
    dp_term *inputs[MAX_OPERANDS];
    dp_term *outputs[MAX_OPERANDS];
    dp_value results[DP_MAX_MODEL_INPUTS];
} walk;

static dp_term **term_named(walk *state, const dp_name *name) {
    return &state->terms[name - state->onnx->names.entries];
}

static dp_visit begin_visit(walk *state) {
    return (dp_visit){.importer = &state->importer, .module = state->importer.module};
}

static dp_status end_visit(walk *state, dp_visit *visit, const char *subject, const char *name) {
    if (dp_visit_ok(visit)) {
        return DP_OK;
    }
    if (visit->status != DP_ERROR_UNSUPPORTED) {
        return DP_FAIL(visit->status, "%s \"%s\": %s", subject, dp_printable(name).text,
                       visit->reason);
    }
    state->was_refused = true;
    dp_add_obstacle(&state->obstacles, subject, name, visit->reason);
    return DP_OK;
}

/* The module's builder takes nothing more after an error of its own. */
static bool can_build(const walk *state) {
    return dp_module_status(state->importer.module) == DP_OK;
}

static dp_status import_inputs(walk *state) {
    const dp_onnx *onnx = state->onnx;
    for (int32_t i = 0; i < onnx->input_count && can_build(state); i++) {
        dp_visit visit = begin_visit(state);
        const char *name = onnx->inputs[i]->name;
        *term_named(state, dp_find_name(&onnx->names, name)) =
            dp_import_input(&visit, onnx, i, &state->options);
        DP_TRY(end_visit(state, &visit, "input", name));
    }
    for (size_t i = 0; i < onnx->names.count && can_build(state); i++) {
        const dp_name *name = &onnx->names.entries[i];
        if (name->initializer != NULL && name->is_needed) {
            dp_visit visit = begin_visit(state);
            state->terms[i] = dp_stored_term(&visit, name->initializer, true);
            DP_TRY(end_visit(state, &visit, "initializer", name->text));
        }
    }
    return DP_OK;
}

/* False if one of them is missing, after an obstacle. */
static bool find_inputs(walk *state, const Onnx__NodeProto *node) {
    for (size_t i = 0; i < node->n_input; i++) {
        const dp_name *name = dp_find_name(&state->onnx->names, node->input[i]);
        state->inputs[i] = name != NULL ? *term_named(state, name) : NULL;
        if (name != NULL && state->inputs[i] == NULL) {
            return false;
        }
    }
    return true;
}

static void run_operator(dp_visit *visit, const dp_operator *entry) {
    bool has_row_numbers = false;
    for (int32_t i = 0; i < visit->input_count; i++) {
        const dp_term *input = visit->inputs[i];
        bool wants_sequence = i == 0 && strcmp(entry->name, "SequenceAt") == 0;
        if (input != NULL && !DP_NEED(visit, input->is_sequence == wants_sequence,
                                      "only SequenceAt takes a sequence, from SplitToSequence")) {
            return;
        }
        has_row_numbers |= input != NULL && input->numbering != DP_NO_ROW_NUMBERS;
    }
    visit->outputs[0] = entry->import(visit);
    for (int32_t i = 0; i < visit->output_count && has_row_numbers && !visit->used_row_numbers;
         i++) {
        dp_term *output = visit->outputs[i];
        if (output != NULL && output->node == visit->node) {
            output->numbering = DP_ROW_NUMBERS_LOST;
        }
    }
}

static dp_status import_node(walk *state, const Onnx__NodeProto *node) {
    const dp_operator *entry = dp_admit_node(node, &state->obstacles);
    if (entry != NULL && (node->n_input > MAX_OPERANDS || node->n_output > MAX_OPERANDS)) {
        dp_add_obstacle(&state->obstacles, entry->name, dp_node_name(node),
                        "more than 1,024 inputs or outputs");
        return DP_OK;
    }
    if (entry == NULL || !can_build(state) || !find_inputs(state, node)) {
        return DP_OK;
    }
    dp_visit visit = begin_visit(state);
    visit.node = node;
    visit.variant = entry->variant;
    visit.inputs = state->inputs;
    visit.outputs = memset((void *)state->outputs, 0, node->n_output * sizeof(dp_term *));
    visit.input_count = (int32_t)node->n_input;
    visit.output_count = (int32_t)node->n_output;
    run_operator(&visit, entry);
    for (int32_t i = 0; i < visit.output_count; i++) {
        const dp_name *name = dp_find_name(&state->onnx->names, node->output[i]);
        if (name != NULL && name->is_needed &&
            DP_NEED(&visit, visit.outputs[i] != NULL, "a use of its output %d", i)) {
            *term_named(state, name) = visit.outputs[i];
        }
    }
    return end_visit(state, &visit, entry->name, dp_node_name(node));
}

static dp_status import_outputs(walk *state) {
    const Onnx__GraphProto *graph = state->onnx->model->graph;
    for (size_t i = 0; i < graph->n_output && can_build(state); i++) {
        const char *name = graph->output[i]->name;
        dp_term *term = *term_named(state, dp_find_name(&state->onnx->names, name));
        if (term != NULL) {
            dp_visit visit = begin_visit(state);
            state->results[i] = dp_import_output(&visit, term);
            if (state->options.outputs == NULL && state->obstacles.count == 0 &&
                dp_visit_ok(&visit)) {
                dp_output(visit.module, name, state->results[i]);
            }
            DP_TRY(end_visit(state, &visit, "output", name));
        }
    }
    return DP_OK;
}

/* Outside that range an operator may mean something else, so none is imported. */
static bool check_opset(walk *state) {
    const Onnx__ModelProto *model = state->onnx->model;
    char version[32];
    for (size_t i = 0; i < model->n_opset_import; i++) {
        if (dp_is_onnx_domain(model->opset_import[i]->domain)) {
            state->importer.opset = model->opset_import[i]->version;
        }
    }
    if (state->importer.opset >= OLDEST_OPSET && state->importer.opset <= NEWEST_OPSET) {
        return true;
    }
    (void)snprintf(version, sizeof version, "%" PRId64, state->importer.opset);
    dp_add_obstacle(&state->obstacles, "opset", version,
                    "only 13 to 23; export with opset_version=18, or use onnx.version_converter");
    return false;
}

static dp_status report(const walk *state) {
    char advice[200] = "";
    int64_t batch = dp_fixed_batch(state->onnx);
    if (batch > 1 && state->was_refused) {
        (void)snprintf(advice, sizeof advice,
                       "The file fixes the batch at %" PRId64 " rows. Export it with "
                       "dynamic_shapes=({0: \"batch\"},), or with a batch of 1.",
                       batch);
    }
    return dp_report_obstacles(&state->obstacles, advice);
}

static dp_status import_graph(walk *state) {
    const Onnx__GraphProto *graph = state->onnx->model->graph;
    bool knows_opset = check_opset(state);
    DP_NEW(state->terms, state->onnx->names.count);
    DP_TRY(knows_opset ? import_inputs(state) : DP_OK);
    for (size_t i = 0; i < graph->n_node; i++) {
        if (dp_node_is_needed(&state->onnx->names, graph->node[i])) {
            DP_TRY(import_node(state, graph->node[i]));
        }
    }
    DP_TRY(import_outputs(state));
    return report(state);
}

static dp_status check_list(const char *name, const void *list, int64_t count, int32_t wanted) {
    DP_REQUIRE(list != NULL || count == 0, "`%ss` is NULL, but `%s_count` is not 0", name, name);
    DP_REQUIRE(list == NULL || count == wanted, "`%s_count` is %" PRId64 ", but the model has %d",
               name, count, wanted);
    return DP_OK;
}

static dp_status import(dp_module *module, const dp_onnx *onnx,
                        const dp_onnx_import_options *options) {
    dp_onnx_import_options given;
    DP_REQUIRE_POINTER(module);
    DP_REQUIRE_POINTER(onnx);
    DP_TRY(DP_READ_OPTIONS(options, given));
    DP_TRY(check_list("input", given.inputs, given.input_count, onnx->input_count));
    DP_TRY(check_list("output", given.outputs, given.output_count, dp_onnx_output_count(onnx)));
    DP_TRY(DP_CHECK_RANGE(&given, longest, 1 << 24));
    DP_TRY(dp_module_status(module));
    DP_TRY(dp_about_file(onnx->path, dp_check_names_are_new(module, onnx, &given)));
    walk *state = NULL;
    DP_NEW(state, 1);
    state->onnx = onnx;
    state->options = given;
    state->importer.module = module;
    dp_status status = dp_about_file(onnx->path, import_graph(state));
    for (int64_t i = 0; i < given.output_count; i++) {
        given.outputs[i] = status == DP_OK ? state->results[i] : dp_no_value();
    }
    dp_free_terms(&state->importer);
    free((void *)state->terms);
    free(state);
    return status;
}

dp_status dp_onnx_import(dp_module *module, const dp_onnx *onnx,
                         const dp_onnx_import_options *options) {
    return DP_PUBLIC(import(module, onnx, options));
}
