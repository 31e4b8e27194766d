/* Calling a pool in another process, through the socket of its dp_server. Nothing here touches a
 * GPU or starts a thread, so a forked child may make a client of its own. */
#ifndef DPAR_CLIENT_H
#define DPAR_CLIENT_H

#include <dpar/pool.h>

DP_BEGIN_DECLARATIONS

typedef struct dp_client dp_client;

typedef struct dp_client_options {
    uint64_t size;
    int64_t timeout_ms; /* for connecting, and the default for requests; default 5 minutes */
} dp_client_options;
#define DP_CLIENT_OPTIONS(...) DP_OPTIONS(dp_client_options, __VA_ARGS__)

/* Connects to a server of the same user. DP_ERROR_QUEUE_FULL means that it has too many clients. */
DP_API dp_status dp_client_create(const char *path, const dp_client_options *options,
                                  dp_client **client);
DP_API void dp_client_destroy(dp_client *client);

/* As dp_pool_forward. Calls on one client take turns, so give each thread its own. After
 * DP_ERROR_CONNECTION, which includes a server that does not answer, the client must be made anew.
 */
DP_API dp_status dp_client_forward(dp_client *client, dp_tensor *const *inputs,
                                   const dp_request_options *options, dp_tensor **outputs,
                                   dp_reply *reply);

typedef struct dp_client_info {
    uint64_t size;
    int32_t input_count;
    int32_t output_count;
    int32_t device_count;
    int32_t max_batch_rows;
} dp_client_info;

/* Describe what is served. Initialise `info` with DP_SIZED. The client owns the names, which are
 * cut to 63 bytes. A size that varies is negative, as in dp_value_shape.
 * An input declared as DP_BF16 is given as DP_F32, and DP_I32 as DP_I64. */
DP_API dp_status dp_get_client_info(const dp_client *client, dp_client_info *info);
DP_API dp_status dp_get_client_input_info(const dp_client *client, int32_t index,
                                          dp_entry_info *info);
DP_API dp_status dp_get_client_output_info(const dp_client *client, int32_t index,
                                           dp_entry_info *info);

DP_END_DECLARATIONS

#endif
