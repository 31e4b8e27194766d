/* A module replicated across a list of devices: forward and backward.
 *
 * Tensor arrays have one entry for each of the module's inputs or outputs, in declaration order.
 * Their length cannot be checked. Tensors may be on the host or on any listed device. */
#ifndef DPAR_PARALLEL_H
#define DPAR_PARALLEL_H

#include <dpar/module.h>

DP_BEGIN_DECLARATIONS

typedef struct dp_parallel dp_parallel;
typedef struct dp_cluster dp_cluster;

typedef enum dp_precision {
    DP_PRECISION_FP32 = 0,
    DP_PRECISION_TF32 = 1, /* products round their operands to TF32 on GPUs; fp32 on the CPU */
    DP_PRECISION_BF16 = 2  /* bf16 activations and products; fp32 weights, gradients and sums */
} dp_precision;

typedef enum dp_collective {
    DP_COLLECTIVE_AUTO = 0, /* NCCL for distinct GPUs with sound peer copies, else copies */
    DP_COLLECTIVE_NCCL = 1,
    DP_COLLECTIVE_COPIES = 2, /* a sum in fixed order, through the host where devices differ */
    DP_COLLECTIVE_NONE = 3,   /* only reported: there is one replica */
    DP_COLLECTIVE_CLUSTER = 4 /* only reported: copies, and then the cluster's own transport */
} dp_collective;

typedef enum dp_split_rule {
    DP_SPLIT_BALANCED = 0, /* by shares; 5 rows over 4 devices are 2, 1, 1, 1 */
    DP_SPLIT_PYTORCH = 1   /* equal chunks, rounded up; 5 rows over 4 devices are 2, 2, 1, 0 */
} dp_split_rule;

typedef struct dp_parallel_options {
    uint64_t size;
    const char *devices;       /* see dp_resolve_devices; the default is "auto" */
    const char *output_device; /* where new result tensors go: "cpu" (default) or a listed GPU */
    int32_t precision;         /* a dp_precision */
    int32_t collective;        /* a dp_collective; one that cannot be had is an error */
    int32_t split;             /* a dp_split_rule */
    int32_t eager;             /* launch each kernel rather than replay CUDA graphs */
    int32_t cpu_threads;       /* for each CPU replica; by default they divide the cores */
    int32_t plan_cache;        /* how many plans stay ready; default 16, or 1024 with lengths */
    int64_t bucket_bytes;      /* gradients are reduced once this many are ready; default 16 MiB */
    int64_t timeout_ms;        /* the deadline of each wait in a step; default 5 minutes */
    int64_t setup_timeout_ms;  /* the same for start-up and planning; default 5 minutes */
    dp_cluster *cluster;       /* train together with other processes; see cluster.h */
    int64_t no_fusion;         /* give each operation a kernel of its own: slower, for comparison */
    /* Let NCCL add up inside an NVSwitch. Large all-reduces are then faster, but a run need no
     * longer repeat to the bit. */
    int64_t allow_nvls;
    /* Round the parameters' gradients to bf16 while they are summed over the replicas, which halves
     * their traffic. Results then depend on the device list by that rounding. The replicas still
     * hold the same bits, and the loss, its denominator and the metrics travel in fp32. */
    int64_t bf16_gradients;
    /* In training, BatchNorm uses the statistics of each replica's own rows, as under PyTorch's
     * DDP, so no layer waits for the other replicas. Results then depend on the device list. The
     * running statistics follow the replicas' average, weighted by their rows. */
    int64_t local_batch_norm;
} dp_parallel_options;
#define DP_PARALLEL_OPTIONS(...) DP_OPTIONS(dp_parallel_options, __VA_ARGS__)

/* Starts a thread for each listed device. The handle keeps the module alive. `module` may be NULL
 * if only primitives.h is to be used. */
DP_API dp_status dp_parallel_create(dp_module *module, const dp_parallel_options *options,
                                    dp_parallel **parallel);

/* Finishes queued work and writes the newest weights back to the module. The devices are released
 * once the handle's optimizer and trainers are destroyed too. */
DP_API void dp_parallel_destroy(dp_parallel *parallel);

/* Only in training does dropout drop, and BatchNorm use and record the batch's statistics. */
typedef enum dp_mode {
    DP_MODE_TRAIN = 0,              /* dp_backward may follow */
    DP_MODE_EVAL = 1,               /* nothing is kept for dp_backward */
    DP_MODE_EVAL_WITH_GRADIENTS = 2 /* dp_backward may follow */
} dp_mode;

/* Sets the mode of dp_forward, for all threads. A handle starts in DP_MODE_TRAIN. dp_train_step
 * always trains. */
DP_API dp_status dp_set_mode(dp_parallel *parallel, dp_mode mode);

