#include "examples/train/source.h"

#include "examples/common/program.h"
#include "examples/train/columns/match.h"
#include "examples/train/generated.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool is_folder(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

const char *split_pair(const char *name, char first[PATH_MAX]) {
    const char *ending = strcasestr(name, ".npy,");
    ending = ending ? ending : strcasestr(name, ".npy.gz,");
    if (!ending) {
        return NULL;
    }
    const char *comma = strchr(ending, ',');
    snprintf(first, PATH_MAX, "%.*s", (int)(comma - name), name);
    return comma + 1;
}

static bool labels_suit(const array *features, const array *labels, bool regression) {
    if (labels->columns != 1) {
        return FAIL("%s: it has %" PRId64 " values in a row, where one label is expected",
                    labels->path, labels->columns);
    }
    if (regression && array_holds_text(labels)) {
        return FAIL("%s: it holds text, and --regression needs numbers", labels->path);
    }
    return features->rows == labels->rows ||
           FAIL("%s has %" PRId64 " rows, but %s has %" PRId64, features->path, features->rows,
                labels->path, labels->rows);
}

static bool arrays_suit(row_source *source) {
    const table_request *request = &source->request;
    const array *features = &source->arrays[FEATURES];
    source->rows = features->rows;
    if (array_holds_text(features)) {
        return FAIL("%s: it holds text, and features must be numbers", features->path);
    }
    if (request->id || request->ignore.count > 0 || request->categorical.count > 0) {
        return FAIL("%s is an array, and --id, --ignore and --categorical are for tables",
                    features->path);
    }
    return request->features_only ||
           labels_suit(features, &source->arrays[LABELS], request->regression);
}

static bool open_arrays(row_source *source, source_format format) {
    source->format = format;
    int last = source->request.features_only ? FEATURES : LABELS;
    for (int i = FEATURES; i <= last; i++) {
        if (!bytes_load(source->paths[i], &source->files[i]) ||
            !(format == FORMAT_IDX ? parse_idx : parse_npy)(&source->files[i],
                                                            &source->arrays[i])) {
            return false;
        }
    }
    source->arrays[LABELS].divisor = 1; /* only features are pixels */
    return arrays_suit(source);
}

/* Archives differ in whether a dash or a dot comes before "idx". */
static bool find_member(const char *folder, const char *set, const char *content, int rank,
                        char path[PATH_MAX]) {
    for (const char *separator = "-."; *separator; separator++) {
        for (int gzipped = 0; gzipped <= 1; gzipped++) {
            snprintf(path, PATH_MAX, "%s/%s-%s%cidx%d-ubyte%s", folder, set, content, *separator,
                     rank, gzipped ? ".gz" : "");
            if (access(path, F_OK) == 0 || errno != ENOENT) {
                return true;
            }
        }
    }
    return FAIL("%s has no %s-%s-idx%d-ubyte, with or without .gz", folder, set, content, rank);
}

static bool open_idx_folder(const char *folder, data_part part, row_source *source) {
    const char *set = part == PART_TRAIN ? "train" : "t10k";
    return find_member(folder, set, "images", 3, source->paths[FEATURES]) &&
           (source->request.features_only ||
            find_member(folder, set, "labels", 1, source->paths[LABELS])) &&
           open_arrays(source, FORMAT_IDX);
}

static bool open_table(const schema *meaning, row_source *source) {
    csv_expectation expected = {0};
    bool opened =
        (meaning->column_count == 0 || expect_schema(meaning, &source->request, &expected)) &&
        csv_open(&source->files[FEATURES], (csv_clues){&source->request, &expected},
                 &source->reader.table);
    expectation_free(&expected);
    source->rows = source->reader.table.rows;
    return opened;
}

static bool open_file(const schema *meaning, row_source *source) {
    file_bytes *file = &source->files[FEATURES];
    if (!bytes_load(source->paths[FEATURES], file)) {
        return false;
    }
    if (bytes_start_with(file, "\0\0\x08", 3)) {
        return FAIL("%s is an IDX file; give the folder that holds it", file->path);
    }
    if (!bytes_start_with(file, "\x93NUMPY", 6)) {
        return open_table(meaning, source);
    }
    source->format = FORMAT_NPY;
    return source->request.features_only
               ? parse_npy(file, &source->arrays[FEATURES]) && arrays_suit(source)
               : FAIL("%s needs its labels: give FEATURES.npy,LABELS.npy", file->path);
}

static bool open_generated(data_part part, row_source *source) {
    source->format = FORMAT_NPY;
    return (!source->request.regression || FAIL("--regression needs --data")) &&
           generate_rows(part == PART_TEST, source->files, source->arrays) && arrays_suit(source);
}

bool source_open(const char *name, data_part part, const table_request *request,
                 const schema *meaning, row_source **source) {
    row_source *opened = *source = allocate(1, sizeof(row_source));
    if (!opened) {
        return false;
    }
    opened->request = *request;
    if (!name) {
        return open_generated(part, opened);
    }
    if (is_folder(name)) {
        return open_idx_folder(name, part, opened);
    }
    const char *labels = split_pair(name, opened->paths[FEATURES]);
    snprintf(opened->paths[labels ? LABELS : FEATURES], PATH_MAX, "%s", labels ? labels : name);
    return labels ? open_arrays(opened, FORMAT_NPY) : open_file(meaning, opened);
}

void source_close(row_source *source) {
    if (source) {
        reader_close(&source->reader);
        bytes_free(&source->files[FEATURES]);
        bytes_free(&source->files[LABELS]);
        free(source->values);
        free(source);
    }
}
