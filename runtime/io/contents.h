/* What a checkpoint holds, as named arrays in memory. Saving and loading share this one list, and
 * docs/checkpoints.md describes it. */
#ifndef DP_IO_CONTENTS_H
#define DP_IO_CONTENTS_H

#include "runtime/io/loader.h"
#include "runtime/io/safetensors.h"
#include "runtime/parallel/training_state.h"

#include <string.h>

#define DP_OWN_PREFIX "dpar."
#define DP_VERSION_KEY DP_OWN_PREFIX "version"
#define DP_OPTIMIZER_KEY DP_OWN_PREFIX "optimizer"
#define DP_LOADER_ROW_NAME DP_OWN_PREFIX "loader.row" /* there if any of a loader is */

typedef struct dp_loader_record {
    dp_position position;
    int64_t rows;
    int64_t shuffled;
} dp_loader_record;

/* Starts as zeros, and must not move once it has arrays. */
typedef struct dp_contents {
    dp_named_array *arrays; /* the parameters, which own their data, and then the rest */
    int32_t count;
    int32_t parameter_count;
    dp_training_state *state;
    bool needs_version_2; /* it has masters or averages, or lacks a frozen parameter's moments */
    dp_loader_record loader;
} dp_contents;

static inline bool dp_starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* "adamw", "sgd_momentum" or "sgd" */
const char *dp_optimizer_name(const dp_optimizer *optimizer);

/* Refuses a module that is unfinished, and handles that do not go with it. It needs the lock. */
dp_status dp_check_participants(const dp_module *module, const dp_optimizer *optimizer,
                                const dp_loader *loader);

/* These add arrays of zeros, in this order. A parameter's state takes the name and the
 * orientation of its array. The training arrays are those that `state` has by then. */
dp_status dp_contents_add_parameter(dp_contents *contents, const char *name, dp_stored_kind kind,
                                    dp_shape shape, bool transposed);
dp_status dp_contents_add_training(dp_contents *contents, const dp_optimizer *optimizer);
dp_status dp_contents_add_loader(dp_contents *contents);

/* The name of one of a parameter's state arrays, for the caller to free. */
dp_status dp_state_name(const dp_contents *contents, int32_t parameter, int32_t array, char **name);

/* Turns the transposed arrays, which are F32, from the module's order to the file's, or back. */
dp_status dp_contents_transpose(dp_contents *contents, bool to_file);

void dp_contents_release(dp_contents *contents);

#endif
