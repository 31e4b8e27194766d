/* One of each kind of thing that the public headers have. The self-test plants changes in it. */
#include <stdint.h>

#define DP_API __attribute__((visibility("default")))
#define DP_VERSION_MINOR 1
#define DP_MAX_RANK 8
#define DP_LIMIT 16
#define DP_ZERO 1e-300
#define DP_NAME "name"

typedef enum dp_status { DP_OK = 0, DP_ERROR = 1 } dp_status;
typedef enum dp_route { DP_NEAR = 0, DP_FAR = 1 } dp_route;
enum { DP_LOOSE = 4 };

typedef struct dp_handle dp_handle;
typedef dp_status (*dp_callback)(void *user);

typedef struct dp_shape {
    int64_t rank;
    int64_t dims[DP_MAX_RANK];
} dp_shape;

typedef struct dp_place {
    int32_t kind;
    int32_t index;
} dp_place;

typedef struct dp_options {
    uint64_t size;
    dp_callback callback;
    dp_place *place;
    int32_t route; /* a dp_route */
    int32_t depth;
    double rate;
} dp_options;

typedef struct dp_padded {
    uint64_t size;
    int32_t odd;
} dp_padded;

typedef struct dp_passed {
    uint64_t size;
    int64_t passed;
} dp_passed;

typedef struct dp_unmentioned {
    int64_t lonely;
} dp_unmentioned;

DP_API dp_status dp_create(const dp_options *options, dp_handle **handle);
DP_API int64_t dp_count(dp_shape shape, int32_t axis);
DP_API void dp_fill(dp_padded *padded, dp_passed passed);
DP_API void dp_destroy(dp_handle *handle);
