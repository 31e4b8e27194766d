#include "runtime/onnx/names.h"

#include "runtime/base/memory.h"
#include "runtime/io/file.h"
#include "runtime/io/printable.h"

#include <string.h>

static int compare_names(const void *a, const void *b) {
    return strcmp(((const dp_name *)a)->text, ((const dp_name *)b)->text);
}

dp_name *dp_find_name(const dp_names *names, const char *text) {
    const dp_name key = {.text = dp_text(text)};
    return bsearch(&key, names->entries, names->count, sizeof key, compare_names);
}

const char *dp_node_name(const Onnx__NodeProto *node) {
    return dp_text(node->name)[0] == '\0' && node->n_output > 0 ? node->output[0]
                                                                : dp_text(node->name);
}

bool dp_node_is_needed(const dp_names *names, const Onnx__NodeProto *node) {
    for (size_t i = 0; i < node->n_output; i++) {
        const dp_name *name = dp_find_name(names, node->output[i]);
        if (name != NULL && name->is_needed) {
            return true;
        }
    }
    return false;
}

static void add(dp_names *names, dp_name name) {
    if (dp_text(name.text)[0] != '\0') {
        names->entries[names->count++] = name;
    }
}

static dp_status collect(const Onnx__GraphProto *graph, dp_names *names) {
    size_t capacity = graph->n_initializer + graph->n_input;
    for (size_t i = 0; i < graph->n_node; i++) {
        capacity += graph->node[i]->n_output;
    }
    DP_NEW(names->entries, capacity);
    for (size_t i = 0; i < graph->n_initializer; i++) {
        add(names, (dp_name){graph->initializer[i]->name, graph->initializer[i], .node = -1});
    }
    qsort(names->entries, names->count, sizeof(dp_name), compare_names);
    /* Some exporters list the initializers among the inputs too. */
    const dp_names initializers = *names;
    for (size_t i = 0; i < graph->n_input; i++) {
        DP_REQUIRE_FORMAT(dp_text(graph->input[i]->name)[0] != '\0', "an input has no name");
        if (dp_find_name(&initializers, graph->input[i]->name) == NULL) {
            add(names, (dp_name){graph->input[i]->name, .node = -1});
        }
    }
    for (size_t i = 0; i < graph->n_node; i++) {
        for (size_t j = 0; j < graph->node[i]->n_output; j++) {
            add(names, (dp_name){graph->node[i]->output[j], .node = (int64_t)i});
        }
    }
    qsort(names->entries, names->count, sizeof(dp_name), compare_names);
    return DP_OK;
}

/* ONNX demands that the nodes come in order, which rules out cycles. */
static dp_status trace_inputs(const Onnx__NodeProto *node, int64_t index, dp_names *names) {
    bool is_needed = dp_node_is_needed(names, node);
    for (size_t i = 0; i < node->n_input; i++) {
        dp_name *name = dp_find_name(names, node->input[i]);
        DP_REQUIRE_FORMAT(name != NULL || node->input[i][0] == '\0',
                          "node \"%s\" takes \"%s\", which nothing defines",
                          dp_printable(dp_node_name(node)).text, dp_printable(node->input[i]).text);
        if (name != NULL) {
            DP_REQUIRE_FORMAT(name->node < index,
                              "node \"%s\" takes \"%s\" before it is computed: the graph has a "
                              "cycle, or its nodes are out of order",
                              dp_printable(dp_node_name(node)).text, dp_printable(name->text).text);
            name->is_needed |= is_needed;
            name->is_used = true;
        }
    }
    return DP_OK;
}

dp_status dp_index_names(const Onnx__GraphProto *graph, dp_names *names) {
    DP_TRY(collect(graph, names));
    for (size_t i = 1; i < names->count; i++) {
        DP_REQUIRE_FORMAT(compare_names(&names->entries[i - 1], &names->entries[i]) != 0,
                          "\"%s\" is defined twice", dp_printable(names->entries[i].text).text);
    }
    for (size_t i = 0; i < graph->n_output; i++) {
        dp_name *name = dp_find_name(names, graph->output[i]->name);
        DP_REQUIRE_FORMAT(name != NULL, "nothing defines the output \"%s\"",
                          dp_printable(dp_text(graph->output[i]->name)).text);
        name->is_needed = name->is_used = true;
    }
    for (size_t i = graph->n_node; i-- > 0;) {
        DP_TRY(trace_inputs(graph->node[i], (int64_t)i, names));
    }
    return DP_OK;
}
