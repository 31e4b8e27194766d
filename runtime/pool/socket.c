#include "runtime/pool/socket.h"

#include "runtime/base/memory.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

dp_status dp_socket_error(const char *what) {
    char text[128];
    int error = errno;
    dp_set_message("%s: %s", what, strerror_r(error, text, sizeof text));
    errno = error;
    return DP_ERROR_CONNECTION;
}

dp_status dp_socket_address(const char *path, struct sockaddr_un *address) {
    DP_REQUIRE_POINTER(path);
    size_t length = strlen(path);
    DP_REQUIRE(length > 0 && length < sizeof address->sun_path,
               "`path` has %zu bytes, but a socket's must have 1 to %zu", length,
               sizeof address->sun_path - 1);
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    memcpy(address->sun_path, path, length);
    return DP_OK;
}

void dp_socket_close(int socket) {
    int error = errno;
    if (socket >= 0) {
        (void)close(socket);
    }
    errno = error;
}

static dp_status connect_within(int socket, const struct sockaddr_un *address, dp_time timeout) {
    const struct timeval limit = {timeout / DP_SECOND, timeout % DP_SECOND / DP_MICROSECOND};
    if (setsockopt(socket, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit) != 0) {
        return dp_socket_error("cannot set a deadline");
    }
    dp_time deadline = dp_now() + timeout;
    while (connect(socket, (const struct sockaddr *)address, sizeof *address) != 0) {
        if (errno != EINTR || dp_now() >= deadline) {
            return dp_socket_error("cannot connect");
        }
    }
    return DP_OK;
}

dp_status dp_socket_connect(const struct sockaddr_un *address, dp_time timeout, int *connected) {
    int made = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    dp_status status = made >= 0 ? connect_within(made, address, timeout)
                                 : dp_socket_error("cannot make a socket");
    if (status != DP_OK) {
        dp_socket_close(made);
    }
    *connected = status == DP_OK ? made : -1;
    return status;
}

dp_status dp_check_peer_user(int socket) {
    struct ucred peer;
    socklen_t length = sizeof peer;
    if (getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &length) != 0) {
        return dp_socket_error("cannot tell who is at the other end");
    }
    if (peer.uid != geteuid()) {
        return DP_FAIL(DP_ERROR_CONNECTION, "the two ends belong to different users, %u and %u",
                       geteuid(), peer.uid);
    }
    return DP_OK;
}

static dp_status await_event(int socket, short event, dp_time deadline) {
    struct pollfd wanted = {socket, event, 0};
    for (dp_time now = dp_now(); now < deadline; now = dp_now()) {
        const struct timespec left = dp_timespec(deadline - now);
        int ready = ppoll(&wanted, 1, deadline == DP_NEVER ? NULL : &left, NULL);
        if (ready > 0) {
            return DP_OK;
        }
        if (ready < 0 && errno != EINTR) {
            return dp_socket_error("cannot wait for the socket");
        }
    }
    return DP_FAIL(DP_ERROR_CONNECTION, "the other end stalled until the deadline");
}

dp_status dp_await_readable(int socket, dp_time deadline) {
    return await_event(socket, POLLIN, deadline);
}

static dp_status await_retry(int socket, short event, dp_time deadline) {
    return errno == EAGAIN || errno == EINTR ? await_event(socket, event, deadline)
                                             : dp_socket_error("the connection broke");
}

dp_status dp_receive(int socket, void *data, size_t bytes, dp_time deadline) {
    for (size_t done = 0; done < bytes;) {
        ssize_t count = recv(socket, (char *)data + done, bytes - done, MSG_DONTWAIT);
        if (count == 0) {
            return DP_FAIL(DP_ERROR_CONNECTION, "the other end closed the connection");
        }
        if (count < 0) {
            DP_TRY(await_retry(socket, POLLIN, deadline));
        }
        done += (size_t)dp_max(count, 0);
    }
    return DP_OK;
}

dp_status dp_send_frame(int socket, dp_frame frame, const void *payload, dp_time deadline) {
    frame.magic = DP_FRAME_MAGIC;
    struct iovec parts[] = {{&frame, sizeof frame}, {(void *)payload, frame.payload_bytes}};
    const struct msghdr message = {.msg_iov = parts, .msg_iovlen = DP_LENGTH(parts)};
    while (parts[0].iov_len + parts[1].iov_len > 0) {
        ssize_t count = sendmsg(socket, &message, MSG_DONTWAIT | MSG_NOSIGNAL);
        if (count < 0) {
            DP_TRY(await_retry(socket, POLLOUT, deadline));
        }
        for (struct iovec *part = parts; count > 0; part++) {
            int64_t sent = dp_min(count, (int64_t)part->iov_len);
            *part = (struct iovec){(char *)part->iov_base + sent, part->iov_len - (size_t)sent};
            count -= sent;
        }
    }
    return DP_OK;
}

dp_status dp_send_failure(int socket, dp_frame_kind kind, dp_status status, dp_time deadline) {
    const char *message = dp_last_error();
    const dp_frame frame = {
        .kind = kind, .status = (int32_t)status, .payload_bytes = strlen(message)};
    return dp_send_frame(socket, frame, message, deadline);
}
