/* The parts that PyTorch's wrappers add to names: "module." from DataParallel and
 * DistributedDataParallel, and "_orig_mod." from torch.compile. A wrapped child has them within. */
#ifndef DP_IO_WRAPPERS_H
#define DP_IO_WRAPPERS_H

#include "runtime/base/error.h"

/* How alike two names are. Each level includes the next. */
typedef enum dp_likeness {
    DP_SAME_BUT_FOR_WRAPPERS,
    DP_SAME_BUT_FOR_LEADING_WRAPPERS,
    DP_SAME_NAME
} dp_likeness;

const char *dp_skip_wrappers(const char *name);

/* The name with no wrapper anywhere, which the caller frees. */
dp_status dp_copy_bare_name(const char *name, char **bare);

/* Zero for names that are so alike. Sorting by DP_SAME_NAME also sorts by the looser levels. */
int dp_compare_names(const char *a, const char *b, dp_likeness likeness);

#endif
