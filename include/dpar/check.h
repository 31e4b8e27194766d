/* Checks for operations and losses of the caller's own, run on a small module that holds them. */
#ifndef DPAR_CHECK_H
#define DPAR_CHECK_H

#include <dpar/trainer.h>

DP_BEGIN_DECLARATIONS

typedef struct dp_check_options {
    uint64_t size;
    const char *devices; /* default "cpu" for gradients, and "cuda:0" for dp_check_devices */
    double tolerance;    /* relative to an array's largest element; default 1e-2, and 1e-4 */
    double step;         /* of the finite differences, for values up to 1; default 1/256 */
    int32_t probes;      /* elements to move in each input and parameter; default 32 */
    int32_t training;    /* run in DP_MODE_TRAIN, which no module with dropout can pass */

    /* Checks this loss through the parameters' gradients, in training. The module must have no
     * optimizer, and the targets are host tensors. */
    const dp_trainer_options *loss;
    dp_tensor *const *targets;
} dp_check_options;
#define DP_CHECK_OPTIONS(...) DP_OPTIONS(dp_check_options, __VA_ARGS__)

/* Both checks run in fp32 on a handle of their own, and leave the parameters and `inputs` as they
 * were. They fix the module's graph. No other thread may use the module meanwhile. The inputs are
 * host tensors, DP_F32 or integers. A difference above the tolerance is DP_ERROR_MISMATCH, with a
 * message that names the array, the element and both values. `largest_error` may be NULL. */

/* Compares with central differences the gradient of each parameter that trains, and of each input
 * declared with `.gradient`. */
DP_API dp_status dp_check_gradients(dp_module *module, dp_tensor *const *inputs,
                                    const dp_check_options *options, double *largest_error);

/* Compares the outputs and the gradients on `devices` with those on one CPU replica. A list of
 * several also shows whether the results depend on how the batch is split. */
DP_API dp_status dp_check_devices(dp_module *module, dp_tensor *const *inputs,
                                  const dp_check_options *options, double *largest_error);

DP_END_DECLARATIONS

#endif
