#include "runtime/onnx/catalogue.h"

#include "runtime/base/memory.h"
#include "runtime/io/printable.h"
#include "runtime/onnx/names.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

extern const dp_operator dp_activation_operators[], dp_arithmetic_operators[],
    dp_constant_operators[], dp_gathering_operators[], dp_image_operators[], dp_norm_operators[],
    dp_product_operators[], dp_recurrent_operators[], dp_reduction_operators[],
    dp_shape_operators[], dp_slicing_operators[], dp_window_operators[];

static const dp_operator *const tables[] = {
    dp_activation_operators, dp_arithmetic_operators, dp_constant_operators, dp_gathering_operators,
    dp_image_operators,      dp_norm_operators,       dp_product_operators,  dp_recurrent_operators,
    dp_reduction_operators,  dp_shape_operators,      dp_slicing_operators,  dp_window_operators};

bool dp_is_onnx_domain(const char *domain) {
    return dp_text(domain)[0] == '\0' || strcmp(domain, "ai.onnx") == 0;
}

static const dp_operator *find_operator(const char *name) {
    for (size_t i = 0; i < DP_LENGTH(tables); i++) {
        for (const dp_operator *entry = tables[i]; entry->name != NULL; entry++) {
            if (strcmp(entry->name, name) == 0) {
                return entry;
            }
        }
    }
    return NULL;
}

/* What follows the name in a list of attributes, or NULL. */
static const char *find_rule(const char *list, const char *name) {
    while (*list != '\0') {
        size_t length = strcspn(list, "= ");
        if (length == strlen(name) && strncmp(list, name, length) == 0) {
            return list + length;
        }
        list += strcspn(list, " ");
        list += *list == ' ';
    }
    return NULL;
}

static bool allows(const char *rule, const char *value) {
    for (size_t length = 0; *rule == '=' || *rule == '|'; rule += length + 1) {
        length = strcspn(rule + 1, "| ");
        if (length == strlen(value) && strncmp(rule + 1, value, length) == 0) {
            return true;
        }
    }
    return false;
}

static dp_label bytes_label(ProtobufCBinaryData bytes) {
    dp_label label = {""};
    if (bytes.len > 0) {
        memcpy(label.text, bytes.data, (size_t)dp_min((int64_t)bytes.len, 64));
    }
    return dp_printable(label.text);
}

static dp_label value_at(const Onnx__AttributeProto *attribute, size_t index) {
    dp_label label;
    if (index < attribute->n_strings || attribute->has_s) {
        return bytes_label(attribute->has_s ? attribute->s : attribute->strings[index]);
    }
    if (attribute->has_f) {
        (void)snprintf(label.text, sizeof label.text, "%g", attribute->f);
    } else {
        (void)snprintf(label.text, sizeof label.text, "%" PRId64,
                       index < attribute->n_ints ? attribute->ints[index] : attribute->i);
    }
    return label;
}

static bool admit_attribute(const dp_operator *entry, const Onnx__AttributeProto *attribute,
                            char reason[DP_REASON_BYTES]) {
    const char *name = dp_text(attribute->name);
    const char *rule = find_rule(dp_text(entry->attributes), name);
    (void)snprintf(reason, DP_REASON_BYTES, "the attribute `%s`", dp_printable(name).text);
    if (rule == NULL || *rule != '=') {
        return rule != NULL;
    }
    for (size_t i = 0; i == 0 || i < attribute->n_ints || i < attribute->n_strings; i++) {
        const dp_label value = value_at(attribute, i);
        if (!allows(rule, value.text)) {
            (void)snprintf(reason, DP_REASON_BYTES, "`%s` = %s", name, value.text);
            return false;
        }
    }
    return true;
}

static bool has_its_inputs(const dp_operator *entry, const Onnx__NodeProto *node) {
    bool complete = node->n_input >= (size_t)entry->required_inputs &&
                    node->n_input <= (size_t)entry->most_inputs;
    size_t required =
        entry->most_inputs == DP_ANY_NUMBER ? node->n_input : (size_t)entry->required_inputs;
    for (size_t i = 0; complete && i < required; i++) {
        complete = node->input[i][0] != '\0';
    }
    return complete;
}

const dp_operator *dp_admit_node(const Onnx__NodeProto *node, dp_obstacles *obstacles) {
    char text[DP_REASON_BYTES];
    const char *type = dp_text(node->op_type);
    if (!dp_is_onnx_domain(node->domain)) {
        (void)snprintf(text, sizeof text, "%.100s.%.100s", node->domain, type);
        dp_add_obstacle(obstacles, text, dp_node_name(node), "");
        return NULL;
    }
    const dp_operator *entry = find_operator(type);
    if (entry == NULL) {
        dp_add_obstacle(obstacles, type, dp_node_name(node), "");
        return NULL;
    }
    bool admitted = has_its_inputs(entry, node);
    if (!admitted) {
        dp_add_obstacle(obstacles, type, dp_node_name(node), "this number of inputs");
    }
    for (size_t i = 0; i < node->n_attribute; i++) {
        if (!admit_attribute(entry, node->attribute[i], text)) {
            dp_add_obstacle(obstacles, type, dp_node_name(node), text);
            admitted = false;
        }
    }
    return admitted ? entry : NULL;
}
