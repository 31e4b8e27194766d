#include "examples/train/outputs.h"

#include "examples/common/program.h"
#include "examples/train/imported.h"
#include "examples/train/source.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool same_file(const char *one, const char *other) {
    struct stat first;
    struct stat second;
    return one && other &&
           (strcmp(one, other) == 0 ||
            (stat(one, &first) == 0 && stat(other, &second) == 0 && first.st_dev == second.st_dev &&
             first.st_ino == second.st_ino));
}

static bool is_in_source(const char *path, const char *source) {
    char first[PATH_MAX];
    const char *second = source ? split_pair(source, first) : NULL;
    return same_file(path, source) ||
           (second && (same_file(path, first) || same_file(path, second)));
}

static bool can_write(const train_options *options, const char *path) {
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s", path);
    if (is_folder(path) || access(dirname(folder), W_OK | X_OK) != 0) {
        return FAIL("cannot write %s: %s", path, strerror(is_folder(path) ? EISDIR : errno));
    }
    bool replaces_model = path != options->save &&
                          (same_file(path, options->save) || same_file(path, options->init) ||
                           same_file(path, options->resume));
    replaces_model |=
        same_file(path, options->model) && (path != options->save || !is_onnx_path(path));
    if (replaces_model || is_in_source(path, options->data) || is_in_source(path, options->test)) {
        return FAIL("writing %s would replace a file that this run uses", path);
    }
    return true;
}

bool outputs_are_safe(const train_options *options) {
    const char *const paths[] = {options->save, options->plot, options->trace};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        if (paths[i] && !can_write(options, paths[i])) {
            return false;
        }
    }
    return true;
}
