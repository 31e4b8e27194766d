/* One safetensors file, or all that an index names, as one set of tensors. */
#ifndef DP_IO_SHARDS_H
#define DP_IO_SHARDS_H

#include "runtime/io/safetensors.h"

typedef struct dp_shards {
    dp_safetensors *files; /* their tensors have moved to `tensors` */
    int32_t file_count;
    dp_stored_tensor *tensors; /* with distinct names */
    int32_t count;
    json_t *metadata; /* of the files and then the index; a key's first value counts */
} dp_shards;

/* `shards` starts as zeros. Close it regardless. */
dp_status dp_shards_open(const char *path, dp_shards *shards);
void dp_shards_close(dp_shards *shards);

#endif
