/* A pool serves small requests from many threads on every listed device, in evaluation mode.
 *
 * It follows its module's weights. Each request is computed on one whole version, and one that
 * starts after an update has finished gets that version or a later one. Requests do not take turns
 * with the module's other calls, so they go on while a trainer steps. */
#ifndef DPAR_POOL_H
#define DPAR_POOL_H

#include <dpar/parallel.h>

DP_BEGIN_DECLARATIONS

typedef struct dp_pool dp_pool;
typedef struct dp_request dp_request;

typedef struct dp_pool_options {
    uint64_t size;
    const char *devices;      /* see dp_resolve_devices; the default is "auto"; shares are unused */
    int32_t precision;        /* a dp_precision */
    int32_t cpu_threads;      /* for each CPU entry; by default they divide the cores */
    int32_t max_batch_rows;   /* the most rows in a batch, and so in a request; default 32 */
    int32_t queue_depth;      /* how many requests may wait for each device; default 1024 */
    int64_t timeout_ms;       /* the default deadline of a request; default 5 minutes */
    int64_t setup_timeout_ms; /* of start-up, and of each wait for a device; default 5 minutes */
    /* How long an idle device's thread keeps a core busy before it sleeps. The default is 300 if
     * there are cores to spare, and otherwise none. */
    int64_t awake_us;
    /* Follow the moving average that the module's optimizer keeps, in place of the weights. That
     * optimizer must exist first. Whenever there is none, the last average stays in service. */
    int64_t averaged;
} dp_pool_options;
#define DP_POOL_OPTIONS(...) DP_OPTIONS(dp_pool_options, __VA_ARGS__)

/* Starts a thread for each listed device and builds all its plans. If lengths vary, those are for
 * the longest, and others are built as requests need them. The pool keeps the module alive.
 * A module with several stages or with a shared input is refused with DP_ERROR_UNSUPPORTED. */
DP_API dp_status dp_pool_create(dp_module *module, const dp_pool_options *options, dp_pool **pool);

/* Finishes the queued requests. The devices are released once the pool's servers are destroyed too.
 * Requests that were submitted must still be waited for or destroyed, before or afterwards. */
DP_API void dp_pool_destroy(dp_pool *pool);

typedef enum dp_route {
    DP_ROUTE_LEAST_BUSY = 0, /* the device with the fewest rows to do; ties even out the shares */
    DP_ROUTE_ROUND_ROBIN = 1,
    DP_ROUTE_NAMED = 2 /* entry `device_index` of the pool's list */
} dp_route;

typedef struct dp_request_options {
    uint64_t size;
    int32_t route;        /* a dp_route */
    int32_t device_index; /* for DP_ROUTE_NAMED */
    int64_t timeout_us;   /* from submission to the reply; the default is the pool's */
} dp_request_options;
#define DP_REQUEST_OPTIONS(...) DP_OPTIONS(dp_request_options, __VA_ARGS__)

/* How a request was served. Initialise it with DP_SIZED. */
typedef struct dp_reply {
    uint64_t size;
    uint64_t version;     /* of the weights, as dp_module_version counts */
    int32_t device_index; /* the entry of the pool's list */
    int32_t batch_rows;   /* of all the requests that ran together */
} dp_reply;

/* Queues a request without waiting, or fails at once with DP_ERROR_QUEUE_FULL. `inputs` has a host
 * tensor for each of the module's inputs; they are copied, so they may be reused on return. */
DP_API dp_status dp_pool_submit(dp_pool *pool, dp_tensor *const *inputs,
                                const dp_request_options *options, dp_request **request);

/* Waits for the reply, or fails with DP_ERROR_EXPIRED. Whatever it returns, the request is gone.
 *
 * Outputs are made or resized as by dp_forward, but are host tensors, and a pinned one is never
 * resized. `outputs` and `reply` may be NULL if not wanted. */
DP_API dp_status dp_request_wait(dp_request *request, dp_tensor **outputs, dp_reply *reply);

/* Gives a request up in place of waiting for it, at once. If it is still queued, it never runs. */
DP_API void dp_request_destroy(dp_request *request);

/* dp_pool_submit, then dp_request_wait. */
DP_API dp_status dp_pool_forward(dp_pool *pool, dp_tensor *const *inputs,
                                 const dp_request_options *options, dp_tensor **outputs,
                                 dp_reply *reply);

/* Each of these moves the pool to the module's newest weights, waiting for queued steps, and sets
 * `version`, which may be NULL, to the one that it now serves. After dp_pool_hold it stays there
 * until the next of these calls, and costs a trainer nothing; dp_pool_follow ends that. */
DP_API dp_status dp_pool_hold(dp_pool *pool, uint64_t *version);
DP_API dp_status dp_pool_refresh(dp_pool *pool, uint64_t *version);
DP_API dp_status dp_pool_follow(dp_pool *pool, uint64_t *version);

/* The length of the pool's device list; 0 for NULL. */
DP_API int32_t dp_pool_device_count(const dp_pool *pool);

/* Counts since the pool was made or they were reset. */
typedef struct dp_pool_stats {
    uint64_t size;
    dp_device device; /* for the whole pool, the first */
    uint64_t served;  /* requests */
    uint64_t rows;
    uint64_t batches;
    uint64_t refused;   /* with DP_ERROR_QUEUE_FULL */
    uint64_t expired;   /* with DP_ERROR_EXPIRED */
    uint64_t failed;    /* with any other status, once queued */
    uint64_t cancelled; /* by dp_request_destroy, before they were done */
    uint64_t weight_loads;
    int32_t waiting; /* requests in the queue now */
    int32_t failure; /* DP_OK, or the dp_status that put a device out of service */

    /* From submission until the result was ready, for served requests; to within 2%. */
    double p50_us;
    double p90_us;
    double p99_us;
    double max_us;

    uint64_t plans_built; /* at the start, and for each new length */
} dp_pool_stats;

#define DP_WHOLE_POOL (-1)

/* For one entry of the device list, or DP_WHOLE_POOL. Initialise `stats` with DP_SIZED. */
DP_API dp_status dp_get_pool_stats(dp_pool *pool, int32_t index, dp_pool_stats *stats);
DP_API dp_status dp_reset_pool_stats(dp_pool *pool);

/* Lets other processes of the same user call a pool through a Unix socket; see client.h. */
typedef struct dp_server dp_server;

typedef struct dp_server_options {
    uint64_t size;
    int64_t max_clients; /* connected at once, each with a thread; default 256 */
    int64_t stall_ms;    /* a client that takes longer over one message is dropped; default 10 s */
} dp_server_options;
#define DP_SERVER_OPTIONS(...) DP_OPTIONS(dp_server_options, __VA_ARGS__)

/* Makes a socket at `path` with mode 0600. A socket that a dead server left there is replaced;
 * anything else is left alone, and an error. The server keeps the pool alive. */
DP_API dp_status dp_server_create(dp_pool *pool, const char *path, const dp_server_options *options,
                                  dp_server **server);

/* Answers the requests that it has queued, disconnects the clients and removes the socket. */
DP_API void dp_server_destroy(dp_server *server);

DP_END_DECLARATIONS

#endif
