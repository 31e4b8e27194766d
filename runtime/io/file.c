#include "runtime/io/file.h"

#include "runtime/base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

dp_status dp_file_refused(const char *action) {
    char room[128];
    return DP_FAIL(DP_ERROR_FILE, "cannot %s: %s", action, strerror_r(errno, room, sizeof room));
}

dp_status dp_check_regular(mode_t mode) {
    if (!S_ISREG(mode)) {
        return DP_FAIL(DP_ERROR_FILE, "it is %s",
                       S_ISDIR(mode) ? "a directory" : "not a regular file");
    }
    return DP_OK;
}

dp_status dp_about_file(const char *path, dp_status status) {
    if (status != DP_OK) {
        dp_prefix_message("\"%.400s\"", path);
    }
    return status;
}

dp_status dp_file_open(const char *path, dp_file *file) {
    struct stat facts;
    file->descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (file->descriptor < 0 || fstat(file->descriptor, &facts) != 0) {
        return dp_file_refused("open it");
    }
    file->bytes = facts.st_size;
    return dp_check_regular(facts.st_mode);
}

void dp_file_close(dp_file *file) {
    if (file->descriptor >= 0) {
        close(file->descriptor);
        file->descriptor = -1;
    }
}

dp_status dp_file_read(const dp_file *file, int64_t offset, void *data, size_t bytes) {
    for (size_t done = 0; done < bytes;) {
        ssize_t count =
            pread(file->descriptor, (char *)data + done, bytes - done, offset + (int64_t)done);
        if (count == 0) {
            return DP_FAIL(DP_ERROR_FORMAT, "it has been truncated since it was opened");
        }
        if (count < 0 && errno != EINTR) {
            return dp_file_refused("read it");
        }
        done += (size_t)dp_max(count, 0);
    }
    return DP_OK;
}
