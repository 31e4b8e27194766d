/* An open checkpoint, and finding its tensors by name. */
#ifndef DP_IO_CHECKPOINT_H
#define DP_IO_CHECKPOINT_H

#include "runtime/io/shards.h"
#include "runtime/io/wrappers.h"

/* safetensors.torch.save_model keeps a tied weight under one name, and for each of its other names
 * notes that one in the metadata. */
typedef struct dp_alias {
    const char *name; /* without leading wrappers */
    const char *kept_name;
    int32_t place; /* in the metadata */
} dp_alias;

struct dp_checkpoint {
    char *path;
    dp_shards shards;  /* its tensors are sorted by dp_compare_names */
    dp_alias *aliases; /* likewise; every entry of the metadata may be one */
    int32_t alias_count;
    int64_t version;
};

/* The tensor of exactly this name, or NULL. */
const dp_stored_tensor *dp_find_exactly(const dp_checkpoint *checkpoint, const char *name);

/* The tensors whose names are so like `name`, which lie together. */
typedef struct dp_namesakes {
    int32_t first;
    int32_t end;
} dp_namesakes;
dp_namesakes dp_find_alike(const dp_checkpoint *checkpoint, const char *name, dp_likeness likeness);

/* The tensor that the metadata ties such a name to, or NULL. `likeness` allows for wrappers. */
const dp_stored_tensor *dp_find_tied(const dp_checkpoint *checkpoint, const char *name,
                                     dp_likeness likeness);

/* What a module's only parameter would load under this name, or NULL. If another tensor fits as
 * well, it is the `rival`. */
const dp_stored_tensor *dp_find_tensor(const dp_checkpoint *checkpoint, const char *name,
                                       const dp_stored_tensor **rival);

/* Refuses two names that, without their wrappers, both stand for a third. */
dp_status dp_names_collide(const char *first, const char *second, const char *name);

#endif
