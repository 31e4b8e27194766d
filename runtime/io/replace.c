/* Replacing a file so that, whatever happens, its path holds the whole old one or the whole new. */
#include "runtime/base/clock.h"
#include "runtime/base/memory.h"
#include "runtime/io/file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct replacement {
    char path[PATH_MAX]; /* resolved, and then cut to its directory */
    const char *name;
    bool exists;
    mode_t permissions;
    dp_file directory;
    dp_file draft;
    char draft_name[64];
    bool draft_is_named;
} replacement;

static dp_status find_target(const char *path, replacement *job) {
    struct stat facts;
    job->exists = stat(path, &facts) == 0;
    if (job->exists) {
        DP_TRY(dp_check_regular(facts.st_mode));
        job->permissions = facts.st_mode & ACCESSPERMS;
        bool writable = faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) == 0;
        return writable && realpath(path, job->path) != NULL ? DP_OK
                                                             : dp_file_refused("replace it");
    }
    /* A path too long for the buffer has failed here already. */
    if (errno != ENOENT || path[0] == '\0') {
        return dp_file_refused("create it");
    }
    (void)snprintf(job->path, sizeof job->path, "%s", path);
    return DP_OK;
}

static dp_status open_directory(replacement *job) {
    char *slash = strrchr(job->path, '/');
    const char *directory = ".";
    job->name = job->path;
    if (slash != NULL) {
        *slash = '\0';
        directory = slash == job->path ? "/" : job->path;
        job->name = slash + 1;
    }
    job->directory.descriptor = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return job->directory.descriptor >= 0 ? DP_OK : dp_file_refused("open its directory");
}

/* Where the file system allows it the draft has no name yet, so a killed process leaves nothing. */
static dp_status open_draft(replacement *job) {
    int directory = job->directory.descriptor;
    int *draft = &job->draft.descriptor;
    mode_t permissions = job->exists ? job->permissions : DEFFILEMODE;
    (void)snprintf(job->draft_name, sizeof job->draft_name, ".dpar-%d-%" PRIx64 ".tmp", gettid(),
                   (uint64_t)dp_now());
    if (access("/proc/self/fd", X_OK) == 0) {
        *draft = openat(directory, ".", O_TMPFILE | O_WRONLY | O_CLOEXEC, permissions);
    }
    if (*draft < 0) {
        *draft = openat(directory, job->draft_name, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC,
                        permissions);
        job->draft_is_named = *draft >= 0;
    }
    if (*draft < 0) {
        return dp_file_refused("create a file in its directory");
    }
    if (job->exists) {
        (void)fchmod(*draft, permissions); /* whatever the umask took away */
    }
    return DP_OK;
}

static dp_status write_pieces(int descriptor, const dp_piece *pieces, int32_t count) {
    for (int32_t i = 0; i < count; i++) {
        for (size_t done = 0; done < pieces[i].bytes;) {
            ssize_t written =
                write(descriptor, (const char *)pieces[i].data + done, pieces[i].bytes - done);
            if (written < 0 && errno != EINTR) {
                return dp_file_refused("write it");
            }
            done += (size_t)dp_max(written, 0);
        }
    }
    return fsync(descriptor) == 0 ? DP_OK : dp_file_refused("write it");
}

/* A write past the process's file size limit raises a signal, which would end the program. */
static dp_status write_without_signal(int descriptor, const dp_piece *pieces, int32_t count) {
    sigset_t too_large;
    sigset_t before;
    sigemptyset(&too_large);
    sigaddset(&too_large, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &too_large, &before);
    dp_status status = write_pieces(descriptor, pieces, count);
    if (status != DP_OK) {
        (void)sigtimedwait(&too_large, NULL, &(struct timespec){0});
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return status;
}

static dp_status publish(replacement *job) {
    int directory = job->directory.descriptor;
    if (!job->draft_is_named) {
        char link[48];
        (void)snprintf(link, sizeof link, "/proc/self/fd/%d", job->draft.descriptor);
        if (linkat(AT_FDCWD, link, directory, job->draft_name, AT_SYMLINK_FOLLOW) != 0) {
            return dp_file_refused("create a file in its directory");
        }
        job->draft_is_named = true;
    }
    if (renameat(directory, job->draft_name, directory, job->name) != 0) {
        return dp_file_refused("replace it");
    }
    job->draft_is_named = false;
    /* Some file systems cannot sync a directory. A power cut then leaves either file, whole. */
    (void)fsync(directory);
    return DP_OK;
}

static dp_status replace(replacement *job, const char *path, const dp_piece *pieces,
                         int32_t count) {
    DP_TRY(find_target(path, job));
    DP_TRY(open_directory(job));
    DP_TRY(open_draft(job));
    dp_status status = write_without_signal(job->draft.descriptor, pieces, count);
    status = status != DP_OK ? status : publish(job);
    if (job->draft_is_named) {
        (void)unlinkat(job->directory.descriptor, job->draft_name, 0);
    }
    return status;
}

dp_status dp_file_replace(const char *path, const dp_piece *pieces, int32_t count) {
    replacement job = {.directory.descriptor = -1, .draft.descriptor = -1};
    dp_status status = replace(&job, path, pieces, count);
    dp_file_close(&job.draft);
    dp_file_close(&job.directory);
    return status;
}
