/* The name and orientation that each parameter has in a file. Saving and loading share it. */
#ifndef DP_IO_MAPPING_H
#define DP_IO_MAPPING_H

#include "runtime/module/graph.h"

#include <dpar/checkpoint.h>

typedef struct dp_mapping_options {
    const dp_rename *renames;
    int64_t rename_count;
    const char *const *transposes;
    int64_t transpose_count;
} dp_mapping_options;

/* From the options of a save or a load. */
#define DP_MAPPING_OPTIONS(options)                                                                \
    ((dp_mapping_options){(options)->renames, (options)->rename_count, (options)->transposes,      \
                          (options)->transpose_count})

typedef struct dp_mapped {
    const char *name;
    char *renamed; /* the same, if a rename made it */
    dp_shape shape;
    bool transposed;
} dp_mapped;

typedef struct dp_mapping {
    dp_mapped *at; /* for each parameter */
    int32_t count;
} dp_mapping;

/* Needs the module's lock. Release the mapping regardless. */
dp_status dp_map_parameters(const dp_module *module, dp_mapping_options options,
                            dp_mapping *mapping);
void dp_mapping_release(dp_mapping *mapping);

#endif
