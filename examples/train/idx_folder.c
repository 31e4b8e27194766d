#include "examples/common/program.h"
#include "examples/train/idx_file.h"
#include "examples/train/source.h"

#include <errno.h>
#include <float.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_CLASSES 1000000

typedef struct named_array {
    char path[PATH_MAX];
    idx_array array;
} named_array;

/* Archives differ in whether a dash or a dot comes before "idx". */
static bool read_member(const char *folder, const char *part, const char *content, int rank,
                        named_array *member) {
    for (const char *separator = "-."; *separator; separator++) {
        for (int gzipped = 0; gzipped <= 1; gzipped++) {
            snprintf(member->path, sizeof member->path, "%s/%s-%s%cidx%d-ubyte%s", folder, part,
                     content, *separator, rank, gzipped ? ".gz" : "");
            if (access(member->path, F_OK) == 0 || errno != ENOENT) {
                return idx_read(member->path, &member->array);
            }
        }
    }
    return FAIL("%s has no %s-%s-idx%d-ubyte, with or without .gz", folder, part, content, rank);
}

static bool shapes_agree(const named_array *images, const named_array *labels) {
    if (labels->array.columns != 1) {
        return FAIL("%s: it has %" PRId64 " values in a row, where one label is expected",
                    labels->path, labels->array.columns);
    }
    return images->array.rows == labels->array.rows ||
           FAIL("%s has %" PRId64 " rows, but %s has %" PRId64, images->path, images->array.rows,
                labels->path, labels->array.rows);
}

static bool convert_features(const named_array *images, dataset *data) {
    float divisor = images->array.type == IDX_U8 ? 255 : 1;
    for (int64_t i = 0; i < data->rows * data->columns; i++) {
        double value = idx_value(&images->array, i);
        if (isnan(value) || fabs(value) > FLT_MAX) {
            return FAIL("%s: row %" PRId64 " holds %g, which is not a finite fp32 number",
                        images->path, i / data->columns + 1, value);
        }
        data->features[i] = (float)value / divisor;
    }
    return true;
}

static bool convert_labels(const named_array *labels, dataset *data, int64_t *classes) {
    for (int64_t row = 0; row < data->rows; row++) {
        double label = idx_value(&labels->array, row);
        if (label != floor(label) || label < 0 || label >= MAX_CLASSES) {
            return FAIL("%s: row %" PRId64
                        " has the label %.15g; labels are whole numbers from 0 to %d",
                        labels->path, row + 1, label, MAX_CLASSES - 1);
        }
        data->labels[row] = (int32_t)label;
        if (data->labels[row] >= *classes) {
            *classes = data->labels[row] + 1;
        }
    }
    return true;
}

static bool read_part(const char *folder, const char *part, dataset *data, int64_t *classes) {
    named_array images = {0};
    named_array labels = {0};
    bool complete = read_member(folder, part, "images", 3, &images) &&
                    read_member(folder, part, "labels", 1, &labels) &&
                    shapes_agree(&images, &labels) &&
                    dataset_allocate(data, images.array.rows, images.array.columns) &&
                    convert_features(&images, data) && convert_labels(&labels, data, classes);
    free(images.array.bytes);
    free(labels.array.bytes);
    return complete;
}

const char *fashion_mnist_folder(void) {
    const char *folder = getenv("DPAR_FASHION_MNIST");
    return folder ? folder : "/usr/share/datasets/fashion-mnist";
}

bool read_idx_folder(const char *folder, problem *task) {
    struct stat status;
    if (stat(folder, &status) != 0) {
        return FAIL("%s: %s", folder, strerror(errno));
    }
    if (!S_ISDIR(status.st_mode)) {
        return FAIL("%s is not a folder; give the folder that holds the IDX files", folder);
    }
    if (!read_part(folder, "train", &task->train, &task->classes) ||
        !read_part(folder, "t10k", &task->test, &task->classes)) {
        return false;
    }
    return task->train.columns == task->test.columns ||
           FAIL("%s: training images have %" PRId64 " values, but test images have %" PRId64,
                folder, task->train.columns, task->test.columns);
}
