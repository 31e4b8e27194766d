/* Statuses and error messages. */
#ifndef DPAR_STATUS_H
#define DPAR_STATUS_H

#include <dpar/common.h>

DP_BEGIN_DECLARATIONS

typedef enum dp_status DP_DETAIL_OPEN_ENUM {
    DP_OK = 0,

    /* After these, nothing was applied and every handle is still usable. A step that fails
     * part-way drops the gradients gathered for its update; see dp_synchronize. */
    DP_ERROR_ARGUMENT = 1,      /* NULL, a wrong shape, type or name, a label out of range */
    DP_ERROR_STATE = 2,         /* a call out of order, such as backward with no forward */
    DP_ERROR_OUT_OF_MEMORY = 3, /* on the host or on a device */
    DP_ERROR_NO_DEVICE = 4,     /* a device is missing, ambiguous or not runnable by this build */
    DP_ERROR_UNSUPPORTED = 5,   /* this build or device cannot do what was asked */
    DP_ERROR_CALLBACK = 6,      /* the caller's own function or operation failed */

    /* After these, a parallel handle refuses further work. The last good weights can be read. */
    DP_ERROR_DEVICE = 7,     /* CUDA or one of its libraries failed */
    DP_ERROR_COLLECTIVE = 8, /* replicas could not exchange data */
    DP_ERROR_TIMEOUT = 9,    /* a replica or a collective missed its deadline */

    /* The handle, or CUDA itself, belongs to the process that this one was forked from. */
    DP_ERROR_FORKED = 10,

    /* These end one request to a pool, and leave the pool as it was. */
    DP_ERROR_QUEUE_FULL = 11, /* there was no room for the request, or for another client */
    DP_ERROR_EXPIRED = 12,    /* the reply was not ready in time */
    DP_ERROR_CONNECTION = 13, /* a socket could not be opened, broke, or carried nonsense */

    /* After these too, nothing was applied and every handle is still usable. */
    DP_ERROR_FILE = 14,    /* a file could not be opened, read or written */
    DP_ERROR_FORMAT = 15,  /* a file is damaged, or not of the kind expected */
    DP_ERROR_MISMATCH = 16 /* a function of check.h found results that differ */
} dp_status;

/* The message of the last call that failed on this thread, or "" if none has. It names the call,
 * the replica and device where there is one, and the cause. The library owns the text, which lasts
 * until the next failure on this thread. */
DP_API const char *dp_last_error(void);

/* A status's name, such as "DP_ERROR_ARGUMENT". The text is static. */
DP_API const char *dp_status_name(dp_status status);

/* For callbacks: sets this thread's message and returns DP_ERROR_CALLBACK, to be returned. */
DP_API dp_status dp_callback_error(const char *format, ...) DP_PRINTF(1, 2);

/* The loaded library's version, such as "0.2.0". The text is static. */
DP_API const char *dp_version(void);

DP_END_DECLARATIONS

#endif
