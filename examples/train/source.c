#include "examples/train/source.h"

#include "examples/common/program.h"
#include "examples/train/classes.h"
#include "examples/train/files/array.h"
#include "examples/train/files/csv.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef bool (*array_parser)(const file_bytes *file, array *result);

table_request request_for(const train_options *options) {
    return (table_request){.label = options->label,
                           .regression = options->regression,
                           .header = (header_rule)options->header,
                           .decimal_mark = "\0.,"[options->decimal]};
}

bool is_folder(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static bool read_arrays(const char *features_path, const char *labels_path, array_parser parse,
                        const table_request *request, table *content) {
    file_bytes features_file = {0};
    file_bytes labels_file = {0};
    array features;
    array labels;
    bool labelled = !request->features_only;
    bool complete =
        bytes_load(features_path, &features_file) && parse(&features_file, &features) &&
        (!labelled || (bytes_load(labels_path, &labels_file) && parse(&labels_file, &labels))) &&
        table_from_arrays(&features, labelled ? &labels : NULL, request, content);
    bytes_free(&features_file);
    bytes_free(&labels_file);
    return complete;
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

/* An IDX label is its class's index, so the classes below the largest exist, with rows or not. */
static bool fill_in_classes(table *content) {
    double largest = 0;
    for (int64_t i = 0; i < content->spellings.count; i++) {
        const name_entry *label = content->spellings.entries[i];
        double value = 0;
        if (!is_whole_number(label->text, &value) || value < 0 || value >= MAX_CLASSES) {
            return refuse_label(content, label->origin, label->text,
                                "is no whole number from 0 to 65535");
        }
        largest = value > largest ? value : largest;
    }
    for (int index = 0; index < (int)largest; index++) {
        char name[16];
        snprintf(name, sizeof name, "%d", index);
        if (!names_find(&content->spellings, name) && !names_append(&content->spellings, name, 0)) {
            return false;
        }
    }
    return true;
}

static bool read_idx_folder(const char *folder, data_part part, const table_request *request,
                            table *content) {
    const char *set = part == PART_TRAIN ? "train" : "t10k";
    char images[PATH_MAX];
    char labels[PATH_MAX] = "";
    return find_member(folder, set, "images", 3, images) &&
           (request->features_only || find_member(folder, set, "labels", 1, labels)) &&
           read_arrays(images, labels, parse_idx, request, content) && fill_in_classes(content);
}

const char *split_pair(const char *source, char first[PATH_MAX]) {
    const char *ending = strcasestr(source, ".npy,");
    ending = ending ? ending : strcasestr(source, ".npy.gz,");
    if (!ending) {
        return NULL;
    }
    const char *comma = strchr(ending, ',');
    snprintf(first, PATH_MAX, "%.*s", (int)(comma - source), source);
    return comma + 1;
}

static bool read_file(const char *path, const table_request *request, table *content) {
    file_bytes file;
    bool complete = bytes_load(path, &file);
    if (complete && bytes_start_with(&file, "\x93NUMPY", 6)) {
        array features;
        complete = request->features_only
                       ? parse_npy(&file, &features) &&
                             table_from_arrays(&features, NULL, request, content)
                       : FAIL("%s needs its labels: give FEATURES.npy,LABELS.npy", path);
    } else if (complete && bytes_start_with(&file, "\0\0\x08", 3)) {
        complete = FAIL("%s is an IDX file; give the folder that holds it", path);
    } else {
        complete = complete && parse_csv(&file, request, content);
    }
    bytes_free(&file);
    return complete;
}

bool read_source(const char *source, data_part part, const table_request *request, table *content) {
    if (is_folder(source)) {
        return read_idx_folder(source, part, request, content);
    }
    char features[PATH_MAX];
    const char *labels = split_pair(source, features);
    return labels ? read_arrays(features, labels, parse_npy, request, content)
                  : read_file(source, request, content);
}
