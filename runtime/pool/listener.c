#include "runtime/pool/listener.h"

#include "runtime/base/memory.h"

#include <errno.h>
#include <limits.h>
#include <sys/socket.h>
#include <unistd.h>

static dp_status remove_stale_socket(const struct sockaddr_un *address) {
    struct stat file;
    if (lstat(address->sun_path, &file) != 0) {
        return DP_OK;
    }
    if (!S_ISSOCK(file.st_mode) || file.st_uid != geteuid()) {
        return DP_FAIL(DP_ERROR_CONNECTION, "it exists, and is not a socket of this user's");
    }
    int probe = -1;
    bool stale = dp_socket_connect(address, DP_SECOND, &probe) != DP_OK && errno == ECONNREFUSED;
    dp_socket_close(probe);
    if (!stale) {
        return DP_FAIL(DP_ERROR_CONNECTION, "it is in use by another server");
    }
    return unlink(address->sun_path) == 0 ? DP_OK : dp_socket_error("cannot remove the old socket");
}

/* The program may change its directory before it closes the listener. */
static dp_status note_file(dp_listener *listener, const char *path) {
    char absolute[PATH_MAX];
    dp_status status = realpath(path, absolute) != NULL && lstat(path, &listener->file) == 0
                           ? dp_copy_text(absolute, &listener->path)
                           : dp_socket_error("cannot find the new socket");
    if (status != DP_OK) {
        (void)unlink(path);
    }
    return status;
}

dp_status dp_listener_open(dp_listener *listener, const char *path) {
    struct sockaddr_un address;
    *listener = (dp_listener){.socket = -1};
    DP_TRY(dp_socket_address(path, &address));
    DP_TRY(remove_stale_socket(&address));
    listener->socket = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (listener->socket < 0 ||
        bind(listener->socket, (const struct sockaddr *)&address, sizeof address) != 0) {
        return dp_socket_error("cannot make the socket");
    }
    DP_TRY(note_file(listener, path));
    /* Nobody can connect before `listen`, so the mode that the umask gave lets nobody in. */
    if (chmod(path, S_IRUSR | S_IWUSR) != 0 || listen(listener->socket, SOMAXCONN) != 0) {
        return dp_socket_error("cannot listen on the socket");
    }
    return DP_OK;
}

void dp_listener_close(dp_listener *listener) {
    struct stat file;
    if (listener->path != NULL && lstat(listener->path, &file) == 0 &&
        file.st_dev == listener->file.st_dev && file.st_ino == listener->file.st_ino) {
        (void)unlink(listener->path);
    }
    /* A forked child may hold a copy, which would keep clients waiting in the backlog. */
    if (listener->socket >= 0) {
        (void)shutdown(listener->socket, SHUT_RDWR);
    }
    dp_socket_close(listener->socket);
    free(listener->path);
}
