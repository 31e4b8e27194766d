/* Unix stream sockets, with deadlines and without SIGPIPE. Failures are DP_ERROR_CONNECTION. */
#ifndef DP_POOL_SOCKET_H
#define DP_POOL_SOCKET_H

#include "runtime/pool/frame.h"

#include <sys/un.h>

/* Fails with `what` and the text for errno. */
dp_status dp_socket_error(const char *what);

dp_status dp_socket_address(const char *path, struct sockaddr_un *address);

/* On failure `errno` says why, and `connected` is -1. */
dp_status dp_socket_connect(const struct sockaddr_un *address, dp_time timeout, int *connected);

/* Refuses a peer that runs as another user. */
dp_status dp_check_peer_user(int socket);

/* Waits until there is something to read, or the peer has gone. */
dp_status dp_await_readable(int socket, dp_time deadline);
dp_status dp_receive(int socket, void *data, size_t bytes, dp_time deadline);

/* The payload has the frame's `payload_bytes`. This sets the frame's `magic`. */
dp_status dp_send_frame(int socket, dp_frame frame, const void *payload, dp_time deadline);

/* Sends `status` and this thread's message. */
dp_status dp_send_failure(int socket, dp_frame_kind kind, dp_status status, dp_time deadline);

void dp_socket_close(int socket);

#endif
