/* Serves an ONNX model until a signal arrives. */
#ifndef EXAMPLES_SERVE_IMPORTED_H
#define EXAMPLES_SERVE_IMPORTED_H

#include <dpar/dpar.h>

#include <stdbool.h>

/* Returns after SIGINT, SIGTERM or SIGHUP, once the socket is gone. The caller destroys `pool`. */
bool serve_model(const char *path, int64_t longest, const dp_pool_options *options,
                 const char *socket, dp_pool **pool);

#endif
