/* Reading parts of a file, and replacing a whole one atomically. */
#ifndef DP_IO_FILE_H
#define DP_IO_FILE_H

#include "runtime/base/error.h"

#include <sys/types.h>

/* Returns DP_ERROR_FORMAT with the message unless `condition` holds. */
#define DP_REQUIRE_FORMAT(condition, ...)                                                          \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            return DP_FAIL(DP_ERROR_FORMAT, __VA_ARGS__);                                          \
        }                                                                                          \
    } while (0)

typedef struct dp_file {
    int descriptor; /* -1 if it is not open */
    int64_t bytes;
} dp_file;

/* Refuses all but regular files, since reading a pipe could wait for ever. Close it regardless. */
dp_status dp_file_open(const char *path, dp_file *file);
void dp_file_close(dp_file *file);
dp_status dp_file_read(const dp_file *file, int64_t offset, void *data, size_t bytes);

typedef struct dp_piece {
    const void *data;
    size_t bytes;
} dp_piece;

/* Writes the pieces beside `path`, syncs them, and only then renames them to it. A symbolic link is
 * followed, and an earlier file's permissions are kept. */
dp_status dp_file_replace(const char *path, const dp_piece *pieces, int32_t count);

/* If `status` is a failure, puts the path before its message. */
dp_status dp_about_file(const char *path, dp_status status);

/* DP_ERROR_FILE, with "cannot ACTION" and errno's text. */
dp_status dp_file_refused(const char *action);
dp_status dp_check_regular(mode_t mode);

#endif
