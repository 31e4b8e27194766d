#include "examples/train/replace.h"

#include "examples/common/program.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool write_and_close(FILE *out, file_writer write_content, const void *user) {
    write_content(out, user);
    bool failed = ferror(out);
    return fclose(out) == 0 && !failed;
}

static bool replace_by_draft(const char *path, const struct stat *old, file_writer write_content,
                             const void *user) {
    char folder[PATH_MAX];
    char draft[PATH_MAX + 32];
    snprintf(folder, sizeof folder, "%s", path);
    snprintf(draft, sizeof draft, "%s/.dpar-train-%d.tmp", dirname(folder), getpid());
    unlink(draft); /* a killed process with the same number may have left one */
    FILE *out = fopen(draft, "wxe");
    if (!out) {
        return false;
    }
    if (old) {
        fchmod(fileno(out), old->st_mode & ACCESSPERMS);
    }
    bool replaced = write_and_close(out, write_content, user) && rename(draft, path) == 0;
    if (!replaced) {
        int cause = errno;
        unlink(draft);
        errno = cause;
    }
    return replaced;
}

bool replace_file(const char *path, file_writer write_content, const void *user) {
    struct stat old;
    char resolved[PATH_MAX];
    bool written = false;
    bool is_descriptor = strncmp(path, "/dev/std", 8) == 0 || strncmp(path, "/dev/fd/", 8) == 0;
    if (lstat(path, &old) != 0) {
        written = replace_by_draft(path, NULL, write_content, user);
    } else if (!is_descriptor && stat(path, &old) == 0 && S_ISREG(old.st_mode) &&
               realpath(path, resolved)) {
        written =
            access(resolved, W_OK) == 0 && replace_by_draft(resolved, &old, write_content, user);
    } else {
        FILE *out = fopen(path, "we");
        written = out && write_and_close(out, write_content, user);
    }
    return written || FAIL("cannot write %s: %s", path, strerror(errno));
}
