/* A module: a graph of values with named inputs, outputs and parameters.
 *
 * Builder functions return a dp_value rather than a status. The first error sticks to the module,
 * later builder calls do nothing, and the module's first use reports it. The graph is fixed once a
 * parallel handle, a pool or a function of check.h has started devices for it. A builder's
 * error after that changes nothing, and is reported once: by dp_module_status, or by the next
 * dp_parallel_create or dp_pool_create. */
#ifndef DPAR_MODULE_H
#define DPAR_MODULE_H

#include <dpar/tensor.h>

DP_BEGIN_DECLARATIONS

typedef struct dp_module dp_module;

/* A value in one module's graph. All zeros means no value. */
typedef struct dp_value {
    uint32_t module;
    uint32_t id;
} dp_value;

static inline dp_value dp_no_value(void) {
    dp_value value = {0, 0};
    return value;
}

/* Stands for the number of rows as the first dimension of a value's shape. */
#define DP_BATCH (-1)

typedef struct dp_module_options {
    uint64_t size;
    uint64_t seed; /* for initial weights and dropout masks */
} dp_module_options;
#define DP_MODULE_OPTIONS(...) DP_OPTIONS(dp_module_options, __VA_ARGS__)

DP_API dp_status dp_module_create(const dp_module_options *options, dp_module **module);
DP_API void dp_module_destroy(dp_module *module);

/* The first builder error, or DP_OK. */
DP_API dp_status dp_module_status(dp_module *module);

/* A builder function: declares a size that may be anything from 1 to `longest`, at most 2^24, in
 * each call. The result, a negative number, stands for it in the shapes of this module. Give it to
 * dp_input first, since a call's inputs decide it; then also to dp_target, dp_reshape, dp_expand,
 * dp_positions, and dp_slice as a bound. A constant below 2^20 may be added or subtracted, but no
 * other arithmetic works on it. The sizes that dp_value_shape gives serve likewise. A module has up
 * to four, and all the rows of a call have the same. After a failure it is 0. */
DP_API int64_t dp_variable_length(dp_module *module, int64_t longest);

/* `factor` times a size, variable or not, as when heads are merged with a length; or 0, which no
 * shape takes, if that cannot be stated. A variable size has room for a factor of 2^16 in all. */
DP_API int64_t dp_length_times(int64_t length, int64_t factor);

typedef struct dp_input_options {
    uint64_t size;
    int32_t shared;   /* not split: every replica sees all of it, and `shape` is its whole shape */
    int32_t gradient; /* dp_backward can return its gradient */
} dp_input_options;
#define DP_INPUT_OPTIONS(...) DP_OPTIONS(dp_input_options, __VA_ARGS__)

/* Declares the next input. `shape` is that of one row: DP_SCALAR for one number. A DP_F32 or
 * DP_BF16 input accepts tensors of either type, and so does a DP_I32 or DP_I64 input, which
 * also accepts DP_U8. A DP_U8 input accepts only bytes. They travel as bytes and become the
 * floating-point numbers 0 to 255 on the device, and they have no gradient. */
DP_API dp_value dp_input(dp_module *module, const char *name, dp_dtype dtype, dp_shape shape);
DP_API dp_value dp_input_with(dp_module *module, const char *name, dp_dtype dtype, dp_shape shape,
                              const dp_input_options *options);

/* Declares the next output, which must have rows. */
DP_API void dp_output(dp_module *module, const char *name, dp_value value);

typedef enum dp_initializer {
    DP_INITIALIZER_CONSTANT = 0, /* every element is `scale` */
    DP_INITIALIZER_UNIFORM = 1,  /* between -scale and scale */
    DP_INITIALIZER_NORMAL = 2    /* mean 0, standard deviation `scale` */
} dp_initializer;

typedef enum dp_parameter_kind {
    DP_PARAMETER_WEIGHT = 0, /* has a gradient, and optimizers update it */
    DP_PARAMETER_BUFFER = 1, /* state with no gradient, such as a running mean */
    DP_PARAMETER_COUNTER = 2 /* a buffer that holds whole numbers, exact up to 2^24 */
} dp_parameter_kind;

