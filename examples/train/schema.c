#include "examples/train/schema.h"

#include "examples/common/program.h"

#include <stdlib.h>

int64_t output_count(const schema *meaning) {
    return meaning->regression ? 1 : meaning->classes.count;
}

static json_t *names_to_json(const name_list *names) {
    json_t *list = json_array();
    for (int64_t i = 0; i < names->count; i++) {
        json_array_append_new(list, json_string(names->entries[i]->text));
    }
    return list;
}

static json_t *scaling_to_json(scaling scale) {
    return json_pack("[ff]", scale.mean, scale.deviation);
}

json_t *schema_to_json(const schema *meaning) {
    const column_scheme *columns = &meaning->columns;
    json_t *scalings = json_array();
    for (int64_t i = 0; meaning->features && i < columns->feature_count; i++) {
        json_array_append_new(scalings, scaling_to_json(meaning->features[i]));
    }
    return json_pack("{sI so sI so sb so so}", "features", (json_int_t)columns->feature_count,
                     "feature_names", names_to_json(&columns->feature_names), "label_place",
                     (json_int_t)columns->label_place, "feature_scaling", scalings, "regression",
                     meaning->regression, "target_scaling", scaling_to_json(meaning->target),
                     "classes", names_to_json(&meaning->classes));
}

static bool names_from_json(const json_t *list, name_list *names) {
    bool complete = json_is_array(list);
    for (size_t i = 0; complete && i < json_array_size(list); i++) {
        const char *name = json_string_value(json_array_get(list, i));
        complete = name && names_append(names, name, 0);
    }
    return complete;
}

static bool scaling_from_json(json_t *pair, scaling *scale) {
    return json_unpack(pair, "[FF!]", &scale->mean, &scale->deviation) == 0 && scale->deviation > 0;
}

static bool features_from_json(const json_t *scalings, schema *meaning) {
    int64_t count = (int64_t)json_array_size(scalings);
    if (count == 0) {
        return true;
    }
    meaning->features = allocate(count, sizeof(scaling));
    bool complete = meaning->features && count == meaning->columns.feature_count;
    for (int64_t i = 0; complete && i < count; i++) {
        complete = scaling_from_json(json_array_get(scalings, (size_t)i), &meaning->features[i]);
    }
    return complete;
}

bool schema_from_json(json_t *object, schema *meaning) {
    column_scheme *columns = &meaning->columns;
    columns->feature_count = json_integer_value(json_object_get(object, "features"));
    columns->label_place = json_integer_value(json_object_get(object, "label_place"));
    meaning->regression = json_is_true(json_object_get(object, "regression"));
    return columns->feature_count > 0 && columns->feature_count <= MAX_COLUMNS &&
           names_from_json(json_object_get(object, "feature_names"), &columns->feature_names) &&
           (columns->feature_names.count == 0 ||
            columns->feature_names.count == columns->feature_count) &&
           features_from_json(json_object_get(object, "feature_scaling"), meaning) &&
           scaling_from_json(json_object_get(object, "target_scaling"), &meaning->target) &&
           names_from_json(json_object_get(object, "classes"), &meaning->classes) &&
           output_count(meaning) > 0;
}

void schema_free(schema *meaning) {
    names_free(&meaning->columns.feature_names);
    names_free(&meaning->classes);
    free(meaning->features);
}
