#include "examples/train/weights.h"

#include "examples/common/program.h"
#include "examples/train/files/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_LAYERS (FLAG_LIST_CAPACITY + 1)

typedef struct layer {
    const char *name; /* of its weight; the file owns it */
    int64_t outputs;
    int64_t inputs;
} layer;

typedef struct layer_chain {
    int count;
    layer layers[MAX_LAYERS];
} layer_chain;

/* The length of what comes before "weight" in a parameter's name, or -1 if it is no weight. */
static int stem_length(const char *name) {
    const char *dot = strrchr(name, '.');
    const char *last = dot ? dot + 1 : name;
    return strcmp(last, "weight") == 0 && strncmp(name, "dpar.", 5) != 0 ? (int)(last - name) : -1;
}

/* So that 2 comes before 10. */
static int compare_layers(const void *left, const void *right) {
    return strverscmp(((const layer *)left)->name, ((const layer *)right)->name);
}

static bool is_chained(const layer_chain *chain) {
    bool chained = true;
    for (int i = 1; i < chain->count; i++) {
        chained = chained && chain->layers[i].inputs == chain->layers[i - 1].outputs;
    }
    return chained;
}

/* How well a layer suits a position, given those before it; 0 if it does not. */
static int suitability(const layer_chain *chain, int position, int index) {
    const layer *own = &chain->layers[index];
    if (position > 0) {
        bool follows = own->inputs == chain->layers[position - 1].outputs;
        return follows ? 1 + (own->outputs == own->inputs) : 0;
    }
    int feeders = 0;
    for (int i = 0; i < chain->count; i++) {
        feeders += i != index && chain->layers[i].outputs == own->inputs;
    }
    return feeders == 0;
}

/* For names such as "input", "hidden" and "head", whose order says nothing. */
static void order_by_shape(layer_chain *chain) {
    for (int position = 0; position < chain->count; position++) {
        int best = position;
        for (int i = position + 1; i < chain->count; i++) {
            best = suitability(chain, position, i) > suitability(chain, position, best) ? i : best;
        }
        layer chosen = chain->layers[best];
        memmove(&chain->layers[position + 1], &chain->layers[position],
                (size_t)(best - position) * sizeof chosen);
        chain->layers[position] = chosen;
    }
}

static bool find_layers(const dp_checkpoint *file, const char *path, layer_chain *chain) {
    chain->count = 0;
    for (int32_t i = 0; i < dp_checkpoint_tensor_count(file); i++) {
        const char *name = dp_checkpoint_tensor_name(file, i);
        dp_shape shape = dp_checkpoint_shape(file, name);
        if (shape.rank != 2 || stem_length(name) < 0) {
            continue;
        }
        if (chain->count == MAX_LAYERS) {
            return FAIL("%s has more than the limit of %d linear layers", path, MAX_LAYERS);
        }
        chain->layers[chain->count++] = (layer){name, shape.dims[0], shape.dims[1]};
    }
    qsort(chain->layers, (size_t)chain->count, sizeof(layer), compare_layers);
    if (!is_chained(chain)) {
        order_by_shape(chain);
    }
    return (chain->count > 0 && is_chained(chain)) ||
           FAIL("%s is no multilayer perceptron: it has no linear layers that each feed the next",
                path);
}

bool find_widths(const dp_checkpoint *file, const char *path, flag_list *hidden) {
    layer_chain chain;
    if (!find_layers(file, path, &chain)) {
        return false;
    }
    hidden->count = chain.count - 1;
    for (int i = 0; i < hidden->count; i++) {
        hidden->values[i] = chain.layers[i].outputs;
    }
    return true;
}

static name_text own_name(int index, const char *parameter) {
    name_text name;
    snprintf(name.text, sizeof name.text, "%d.%s", 2 * index, parameter);
    return name;
}

static name_text bias_name(const layer *source) {
    name_text name;
    snprintf(name.text, sizeof name.text, "%.*sbias", stem_length(source->name), source->name);
    return name;
}

