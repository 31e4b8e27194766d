/* Models in ONNX files, of opsets 13 to 23. This is the separate library dpar_onnx, and dpar.h does
 * not include it. */
#ifndef DPAR_ONNX_H
#define DPAR_ONNX_H

#include <dpar/module.h>

DP_BEGIN_DECLARATIONS

/* A model and its weights, in memory. A later change to its files does not affect it. Any threads
 * may use it at once. */
typedef struct dp_onnx dp_onnx;

/* Reads the file, and any external data, which must lie within its folder. */
DP_API dp_status dp_onnx_open(const char *path, dp_onnx **onnx);
DP_API void dp_onnx_destroy(dp_onnx *onnx);

/* 0 for NULL. Initializers do not count as inputs. */
DP_API int32_t dp_onnx_input_count(const dp_onnx *onnx);
DP_API int32_t dp_onnx_output_count(const dp_onnx *onnx);

/* Fills in the name, which `onnx` owns, the type and the shape. That starts with DP_BATCH, and has
 * 0 for each size that the file leaves open. Initialise `info` with DP_SIZED. */
DP_API dp_status dp_get_onnx_input_info(const dp_onnx *onnx, int32_t index, dp_entry_info *info);

typedef struct dp_onnx_import_options {
    uint64_t size;

    /* A value of the module for each of the model's inputs, which are then not declared. These
     * settle the sizes that the file leaves open. One for integers is cast to them. */
    const dp_value *inputs;
    int64_t input_count;

    /* Receives a value for each of the model's outputs, which are then not declared: for adding a
     * head or a loss. */
    dp_value *outputs;
    int64_t output_count;

    /* Without `inputs`, each size that the file leaves open, the batch apart, becomes a
     * dp_variable_length of at most this; default 512. */
    int64_t longest;
} dp_onnx_import_options;
#define DP_ONNX_IMPORT_OPTIONS(...) DP_OPTIONS(dp_onnx_import_options, __VA_ARGS__)

/* Adds the model to the module's graph, with its inputs and outputs. The floating-point
 * initializers that it uses, scalars apart, become parameters under their own names. The module
 * keeps nothing of `onnx` or of the options. A name that it already has is DP_ERROR_ARGUMENT.
 *
 * DP_ERROR_UNSUPPORTED lists every operator and attribute that is in the way. After any failure the
 * module may hold a part of the model, and is fit only to be destroyed. */
DP_API dp_status dp_onnx_import(dp_module *module, const dp_onnx *onnx,
                                const dp_onnx_import_options *options);

typedef enum dp_onnx_save_flag {
    DP_ONNX_SAVE_ALLOW_MISSING = 1 /* parameters that the model lacks are left out */
} dp_onnx_save_flag;

typedef struct dp_onnx_save_options {
    uint64_t size;
    uint64_t allow; /* dp_onnx_save_flag values */
} dp_onnx_save_options;
#define DP_ONNX_SAVE_OPTIONS(...) DP_OPTIONS(dp_onnx_save_options, __VA_ARGS__)

/* Waits for queued steps, and writes the model with the module's newest values in the initializers
 * that have its parameters' names, and with Dropout and BatchNormalization in eval mode for other
 * runtimes. The result is one file, of at most 2 GiB, with no external data. Whatever happens,
 * `path` holds either the whole earlier file or the whole new one.
 *
 * The graph is that of `onnx`, without the layers that the caller added. So a weight or a buffer
 * that has no initializer, such as a new head's, is DP_ERROR_ARGUMENT unless `allow` lets it be
 * left out. Counters, which ONNX does not keep, need no flag. */
DP_API dp_status dp_onnx_save(dp_module *module, const dp_onnx *onnx, const char *path,
                              const dp_onnx_save_options *options);

DP_END_DECLARATIONS

#endif
