#include "tests/bench/start.h"

#include "examples/common/convnet.h"
#include "examples/common/program.h"
#include "examples/common/random.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void fill_batch(const bench_start *start, int64_t vocabulary, int64_t classes) {
    random_stream stream = random_start(0, 0);
    dp_shape shape = dp_tensor_shape(start->features);
    void *features = dp_tensor_data(start->features);
    bool bytes = dp_tensor_dtype(start->features) == DP_U8;
    int64_t *labels = dp_tensor_data(start->labels);
    for (int64_t i = 0, count = dp_shape_elements(shape); i < count; i++) {
        if (dp_tensor_dtype(start->features) == DP_I64) {
            ((int64_t *)features)[i] = 1 + random_below(&stream, vocabulary - 1); /* 0 pads */
        } else if (bytes) {
            ((uint8_t *)features)[i] = (uint8_t)random_below(&stream, 256);
        } else {
            ((float *)features)[i] = random_normal(&stream);
        }
    }
    for (int64_t i = 0; i < dp_shape_elements(dp_tensor_shape(start->labels)); i++) {
        labels[i] = random_below(&stream, classes);
    }
}

static bool ends_with(const char *text, const char *ending) {
    size_t length = strlen(text);
    return length >= strlen(ending) && strcmp(text + length - strlen(ending), ending) == 0;
}

static bool fill_parameter(dp_module *module, const dp_entry_info *info, float value) {
    int64_t count = dp_shape_elements(info->shape);
    float *values = allocate(count, sizeof *values);
    for (int64_t i = 0; values && i < count; i++) {
        values[i] = value;
    }
    bool filled = values && succeeded(dp_set_parameter(module, info->name, values, count));
    free(values);
    return filled;
}

/* At full scale a new ResNet's branches amplify rounding until two sound runs drift apart. So their
 * last scales start small, as with zero_init_residual, but not at zero, which would hide them. */
static bool damp(dp_module *module, const char *ending) {
    bool damped = true;
    for (int32_t i = 0; damped && ending && i < dp_parameter_count(module); i++) {
        dp_entry_info info = DP_SIZED(dp_entry_info);
        damped = succeeded(dp_get_parameter_info(module, i, &info)) &&
                 (!ends_with(info.name, ending) || fill_parameter(module, &info, 0.1F));
    }
    return damped;
}

bool start_create(const bench_workload *workload, int64_t rows, dp_dtype input_type,
                  bench_start *start) {
    *start = (bench_start){0};
    double began = seconds_now();
    if (!succeeded(dp_module_create(NULL, &start->module))) {
        return false;
    }
    workload->model->build(workload, input_type, start->module);
    start->build_seconds = seconds_now() - began;
    dp_entry_info input = DP_SIZED(dp_entry_info);
    dp_entry_info output = DP_SIZED(dp_entry_info);
    if (!succeeded(dp_get_input_info(start->module, 0, &input)) ||
        !succeeded(dp_get_output_info(start->module, 0, &output))) {
        return false;
    }
    input.shape.dims[0] = output.shape.dims[0] = rows;
    if (workload->length > 0) {
        input_type = DP_I64;
        input.shape.dims[1] = workload->length;
    }
    const dp_shape labels = dp_make_shape(output.shape.rank - 1, output.shape.dims);
    bool normalizes = input_type == DP_U8 && workload->side > 0;
    if ((normalizes && !set_normalization(start->module)) ||
        !damp(start->module, workload->model->damped) ||
        !succeeded(dp_tensor_create(dp_cpu(), input_type, input.shape, &start->features)) ||
        !succeeded(dp_tensor_create(dp_cpu(), DP_I64, labels, &start->labels))) {
        return false;
    }
    fill_batch(start, workload->widths[0], output.shape.dims[labels.rank]);
    return true;
}

void start_destroy(bench_start *start) {
    dp_tensor_destroy(start->labels);
    dp_tensor_destroy(start->features);
    dp_module_destroy(start->module);
}

static bool write_parameter(dp_module *module, int32_t index, FILE *file) {
    dp_entry_info info = DP_SIZED(dp_entry_info);
    if (!succeeded(dp_get_parameter_info(module, index, &info))) {
        return false;
    }
    if (info.kind != DP_PARAMETER_WEIGHT) {
        return true;
    }
    int64_t count = dp_shape_elements(info.shape);
    float *values = allocate(count, sizeof(float));
    bool read = values && succeeded(dp_get_parameter(module, info.name, values, count));
    if (read) {
        fwrite(values, sizeof(float), (size_t)count, file);
    }
    free(values);
    return read;
}

static bool write_header(dp_module *module, FILE *file) {
    const char *separator = "";
    fputc('{', file);
    for (int32_t i = 0; i < dp_parameter_count(module); i++) {
        dp_entry_info info = DP_SIZED(dp_entry_info);
        if (!succeeded(dp_get_parameter_info(module, i, &info))) {
            return false;
        }
        if (info.kind == DP_PARAMETER_WEIGHT) {
            fprintf(file, "%s\"%s\": [", separator, info.name);
            for (int64_t axis = 0; axis < info.shape.rank; axis++) {
                fprintf(file, "%s%" PRId64, axis > 0 ? ", " : "", info.shape.dims[axis]);
            }
            fputc(']', file);
            separator = ", ";
        }
    }
    fputs("}\n", file);
    return true;
}

static bool write_start(const bench_start *start, const char *path) {
    FILE *file = fopen(path, "wb");
    if (!file) {
        return FAIL("%s: %s", path, strerror(errno));
    }
    bool complete = write_header(start->module, file);
    fwrite(dp_tensor_data(start->labels), 1, dp_tensor_bytes(start->labels), file);
    fwrite(dp_tensor_data(start->features), 1, dp_tensor_bytes(start->features), file);
    for (int32_t i = 0; complete && i < dp_parameter_count(start->module); i++) {
        complete = write_parameter(start->module, i, file);
    }
    bool write_failed = ferror(file);
    if (fclose(file) != 0 || write_failed) {
        return FAIL("%s: %s", path, strerror(errno));
    }
    return complete;
}

bool export_start(const bench_workload *workload, const char *folder) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s.bin", folder, workload->name);
    bench_start start;
    bool written =
        start_create(workload, workload->batch, DP_F32, &start) && write_start(&start, path);
    start_destroy(&start);
    return written;
}
