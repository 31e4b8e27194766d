#include "examples/train/columns/schema_json.h"

#include "examples/common/program.h"
#include "examples/train/files/request.h"

#include <stdio.h>
#include <string.h>

/* A column is saved as one of these words, or as the list of its categories. */
static const struct {
    const char *word;
    column_kind kind;
    date_order order;
} kinds[] = {
    {"number", COLUMN_NUMBER, ORDER_UNKNOWN},
    {"boolean", COLUMN_BOOLEAN, ORDER_UNKNOWN},
    {"date", COLUMN_DATE, ORDER_UNKNOWN},
    {"date, day first", COLUMN_DATE, ORDER_DAY_FIRST},
    {"date, month first", COLUMN_DATE, ORDER_MONTH_FIRST},
    {"time", COLUMN_TIME, ORDER_UNKNOWN},
    {"ignored", COLUMN_IGNORED, ORDER_UNKNOWN},
    {"label", COLUMN_LABEL, ORDER_UNKNOWN},
};

/* Takes the item over. If either is NULL, for want of memory, so is the result. */
static json_t *with_item(json_t *list, json_t *item) {
    if (json_array_append_new(list, item) != 0) {
        json_decref(list);
        return NULL;
    }
    return list;
}

static json_t *names_to_json(const name_list *names) {
    json_t *list = json_array();
    for (int64_t i = 0; i < names->count; i++) {
        list = with_item(list, json_string(names->entries[i]->text));
    }
    return list;
}

static json_t *scaling_to_json(scaling scale) {
    return json_pack("[ff]", scale.mean, scale.deviation);
}

static json_t *column_to_json(const schema_column *column) {
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (kinds[i].kind == column->kind && kinds[i].order == column->order) {
            return json_string(kinds[i].word);
        }
    }
    return names_to_json(&column->categories.names);
}

json_t *schema_to_json(const schema *meaning) {
    json_t *columns = json_array();
    json_t *scales = json_array();
    for (int64_t i = 0; i < meaning->column_count; i++) {
        columns = with_item(columns, column_to_json(&meaning->columns[i]));
    }
    for (int64_t i = 0; meaning->scales && i < meaning->input_count; i++) {
        scales = with_item(scales, scaling_to_json(meaning->scales[i]));
    }
    return json_pack("{so so so sb sb so so ss ss ss}", "columns", columns, "names",
                     names_to_json(&meaning->names), "feature_scaling", scales, "standardised",
                     meaning->standardised, "regression", meaning->regression, "target_scaling",
                     scaling_to_json(meaning->target), "classes",
                     names_to_json(&meaning->classes.names), "separator",
                     (char[]){meaning->separator, '\0'}, "decimal_mark",
                     (char[]){meaning->decimal_mark, '\0'}, "code_page", meaning->code_page.text);
}

static bool vocabulary_from_json(const json_t *list, vocabulary *words) {
    bool complete = json_is_array(list);
    for (size_t i = 0; complete && i < json_array_size(list); i++) {
        const char *name = json_string_value(json_array_get(list, i));
        complete = name && name[0] != '\0' && vocabulary_restore(words, name);
    }
    return complete;
}

static bool scaling_from_json(json_t *pair, scaling *scale) {
    return json_unpack(pair, "[FF!]", &scale->mean, &scale->deviation) == 0 && scale->deviation > 0;
}

static bool scales_from_json(const json_t *scales, schema *meaning) {
    int64_t count = (int64_t)json_array_size(scales);
    if (count == 0) {
        return !meaning->standardised;
    }
    meaning->scales = allocate(count, sizeof(scaling));
    bool complete = meaning->scales && count == meaning->input_count;
    for (int64_t i = 0; complete && i < count; i++) {
        complete = scaling_from_json(json_array_get(scales, (size_t)i), &meaning->scales[i]);
    }
    return complete;
}

static bool column_from_json(const json_t *item, schema_column *column) {
    for (size_t i = 0; json_is_string(item) && i < COUNT_OF(kinds); i++) {
        if (strcmp(kinds[i].word, json_string_value(item)) == 0) {
            *column = (schema_column){.kind = kinds[i].kind, .order = kinds[i].order};
            return true;
        }
    }
    column->kind = COLUMN_CATEGORY;
    return json_array_size(item) > 0 && vocabulary_from_json(item, &column->categories);
}

static bool names_from_json(const json_t *list, schema *meaning) {
    bool complete = json_is_array(list);
    for (size_t i = 0; complete && i < json_array_size(list); i++) {
        const char *name = json_string_value(json_array_get(list, i));
        complete = name && names_append(&meaning->names, name, 0);
    }
    return complete && (meaning->names.count == 0 || meaning->names.count == meaning->column_count);
}

static bool read_version_2(json_t *object, schema *meaning) {
    json_t *columns = NULL;
    const char *separator = "";
    const char *mark = "";
    const char *code_page = "";
    int standardised = 0;
    if (json_unpack(object, "{so sb ss ss ss}", "columns", &columns, "standardised", &standardised,
                    "separator", &separator, "decimal_mark", &mark, "code_page", &code_page) != 0 ||
        !strchr("\t;|, ", separator[0]) || !strchr(".,", mark[0])) {
        return false;
    }
    meaning->standardised = standardised;
    meaning->separator = separator[0];
    meaning->decimal_mark = mark[0];
    snprintf(meaning->code_page.text, sizeof meaning->code_page.text, "%s", code_page);

    int64_t count = (int64_t)json_array_size(columns);
    int64_t labels = 0;
    bool complete = count > 0 && count <= MAX_COLUMNS + 1 && schema_start(meaning, count, 0);
    for (int64_t i = 0; complete && i < count; i++) {
        complete = column_from_json(json_array_get(columns, (size_t)i), &meaning->columns[i]);
        labels += meaning->columns[i].kind == COLUMN_LABEL;
    }
    schema_number_inputs(meaning);
    return complete && labels == 1 && names_from_json(json_object_get(object, "names"), meaning);
}

/* Version 1 has only columns of numbers, and no name for the label. Whatever was not Unicode, it
 * read as Windows-1252, so its names match only a file that is read so again. */
static bool read_version_1(json_t *object, schema *meaning) {
    json_int_t count = 0;
    json_int_t label = 0;
    json_t *saved_names = NULL;
    if (json_unpack(object, "{sI sI so}", "features", &count, "label_place", &label,
                    "feature_names", &saved_names) != 0 ||
        count < 1 || count > MAX_COLUMNS || label < 0 || label > count ||
        !schema_start(meaning, count + 1, label)) {
        return false;
    }
    meaning->standardised = json_array_size(json_object_get(object, "feature_scaling")) > 0;
    meaning->code_page = (encoding_name){WESTERN_CODE_PAGE};
    json_t *names = json_copy(saved_names);
    if (json_array_size(names) > 0) {
        json_array_insert_new(names, (size_t)label, json_string(""));
    }
    bool complete = names_from_json(names, meaning);
    json_decref(names);
    return complete;
}

bool schema_from_json(json_t *object, int version, schema *meaning) {
    meaning->regression = json_is_true(json_object_get(object, "regression"));
    return (version == 1 ? read_version_1(object, meaning) : read_version_2(object, meaning)) &&
           meaning->input_count > 0 && meaning->input_count <= MAX_COLUMNS &&
           scales_from_json(json_object_get(object, "feature_scaling"), meaning) &&
           scaling_from_json(json_object_get(object, "target_scaling"), &meaning->target) &&
           vocabulary_from_json(json_object_get(object, "classes"), &meaning->classes) &&
           output_count(meaning) > 0;
}
