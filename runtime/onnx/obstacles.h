/* All that keeps a model from being imported, gathered for one message. */
#ifndef DP_ONNX_OBSTACLES_H
#define DP_ONNX_OBSTACLES_H

#include "runtime/base/shape.h"

enum { DP_MAX_OBSTACLES = 64, DP_REASON_BYTES = 320 };

typedef struct dp_obstacle {
    dp_label subject; /* an operator, "input" or "output" */
    dp_label first;   /* the name of the first that has it */
    char reason[DP_REASON_BYTES];
    int64_t count;
} dp_obstacle;

typedef struct dp_obstacles {
    dp_obstacle kinds[DP_MAX_OBSTACLES];
    int32_t count;
    int64_t unlisted;
} dp_obstacles;

/* The reason may be empty. */
void dp_add_obstacle(dp_obstacles *obstacles, const char *subject, const char *name,
                     const char *reason);

/* DP_OK if there are none. The advice, which may be empty, ends the message. */
dp_status dp_report_obstacles(const dp_obstacles *obstacles, const char *advice);

#endif
