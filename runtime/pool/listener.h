/* A listening socket's place in the file system. */
#ifndef DP_POOL_LISTENER_H
#define DP_POOL_LISTENER_H

#include "runtime/pool/socket.h"

#include <sys/stat.h>

typedef struct dp_listener {
    int socket; /* does not block; -1 if it is not open */
    char *path; /* absolute; NULL if no file was made */
    struct stat file;
} dp_listener;

/* Closing is safe however far opening got. It removes the file only if that is still its own. */
dp_status dp_listener_open(dp_listener *listener, const char *path);
void dp_listener_close(dp_listener *listener);

#endif