/* Replicates, scatters the inputs along dim 0, runs the shards and gathers the outputs, which are
 * complete on return. One row runs on the first listed device.
 *
 * Where outputs[i] is NULL, a tensor is made on the output device and the caller owns it. Otherwise
 * that tensor receives the result on its own device. If its rows or lengths differ, a tensor that
 * owns its memory and has no views is resized, which may move its data; any other is an error. */
DP_API dp_status dp_forward(dp_parallel *parallel, dp_tensor *const *inputs, dp_tensor **outputs);

/* Runs backward for the last forward, once, and adds the parameters' gradients, summed over all
 * rows and never scaled, to those gathered since the last optimizer step. A NULL entry in
 * `output_gradients` means that the loss does not use that output.
 *
 * `input_gradients` may be NULL. If not, its entries for inputs declared with `.gradient` are
 * treated as dp_forward treats outputs, and the call waits. Otherwise it returns once the work is
 * queued; see dp_train_step for when tensors may be reused. */
DP_API dp_status dp_backward(dp_parallel *parallel, dp_tensor *const *output_gradients,
                             dp_tensor **input_gradients);

/* Waits for queued work. If a device found a fault in it, such as a label out of range, this or the
 * next call that waits for a result returns the error once and names the step. That step and those
 * queued behind it applied nothing. dp_trace_save, dp_broadcast and dp_all_reduce leave the error
 * for a later call.
 *
 * Such a fault, or a failed callback, in dp_train_step or dp_backward also drops the gradients
 * gathered since the last update, and the message says so. A call that is refused before it runs
 * keeps them. `gathered_steps` in dp_metrics tells the two apart. */
DP_API dp_status dp_synchronize(dp_parallel *parallel);

/* Reads a parameter's gradient, waiting for queued work. After an update it is the gradient that
 * the update used, scaled and clipped. It is zero if the parameter is frozen or was not reached.
 * After dp_train_step it needs the trainer's `keep_gradients`. */
DP_API dp_status dp_get_gradient(dp_parallel *parallel, const char *name, float *values,
                                 int64_t count);

/* Sets a parameter's gradient on every replica, for the next dp_optimizer_step. */
DP_API dp_status dp_set_gradient(dp_parallel *parallel, const char *name, const float *values,
                                 int64_t count);

/* Drops the gradients gathered so far. An optimizer step does this by itself. */
DP_API dp_status dp_zero_gradients(dp_parallel *parallel);

/* Read one replica's own copy, to check that the replicas agree. */
DP_API dp_status dp_get_replica_parameter(dp_parallel *parallel, int32_t replica, const char *name,
                                          float *values, int64_t count);
DP_API dp_status dp_get_replica_gradient(dp_parallel *parallel, int32_t replica, const char *name,
                                         float *values, int64_t count);

/* How a batch of `rows` would be split. `shard_rows` has an entry for each replica. With fewer rows
 * than replicas the first listed work, whatever their shares; with more, a tiny share may get none.
 */
DP_API dp_status dp_get_split(dp_parallel *parallel, int64_t rows, int64_t *shard_rows);

typedef struct dp_parallel_info {
    uint64_t size;
    int32_t device_count;
    int32_t replica_count; /* device_count divided by the module's stages */
    int32_t collective;    /* the dp_collective in use */
    int32_t failure;       /* DP_OK, or the dp_status that ended the handle's work */
    uint64_t plans_built;  /* misses of the plan cache */
    char notice[256];      /* a fault found and worked around at start-up; empty if none */
} dp_parallel_info;

/* Counts for one entry of the device list, since the handle was made. */
typedef struct dp_device_usage {
    uint64_t size;
    dp_device device;
    uint64_t rows;                /* rows that it has run forward */
    uint64_t weight_bytes_copied; /* by replication */
    uint64_t gradient_bytes_reduced;
    uint64_t graph_launches;
    uint64_t memory_bytes; /* held now: weights, gradients, optimizer state, activations, staging */
    uint64_t peak_memory_bytes;
} dp_device_usage;

/* Initialise the struct with DP_SIZED. Neither call waits for queued work. */
DP_API dp_status dp_get_parallel_info(dp_parallel *parallel, dp_parallel_info *info);
DP_API dp_status dp_get_device_usage(dp_parallel *parallel, int32_t index, dp_device_usage *usage);

/* Describes what entry `index` of the device list ran for the last forward, or training, evaluation
 * or optimizer step: a line for each kernel and collective, with what was fused into it. The text
 * is for people, and its form may change between releases.
 *
 * As snprintf does, it writes at most `capacity` bytes, the final NUL included, and sets `length`,
 * unless that is NULL, to the whole text's. With a capacity of 0, `text` may be NULL. It does not
 * wait for queued work. If nothing has run yet, it is DP_ERROR_STATE. */
DP_API dp_status dp_get_plan_text(dp_parallel *parallel, int32_t index, char *text,
                                  int64_t capacity, int64_t *length);

DP_END_DECLARATIONS

#endif
