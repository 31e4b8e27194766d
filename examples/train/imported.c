#include "examples/train/imported.h"

#include "examples/common/onnx_library.h"
#include "examples/common/program.h"
#include "examples/train/files/number.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct shape_text {
    char text[24 * MAX_ARRAY_RANK];
} shape_text;

static shape_text describe(const int64_t *sizes, int64_t count) {
    shape_text shape = {"[rows"};
    for (int64_t i = 0; i < count; i++) {
        char *end = strchr(shape.text, '\0');
        (void)(sizes[i] > 0 ? sprintf(end, ", %" PRId64, sizes[i]) : sprintf(end, ", any"));
    }
    memcpy(strchr(shape.text, '\0'), "]", 2);
    return shape;
}

bool is_onnx_path(const char *path) {
    const char *dot = path ? strrchr(path, '.') : NULL;
    return dot && strcasecmp(dot, ".onnx") == 0;
}

bool imported_open(const char *path, imported_model *model) {
    dp_entry_info input = DP_SIZED(dp_entry_info);
    model->path = path;
    if (!succeeded(dp_onnx_open(path, &model->onnx))) {
        return false;
    }
    if (dp_onnx_input_count(model->onnx) != 1) {
        return FAIL("%s has %d inputs, but --data fills one; export it with the features alone",
                    path, dp_onnx_input_count(model->onnx));
    }
    if (!succeeded(dp_get_onnx_input_info(model->onnx, 0, &input))) {
        return false;
    }
    model->dtype = (dp_dtype)input.dtype;
    model->row = dp_make_shape(input.shape.rank - 1, input.shape.dims + 1);
    return true;
}

void imported_close(imported_model *model) {
    if (model->onnx) {
        dp_onnx_destroy(model->onnx);
    }
}

bool imported_takes_columns(const imported_model *model) {
    return model->dtype == DP_F32 && model->row.rank <= 1;
}

/* Sizes of 1 that only one of them has do not matter, so [28, 28] fits [1, 28, 28]. */
static bool take_sizes(dp_shape *row, const int64_t *sizes, int64_t count) {
    int64_t next = 0;
    for (int64_t i = 0; i < row->rank; i++) {
        while (count > row->rank && row->dims[i] != 1 && next < count && sizes[next] == 1) {
            next++;
        }
        if (next < count && (row->dims[i] == 0 || row->dims[i] == sizes[next])) {
            row->dims[i] = sizes[next++];
        } else if (row->dims[i] != 1) {
            return false;
        }
    }
    return true;
}

/* Flat rows settle one open size. */
static void divide_columns(dp_shape *row, int64_t columns) {
    for (int64_t i = 0; i < row->rank; i++) {
        if (row->dims[i] == 0) {
            row->dims[i] = 1;
            int64_t others = dp_shape_elements(*row);
            row->dims[i] = others > 0 ? columns / others : 0;
            return;
        }
    }
}

bool imported_takes(imported_model *model, const row_source *source, const schema *meaning) {
    int64_t columns = meaning->input_count;
    const array *features = &source->arrays[FEATURES];
    bool is_shaped = source->format != FORMAT_TABLE && features->rank > 2;
    const int64_t *sizes = is_shaped ? features->dims + 1 : &columns;
    int64_t count = is_shaped ? features->rank - 1 : 1;
    dp_shape row = model->row;
    bool fits = true;
    if (is_shaped && row.rank > 1) {
        fits = take_sizes(&row, sizes, count);
    } else {
        divide_columns(&row, columns);
    }
    if (!fits || dp_shape_elements(row) != columns) {
        return FAIL("the features have the shape %s, but %s takes %s", describe(sizes, count).text,
                    model->path, describe(model->row.dims, model->row.rank).text);
    }
    model->row = row;
    return true;
}

/* Returns the first output, or no value after a complaint. */
static dp_value add_model(const imported_model *model, dp_module *module) {
    int32_t count = dp_onnx_output_count(model->onnx);
    dp_value *outputs = allocate(count, sizeof *outputs);
    dp_value x = dp_input(module, "x", DP_F32, DP_SHAPE(dp_shape_elements(model->row)));
    x = dp_reshape(module, x, model->row);
    const dp_onnx_import_options options =
        DP_INIT(dp_onnx_import_options, .inputs = &x, .input_count = 1, .outputs = outputs,
                .output_count = count);
    dp_value first = outputs && succeeded(dp_onnx_import(module, model->onnx, &options))
                         ? outputs[0]
                         : dp_no_value();
    free(outputs);
    return first;
}

static bool measure_output(imported_model *model, dp_shape shape) {
    const dp_shape row = dp_make_shape(shape.rank - 1, shape.dims + 1);
    bool is_one_list = row.rank == 0;
    model->width = dp_shape_elements(row);
    for (int64_t i = 0; i < row.rank; i++) {
        is_one_list |= row.dims[i] == model->width;
    }
    return is_one_list ||
           FAIL("the first output of %s has the shape %s, but a row has one label, so it must be "
                "[rows, classes]",
                model->path, describe(row.dims, row.rank).text);
}

/* The classes depend on the output's width, so the model is imported once just to measure that. */
bool imported_fit(imported_model *model, const row_source *source, const schema *meaning) {
    dp_module *trial = NULL;
    if (!imported_takes(model, source, meaning) || !succeeded(dp_module_create(NULL, &trial))) {
        return false;
    }
    dp_value output = add_model(model, trial);
    bool fits = output.id != 0 && measure_output(model, dp_value_shape(trial, output));
    dp_module_destroy(trial);
    return fits;
}

static bool are_indices(const label_list *labels, int64_t width) {
    bool are = true;
    for (int64_t i = 0; are && i < labels->spellings.count; i++) {
        double value = 0;
        are = is_whole_number(labels->spellings.entries[i]->text, &value) && value >= 0 &&
              value < (double)width;
    }
    return are;
}

bool imported_name_classes(const imported_model *model, const label_list labels[2],
                           vocabulary *classes) {
    bool names = classes->names.count == 0 && model->width <= MAX_CLASSES &&
                 are_indices(&labels[PART_TRAIN], model->width) &&
                 are_indices(&labels[PART_TEST], model->width);
    bool complete = true;
    for (int64_t i = 0; names && complete && i < model->width; i++) {
        char name[24];
        snprintf(name, sizeof name, "%" PRId64, i);
        complete = vocabulary_add(classes, name);
    }
    return complete;
}

bool imported_build(const imported_model *model, const schema *meaning, dp_module *module) {
    if (model->width != output_count(meaning) && meaning->regression) {
        return FAIL("%s gives %" PRId64 " values for a row, but --regression fits one", model->path,
                    model->width);
    }
    if (model->width != output_count(meaning)) {
        return FAIL("%s gives %" PRId64 " values for a row, but there are %" PRId64 " classes%s",
                    model->path, model->width, output_count(meaning),
                    model->width == 1 ? "; to fit a number, give --regression" : "");
    }
    dp_value output = add_model(model, module);
    if (output.id != 0) {
        dp_output(module, "y", dp_reshape(module, output, DP_SHAPE(model->width)));
    }
    return output.id != 0;
}

bool imported_save(const imported_model *model, dp_module *module, const char *path) {
    return succeeded(dp_onnx_save(module, model->onnx, path, NULL));
}