static dp_shape own_shape(dp_module *module, int index) {
    return dp_value_shape(module, dp_find_parameter(module, own_name(index, "weight").text));
}

static bool fits(const layer_chain *chain, const char *path, bool may_grow, dp_module *module) {
    int count = dp_parameter_count(module) / 2;
    if (count != chain->count) {
        return FAIL("%s has %d linear layers, up to \"%s\", but --hidden makes %d", path,
                    chain->count, printable(chain->layers[chain->count - 1].name).text, count);
    }
    for (int i = 0; i < count; i++) {
        const layer *source = &chain->layers[i];
        dp_shape own = own_shape(module, i);
        bool grows = may_grow && i == count - 1 && own.dims[0] > source->outputs;
        if (own.dims[1] != source->inputs || (own.dims[0] != source->outputs && !grows)) {
            return FAIL("%s: \"%s\" has %" PRId64 " inputs and %" PRId64
                        " outputs, but the data and --hidden call for %" PRId64 " and %" PRId64,
                        path, printable(source->name).text, source->inputs, source->outputs,
                        own.dims[1], own.dims[0]);
        }
    }
    return true;
}

/* A module with the file's own names. Loading it refuses whatever else the file holds. */
static bool load_stand_in(const dp_checkpoint *file, const layer_chain *chain, dp_module **module) {
    if (!succeeded(dp_module_create(NULL, module))) {
        return false;
    }
    for (const layer *at = chain->layers; at < chain->layers + chain->count; at++) {
        dp_parameter(*module, at->name, DP_SHAPE(at->outputs, at->inputs), NULL);
        dp_parameter(*module, bias_name(at).text, DP_SHAPE(at->outputs), NULL);
    }
    /* A layer with no bias has one of zeros. */
    return succeeded(
        dp_checkpoint_load(*module, file, DP_LOAD_OPTIONS(.allow = DP_LOAD_ALLOW_MISSING)));
}

/* Over the first `count` of the target's `room` values. */
static bool copy_parameter(dp_module *from, const char *name, int64_t count, dp_module *to,
                           const char *target_name, int64_t room) {
    float *values = allocate(room, sizeof(float));
    bool copied = values && succeeded(dp_get_parameter(to, target_name, values, room)) &&
                  succeeded(dp_get_parameter(from, name, values, count)) &&
                  succeeded(dp_set_parameter(to, target_name, values, room));
    free(values);
    return copied;
}

static void tell_order(const layer_chain *chain, const char *path) {
    char list[1024] = "";
    bool is_usual = true;
    for (int i = 0; i < chain->count; i++) {
        size_t used = strlen(list);
        snprintf(list + used, sizeof list - used, "%s%s", i > 0 ? ", " : "",
                 printable(chain->layers[i].name).text);
        is_usual = is_usual && strcmp(chain->layers[i].name, own_name(i, "weight").text) == 0;
    }
    if (!is_usual) {
        complain("%s: its layers are taken in this order, with ReLU between them: %s", path, list);
    }
}

bool load_weights(const dp_checkpoint *file, const char *path, bool may_grow, dp_module *module) {
    layer_chain chain;
    dp_module *stand_in = NULL;
    bool loaded = find_layers(file, path, &chain) && fits(&chain, path, may_grow, module) &&
                  load_stand_in(file, &chain, &stand_in);
    for (int i = 0; loaded && i < chain.count; i++) {
        const layer *source = &chain.layers[i];
        int64_t outputs = own_shape(module, i).dims[0];
        loaded = copy_parameter(stand_in, source->name, source->outputs * source->inputs, module,
                                own_name(i, "weight").text, outputs * source->inputs) &&
                 copy_parameter(stand_in, bias_name(source).text, source->outputs, module,
                                own_name(i, "bias").text, outputs);
    }
    dp_module_destroy(stand_in);
    if (loaded) {
        tell_order(&chain, path);
    }
    return loaded;
}
