/* Weights and training state in safetensors files, which do not depend on the device list. */
#ifndef DPAR_CHECKPOINT_H
#define DPAR_CHECKPOINT_H

#include <dpar/loader.h>
#include <dpar/optimizer.h>

DP_BEGIN_DECLARATIONS

/* Both are UTF-8. Keys that start with "dpar." are the library's. */
typedef struct dp_metadata {
    const char *key;
    const char *value;
} dp_metadata;

/* The name that some parameters have in a file. `parameter` is a pattern (see module.h), and the
 * part of a name that it matches is replaced by `tensor`, whose stars take in turn what its own
 * matched. So {"blocks.*.qkv", "h.*.attn.c_attn"} puts "blocks.3.qkv.bias" at
 * "h.3.attn.c_attn.bias". */
typedef struct dp_rename {
    const char *parameter;
    const char *tensor;
} dp_rename;

typedef struct dp_save_options {
    uint64_t size;
    dp_optimizer *optimizer; /* also save its state and the module's random state, for resuming */
    dp_loader *loader;       /* and its seed and position; needs `optimizer` */
    const dp_metadata *metadata;
    int64_t metadata_count;

    /* As in dp_load_options. A load with the same lists reads the file back. */
    const dp_rename *renames;
    int64_t rename_count;
    const char *const *transposes;
    int64_t transpose_count;
} dp_save_options;
#define DP_SAVE_OPTIONS(...) DP_OPTIONS(dp_save_options, __VA_ARGS__)

/* Waits for queued steps and saves the newest weights. Whatever happens, `path` holds either the
 * whole earlier file or the whole new one.
 *
 * With an optimizer, gradients that no update has used yet are DP_ERROR_STATE: call
 * dp_trainer_flush or dp_optimizer_step first. Without one, the file is a PyTorch state dict, and
 * can still be saved after a handle has reported its failure.
 *
 * With a `sharded` optimizer in a cluster, every process makes this call, and those that are to
 * write no file pass NULL for `path`. */
DP_API dp_status dp_checkpoint_save(dp_module *module, const char *path,
                                    const dp_save_options *options);

/* An open file, or a set of shards, whose headers have been checked. A later save to its path does
 * not affect it. Any threads may read it at once. */
typedef struct dp_checkpoint dp_checkpoint;

/* `path` is a safetensors file, an index of shards such as model.safetensors.index.json, or a
 * folder that holds either. An index may name up to 1,000 shards, all within its folder. */
DP_API dp_status dp_checkpoint_open(const char *path, dp_checkpoint **checkpoint);
DP_API void dp_checkpoint_destroy(dp_checkpoint *checkpoint);

/* The value for `key`, which the checkpoint owns, or NULL if there is none. */
DP_API const char *dp_checkpoint_metadata(const dp_checkpoint *checkpoint, const char *key);

/* The shape of the tensor that a parameter called `name` would load. The rank is -1 if there is
 * none, or if names collide. */
DP_API dp_shape dp_checkpoint_shape(const dp_checkpoint *checkpoint, const char *name);

/* Reads that tensor into a new one on the host, which the caller destroys. F32, F16, BF16 and F64
 * become DP_F32, I32 and I64 keep their types, and U8 and BOOL become DP_U8. */
DP_API dp_status dp_checkpoint_read(const dp_checkpoint *checkpoint, const char *name,
                                    dp_tensor **tensor);

/* The file's own tensors, in a fixed order. The checkpoint owns the name, which is NULL if `index`
 * is out of range. */
DP_API int32_t dp_checkpoint_tensor_count(const dp_checkpoint *checkpoint);
DP_API const char *dp_checkpoint_tensor_name(const dp_checkpoint *checkpoint, int32_t index);

typedef struct dp_checkpoint_info {
    uint64_t size;
    int64_t version; /* of the format; 0 for a file that another program wrote */
    int32_t has_optimizer;
    int32_t has_loader;
} dp_checkpoint_info;

/* Fills `info`, which the caller initialised with DP_SIZED. */
DP_API dp_status dp_get_checkpoint_info(const dp_checkpoint *checkpoint, dp_checkpoint_info *info);

/* For partial loads, as in fine-tuning. At least one parameter must still be loaded. */
typedef enum dp_load_flag {
    DP_LOAD_ALLOW_MISSING = 1,  /* parameters that the file lacks keep their values */
    DP_LOAD_ALLOW_EXTRA = 2,    /* tensors that the module lacks are passed over */
    DP_LOAD_ALLOW_MISSHAPEN = 4 /* parameters whose tensor has another shape keep their values */
} dp_load_flag;

typedef struct dp_load_report {
    uint64_t size;
    int64_t loaded; /* parameters */
    int64_t missing;
    int64_t extra;
    int64_t misshapen;
    char names[1536]; /* for people: the first few of the last three kinds, as in a failure */
} dp_load_report;

typedef struct dp_load_options {
    uint64_t size;
    dp_optimizer *optimizer; /* also restore its state and the module's random state */
    dp_loader *loader;       /* and its seed and position; needs `optimizer` */
    uint64_t allow;          /* dp_load_flag values; not with `optimizer` */
    dp_load_report *report;  /* if set, initialised with DP_SIZED: what a load left out */

    /* A pattern (see module.h) of parameters that keep their values whatever the file holds, such
     * as a new head. Neither they nor the tensors that it selects count as missing, extra or
     * misshapen. Not with `optimizer`. */
    const char *skip;

    /* Each list below is read only during the call. It may have a million patterns, of which 256
     * may have a `*`. A pattern that selects nothing is an error. */

    /* Patterns like `skip`, and likewise not with `optimizer`. Unlike it, one may select no
     * parameter, if it selects a tensor of the file. */
    const char *const *skips;
    int64_t skip_count;

    /* The first that selects a parameter gives its name in the file. No two may get the same. */
    const dp_rename *renames;
    int64_t rename_count;

    /* Patterns of parameters whose matrices the file holds transposed, such as GPT-2's Conv1D
     * weights. Vectors and scalars that they select stay as they are. */
    const char *const *transposes;
    int64_t transpose_count;
} dp_load_options;
#define DP_LOAD_OPTIONS(...) DP_OPTIONS(dp_load_options, __VA_ARGS__)

/* Sets the module's parameters from F32, F16, BF16 or F64 tensors, with or without the "module."
 * and "_orig_mod." of PyTorch's wrappers anywhere in their names. A BatchNorm's num_batches_tracked
 * may be absent. If the file does not fit, DP_ERROR_ARGUMENT lists the missing, extra and misshapen
 * names. A load that fails changes nothing.
 *
 * To resume, give an optimizer of the saved kind. Its state and learning rate are restored, and
 * gradients that it has not used are dropped. Settings are the program's, and are neither saved nor
 * compared: give the same options again, and repeat dp_set_frozen, dp_set_weight_decay and
 * dp_set_learning_rate_scale. */
DP_API dp_status dp_checkpoint_load(dp_module *module, const dp_checkpoint *checkpoint,
                                    const dp_load_options *options);

DP_END_DECLARATIONS

#endif
