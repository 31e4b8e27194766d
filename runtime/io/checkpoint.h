/* An open checkpoint, and finding its tensors by name. */
#ifndef DP_IO_CHECKPOINT_H
#define DP_IO_CHECKPOINT_H

#include "runtime/io/safetensors.h"

/* safetensors.torch.save_model keeps a tied weight under one name, and for each of its other names
 * notes that one in the metadata. */
typedef struct dp_alias {
    const char *bare_name;
    const char *kept_name;
    int32_t place; /* in the metadata */
} dp_alias;

struct dp_checkpoint {
    char *path;
    dp_safetensors file; /* its tensors are sorted by their bare names */
    dp_alias *aliases;   /* likewise; every entry of the metadata may be one */
    int32_t alias_count;
    int64_t version;
};

/* Without the words that DataParallel, DistributedDataParallel and torch.compile put before it. */
const char *dp_bare_name(const char *name);

/* The tensor of exactly this name, or NULL. */
const dp_stored_tensor *dp_find_exactly(const dp_checkpoint *checkpoint, const char *name);

/* The tensor that stands for a parameter under another name, or NULL: the same but for PyTorch's
 * wrappers, or the one it is tied to. The first kind must not be `taken`, which may be NULL. */
const dp_stored_tensor *dp_find_renamed(const dp_checkpoint *checkpoint, const char *name,
                                        const bool *taken);

#endif
