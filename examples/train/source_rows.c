#include "examples/train/source_rows.h"

#include "examples/common/program.h"
#include "examples/train/columns/match.h"
#include "examples/train/columns/notation.h"

#include <inttypes.h>
#include <math.h>

static bool start_reading(row_source *source, const schema *meaning) {
    source->meaning = meaning;
    source->values = allocate(meaning->input_count + 1, sizeof(double));
    return source->values != NULL;
}

bool source_describe(row_source *source, row_selection training, schema *meaning) {
    meaning->regression = source->request.regression;
    if (source->format != FORMAT_TABLE) {
        int64_t columns = source->arrays[FEATURES].columns;
        return schema_start(meaning, columns + 1, columns) && start_reading(source, meaning);
    }
    if (!describe_table(&source->reader, &source->request, training, meaning)) {
        return false;
    }
    remember_notation(&source->reader, meaning);
    return start_reading(source, meaning);
}

static bool match_array(const array *features, const schema *meaning) {
    for (int64_t i = 0; i < meaning->column_count; i++) {
        if (meaning->columns[i].kind == COLUMN_CATEGORY) {
            return FAIL("%s is an array, but the model has categories; give it a table",
                        features->path);
        }
    }
    return features->columns == meaning->input_count ||
           FAIL("%s: a row has %" PRId64 " values, but the model takes %" PRId64, features->path,
                features->columns, meaning->input_count);
}

static bool match(row_source *source, bool may_rename, const schema *meaning) {
    return (source->format == FORMAT_TABLE
                ? match_table(&source->reader, &source->request, meaning, may_rename)
                : match_array(&source->arrays[FEATURES], meaning)) &&
           start_reading(source, meaning);
}

bool source_adopt(row_source *source, bool may_rename, schema *meaning) {
    if (!match(source, may_rename, meaning)) {
        return false;
    }
    if (source->format != FORMAT_TABLE) {
        return true;
    }
    remember_notation(&source->reader, meaning);
    return remember_names(&source->reader, meaning);
}

bool source_match(row_source *source, const schema *meaning) {
    return match(source, false, meaning);
}

static bool read_values(row_source *source, int64_t row) {
    if (source->format == FORMAT_TABLE) {
        return reader_read_row(&source->reader, row, source->values);
    }
    const array *features = &source->arrays[FEATURES];
    bool has_target = source->meaning->regression && !source->request.features_only;
    if (!array_read_row(features, row, source->format == FORMAT_NPY, source->values)) {
        return false;
    }
    for (int64_t i = 0; i < features->columns; i++) {
        source->array_gaps += isnan(source->values[i]) != 0;
    }
    return !has_target ||
           array_read_row(&source->arrays[LABELS], row, false, &source->values[features->columns]);
}

/* They travel as floats, which are exact up to 2^24. */
static bool are_whole(const row_source *source, int64_t row) {
    for (int64_t i = 0; i < source->meaning->input_count; i++) {
        double value = source->values[i];
        if (value != trunc(value) || fabs(value) > 0x1p24) {
            return FAIL("%s: row %" PRId64
                        " has %.9g, but the model takes whole numbers of up to 2^24",
                        source->paths[FEATURES], row + 1, value);
        }
    }
    return true;
}

bool source_read_row(row_source *source, int64_t row) {
    return read_values(source, row) && (!source->request.whole_features || are_whole(source, row));
}

bool source_read_labels(row_source *source, label_list *labels) {
    if (source->format == FORMAT_TABLE) {
        return labels_from_table(&source->reader, labels);
    }
    return labels_from_array(&source->arrays[LABELS], source->request.encoding, labels) &&
           (source->format != FORMAT_IDX || add_unused_indices(labels));
}

void source_forget_gaps(row_source *source) {
    source->array_gaps = 0;
    if (source->format == FORMAT_TABLE) {
        reader_forget_gaps(&source->reader);
    }
}

void source_report_gaps(row_source *source) {
    if (source->format == FORMAT_TABLE) {
        reader_report_gaps(&source->reader);
    } else if (source->array_gaps > 0) {
        complain("%s has %" PRId64 " NaN, filled from the training rows", source->paths[FEATURES],
                 source->array_gaps);
    }
}
