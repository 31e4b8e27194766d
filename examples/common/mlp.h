/* A multilayer perceptron. */
#ifndef EXAMPLES_COMMON_MLP_H
#define EXAMPLES_COMMON_MLP_H

#include <dpar/dpar.h>

/* Adds an input "x", linear layers with ReLU and dropout between them, and an output "y". `widths`
 * starts with the input's. Parameters have the names that PyTorch gives to
 * Sequential(Linear, ReLU, Linear, ...): 0.weight, 0.bias, 2.weight and so on. Dropout takes no
 * number, so the same weights serve with and without it. */
void add_mlp(dp_module *module, const int64_t *widths, int count, double dropout);

/* Its layers alone, on a value. `widths` starts with the first layer's result. */
dp_value add_linears(dp_module *module, dp_value value, const int64_t *widths, int count,
                     double dropout);

#endif
