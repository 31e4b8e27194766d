/* A number that differs, in practice, between any two graphs that compute different things. */
#include "runtime/base/hash.h"
#include "runtime/module/module.h"

static uint64_t hash_node(uint64_t hash, const dp_node *node) {
    hash = dp_hash_text(hash, node->name);
    hash = DP_HASH_NUMBERS(hash, node->stage, node->input_count, node->output_count);
    hash = dp_hash_bytes(hash, node->inputs, (size_t)node->input_count * sizeof node->inputs[0]);
    /* A caller's settings may hold pointers and padding, which differ between processes. */
    return node->built_in ? dp_hash_bytes(hash, node->settings, node->settings_bytes) : hash;
}

uint64_t dp_module_fingerprint(const dp_module *module) {
    uint64_t hash = dp_hash_bytes(DP_HASH_START, module->longest.of,
                                  (size_t)module->length_count * sizeof module->longest.of[0]);
    for (const dp_graph_value *value = module->values; value < module->values + module->value_count;
         value++) {
        hash = DP_HASH_NUMBERS(hash, value->dtype, value->source, value->index,
                               (double)value->shape.rank);
        hash = dp_hash_bytes(hash, value->shape.dims, (size_t)value->shape.rank * sizeof(int64_t));
    }
    for (int32_t i = 0; i < module->node_count; i++) {
        hash = hash_node(hash, &module->nodes[i]);
    }
    for (int32_t i = 0; i < module->input_count; i++) {
        hash =
            DP_HASH_NUMBERS(dp_hash_text(hash, module->inputs[i].name), module->inputs[i].gradient);
    }
    for (int32_t i = 0; i < module->output_count; i++) {
        hash =
            DP_HASH_NUMBERS(dp_hash_text(hash, module->outputs[i].name), module->outputs[i].value);
    }
    for (const dp_graph_metric *metric = module->metrics;
         metric < module->metrics + module->metric_count; metric++) {
        hash = DP_HASH_NUMBERS(dp_hash_text(hash, metric->name), metric->terms, metric->weights);
    }
    for (int32_t i = 0; i < module->parameter_count; i++) {
        hash = DP_HASH_NUMBERS(dp_hash_text(hash, module->parameters[i].name),
                               module->parameters[i].kind);
    }
    return hash;
}
