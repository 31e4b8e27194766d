/* Reading model.safetensors.index.json, which says which shard holds each tensor. */
#ifndef DP_IO_SHARD_INDEX_H
#define DP_IO_SHARD_INDEX_H

#include "runtime/io/file.h"

#include <jansson.h>

#define DP_MAX_INDEX_BYTES 100000000
#define DP_MAX_SHARDS 1000 /* each stays open */

typedef struct dp_shard_index {
    json_t *root;       /* NULL if the file is no index */
    json_t *weight_map; /* within the root: from each tensor's name to its shard's */
    json_t *shards;     /* has a key for each shard, a path that stays within the index's folder */
} dp_shard_index;

/* An index is told by its first bytes, since a safetensors file may have any name. `index` starts
 * as zeros. Release it regardless. */
dp_status dp_read_shard_index(const dp_file *file, dp_shard_index *index);
void dp_shard_index_release(dp_shard_index *index);

#endif
