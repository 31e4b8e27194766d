/* A small convolutional classifier for square grey images. */
#ifndef EXAMPLES_COMMON_CNN_H
#define EXAMPLES_COMMON_CNN_H

#include <dpar/dpar.h>

enum { CNN_BLOCKS = 2 };

/* Adds an input "x" of side × side pixels in a row, and an output "y". Each block is a 3 × 3
 * convolution to its count of `channels`, BatchNorm, ReLU and 2 × 2 max pooling. Linear layers of
 * these `widths` follow, as in add_mlp. */
void add_cnn(dp_module *module, int64_t side, const int64_t channels[CNN_BLOCKS],
             const int64_t *widths, int count, double dropout);

#endif