typedef struct dp_parameter_options {
    uint64_t size;
    double scale;        /* default 0 for a constant, and 1 otherwise */
    int32_t initializer; /* a dp_initializer */
    int32_t kind;        /* a dp_parameter_kind */
} dp_parameter_options;
#define DP_PARAMETER_OPTIONS(...) DP_OPTIONS(dp_parameter_options, __VA_ARGS__)

/* Declares an fp32 parameter. Its initial values depend only on the seed, its name and `options`.
 */
DP_API dp_value dp_parameter(dp_module *module, const char *name, dp_shape shape,
                             const dp_parameter_options *options);

/* A parameter that was declared earlier, such as "fc1.weight". Using it again ties the weights. */
DP_API dp_value dp_find_parameter(dp_module *module, const char *name);

/* Places the layers built from now on in `stage`; the first is 0. A module with S stages takes S
 * consecutive devices for each replica. A weight lives in the first stage that uses it, and
 * is sent to any other in each step. A buffer may be used in one stage only. */
DP_API void dp_set_stage(dp_module *module, int32_t stage);

/* Builder functions. The layers built between them are a block whose inner values are not kept for
 * backward, which computes them again: the same bits, in less memory and more time. Blocks cannot
 * be nested, and one that is not ended takes in the rest. The results of BatchNorm in training,
 * dp_whole_batch and the caller's operations are kept. */
DP_API void dp_begin_recomputed_block(dp_module *module);
DP_API void dp_end_recomputed_block(dp_module *module);

/* A value's shape, with DP_BATCH first if it has rows; a size that varies is negative too. The rank
 * is -1 if there is no such value. */
DP_API dp_shape dp_value_shape(dp_module *module, dp_value value);

/* Describes an input, an output or a parameter. */
typedef struct dp_entry_info {
    uint64_t size;
    const char *name; /* the module owns it */
    dp_shape shape;
    int32_t dtype;  /* a dp_dtype */
    int32_t kind;   /* a parameter's dp_parameter_kind */
    int32_t frozen; /* whether a parameter is frozen */
    int32_t stage;  /* the stage that holds a parameter */
} dp_entry_info;

/* Entries are numbered in the order of their declaration. Initialise `info` with DP_SIZED. */
DP_API int32_t dp_input_count(dp_module *module);
DP_API int32_t dp_output_count(dp_module *module);
DP_API int32_t dp_parameter_count(dp_module *module);
DP_API dp_status dp_get_input_info(dp_module *module, int32_t index, dp_entry_info *info);
DP_API dp_status dp_get_output_info(dp_module *module, int32_t index, dp_entry_info *info);
DP_API dp_status dp_get_parameter_info(dp_module *module, int32_t index, dp_entry_info *info);

/* Reads a parameter's newest values, waiting for queued steps. `count` is its number of elements.
 */
DP_API dp_status dp_get_parameter(dp_module *module, const char *name, float *values,
                                  int64_t count);

/* Sets a parameter. The next forward sees it on every replica of every handle. */
DP_API dp_status dp_set_parameter(dp_module *module, const char *name, const float *values,
                                  int64_t count);

/* A pattern selects one parameter ("fc1.bias"), those under a prefix of whole parts ("fc1"), or all
 * (""). Anywhere in it, `*` stands for any text, dots included ("blocks.*.attention"). A pattern
 * that starts with `*` must match to the name's end ("*.bias", "*.norm.*"). One that selects none
 * is an error. If names have a `*` of their own, a pattern that spells it out selects only them. */

/* Freezes or thaws parameters. A frozen one has no gradient and keeps its bits. That holds for
 * buffers too, so a frozen BatchNorm uses its running statistics and does not update them.
 *
 * It takes no memory for a gradient, nor for an optimizer's state unless it has been updated. The
 * next step makes room for one that is thawed, and may fail for want of memory. */
DP_API dp_status dp_set_frozen(dp_module *module, const char *pattern, int32_t frozen);

/* A number that rises with every change of the weights, queued updates included. */
DP_API uint64_t dp_module_version(dp_module *module);

DP_END_DECLARATIONS

#endif
