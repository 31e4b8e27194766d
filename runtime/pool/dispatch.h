/* What becomes of the requests that a worker takes: which run, when, and what each is told. */
#ifndef DP_POOL_DISPATCH_H
#define DP_POOL_DISPATCH_H

#include "runtime/pool/pool.h"

/* On the worker's thread. It may take and serve later requests too. */
void dp_serve_requests(dp_pool_worker *worker, dp_request *requests);

/* On the thread that has borrowed the worker, once the request's rows are in place. It serves the
 * request as far as a launch and a short wait go, and returns the worker. */
void dp_serve_as_caller(dp_pool_worker *worker, dp_request *request);

#endif
