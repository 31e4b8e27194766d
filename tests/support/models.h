/* Standard modules, and access to any module's parameters. */
#ifndef DPAR_TESTS_MODELS_H
#define DPAR_TESTS_MODELS_H

#include "tests/support/data.h"

enum { MLP_INPUTS = 6, MLP_HIDDEN = 9, MLP_CLASSES = 4 };

dp_module *empty_module(uint64_t seed);

/* y = w·x, for rows of one element. The weight is "fc.weight". */
dp_module *scalar_model(float weight);

/* "x" -> fc1 -> tanh -> fc2 -> "logits". Every call gives the same weights. */
dp_module *mlp_with(int64_t inputs, int64_t hidden, int64_t classes);
dp_module *mlp(void); /* of the MLP_ sizes */

/* x + "bias", for rows of `width` elements. The bias starts at zero. */
dp_module *bias_model(int64_t width);

/* A batch for mlp(). The same seed gives the same data. */
typedef struct batch {
    dp_tensor *x;
    dp_tensor *labels;
} batch;
batch mlp_batch(uint64_t seed, int64_t rows);

dp_entry_info input_info(dp_module *module, int32_t index);
dp_entry_info output_info(dp_module *module, int32_t index);
dp_entry_info parameter_info(dp_module *module, int32_t index);
int64_t parameter_elements(dp_module *module, const char *name);

floats parameter_of(dp_module *module, const char *name);
void set_parameter(dp_module *module, const char *name, floats values);
floats all_parameters(dp_module *module); /* joined in declaration order */

#endif
