#include "examples/resnet/images.h"

#include "examples/common/program.h"
#include "examples/train/files/array.h"
#include "examples/train/source.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

enum { MOST_CLASSES = 1 << 20 };

typedef bool (*array_reader)(const file_bytes *file, array *result);

static bool is_channel_count(int64_t size) {
    return size == 1 || size == 3;
}

static bool read_shape(const array *images, dp_shape *shape) {
    const int64_t *dims = images->dims;
    if (images->kind != ELEMENT_UNSIGNED || images->element_bytes != 1) {
        return FAIL("%s: the pixels must be bytes from 0 to 255, NumPy's uint8", images->path);
    }
    if (images->fortran_order) {
        return FAIL("%s: it is in Fortran's order; save numpy.ascontiguousarray(images)",
                    images->path);
    }
    if (images->rank == 4 && !is_channel_count(dims[1]) && is_channel_count(dims[3])) {
        return FAIL("%s: its channels are last; save images.transpose(0, 3, 1, 2)", images->path);
    }
    if (images->rank != 3 && (images->rank != 4 || !is_channel_count(dims[1]))) {
        return FAIL("%s: its shape must be [rows, height, width] or [rows, 1 or 3, height, width]",
                    images->path);
    }
    *shape = images->rank == 3 ? DP_SHAPE(dims[0], 1, dims[1], dims[2]) : dp_make_shape(4, dims);
    return true;
}

static bool copy_labels(const array *labels, int64_t file_rows, image_set *set) {
    if ((labels->kind != ELEMENT_UNSIGNED && labels->kind != ELEMENT_SIGNED) ||
        labels->columns != 1) {
        return FAIL("%s: it must hold one integer for each image", labels->path);
    }
    if (labels->rows != file_rows) {
        return FAIL("%s has %" PRId64 " images, but %s has %" PRId64 " labels", set->path,
                    file_rows, labels->path, labels->rows);
    }
    if (!succeeded(
            dp_tensor_create(dp_cpu(), DP_I32, DP_SHAPE(set->shape.dims[0]), &set->labels))) {
        return false;
    }
    const size_t size = labels->element_bytes;
    for (int64_t row = 0; row < set->shape.dims[0]; row++) {
        uint64_t label =
            read_unsigned(labels->elements + (size_t)row * size, size, labels->big_endian);
        bool negative = labels->kind == ELEMENT_SIGNED && label >> (8 * size - 1) % 64 != 0;
        if (negative || label >= MOST_CLASSES) {
            return FAIL("%s: the label in row %" PRId64 " is not from 0 to %d", labels->path,
                        row + 1, MOST_CLASSES - 1);
        }
        ((int32_t *)dp_tensor_data(set->labels))[row] = (int32_t)label;
        set->classes = (int64_t)label < set->classes ? set->classes : (int64_t)label + 1;
    }
    return true;
}

static bool read_labels(const char *path, array_reader parse, int64_t file_rows, image_set *set) {
    file_bytes file = {0};
    array labels;
    bool copied =
        bytes_load(path, &file) && parse(&file, &labels) && copy_labels(&labels, file_rows, set);
    bytes_free(&file);
    return copied;
}

static bool read_set(const char *labels_path, array_reader parse, int64_t most_rows,
                     image_set *set) {
    array images;
    if (!bytes_load(set->path, &set->file) || !parse(&set->file, &images) ||
        !read_shape(&images, &set->shape)) {
        return false;
    }
    if (most_rows > 0 && most_rows < images.rows) {
        set->shape.dims[0] = most_rows;
    }
    return succeeded(dp_tensor_wrap(dp_cpu(), DP_U8, set->shape, (void *)images.elements,
                                    &set->pixels)) &&
           (!labels_path || read_labels(labels_path, parse, images.rows, set));
}

static void find_idx(const char *folder, bool for_test, const char *content, char path[PATH_MAX]) {
    const char *set = for_test ? "t10k" : "train";
    snprintf(path, PATH_MAX, "%s/%s-%s-ubyte.gz", folder, set, content);
    if (access(path, F_OK) != 0) {
        snprintf(path, PATH_MAX, "%s/%s-%s-ubyte", folder, set, content);
    }
}

bool images_open(const char *source, bool for_test, int64_t most_rows, image_set *set) {
    if (is_folder(source)) {
        char labels[PATH_MAX];
        find_idx(source, for_test, "images-idx3", set->path);
        find_idx(source, for_test, "labels-idx1", labels);
        return read_set(labels, parse_idx, most_rows, set);
    }
    const char *labels = split_pair(source, set->path);
    if (!labels) {
        snprintf(set->path, sizeof set->path, "%s", source);
    }
    return read_set(labels, parse_npy, most_rows, set);
}

void images_close(image_set *set) {
    dp_tensor_destroy(set->labels);
    dp_tensor_destroy(set->pixels);
    bytes_free(&set->file);
}
