/* A request's life, as its caller sees it. */
#ifndef DP_POOL_REQUEST_H
#define DP_POOL_REQUEST_H

#include "runtime/pool/pool.h"

/* A new request has room for its rows. Launching it or awaiting it, once its inputs are packed,
 * leaves it to be disposed of only if that succeeds. */
dp_status dp_request_new(dp_pool *pool, dp_extent extent, const dp_request_options *options,
                         dp_request **request);
dp_status dp_request_launch(dp_request *request);
dp_status dp_request_await(dp_request *request);

#endif
