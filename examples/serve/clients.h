/* Forked processes that query a server, one row at a time, until they are told to stop. */
#ifndef EXAMPLES_SERVE_CLIENTS_H
#define EXAMPLES_SERVE_CLIENTS_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#define MAX_CLIENTS 64

/* In memory that the processes share. */
typedef struct scoreboard {
    atomic_bool stop;
    _Atomic int64_t replies;
    _Atomic int64_t right;
    _Atomic int64_t nanoseconds; /* from call to return, summed */
    _Atomic uint64_t version;    /* of the latest reply */
} scoreboard;

typedef struct client_team {
    scoreboard *board;
    int count;
    pid_t processes[MAX_CLIENTS];
} client_team;

/* Call stop_clients also after a failure. It returns whether all of them succeeded. */
bool start_clients(client_team *team, const char *path, int count);
bool stop_clients(client_team *team);

#endif
