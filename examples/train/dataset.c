#include "examples/train/dataset.h"

#include "examples/common/program.h"
#include "examples/train/columns/standardise.h"
#include "examples/train/source_rows.h"

#include <stdlib.h>
#include <string.h>
#include <zlib.h>

row_selection rows_in_source(const dataset *data) {
    return (row_selection){data->rows, data->chosen};
}

static bool read_from_source(const dataset *data, int64_t row, float *features) {
    row_source *source = data->source;
    int64_t place = selected_row(rows_in_source(data), row);
    return source_read_row(source, place) &&
           scale_inputs(source->meaning, source->values, source->paths[FEATURES], place, features);
}

/* For the row that was read last. */
static bool set_target(dataset *data, int64_t row, const int32_t *classes) {
    const row_source *source = data->source;
    int64_t place = selected_row(rows_in_source(data), row);
    if (source->meaning->regression) {
        return scale_target(source->meaning, source->values, source->paths[FEATURES], place,
                            &data->targets[row].value);
    }
    data->targets[row].label = classes[place];
    return true;
}

bool dataset_load(dataset *data, const int32_t *classes, bool keeps, uint32_t *checksum) {
    size_t row_bytes = (size_t)data->columns * sizeof(float);
    float *features = allocate(keeps ? data->rows : 1, row_bytes);
    data->targets = allocate(data->rows, sizeof(target));
    bool complete = features && data->targets;
    uLong of_features = 0;
    for (int64_t row = 0; complete && row < data->rows; row++) {
        float *inputs = &features[keeps ? row * data->columns : 0];
        complete = read_from_source(data, row, inputs) && set_target(data, row, classes);
        of_features = crc32_z(of_features, (const Bytef *)inputs, row_bytes);
    }
    if (complete) {
        uLong of_targets =
            crc32_z(0, (const Bytef *)data->targets, (size_t)data->rows * sizeof(target));
        *checksum =
            (uint32_t)crc32_combine(of_targets, of_features, data->rows * (int64_t)row_bytes);
    }
    if (keeps) {
        data->features = features;
    } else {
        free(features);
    }
    return complete;
}

void dataset_free(dataset *data) {
    free(data->features);
    free(data->targets);
    free(data->chosen);
    *data = (dataset){0};
}

bool dataset_read(const dataset *data, int64_t row, float *features) {
    if (!data->features) {
        return read_from_source(data, row, features);
    }
    memcpy(features, &data->features[row * data->columns], (size_t)data->columns * sizeof(float));
    return true;
}

bool dataset_gather(const dataset *data, const int64_t *rows, int64_t count, float *features) {
    for (int64_t i = 0; !data->features && data->source->format != FORMAT_TABLE && i < count; i++) {
        array_prefetch_row(&data->source->arrays[FEATURES],
                           selected_row(rows_in_source(data), rows[i]));
    }
    bool complete = true;
    for (int64_t i = 0; complete && i < count; i++) {
        complete = dataset_read(data, rows[i], &features[i * data->columns]);
    }
    return complete;
}

bool create_loader(dp_parallel *parallel, const dataset *data, dp_dtype target_type,
                   const dp_loader_options *options, dp_loader **loader) {
    dp_tensor *arrays[2] = {NULL, NULL};
    int count = 0;
    bool created = (!data->features ||
                    succeeded(dp_tensor_wrap(dp_cpu(), DP_F32, DP_SHAPE(data->rows, data->columns),
                                             data->features, &arrays[count++]))) &&
                   succeeded(dp_tensor_wrap(dp_cpu(), target_type, DP_SHAPE(data->rows),
                                            data->targets, &arrays[count++])) &&
                   succeeded(dp_loader_create(parallel, arrays, count, options, loader));
    dp_tensor_destroy(arrays[0]);
    dp_tensor_destroy(arrays[1]);
    return created;
}
