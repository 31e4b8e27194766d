#include "examples/train/relocate.h"

#include "examples/train/source.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Appends a file's path as seen from the folder, and returns whether it is there. */
static bool append_file(const char *folder, const char *file, saved_path *path) {
    size_t used = strlen(path->moved);
    bool relative = file[0] != '/';
    snprintf(path->moved + used, sizeof path->moved - used, "%s%s%s%s", used > 0 ? "," : "",
             relative ? folder : "", relative ? "/" : "", file);
    return access(path->moved + used + (used > 0), F_OK) == 0;
}

static bool is_given(const saved_path *path) {
    return path->name && *path->name;
}

static bool holds_all(const char *folder, saved_path paths[2]) {
    bool found = true;
    for (saved_path *path = paths; found && path < paths + 2; path++) {
        char first[PATH_MAX];
        const char *second = is_given(path) ? split_pair(*path->name, first) : NULL;
        path->moved[0] = '\0';
        found = !is_given(path) ||
                (second ? append_file(folder, first, path) && append_file(folder, second, path)
                        : append_file(folder, *path->name, path));
    }
    return found;
}

static bool is_beside_model(const char *model, saved_path paths[2]) {
    char *folder = realpath(model, NULL);
    bool found = false;
    for (char *slash = folder ? strrchr(folder, '/') : NULL; !found && slash;
         slash = strrchr(folder, '/')) {
        *slash = '\0';
        found = holds_all(folder, paths);
    }
    free(folder);
    return found;
}

void relocate_paths(saved_path paths[2], const char *saved_folder, const char *model) {
    char *here = realpath(".", NULL);
    bool elsewhere = saved_folder && (!here || strcmp(here, saved_folder) != 0);
    free(here);
    bool moved = (elsewhere && holds_all(saved_folder, paths)) ||
                 (!holds_all(".", paths) && is_beside_model(model, paths));
    for (saved_path *path = paths; moved && path < paths + 2; path++) {
        if (is_given(path)) {
            *path->name = path->moved;
        }
    }
}
